//! One attempt at a request: each hop of its redirects, checked and given its credentials.

use http::Method;
use tfwasm_call::{Level, Needs};
use tfwasm_grants::{Reach, origin_of};
use url::{Origin, Url};

use crate::{
    Conversation, Gateway,
    credentials::{Carried, Course},
    request::Outgoing,
    wire::{Fault, Reply, Sent},
};

const MAX_REDIRECTS: usize = 10;

/// A redirect that the host left to the plugin.
pub(crate) struct Redirect {
    to: Origin,
    aim: Origin,
    /// The method of a write that would go astray by following it.
    astray: Option<Method>,
}

impl Redirect {
    /// Makes `request` a further hop, if it goes where this pointed.
    pub fn lead(&self, request: &mut Outgoing) {
        if request.url.origin() == self.to {
            request.aim = self.aim.clone();
            if self.astray.as_ref() == Some(&request.method) {
                request.course = Course::Astray;
            }
        }
    }
}

impl Gateway {
    pub(crate) fn admit(&self, talk: &mut Conversation, request: &Outgoing, url: &Url) -> Result<Reach, String> {
        self.origins.reach(url).map(|reach| reach.min(self.ceiling.reach(url))).ok_or_else(|| {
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
        let (mut url, mut course) = (request.url.clone(), request.course);
        for _ in 0..=MAX_REDIRECTS {
            if course == Course::Astray {
                talk.findings.ledger.last_mut().into_iter().for_each(|entry| entry.signed_in = false);
            }
            let reach = self.admit(talk, request, &url).map_err(Fault::Refused)?;
            let mut carried = Carried::default();
            let finish = |sent: &mut Sent| self.credentials.finish(sent, request, course, &talk.caller, &mut carried);
            let mut reply = self.transport.exchange(&talk.call, request, &url, reach, finish).await?;
            carried.clear_links(&mut reply);
            talk.caller.carried = carried;
            let Some(next) = reply.redirect() else { return Ok(reply) };
            if !request.method.is_safe() && next.origin() != url.origin() && !self.credentials.reach(&url) {
                course = Course::Astray;
            }
            if !request.follows(reply.status) {
                // After a 303, every client goes on with a GET.
                let astray = (course == Course::Astray && reply.status != 303).then(|| request.method.clone());
                talk.unfollowed = Some(Redirect { to: next.origin(), aim: request.aim.clone(), astray });
                return Ok(reply);
            }
            url = next;
        }
        Err(Fault::Refused(format!("{request} was redirected more than {MAX_REDIRECTS} times")))
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Arc, time::Duration};

    use serde_json::json;
    use tfwasm_call::{Deadline, Journal, Log};
    use tfwasm_grants::{Grants, Surroundings, block};
    use tfwasm_model::{Manifest, Type, Undeclared, Value};

    use tfwasm_call::{Call, http::Request};

    use super::*;
    use crate::{Commons, wire::Wire};

    /// Issues a token, or answers, with where the name was allowed to lead.
    struct Telling;

    #[async_trait::async_trait]
    impl Wire for Telling {
        async fn carry(&self, sent: Sent) -> Result<Reply, Fault> {
            let token = sent.headers.get("authorization").filter(|_| sent.url.path() != "/token");
            let told = format!("{} {:?}", token.map_or("", |token| token.to_str().unwrap()), sent.reach);
            Ok(Reply::new(200, sent.url, Default::default(), json!({"access_token": told}).to_string().into()))
        }
    }

    #[tokio::test]
    async fn naming_a_host_in_full_does_not_lift_the_limits_of_a_policys_wildcard() {
        for (listed, told) in [
            (json!(["*.example.test"]), "Bearer Wildcard Wildcard"),
            (json!(["*.example.test", "api.example.test"]), "Bearer Wildcard Named"),
        ] {
            let (manifest, log) = (Manifest { name: "a".into(), ..Manifest::default() }, Log::default());
            let oauth2 = json!({"token_url": "https://id.example.test/token", "refresh_token": "r"});
            let written = json!({"endpoint": "https://api.example.test", "auth": {"oauth2": oauth2}});
            let (written, _) =
                Value::salvage_json(&written, &Type::Object(block::attributes(&manifest)), Undeclared::Drop);
            let policy = serde_json::from_value(json!({"allow_hosts": listed})).unwrap();
            let around = Surroundings { policy: Some(policy), ..Surroundings::default() };
            let network = Grants::new(&manifest, &written, &around, &log.secrets).unwrap().network;
            let call =
                Call::reading(Deadline::after(Duration::from_secs(60)), Journal::new(&log, "test".into(), false));
            let gateway = Gateway::over(Box::new(Telling), &manifest, &network, &Commons::new(log, None)).unwrap();
            let request = Request { method: "GET".into(), ..Request::default() };
            let response = gateway.send(&mut Conversation::new(Arc::new(call), None, None), request).await.unwrap();
            assert_eq!(response.body, json!({"access_token": told}).to_string().as_bytes());
        }
    }
}
