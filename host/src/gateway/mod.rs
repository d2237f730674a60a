//! Outbound HTTP: grants, credentials, redirects, retries and pages.

mod credentials;
mod oauth2;
mod renewable;
mod request;
mod retry;
mod throttle;
mod tls;
mod transport;

use std::{collections::HashSet, time::Duration};

use credentials::{Credentials, Presented};
pub use credentials::{Login, Session};
use request::Outgoing;
use tfwasm_model::{Manifest, http::NextPage};
pub use tls::{certificates, crypto_provider};
use transport::{Fault, Reply, Transport};
use url::Url;

use crate::{
    log::Level,
    operation::Operation,
    recording::{self, Asked},
    runtime::wit::http::{Page, Request, Response, Setback},
    sandbox::{Needs, Origins, block, origin_of},
};

const MAX_REDIRECTS: usize = 10;
const DEFAULT_RETRIES: u32 = 6;

/// A user's choices for one plugin's requests.
pub struct Setup {
    pub endpoint: Option<Url>,
    pub origins: Origins,
    /// Where `auth` may be sent.
    pub credential_origins: Origins,
    pub auth: block::Auth,
    pub http: block::Http,
    pub max_timeout: Duration,
}

impl Setup {
    pub fn proxy(&self) -> Result<Option<Url>, String> {
        let parse =
            |text| web_url(text).ok_or("the proxy must be a URL that starts with http:// or https://".to_owned());
        self.http.proxy.as_deref().map(parse).transpose()
    }
}

/// Parses an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

pub struct Gateway {
    plugin: String,
    endpoint: Option<Url>,
    origins: Origins,
    credentials: Credentials,
    transport: Transport,
    max_retries: u32,
}

/// The call on whose behalf requests are sent.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub operation: &'a Operation,
    /// How to get a session. None for a plugin without a login step, and during that step.
    pub login: Option<&'a dyn Login>,
}

/// What the gateway remembers between the requests of one call.
#[derive(Default)]
pub struct Conversation {
    presented: Presented,
    resent_busy: u32,
    resent_logged_out: bool,
    pages_seen: HashSet<Url>,
    items_seen: usize,
    next_page: Option<Url>,
    last_page: String,
}

impl Gateway {
    pub fn new(manifest: &Manifest, setup: Setup) -> Result<Gateway, String> {
        Ok(Gateway {
            plugin: manifest.name.clone(),
            transport: Transport::new(manifest, &setup)?,
            credentials: Credentials::new(manifest, setup.auth, setup.credential_origins)?,
            endpoint: setup.endpoint,
            origins: setup.origins,
            max_retries: setup.http.max_retries.unwrap_or(DEFAULT_RETRIES),
        })
    }

    pub fn endpoint(&self) -> Option<&Url> {
        self.endpoint.as_ref()
    }

    pub fn origins(&self) -> &Origins {
        &self.origins
    }

    /// The data of the plugin's session.
    pub async fn session(&self, caller: Caller<'_>) -> Result<String, String> {
        self.credentials.session_data(caller).await
    }

    pub async fn send(
        &self,
        caller: Caller<'_>,
        talk: &mut Conversation,
        request: Request,
    ) -> Result<Response, String> {
        (talk.resent_busy, talk.resent_logged_out) = (0, false);
        self.deliver(caller, talk, &self.outgoing(caller, request)?).await
    }

    /// Repeats a request whose successful reply spoke of a setback.
    pub async fn resend(
        &self,
        caller: Caller<'_>,
        talk: &mut Conversation,
        request: Request,
        setback: Setback,
    ) -> Result<Response, String> {
        let request = self.outgoing(caller, request)?;
        match setback {
            Setback::Busy if talk.resent_busy >= self.max_retries => {
                return Err(format!("{request}: the API was still busy after {} retries", talk.resent_busy));
            }
            Setback::Busy => {
                caller.operation.sleep(retry::backoff(talk.resent_busy)).await?;
                (talk.resent_busy, talk.resent_logged_out) = (talk.resent_busy + 1, false);
            }
            Setback::LoggedOut
                if talk.resent_logged_out
                    || !(self.credentials.discard(&talk.presented) || recording::is_replaying()) =>
            {
                return Err(format!("{request}: the API does not accept the credentials; check them"));
            }
            Setback::LoggedOut => talk.resent_logged_out = true,
        }
        self.deliver(caller, talk, &request).await
    }

    pub async fn fetch_page(
        &self,
        caller: Caller<'_>,
        talk: &mut Conversation,
        request: Request,
        items: &str,
        next: &NextPage,
    ) -> Result<Page, String> {
        let outgoing = self.outgoing(caller, request.clone())?;
        if talk.next_page.take().as_ref() != Some(&outgoing.url) {
            (talk.pages_seen, talk.items_seen, talk.last_page) = Default::default();
        }
        talk.pages_seen.insert(outgoing.url.clone());
        let response = self.deliver(caller, talk, &outgoing).await?;
        if let Some(failure) = response.failure {
            return Err(failure);
        }
        let url = Url::parse(&response.url).unwrap_or_else(|_| outgoing.url.clone());
        let page = tfwasm_model::http::read_page(&url, &response.headers, &response.body, items, next, talk.items_seen)
            .map_err(|cause| format!("{outgoing}: {cause}"))?;
        talk.items_seen += page.items.len();
        let is_empty = page.items.is_empty();
        let items = serde_json::Value::Array(page.items).to_string();
        if page
            .next
            .as_ref()
            .is_some_and(|next| talk.pages_seen.contains(next) || (!is_empty && items == talk.last_page))
        {
            return Err(format!("{outgoing}: the API's pages repeat, so the list would never end"));
        }
        (talk.next_page, talk.last_page) = (page.next.clone(), items.clone());
        Ok(Page { items, next: page.next.map(|url| Request { url: url.into(), ..request }) })
    }

    fn outgoing(&self, caller: Caller<'_>, request: Request) -> Result<Outgoing, String> {
        let url = tfwasm_model::http::resolve_url(self.endpoint(), &request.url)
            .map_err(|cause| format!("the URL {:?} is invalid: {cause}", request.url))?;
        let Some(url) = url else {
            caller.operation.notes().refused.endpoint = Some("https://…".into());
            return Err("the plugin has no endpoint to call".into());
        };
        Outgoing::new(url, request)
    }

    /// Gets a granted request its response: from the API, or in a test, perhaps from a recording.
    async fn deliver(
        &self,
        caller: Caller<'_>,
        talk: &mut Conversation,
        request: &Outgoing,
    ) -> Result<Response, String> {
        self.admit(caller.operation, request, &request.url)?;
        let asked = Asked {
            plugin: &self.plugin,
            endpoint: self.endpoint(),
            method: request.method.as_str(),
            url: &request.url,
            body: &request.body,
        };
        if let Some(recorded) = caller.operation.take.replay(&asked) {
            return recorded;
        }
        let outcome = self.persist(caller, talk, request).await;
        caller.operation.take.record(&asked, &outcome);
        outcome
    }

    /// Takes a request to its last response, renewing credentials once if they are turned down.
    async fn persist(
        &self,
        caller: Caller<'_>,
        talk: &mut Conversation,
        request: &Outgoing,
    ) -> Result<Response, String> {
        let mut retries = retry::Retries::new(self.max_retries, request);
        let mut renewed = false;
        loop {
            let outcome = match self.credentials.present(self, caller, request).await {
                Ok(presented) => {
                    talk.presented = presented;
                    self.attempt(caller.operation, request, &talk.presented).await
                }
                Err(cause) => Err(Fault::Refused(cause)),
            };
            let turned_down = outcome.as_ref().is_ok_and(|reply| reply.status == 401);
            // Credentials can expire again while retries go on, so only two 401s in a row are final.
            renewed = turned_down && !renewed && self.credentials.discard(&talk.presented) && request.may_repeat();
            if !renewed && !retries.pause(caller.operation, &outcome).await {
                return request.conclude(caller.operation, outcome, &retries);
            }
        }
    }

    /// Sends a request once. A write counts as landed until it is known not to have, since the call
    /// may be stopped at any moment.
    async fn attempt(&self, operation: &Operation, request: &Outgoing, presented: &Presented) -> Result<Reply, Fault> {
        let earlier = request.is_write().then(|| operation.notes().landed.replace(request.to_string()));
        let outcome = self.follow(operation, request, presented).await;
        let landed = request.is_in_doubt(&outcome) || outcome.as_ref().is_ok_and(|reply| reply.status < 300);
        if let Some(earlier) = earlier.filter(|_| !landed) {
            operation.notes().landed = earlier;
        }
        outcome
    }

    fn admit(&self, operation: &Operation, request: &Outgoing, url: &Url) -> Result<crate::sandbox::Reach, String> {
        self.origins.reach(url).ok_or_else(|| {
            let origin = origin_of(url);
            let how = if *url == request.url { "was not sent" } else { "was redirected, and not followed" };
            let refusal = format!("{request} {how}: the plugin has no grant for {origin}");
            operation.log(Level::Warn, || refusal.clone());
            Needs::note(&mut operation.notes().refused.allow_hosts, origin);
            refusal
        })
    }

    /// The request and its redirects, each hop checked like the first.
    async fn follow(&self, operation: &Operation, request: &Outgoing, presented: &Presented) -> Result<Reply, Fault> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let reach = self.admit(operation, request, &url).map_err(Fault::Refused)?;
            let (headers, trusted) = self.credentials.headers_for(request, &url, presented);
            let reply = self.transport.exchange(operation, request, url, headers, reach, trusted).await?;
            match request.redirect(&reply) {
                Some(next) => url = next,
                None => return Ok(reply),
            }
        }
        Err(Fault::Refused(format!("{request} was redirected more than {MAX_REDIRECTS} times")))
    }
}
