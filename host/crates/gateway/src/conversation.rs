//! What the gateway knows of one call, and remembers between its requests.

use std::sync::Arc;

use tfwasm_call::{Call, Findings, text};

use crate::{Login, credentials::Presented, idempotency::Idempotency, pages::Paging, recording::Take};

pub struct Conversation {
    pub call: Arc<Call>,
    pub findings: Findings,
    pub(crate) take: Option<Take>,
    /// How to get a session. None for a plugin without a login step, and during that step.
    pub(crate) login: Option<Arc<dyn Login>>,
    pub(crate) presented: Presented,
    pub(crate) resent_busy: u32,
    pub(crate) resent_logged_out: bool,
    pub(crate) paging: Paging,
    pub(crate) last_was_query: bool,
    pub(crate) lag_left: std::time::Duration,
    pub idempotency: Idempotency,
    /// Why the last request had no credentials, or which ones the API turned down. The guest never sees it.
    pub(crate) remark: Option<String>,
}

impl Conversation {
    pub fn new(call: Arc<Call>, take: Option<Take>, login: Option<Arc<dyn Login>>) -> Self {
        let (findings, presented, resent_busy, resent_logged_out, paging, last_was_query) = Default::default();
        let idempotency =
            Idempotency::new(call.creating.as_ref().and_then(|creating| creating.idempotency_header.clone()));
        Conversation {
            lag_left: call.lag,
            call,
            findings,
            take,
            login,
            presented,
            resent_busy,
            resent_logged_out,
            paging,
            last_was_query,
            idempotency,
            remark: None,
        }
    }

    /// The call's error as the user gets it, with what only the host knows.
    pub fn explain(&self, error: String) -> String {
        match &self.remark {
            Some(remark) => format!("{}\n\n{}", text::sentence(error), text::sentence(remark.clone())),
            None => error,
        }
    }
}
