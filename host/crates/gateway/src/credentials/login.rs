//! A login that the user's block describes, for a plugin with no login step.

use serde_json::Value as Json;
use tfwasm_call::{Call, Secrets, http::Response};
use tfwasm_grants::{Network, auth};
use url::Url;

use super::{Carried, Credentials, basic, escaped, set_secret, stand_ins::in_json, stand_ins::replaced, token::alone};
use crate::{Rejection, issuer::Issuer};

const FIELDS: [&str; 2] = ["{username}", "{password}"];

pub struct LoginRequest {
    /// As the user wrote it, for messages.
    shown: Url,
    url: Url,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    token_at: String,
}

impl LoginRequest {
    pub fn new(login: &auth::Login, network: &Network, secrets: &Secrets) -> Result<Self, String> {
        let given = [&network.auth.username, &network.auth.password].map(|text| text.as_deref().unwrap_or_default());
        secrets.hold(given[1]);
        let filled = |template: &str, escape: fn(&str) -> String| {
            let pairs: Vec<_> = FIELDS.into_iter().zip(given).collect();
            replaced(template.as_bytes(), &pairs, escape)
        };
        let resolved = |path: &str| {
            let url = tfwasm_model::http::resolve_url(network.endpoint.as_ref(), path).ok().flatten();
            url.filter(|url| network.credential_origins.reach(url).is_some() && network.origins.reach(url).is_some())
                .ok_or("the login's path must lead to the endpoint or to one of hosts; is the endpoint set?")
        };
        let (header, body) = match &login.body {
            None => (("Authorization", basic(given[0], given[1], secrets)), Vec::new()),
            Some(body) if serde_json::from_str::<Json>(body).is_ok() => {
                (("Content-Type", "application/json".into()), filled(body, in_json))
            }
            Some(body) => (("Content-Type", "application/x-www-form-urlencoded".into()), filled(body, escaped)),
        };
        Ok(LoginRequest {
            shown: resolved(&login.path)?,
            url: resolved(&String::from_utf8_lossy(&filled(&login.path, escaped)))?,
            headers: vec![header, ("Accept", "application/json".into())],
            body,
            token_at: login.token.clone(),
        })
    }

    pub async fn fetch(&self, issuer: Issuer<'_>, all: &Credentials, call: &Call) -> Result<String, Rejection> {
        let asking = issuer.ask(call, &self.shown, |sent| {
            (sent.url, sent.body) = (self.url.clone(), self.body.clone().into());
            all.endpoint_query.add(&mut sent.url, &mut Carried::default());
            all.add_fixed_headers(&mut sent.headers)?;
            self.headers.iter().try_for_each(|(name, value)| set_secret(&mut sent.headers, name, value))
        });
        let response = asking.await?;
        if let Some(failure) = &response.failure {
            let message = format!("login failed: {failure}. Check username, password and login in the auth block");
            return Err(Rejection::new(message, Some(response.status)));
        }
        self.token_in(&response).and_then(|token| alone(&token).ok()).ok_or_else(|| {
            let place = &self.token_at;
            Rejection::lasting(format!(
                "the reply to the login has no token at {place:?}. The login's token must be a header's name, or a \
                 JSON Pointer such as \"/auth/client_token\""
            ))
        })
    }

    fn token_in(&self, response: &Response) -> Option<String> {
        if self.token_at.is_empty() || self.token_at.starts_with('/') {
            let reply: Json = tfwasm_model::parse_json(&response.body).ok()?;
            return Some(reply.pointer(&self.token_at)?.as_str()?.to_owned());
        }
        let (name, value) = response.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(&self.token_at))?;
        Some(if name == "set-cookie" { value.split(';').next()? } else { value }.to_owned())
    }
}

impl super::Credentials {
    /// Such as a tenant's name, or the key of a proxy in front of the API.
    fn add_fixed_headers(&self, headers: &mut http::HeaderMap) -> Result<(), String> {
        let mut fixed = self.headers.iter().filter(|(_, value)| !value.contains(super::TOKEN));
        fixed.try_for_each(|(name, value)| set_secret(headers, name.as_str(), value))
    }
}
