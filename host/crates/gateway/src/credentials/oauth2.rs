//! OAuth2's grants that need no browser.

use std::{sync::Mutex, time::Duration};

use serde_json::Value as Json;
use tfwasm_call::{
    Call, Level, Secrets,
    http::{Response, shown, web_url},
    locked,
};
use tfwasm_grants::auth::{Grant, OAuth2};
use url::{Url, form_urlencoded};

use super::{basic, jwt, set_secret, token};
use crate::{Rejection, issuer::Issuer, wire::Sent};

pub struct OAuth2Client {
    url: Url,
    settings: OAuth2,
    grant: Grant,
    key: Option<jwt::Key>,
    /// The newest: a server may replace it with each use.
    refresh_token: Mutex<String>,
    secrets: Secrets,
}

impl OAuth2Client {
    pub fn new(settings: &OAuth2, secrets: &Secrets) -> Result<Self, String> {
        let url =
            web_url(&settings.token_url).ok_or("the token_url must be a URL that starts with https:// or http://")?;
        let OAuth2 { client_id, client_secret, refresh_token, password, private_key, .. } = settings;
        let has_assertion = private_key.is_some() || settings.assertion_file.is_some();
        let grant = settings.grant.unwrap_or(match () {
            () if refresh_token.is_some() => Grant::RefreshToken,
            () if password.is_some() => Grant::Password,
            () if has_assertion && client_id.is_none() => Grant::JwtBearer,
            () => Grant::ClientCredentials,
        });
        let (is_met, needs) = match grant {
            Grant::ClientCredentials => (
                client_id.is_some() && (client_secret.is_some() || has_assertion),
                "client_id, and one of client_secret, private_key and assertion_file",
            ),
            Grant::JwtBearer | Grant::TokenExchange => (has_assertion, "private_key or assertion_file"),
            Grant::RefreshToken => (refresh_token.is_some(), "refresh_token"),
            Grant::Password => (password.is_some(), "username and password"),
        };
        if !is_met {
            return Err(format!("this grant needs {needs} in the oauth2 block"));
        }
        [client_secret, refresh_token, password, private_key].into_iter().flatten().for_each(|text| secrets.hold(text));
        Ok(OAuth2Client {
            url,
            grant,
            key: private_key.as_deref().map(jwt::Key::new).transpose()?,
            refresh_token: refresh_token.as_deref().unwrap_or_default().trim().to_owned().into(),
            settings: settings.clone(),
            secrets: secrets.clone(),
        })
    }

    /// Returns a new token, and how long it lasts.
    pub async fn fetch(&self, issuer: Issuer<'_>, call: &Call) -> Result<(String, Option<Duration>), Rejection> {
        let ask = |in_header| issuer.ask(call, &self.url, move |sent| self.finish(sent, in_header));
        let read = |response: &Response| tfwasm_model::parse_json::<Json>(&response.body).unwrap_or_default();
        // Servers take the client's secret in a header or in the form, and do not say which.
        let has_secret = self.settings.client_secret.is_some();
        let mut response = ask(has_secret).await?;
        // A wrong password is not tried twice.
        let blames_user = self.grant == Grant::Password && read(&response)["error"] == "invalid_grant";
        if has_secret && matches!(response.status, 400 | 401 | 403) && !blames_user {
            response = ask(false).await?;
        }
        if let Some(failure) = &response.failure {
            let message = format!("no OAuth2 token was issued for {}: {failure}", self.kind());
            return Err(Rejection::new(message, Some(response.status)));
        }
        let granted = read(&response);
        if let Some(next) = granted["refresh_token"].as_str().filter(|_| self.grant == Grant::RefreshToken) {
            self.secrets.hold(next);
            if std::mem::replace(&mut *locked(&self.refresh_token), next.to_owned()) != next {
                call.journal.log(Level::Warn, || "the server issued a new refresh token, which is not stored".into());
            }
        }
        let token = granted["access_token"].as_str().and_then(|token| token::alone(token).ok());
        let token = token.ok_or_else(|| format!("the reply from {} has no access_token", shown(&self.url)))?;
        let seconds = &granted["expires_in"];
        let seconds = seconds.as_u64().or_else(|| seconds.as_str()?.parse().ok()).filter(|seconds| *seconds > 0);
        Ok((token, seconds.map(Duration::from_secs)))
    }

    /// Words for what is sent.
    fn kind(&self) -> String {
        let assertion = match (&self.key, &self.settings.assertion_file) {
            (Some(_), _) => "a JWT signed with the private_key",
            (_, Some(_)) => "the assertion_file",
            _ => "the client_id and client_secret",
        };
        match self.grant {
            Grant::ClientCredentials => format!("{assertion}, as client credentials"),
            Grant::JwtBearer => format!("{assertion}, as a jwt_bearer grant"),
            Grant::TokenExchange => format!("{assertion}, in a token exchange"),
            Grant::RefreshToken => "the refresh_token".into(),
            Grant::Password => "the username and password".into(),
        }
    }

    /// A new one for each attempt, since a server may refuse one that it has seen.
    fn assertion(&self) -> Result<Option<String>, String> {
        let assertion = match (&self.key, &self.settings.assertion_file) {
            (Some(key), _) => key.assertion(&self.settings)?,
            (_, Some(file)) => token::read("assertion_file", file)?,
            _ => return Ok(None),
        };
        self.secrets.hold(&assertion);
        Ok(Some(assertion))
    }

    fn finish(&self, sent: &mut Sent, in_header: bool) -> Result<(), String> {
        let OAuth2 { client_id, client_secret, scopes, params, username, password, .. } = &self.settings;
        let mut assertion = self.assertion()?;
        let fixed = |text: &str| Some(text.to_owned());
        let mut fields = match self.grant {
            Grant::ClientCredentials => vec![("grant_type", fixed("client_credentials"))],
            Grant::JwtBearer => vec![
                ("grant_type", fixed("urn:ietf:params:oauth:grant-type:jwt-bearer")),
                ("assertion", assertion.take()),
            ],
            Grant::TokenExchange => vec![
                ("grant_type", fixed("urn:ietf:params:oauth:grant-type:token-exchange")),
                ("subject_token", assertion.take()),
                ("subject_token_type", fixed("urn:ietf:params:oauth:token-type:jwt")),
            ],
            Grant::RefreshToken => {
                vec![("grant_type", fixed("refresh_token")), ("refresh_token", fixed(&locked(&self.refresh_token)))]
            }
            Grant::Password => {
                vec![("grant_type", fixed("password")), ("username", username.clone()), ("password", password.clone())]
            }
        };
        fields.push(("scope", scopes.as_ref().filter(|scopes| !scopes.is_empty()).map(|scopes| scopes.join(" "))));
        if assertion.is_some() {
            let kind = fixed("urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
            fields.extend([("client_assertion_type", kind), ("client_assertion", assertion)]);
        }
        if in_header {
            let [id, secret] = [client_id, client_secret].map(|text| {
                form_urlencoded::byte_serialize(text.as_deref().unwrap_or_default().as_bytes()).collect::<String>()
            });
            set_secret(&mut sent.headers, "Authorization", &basic(&id, &secret, &self.secrets))?;
        } else {
            fields.extend([("client_id", client_id.clone()), ("client_secret", client_secret.clone())]);
        }
        fields.retain(|(name, _)| params.as_ref().is_none_or(|params| !params.contains_key(*name)));
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(fields.into_iter().filter_map(|(name, value)| Some((name, value?))));
        sent.body = form.extend_pairs(params.iter().flatten()).finish().into();
        set_secret(&mut sent.headers, "Content-Type", "application/x-www-form-urlencoded")?;
        set_secret(&mut sent.headers, "Accept", "application/json")
    }
}
