//! Asking a server for a token.

use tfwasm_call::{
    Call, Secrets,
    http::{Request, Response},
};
use tfwasm_grants::Ceiling;
use url::Url;

use crate::{request::Outgoing, retry::Retries, transport::Transport, wire::Sent};

/// As much of a gateway as fetching a token needs.
#[derive(Clone, Copy)]
pub struct Issuer<'a> {
    pub transport: &'a Transport,
    pub ceiling: &'a Ceiling,
    pub max_retries: u32,
    pub secrets: &'a Secrets,
}

impl Issuer<'_> {
    /// The host's own POST for a token, which `finish` fills in for each attempt. It follows no redirect.
    pub async fn ask(
        &self,
        call: &Call,
        url: &Url,
        finish: impl Fn(&mut Sent) -> Result<(), String>,
    ) -> Result<Response, String> {
        let request = Outgoing::new(url.clone(), Request { method: "POST".into(), ..Request::default() })?;
        let request = Outgoing { is_query: true, ..request };
        let mut retries = Retries::new(self.max_retries, &request);
        loop {
            let trusting = |sent: &mut Sent| {
                sent.trusted = true;
                finish(sent)
            };
            let outcome = self.transport.exchange(call, &request, url, self.ceiling.reach(url), trusting).await;
            if !retries.pause(call, &outcome).await {
                return request.conclude(outcome, &retries, self.secrets);
            }
        }
    }
}
