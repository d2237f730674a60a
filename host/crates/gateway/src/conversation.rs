//! What the gateway knows of one call, and remembers between its requests.

use std::sync::Arc;

use tfwasm_call::{Call, Findings, text};
use tfwasm_model::http::Lists;

use crate::{
    Login, Rejection, credentials::Caller, hop::Redirect, idempotency::Idempotency, listing::Source, recording::Take,
    sharing::Freshness,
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
    pub(crate) caller: Caller,
    pub(crate) resent_busy: u32,
    pub(crate) resent_logged_out: bool,
    pub(crate) lists: Lists,
    pub(crate) freshness: Freshness,
    pub(crate) source: Option<Source>,
    pub(crate) unfollowed: Option<Redirect>,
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
            caller: Caller { login, ..Caller::default() },
            resent_busy: 0,
            resent_logged_out: false,
            lists: Lists::default(),
            freshness: Freshness::from_now(),
            source: None,
            unfollowed: None,
            last_was_query: false,
            idempotency: Idempotency::new(header),
            remark: None,
            warnings: Vec::new(),
        }
    }

    /// That of a login step, in whose requests stand-ins are replaced.
    pub fn of_login(call: Arc<Call>, take: Option<Take>) -> Self {
        Conversation { caller: Caller { is_login: true, ..Caller::default() }, ..Conversation::new(call, take, None) }
    }

    /// Whether a read had to wait for this call's write to show.
    pub fn has_lagged(&self) -> bool {
        self.lag_left < self.call.lag
    }

    /// Returns the guest's error.
    pub(crate) fn note(&mut self, rejection: Rejection) -> String {
        self.findings.refused.add(&rejection.refused);
        let Some(told) = rejection.told else { return rejection.message };
        self.remark = Some(Remark::Instead(told.clone(), rejection.message));
        told
    }

    /// Keeps the last request's error for the user, when the guest's client may not pass it on.
    pub fn tell_user(&mut self, error: &str) {
        if !matches!(&self.remark, Some(Remark::Instead(told, _)) if error.contains(told)) {
            self.remark = Some(Remark::Instead(error.into(), error.into()));
        }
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
