//! The credentials that the host holds, and which of them go to which origin.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use tfwasm_call::{Call, Secrets, text};
use tfwasm_grants::{Network, Origins};
use tfwasm_model::Manifest;
use url::Url;

use crate::{
    Conversation, Gateway, Rejection,
    oauth2::OAuth2Client,
    renewable::Renewable,
    request::{self, Outgoing},
};

const MAX_TOKEN_FILE_BYTES: u64 = 64 << 10;

/// Runs a plugin's login step.
#[async_trait::async_trait]
pub trait Login: Send + Sync {
    /// Returns the session and how long it lasts.
    async fn log_in(&self, waiting: &Call) -> Result<(Session, Option<Duration>), Rejection>;
}

pub struct Session {
    headers: HeaderMap,
    data: String,
}

impl Session {
    pub fn new(headers: &[(String, String)], data: String, secrets: &Secrets) -> Result<Session, String> {
        request::check_size(headers).map_err(|cause| format!("in the plugin's session, {cause}"))?;
        let headers =
            headers.iter().map(|(name, value)| secret_header(name, value, secrets)).collect::<Result<_, _>>()?;
        Ok(Session { headers, data })
    }
}

/// The renewable credentials that one attempt carried.
#[derive(Default)]
pub struct Presented {
    token: Option<Arc<HeaderMap>>,
    session: Option<Arc<Session>>,
}

enum TokenSource {
    File(PathBuf),
    OAuth2(Box<OAuth2Client>),
}

pub struct Credentials {
    secrets: Secrets,
    origins: Origins,
    fixed: HeaderMap,
    token_header: String,
    token_prefix: String,
    source: Option<TokenSource>,
    token: Renewable<HeaderMap>,
    session: Renewable<Session>,
}

/// Makes a header whose value is concealed, with and without a scheme or a cookie's name.
pub fn secret_header(name: &str, value: &str, secrets: &Secrets) -> Result<(HeaderName, HeaderValue), String> {
    secrets.conceal(value);
    let parts = value.split(';').filter_map(|part| part.trim().split_once([' ', '=']));
    parts.map(|(_, secret)| secret).filter(|secret| secret.len() >= 8).for_each(|secret| secrets.conceal(secret));
    let (name, mut value) = request::header(name, value)?;
    value.set_sensitive(true);
    Ok((name, value))
}

pub fn basic(username: &str, password: &str, secrets: &Secrets) -> String {
    secrets.conceal(password);
    format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")))
}

impl Credentials {
    pub fn new(manifest: &Manifest, network: &Network, secrets: &Secrets) -> Result<Self, String> {
        let auth = network.auth.clone();
        let style = manifest.token.clone().unwrap_or_default();
        let token_header = style.header.unwrap_or_else(|| "Authorization".into());
        let in_authorization = token_header.eq_ignore_ascii_case("authorization");
        let source = match (auth.token_file, auth.oauth2) {
            (Some(file), _) => Some(TokenSource::File(file)),
            (_, Some(oauth2)) => Some(TokenSource::OAuth2(Box::new(OAuth2Client::new(oauth2)?))),
            _ => None,
        };
        let is_oauth2 = matches!(source, Some(TokenSource::OAuth2(_)));
        if auth.username.is_some() && (is_oauth2 || (in_authorization && (auth.token.is_some() || source.is_some()))) {
            return Err("a token and a username would both go in the Authorization header; keep one of them".into());
        }
        let mut credentials = Credentials {
            secrets: secrets.clone(),
            origins: network.credential_origins.clone(),
            fixed: HeaderMap::new(),
            token_prefix: style.prefix.unwrap_or_else(|| if in_authorization { "Bearer " } else { "" }.into()),
            token_header,
            source,
            token: Renewable::default(),
            session: Renewable::default(),
        };
        if let Some(token) = &auth.token {
            credentials.fixed = credentials.carrying(token)?;
        }
        let basic = auth.username.map(|username| {
            ("Authorization".into(), basic(&username, auth.password.as_deref().unwrap_or(""), secrets))
        });
        for (name, value) in basic.into_iter().chain(auth.headers.into_iter().flatten()) {
            credentials.fixed.extend([secret_header(&name, &value, secrets)?]);
        }
        Ok(credentials)
    }

    /// The header for a token. One read from a file tends to end in a line break.
    fn carrying(&self, token: &str) -> Result<HeaderMap, String> {
        self.secrets.conceal(token);
        Ok(HeaderMap::from_iter([secret_header(
            &self.token_header,
            &format!("{}{}", self.token_prefix, token.trim()),
            &self.secrets,
        )?]))
    }

    fn read_token(&self, path: &Path) -> Result<HeaderMap, String> {
        const REMEDY: &str = "It must hold the token alone, as UTF-8 text";
        let unusable =
            |cause: &dyn Display| format!("the token_file {} cannot be used: {cause}. {REMEDY}", path.display());
        let token = text::read_at_most(path, MAX_TOKEN_FILE_BYTES).map_err(|cause| unusable(&cause))?;
        match token.trim().lines().count() {
            0 => Err(unusable(&"it is empty")),
            1 => self.carrying(&token).map_err(|cause| unusable(&cause)),
            _ => Err(unusable(&"it has more than one line")),
        }
    }

    async fn session(&self, talk: &mut Conversation) -> Result<Option<Arc<Session>>, String> {
        let Some(login) = &talk.login else { return Ok(None) };
        self.session.get(&talk.call, &mut talk.findings, || login.log_in(&talk.call)).await.map(Some)
    }

    pub async fn session_data(&self, talk: &mut Conversation) -> Result<String, String> {
        let session = self.session(talk).await?;
        session
            .map(|session| session.data.clone())
            .ok_or_else(|| "there is no session without, or during, a login step".into())
    }

    /// Fetches whatever `request` needs and is not at hand.
    pub async fn present(
        &self,
        gateway: &Gateway,
        talk: &mut Conversation,
        request: &Outgoing,
    ) -> Result<Presented, String> {
        if request.anonymous {
            return Ok(Presented::default());
        }
        let (call, findings) = (&*talk.call, &mut talk.findings);
        let token = match self.source.as_ref().filter(|_| self.origins.reach(&request.url).is_some()) {
            Some(TokenSource::File(path)) => {
                Some(self.token.get(call, findings, || async { Ok((self.read_token(path)?, None)) }).await?)
            }
            Some(TokenSource::OAuth2(client)) => {
                Some(self.token.get(call, findings, || client.fetch(gateway, call)).await?)
            }
            None => None,
        };
        Ok(Presented { token, session: self.session(talk).await? })
    }

    /// Forgets credentials that the API turned down. Returns whether new ones can be had.
    pub fn discard(&self, presented: &Presented) -> bool {
        let token = presented.token.as_ref().map(|token| self.token.discard(token));
        let session = presented.session.as_ref().map(|session| self.session.discard(session));
        token.or(session).is_some()
    }

    /// Whether a request says who is asking, through the user's credentials, a session or a secret of the plugin's.
    pub fn signs_in(&self, request: &Outgoing, presented: &Presented) -> bool {
        let has_own = !self.fixed.is_empty() || self.source.is_some();
        let from_host = presented.session.is_some() || (has_own && self.origins.reach(&request.url).is_some());
        (from_host && !request.anonymous) || request.headers.iter().any(|(name, value)| self.is_personal(name, value))
    }

    fn is_personal(&self, name: &HeaderName, value: &HeaderValue) -> bool {
        [header::AUTHORIZATION, header::COOKIE].contains(name)
            || self.secrets.redact_bytes(value.as_bytes()) != value.as_bytes()
    }

    /// Whether the user's credentials may go to `url`.
    pub fn reach(&self, url: &Url) -> bool {
        self.origins.reach(url).is_some()
    }

    /// The headers for one hop, and whether its origin may see the user's credentials.
    pub fn headers_for(&self, request: &Outgoing, hop: &Url, presented: &Presented) -> (HeaderMap, bool) {
        let trusted = !request.anonymous && self.origins.reach(hop).is_some();
        let (mut headers, mut own) = (HeaderMap::new(), request.headers.clone());
        if trusted {
            headers.extend(self.fixed.clone());
            headers.extend(presented.token.as_deref().cloned().unwrap_or_default());
        }
        // The plugin knows its session, so that may go wherever the plugin aims; a redirect is not its aim.
        if trusted || hop.origin() == request.url.origin() {
            headers.extend(presented.session.as_ref().map(|session| session.headers.clone()).unwrap_or_default());
        } else {
            let personal = request.headers.iter().filter(|(name, value)| self.is_personal(name, value));
            personal.for_each(|(name, _)| drop(own.remove(name)));
        }
        headers.extend(own);
        (headers, trusted)
    }
}
