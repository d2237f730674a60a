//! Where the user's token comes from.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tfwasm_call::{Call, Secrets, text};
use tfwasm_grants::Network;

use super::{Credentials, command::TokenCommand, login::LoginRequest, oauth2::OAuth2Client};
use crate::{Rejection, issuer::Issuer, renewable::Renewable};

pub const MAX_TOKEN_BYTES: u64 = 64 << 10;

enum Source {
    Fixed(String),
    File(PathBuf),
    Command(TokenCommand),
    OAuth2(Box<OAuth2Client>),
    Login(Box<LoginRequest>),
}

pub struct Tokens {
    source: Source,
    /// Words for it.
    pub kind: String,
    current: Renewable<String>,
    secrets: Secrets,
}

impl Tokens {
    pub fn new(network: &Network, secrets: &Secrets) -> Result<Option<Tokens>, String> {
        let auth = &network.auth;
        let (source, kind) = if let Some(token) = &auth.token {
            secrets.hold_token(token);
            (Source::Fixed(token.trim().into()), format!("the token{}", network.source_of("_TOKEN")))
        } else if let Some(file) = &auth.token_file {
            (Source::File(file.clone()), format!("the token from {}", file.display()))
        } else if let Some(words) = &auth.token_command {
            (Source::Command(TokenCommand::new(words, &network.command_folder)?), "the token_command's token".into())
        } else if let Some(oauth2) = &auth.oauth2 {
            (Source::OAuth2(Box::new(OAuth2Client::new(oauth2, secrets)?)), "an OAuth2 token".into())
        } else if let Some(login) = &auth.login {
            (Source::Login(Box::new(LoginRequest::new(login, network, secrets)?)), "the login's token".into())
        } else {
            return Ok(None);
        };
        Ok(Some(Tokens { source, kind, current: Renewable::default(), secrets: secrets.clone() }))
    }

    pub async fn get(&self, issuer: Issuer<'_>, all: &Credentials, call: &Call) -> Result<Arc<String>, Rejection> {
        self.current.get(call, || self.fetch(issuer, all, call)).await
    }

    /// The plugin is told only that there is no token: the reason may quote a secret.
    async fn fetch(
        &self,
        issuer: Issuer<'_>,
        all: &Credentials,
        call: &Call,
    ) -> Result<(String, Option<Duration>), Rejection> {
        let fetched = match &self.source {
            Source::Fixed(token) => Ok((token.clone(), None)),
            Source::File(path) => read("token_file", path).map(|token| (token, None)).map_err(Rejection::from),
            Source::Command(command) => command.run().await.map(|token| (token, None)),
            Source::OAuth2(client) => client.fetch(issuer, call).await,
            Source::Login(login) => login.fetch(issuer, all, call).await.map(|token| (token, None)),
        };
        let (token, lifetime) = fetched.map_err(|rejection| rejection.told_as("the host could not get a token"))?;
        self.secrets.hold_token(&token);
        Ok((token, lifetime))
    }

    /// Returns whether another token can be had.
    pub fn discard(&self, used: &Arc<String>) -> bool {
        self.current.discard(used);
        !self.is_fixed()
    }

    pub fn is_fixed(&self) -> bool {
        matches!(self.source, Source::Fixed(_))
    }
}

/// Reads the file that the setting `name` leads to.
pub fn read(name: &str, path: &Path) -> Result<String, String> {
    const REMEDY: &str = "It must hold the token alone, as UTF-8 text";
    let unusable = |cause: &dyn Display| format!("the {name} {} cannot be used: {cause}. {REMEDY}", path.display());
    let text = text::read_at_most(path, MAX_TOKEN_BYTES).map_err(|cause| unusable(&cause))?;
    alone(&text).map_err(|cause| unusable(&cause))
}

/// The token in a text that should hold nothing else.
pub fn alone(text: &str) -> Result<String, &'static str> {
    let token = text.trim_start_matches('\u{feff}').trim();
    match token.lines().count() {
        0 => Err("it is empty"),
        1 if token.contains(char::is_control) => Err("it holds a control character"),
        1 => Ok(token.to_owned()),
        _ => Err("it has more than one line"),
    }
}
