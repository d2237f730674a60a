//! What the gateway knows of one call, and remembers between its requests.

use std::sync::Arc;

use tfwasm_call::{Call, Findings, text};

use crate::{
    Login,
    credentials::{Carried, Presented},
    idempotency::Idempotency,
    pages::Paging,
    recording::Take,
};

/// What the user is told of the last request, and the guest is not: it may depend on a secret.
#[derive(Clone)]
pub(crate) enum Remark {
    After(String),
    /// The error that the guest got, and the one to show in its place.
    Instead(String, String),
}

pub struct Conversation {
    pub call: Arc<Call>,
    pub findings: Findings,
    pub(crate) take: Option<Take>,
    /// How to get a session. None for a plugin without a login step, and during that step.
    pub(crate) login: Option<Arc<dyn Login>>,
    pub(crate) is_login: bool,
    pub(crate) presented: Presented,
    /// By the last hop.
    pub(crate) carried: Carried,
    pub(crate) resent_busy: u32,
    pub(crate) resent_logged_out: bool,
    pub(crate) paging: Paging,
    pub(crate) last_was_query: bool,
    pub(crate) lag_left: std::time::Duration,
    pub idempotency: Idempotency,
    pub(crate) remark: Option<Remark>,
    /// For the user.
    pub warnings: Vec<String>,
}

impl Conversation {
    pub fn new(call: Arc<Call>, take: Option<Take>, login: Option<Arc<dyn Login>>) -> Self {
        let header = call.creating.as_ref().and_then(|creating| creating.idempotency_header.clone());
        Conversation {
            lag_left: call.lag,
            call,
            findings: Findings::default(),
            take,
            login,
            is_login: false,
            presented: Presented::default(),
            carried: Carried::default(),
            resent_busy: 0,
            resent_logged_out: false,
            paging: Paging::default(),
            last_was_query: false,
            idempotency: Idempotency::new(header),
            remark: None,
            warnings: Vec::new(),
        }
    }

    /// That of a login step, in whose requests stand-ins are replaced.
    pub fn of_login(call: Arc<Call>, take: Option<Take>) -> Self {
        Conversation { is_login: true, ..Conversation::new(call, take, None) }
    }

    /// The call's error as the user gets it, with what only the host knows.
    pub fn explain(&self, error: String) -> String {
        match &self.remark {
            None => error,
            Some(Remark::Instead(told, whole)) if error.contains(told) => error.replacen(told, whole, 1),
            Some(Remark::After(remark) | Remark::Instead(_, remark)) => {
                format!("{}\n\n{}", text::sentence(error), text::sentence(remark.clone()))
            }
        }
    }
}
