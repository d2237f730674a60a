//! Outbound HTTP: grants, credentials, redirects, retries and pages.

mod body;
mod connections;
mod conversation;
mod credentials;
mod hop;
mod idempotency;
mod issuer;
mod lag;
mod listing;
mod pages;
mod proxies;
pub mod recording;
mod renewable;
mod request;
mod retry;
mod setbacks;
mod sharing;
mod throttle;
mod tls;
mod transport;
pub mod wire;

use std::sync::Arc;

use connections::Connections;
pub use conversation::Conversation;
use conversation::Remark;
use credentials::Credentials;
pub use credentials::{Login, Session};
pub use idempotency::Idempotency;
use recording::{Asked, Tape};
pub use renewable::Rejection;
use request::Outgoing;
pub use request::is_host_header;
use tfwasm_call::{
    Answer, Exchange, Log,
    http::{Request, Response},
};
use tfwasm_grants::{Ceiling, Network, Origins};
use tfwasm_model::Manifest;
use throttle::Throttles;
pub use tls::crypto_provider;
use transport::Transport;
use url::Url;
use wire::{Fault, Reply, Wire};

const DEFAULT_RETRIES: u32 = 6;

/// What the gateways of one process share.
pub struct Commons {
    pub log: Log,
    /// Present under `tfwasm test`.
    pub tape: Option<Arc<Tape>>,
    throttles: Arc<Throttles>,
}

impl Commons {
    pub fn new(log: Log, tape: Option<Arc<Tape>>) -> Arc<Self> {
        Arc::new(Commons { log, tape, throttles: Arc::default() })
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
    ceiling: Ceiling,
    credentials: Credentials,
    transport: Transport,
    max_retries: u32,
    retry_on: Vec<u16>,
    has_client_certificate: bool,
    shared_pages: sharing::SharedPages,
    whole_lists: listing::WholeLists,
}

impl Gateway {
    pub fn new(manifest: &Manifest, network: &Network, commons: &Arc<Commons>) -> Result<Gateway, String> {
        Gateway::over(Box::new(Connections::new(manifest, network, &commons.log.secrets)?), manifest, network, commons)
    }

    pub fn over(
        wire: Box<dyn Wire>,
        manifest: &Manifest,
        network: &Network,
        commons: &Arc<Commons>,
    ) -> Result<Gateway, String> {
        // A replay sends nothing, so it needs none of the credentials that its configuration names.
        let unsigned = commons.is_replaying().then(|| network.without_credentials());
        Ok(Gateway {
            commons: commons.clone(),
            plugin: manifest.name.clone(),
            transport: Transport::new(network, &commons.throttles, wire),
            credentials: Credentials::new(manifest, unsigned.as_ref().unwrap_or(network), &commons.log.secrets)?,
            endpoint: network.endpoint.clone(),
            origins: network.origins.clone(),
            ceiling: network.ceiling.clone(),
            max_retries: network.http.max_retries.unwrap_or(DEFAULT_RETRIES),
            retry_on: network.http.retry_on.clone().unwrap_or_default(),
            has_client_certificate: network.auth.client_cert.is_some(),
            shared_pages: Default::default(),
            whole_lists: Default::default(),
        })
    }

    /// The data of the plugin's session.
    pub async fn session(&self, talk: &mut Conversation) -> Result<String, String> {
        let session =
            self.credentials.session(&talk.call, &talk.caller).await.map_err(|rejection| talk.note(rejection))?;
        session
            .map(|session| session.data.clone())
            .ok_or_else(|| "there is no session without, or during, a login step".into())
    }

    /// A login step's own error, as the user gets it.
    pub fn explain_login(&self, talk: &Conversation, error: String) -> String {
        match self.credentials.lacking(|name| self.stands_in_for(name)).filter(|_| talk.findings.ledger.is_empty()) {
            Some(how) => {
                format!("{}\n\nThe host has no credentials for it. {how}.", tfwasm_call::text::sentence(error))
            }
            None => talk.explain(error),
        }
    }

    /// Whether the plugin gets a stand-in for this secret. A replay has none, and goes by its recording.
    pub fn stands_in_for(&self, name: &str) -> bool {
        match self.commons.tape.as_ref().filter(|tape| tape.is_replay()) {
            Some(tape) if name.starts_with("auth.") => tape.has_stand_in(name),
            Some(tape) => tape.has_stand_in(name) || self.credentials.stands_in_for(name),
            None => self.credentials.stands_in_for(name),
        }
    }

    pub async fn send(&self, talk: &mut Conversation, request: Request) -> Result<Response, String> {
        self.start(talk, request, false).await
    }

    /// As [`Self::send`], for a request that only reads, whatever its method.
    pub async fn query(&self, talk: &mut Conversation, request: Request) -> Result<Response, String> {
        self.start(talk, request, true).await
    }

    /// Prepares a request that is no repeat of the last.
    fn afresh(&self, talk: &mut Conversation, request: Request, is_query: bool) -> Result<Outgoing, String> {
        (talk.resent_busy, talk.resent_logged_out, talk.last_was_query) = (0, false, is_query);
        self.outgoing(talk, request, is_query)
    }

    async fn start(&self, talk: &mut Conversation, request: Request, is_query: bool) -> Result<Response, String> {
        let request = self.afresh(talk, request, is_query)?;
        match talk.source.take() {
            Some(source) => self.deliver_listed(talk, &request, source).await,
            None => self.deliver(talk, &request).await,
        }
    }

    /// The host's own GET, sent as the plugin sent `like`. It stays out of the call's ledger and of any recording.
    pub async fn glance(&self, talk: &mut Conversation, url: Url, like: &Exchange) -> Option<Exchange> {
        let is_general = |name: &str| !["if-", "content-", "range"].iter().any(|start| name.starts_with(start));
        let headers = like.headers.iter().filter(|(name, _)| is_general(name)).cloned().collect();
        let request = Request { method: "GET".into(), headers, follow_redirects: true, ..Request::default() };
        let request = Outgoing { is_glance: true, ..Outgoing::new(url, request).ok()? };
        let findings = std::mem::take(&mut talk.findings);
        talk.findings.ledger.open(request.entry());
        let outcome = self.persist(talk, &request).await;
        let mut exchange = std::mem::replace(&mut talk.findings, findings).ledger.last()?.clone();
        exchange.answer = outcome.ok().map(|response| Answer::new(&response, &request.url));
        Some(exchange)
    }

    fn outgoing(&self, talk: &mut Conversation, request: Request, is_query: bool) -> Result<Outgoing, String> {
        let resolved = match self.link_base(talk, &request.url) {
            Some(base) => base.join(&request.url).map(Some),
            None => tfwasm_model::http::resolve_url(self.endpoint.as_ref(), &request.url),
        };
        let bare = || request.url.split('?').next().unwrap_or_default();
        let Some(url) = resolved.map_err(|cause| format!("the URL {:?} is invalid: {cause}", bare()))? else {
            talk.findings.refused.endpoint = Some("https://…".into());
            return Err("the plugin has no endpoint to call".into());
        };
        let mut request = Outgoing::new(url, request)?;
        request.is_query |= is_query;
        talk.unfollowed.take().inspect(|redirect| redirect.lead(&mut request));
        request.retry_statuses.extend(&self.retry_on);
        talk.idempotency.mark(&mut request)?;
        Ok(request)
    }

    /// The endpoint, if `url` is a link that the API gave in this call, and so holds the endpoint's path already.
    fn link_base(&self, talk: &Conversation, url: &str) -> Option<&Url> {
        let endpoint = self.endpoint.as_ref()?;
        let prefix = Some(endpoint.path().trim_end_matches('/')).filter(|prefix| !prefix.is_empty())?;
        let mut answers = talk.findings.ledger.iter().filter_map(|exchange| exchange.answer.as_ref());
        (url.strip_prefix(prefix)?.starts_with('/') && answers.any(|answer| answer.holds(&|text| text == url)))
            .then_some(endpoint)
    }

    /// Gets a granted request its response: from the API, or in a test, perhaps from a recording.
    async fn deliver(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Response, String> {
        talk.remark = None;
        self.admit(talk, request, &request.url)?;
        if !talk.caller.is_login {
            talk.warnings.extend(self.credentials.misplaced(&request.url));
        }
        let is_guarded =
            request.is_write() && talk.call.creating.as_ref().is_some_and(|creating| !creating.seen_absent);
        if let Some(doubted) = is_guarded.then(|| talk.findings.ledger.doubt_about(&request.url)).flatten() {
            return Err(format!("{request} was not sent: {doubted} was not shown to have made what is there"));
        }
        talk.findings.ledger.open(request.entry());
        let asked = Asked {
            plugin: &self.plugin,
            endpoint: self.endpoint.as_ref(),
            method: request.method.as_str(),
            url: &request.url,
            headers: &request.headers,
            body: &request.body,
        };
        let outcome = match talk.take.as_mut().and_then(|take| take.replay(&asked)) {
            Some(recorded) => recorded,
            None => {
                let outcome = self.persist_or_share(talk, request).await;
                if let Ok(response @ Response { status: 401 | 403, .. }) = &outcome {
                    let answered = response.url.parse().unwrap_or_else(|_| request.url.clone());
                    talk.remark = self.credentials.turned_down(request, &answered, &talk.caller).map(Remark::After);
                }
                talk.take.iter_mut().for_each(|take| take.record(&asked, &outcome));
                outcome
            }
        };
        if let (Some(entry), Ok(response)) = (talk.findings.ledger.last_mut(), &outcome) {
            entry.answer = Some(Answer::new(response, &request.url));
        }
        outcome
    }

    /// Takes a request to its last response, renewing credentials once if they are turned down.
    async fn persist(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Response, String> {
        let mut retries = retry::Retries::new(self.max_retries, request);
        let Gateway { transport, ceiling, max_retries, commons, .. } = self;
        let issuer = issuer::Issuer { transport, ceiling, max_retries: *max_retries, secrets: &commons.log.secrets };
        let mut renewed = false;
        loop {
            let outcome = match self.credentials.present(issuer, &talk.call, &talk.caller, request).await {
                Ok(presented) => {
                    talk.caller.presented = presented;
                    self.attempt(talk, request).await
                }
                Err(rejection) => Err(Fault::Refused(talk.note(rejection))),
            };
            let turned_down = outcome.as_ref().is_ok_and(|reply| reply.status == 401);
            // Credentials can expire again while retries go on, so only two 401s in a row are final.
            renewed =
                turned_down && !renewed && self.credentials.discard(&talk.caller.presented) && request.may_repeat();
            if !renewed && !retries.pause(&talk.call, &outcome).await {
                return request.conclude(outcome, &retries, &self.commons.log.secrets);
            }
        }
    }

    /// Sends a request once. A write is in doubt until its outcome is known, since the call may be stopped
    /// at any moment, and a later refusal does not undo an earlier doubt.
    async fn attempt(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Reply, Fault> {
        let signed_in = self.has_client_certificate || self.credentials.signs_in(request, &talk.caller.presented);
        let earlier = talk.findings.ledger.last_mut().is_some_and(|entry| {
            entry.signed_in = signed_in;
            std::mem::replace(&mut entry.in_doubt, request.is_write())
        });
        let outcome = self.follow(talk, request).await;
        if let Some(entry) = talk.findings.ledger.last_mut() {
            entry.in_doubt = earlier || request.is_in_doubt(&outcome);
        }
        outcome
    }
}
