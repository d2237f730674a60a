//! The OAuth2 client credentials grant.

use std::time::Duration;

use http::HeaderMap;
use tfwasm_call::{
    Call, Secrets,
    http::{Request, Response, Retry, web_url},
};
use tfwasm_grants::{Reach, block::OAuth2};
use url::{Url, form_urlencoded};

use crate::{
    Gateway, Rejection,
    credentials::{basic, secret_header},
    request::Outgoing,
    retry::Retries,
};

pub struct OAuth2Client {
    url: Url,
    settings: OAuth2,
}

impl OAuth2Client {
    pub fn new(settings: OAuth2) -> Result<Self, String> {
        let url =
            web_url(&settings.token_url).ok_or("the token_url must be a URL that starts with https:// or http://")?;
        Ok(OAuth2Client { url, settings })
    }

    /// Returns the header that carries a new token, and how long that lasts.
    pub async fn fetch(&self, gateway: &Gateway, call: &Call) -> Result<(HeaderMap, Option<Duration>), Rejection> {
        let secrets = &gateway.commons.log.secrets;
        // Servers take the client's secret in a header or in the form, and do not say which.
        let mut response = self.ask(gateway, call, true).await?;
        if matches!(response.status, 400 | 401 | 403) {
            response = self.ask(gateway, call, false).await?;
        }
        if let Some(failure) = response.failure {
            return Err(Rejection::new(format!("no OAuth2 token was issued: {failure}"), Some(response.status)));
        }
        let granted: serde_json::Value = tfwasm_model::parse_json(&response.body).unwrap_or_default();
        let token = granted["access_token"]
            .as_str()
            .ok_or_else(|| format!("the reply from {} has no access_token", self.url))?;
        secrets.conceal(token);
        let seconds = &granted["expires_in"];
        let seconds = seconds.as_u64().or_else(|| seconds.as_str()?.parse().ok()).filter(|seconds| *seconds > 0);
        let header = secret_header("Authorization", &format!("Bearer {token}"), secrets)?;
        Ok((HeaderMap::from_iter([header]), seconds.map(Duration::from_secs)))
    }

    async fn ask(&self, gateway: &Gateway, call: &Call, in_header: bool) -> Result<Response, String> {
        let secrets = &gateway.commons.log.secrets;
        let request = Outgoing::new(self.url.clone(), self.request(in_header, secrets))?;
        let mut retries = Retries::new(gateway.max_retries, &request);
        loop {
            let (url, headers) = (self.url.clone(), request.headers.clone());
            let outcome = gateway.transport.exchange(call, &request, url, headers, Reach::Named, true).await;
            if !retries.pause(call, &outcome).await {
                return request.conclude(outcome, &retries, secrets);
            }
        }
    }

    fn request(&self, in_header: bool, secrets: &Secrets) -> Request {
        let OAuth2 { client_id, client_secret, scopes, params, .. } = &self.settings;
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        form.extend_pairs(scopes.iter().filter(|scopes| !scopes.is_empty()).map(|scopes| ("scope", scopes.join(" "))));
        form.extend_pairs(params.iter().flatten());
        let mut headers = vec![
            ("Content-Type".to_owned(), "application/x-www-form-urlencoded".to_owned()),
            ("Accept".to_owned(), "application/json".to_owned()),
        ];
        if in_header {
            let escaped = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            let value = basic(&escaped(client_id), &escaped(client_secret), secrets);
            secrets.conceal(value.trim_start_matches("Basic "));
            headers.push(("Authorization".to_owned(), value));
        } else {
            form.extend_pairs([("client_id", client_id), ("client_secret", client_secret)]);
        }
        Request {
            method: "POST".into(),
            url: self.url.to_string(),
            headers,
            body: form.finish().into_bytes(),
            retry: Retry::Idempotent,
            retry_statuses: Vec::new(),
            follow_redirects: false,
            anonymous: true,
        }
    }
}
