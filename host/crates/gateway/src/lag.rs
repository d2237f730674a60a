//! Reads may lag a write. A plugin that reads back what it has just written is not told 404 too early.

use std::time::Duration;

use tfwasm_call::{Exchange, Tail, http::Response};

use crate::{Conversation, Gateway, request::Outgoing};

impl Gateway {
    /// As `persist`, but gives an object that this call wrote its time to appear.
    pub(crate) async fn persist_through_lag(
        &self,
        talk: &mut Conversation,
        request: &Outgoing,
    ) -> Result<Response, String> {
        let (mut outcome, mut pause) = (self.persist(talk, request).await, Duration::from_millis(100));
        while !talk.lag_left.is_zero()
            && outcome.as_ref().is_ok_and(|response| response.status == 404)
            && reads_back(talk, request)
        {
            pause = pause.min(talk.lag_left);
            talk.call.deadline.sleep(pause).await?;
            (talk.lag_left, pause) = (talk.lag_left - pause, (pause * 2).min(Duration::from_secs(1)));
            outcome = self.persist(talk, request).await;
        }
        outcome
    }
}

/// After a 202 the plugin polls for itself, and after a rename it may well expect the old name to be gone.
fn reads_back(talk: &Conversation, request: &Outgoing) -> bool {
    let write = talk.findings.ledger.iter().rfind(|exchange| exchange.is_write);
    let is_about = |write: &Exchange| {
        let Some(answer) = write.success().filter(|answer| answer.status != 202) else { return false };
        let is_new_there = talk.call.creating.is_some() && write.url.path() == request.url.path();
        is_new_there
            || (answer.head.len() < tfwasm_call::Answer::KEPT_BYTES && Tail::of(request.url.path()).is_in(answer))
    };
    request.method == "GET"
        && write.is_some_and(|write| write.method != "DELETE" && !write.is_unconvincing() && is_about(write))
}
