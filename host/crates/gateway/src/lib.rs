//! Outbound HTTP: grants, credentials, redirects, retries and pages.

mod conversation;
mod credentials;
mod hop;
mod oauth2;
mod pages;
pub mod recording;
mod renewable;
mod request;
mod retry;
mod throttle;
mod tls;
mod transport;

use std::sync::Arc;

pub use conversation::Conversation;
use credentials::Credentials;
pub use credentials::{Login, Session};
use recording::{Asked, Tape};
pub use renewable::Rejection;
use request::Outgoing;
use tfwasm_call::{
    Log,
    http::{Request, Response, Setback},
};
use tfwasm_grants::{Network, Origins};
use tfwasm_model::Manifest;
use throttle::Throttles;
pub use tls::crypto_provider;
use transport::{Fault, Reply, Transport};
use url::Url;

const DEFAULT_RETRIES: u32 = 6;

/// What the gateways of one process share.
pub struct Commons {
    pub log: Log,
    /// Present under `tfwasm test`.
    pub tape: Option<Arc<Tape>>,
    throttles: Throttles,
}

impl Commons {
    pub fn new(log: Log, tape: Option<Arc<Tape>>) -> Arc<Self> {
        Arc::new(Commons { log, tape, throttles: Throttles::default() })
    }

    /// Whether answers come from a recording.
    pub fn is_replaying(&self) -> bool {
        self.tape.as_ref().is_some_and(|tape| tape.is_replay())
    }
}

pub struct Gateway {
    pub commons: Arc<Commons>,
    plugin: String,
    endpoint: Option<Url>,
    origins: Origins,
    credentials: Credentials,
    transport: Transport,
    max_retries: u32,
}

impl Gateway {
    pub fn new(manifest: &Manifest, network: &Network, commons: &Arc<Commons>) -> Result<Gateway, String> {
        Ok(Gateway {
            commons: commons.clone(),
            plugin: manifest.name.clone(),
            transport: Transport::new(manifest, network, commons)?,
            credentials: Credentials::new(manifest, network, &commons.log.secrets)?,
            endpoint: network.endpoint.clone(),
            origins: network.origins.clone(),
            max_retries: network.http.max_retries.unwrap_or(DEFAULT_RETRIES),
        })
    }

    /// The data of the plugin's session.
    pub async fn session(&self, talk: &mut Conversation) -> Result<String, String> {
        self.credentials.session_data(talk).await
    }

    pub async fn send(&self, talk: &mut Conversation, request: Request) -> Result<Response, String> {
        (talk.resent_busy, talk.resent_logged_out) = (0, false);
        let request = self.outgoing(talk, request)?;
        self.deliver(talk, &request).await
    }

    /// Repeats a request whose successful reply spoke of a setback.
    pub async fn resend(
        &self,
        talk: &mut Conversation,
        request: Request,
        setback: Setback,
    ) -> Result<Response, String> {
        let request = self.outgoing(talk, request)?;
        match setback {
            Setback::Busy if talk.resent_busy >= self.max_retries => {
                return Err(format!("{request}: the API was still busy after {} retries", talk.resent_busy));
            }
            Setback::Busy => {
                talk.call.deadline.sleep(retry::backoff(talk.resent_busy)).await?;
                (talk.resent_busy, talk.resent_logged_out) = (talk.resent_busy + 1, false);
            }
            Setback::LoggedOut
                if talk.resent_logged_out
                    || !(self.credentials.discard(&talk.presented) || self.commons.is_replaying()) =>
            {
                return Err(format!("{request}: the API does not accept the credentials; check them"));
            }
            Setback::LoggedOut => talk.resent_logged_out = true,
        }
        self.deliver(talk, &request).await
    }

    fn outgoing(&self, talk: &mut Conversation, request: Request) -> Result<Outgoing, String> {
        let url = tfwasm_model::http::resolve_url(self.endpoint.as_ref(), &request.url)
            .map_err(|cause| format!("the URL {:?} is invalid: {cause}", request.url))?;
        let Some(url) = url else {
            talk.findings.refused.endpoint = Some("https://…".into());
            return Err("the plugin has no endpoint to call".into());
        };
        Outgoing::new(url, request)
    }

    /// Gets a granted request its response: from the API, or in a test, perhaps from a recording.
    async fn deliver(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Response, String> {
        self.admit(talk, request, &request.url)?;
        let asked = Asked {
            plugin: &self.plugin,
            endpoint: self.endpoint.as_ref(),
            method: request.method.as_str(),
            url: &request.url,
            body: &request.body,
        };
        if let Some(recorded) = talk.take.as_mut().and_then(|take| take.replay(&asked)) {
            return recorded;
        }
        let outcome = self.persist(talk, request).await;
        if let Some(take) = &mut talk.take {
            take.record(&asked, &outcome);
        }
        outcome
    }

    /// Takes a request to its last response, renewing credentials once if they are turned down.
    async fn persist(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Response, String> {
        let mut retries = retry::Retries::new(self.max_retries, request);
        let mut renewed = false;
        loop {
            let outcome = match self.credentials.present(self, talk, request).await {
                Ok(presented) => {
                    talk.presented = presented;
                    self.attempt(talk, request).await
                }
                Err(cause) => Err(Fault::Refused(cause)),
            };
            let turned_down = outcome.as_ref().is_ok_and(|reply| reply.status == 401);
            // Credentials can expire again while retries go on, so only two 401s in a row are final.
            renewed = turned_down && !renewed && self.credentials.discard(&talk.presented) && request.may_repeat();
            if !renewed && !retries.pause(&talk.call, &outcome).await {
                talk.findings.status = outcome.as_ref().ok().map(|reply| reply.status);
                return request.conclude(&talk.call, outcome, &retries, &self.commons.log.secrets);
            }
        }
    }

    /// Sends a request once. A write counts as landed until it is known not to have, since the call
    /// may be stopped at any moment.
    async fn attempt(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Reply, Fault> {
        let earlier = request.is_write().then(|| talk.findings.landed.replace(request.to_string()));
        let outcome = self.follow(talk, request).await;
        let landed = request.is_in_doubt(&outcome) || outcome.as_ref().is_ok_and(|reply| reply.status < 300);
        if let Some(earlier) = earlier.filter(|_| !landed) {
            talk.findings.landed = earlier;
        }
        outcome
    }
}
