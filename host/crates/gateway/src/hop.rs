//! One attempt at a request: each hop of its redirects, checked and given its credentials.

use tfwasm_call::{Level, Needs};
use tfwasm_grants::{Reach, origin_of};
use url::Url;

use crate::{
    Conversation, Gateway,
    request::Outgoing,
    wire::{Fault, Reply},
};

const MAX_REDIRECTS: usize = 10;

impl Gateway {
    pub(crate) fn admit(&self, talk: &mut Conversation, request: &Outgoing, url: &Url) -> Result<Reach, String> {
        self.origins.reach(url).ok_or_else(|| {
            let origin = origin_of(url);
            let how = if *url == request.url { "was not sent" } else { "was redirected, and not followed" };
            let refusal = format!("{request} {how}: the plugin has no grant for {origin}");
            talk.call.journal.log(Level::Warn, || refusal.clone());
            Needs::note(&mut talk.findings.refused.allow_hosts, origin);
            refusal
        })
    }

    /// The request and its redirects, each hop checked like the first.
    pub(crate) async fn follow(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Reply, Fault> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let reach = self.admit(talk, request, &url).map_err(Fault::Refused)?;
            let (headers, trusted) = self.credentials.headers_for(request, &url, &talk.presented);
            let reply = self.transport.exchange(&talk.call, request, url, headers, reach, trusted).await?;
            match request.redirect(&reply) {
                Some(next) => url = next,
                None => return Ok(reply),
            }
        }
        Err(Fault::Refused(format!("{request} was redirected more than {MAX_REDIRECTS} times")))
    }
}
