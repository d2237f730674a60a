//! Running a plugin's login step, for the calls that need a session.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use tfwasm_call::{Call, Journal, guest::Effects};
use tfwasm_gateway::{Conversation, Login, Rejection, Session};

use crate::{
    Access, Code, Scope, WasmGuest,
    wit::login::{self, Expiry},
};

const LABEL: &str = "login";

pub struct LoginStep {
    pub code: Arc<Code>,
    pub access: Arc<Access>,
}

#[async_trait::async_trait]
impl Login for LoginStep {
    async fn log_in(&self, waiting: &Call) -> Result<(Session, Option<Duration>), Rejection> {
        let (grants, commons) = (&self.access.grants, &self.access.gateway.commons);
        let journal = Journal::new(&commons.log, LABEL.into(), true);
        let call = Call::reading(waiting.deadline.inner(), journal);
        let take = commons.tape.as_ref().map(|tape| tape.take(LABEL, None));
        let mut guest = WasmGuest {
            code: self.code.clone(),
            scope: Scope::Granted { access: self.access.clone(), writes_files: false },
            limits: grants.limits,
            effects: Effects::default(),
            conversation: Conversation::new(Arc::new(call), take, None),
        };
        // A task of its own keeps it off the waiting guest's stack and CPU account.
        let running = tokio::spawn(async move { (guest.fallible("login", "log-in", ()).await, guest) });
        let (outcome, guest) = running.await.map_err(|cause| cause.to_string())?;
        let granted: login::Session = outcome.map_err(|error| {
            let findings = &guest.conversation.findings;
            let mut rejection = Rejection::new(format!("login failed: {}", error.message), findings.ledger.status());
            rejection.refused.add(&findings.refused);
            rejection.refused.add(&grants.login_needs);
            rejection
        })?;
        let session = Session::new(&granted.headers, granted.data, &commons.log.secrets)?;
        Ok((session, lifetime(granted.expires)?))
    }
}

fn lifetime(expiry: Expiry) -> Result<Option<Duration>, String> {
    Ok(match expiry {
        Expiry::Never => None,
        Expiry::InSeconds(seconds) => Some(Duration::from_secs(seconds)),
        // If the clocks disagree so much that it seems past, a 401 will tell when it is.
        Expiry::At(time) => {
            let time = chrono::DateTime::parse_from_rfc3339(&time)
                .map_err(|_| format!("the session's expiry, {time:?}, is not an RFC 3339 time"))?;
            SystemTime::from(time).duration_since(SystemTime::now()).ok()
        }
    })
}
