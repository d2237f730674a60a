//! Running a plugin's login step, for the calls that need a session.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use tfwasm_call::{Call, Journal, guest::Effects};
use tfwasm_gateway::{Conversation, Login, Rejection, Session};

use crate::{
    Access, Code, Scope, WasmGuest,
    wit::{
        login::{self, Expiry},
        types,
    },
};

const LABEL: &str = "login";

pub struct LoginStep {
    pub code: Arc<Code>,
    pub access: Arc<Access>,
}

#[async_trait::async_trait]
impl Login for LoginStep {
    async fn log_in(&self, waiting: &Call) -> Result<(Session, Option<Duration>), Rejection> {
        let Access { grants, gateway, .. } = &*self.access;
        let commons = &gateway.commons;
        let journal = Journal::new(&commons.log, LABEL.into(), true);
        let call = Call::reading(waiting.deadline.inner(), journal);
        let given = grants.network.stand_ins.keys().filter(|name| gateway.stands_in_for(name)).cloned().collect();
        let take = commons.tape.as_ref().map(|tape| tape.take(LABEL, None).with_stand_ins(given));
        let mut guest = WasmGuest {
            code: self.code.clone(),
            scope: Scope::Granted { access: self.access.clone(), writes_files: false },
            limits: grants.limits,
            effects: Effects::default(),
            conversation: Conversation::of_login(Arc::new(call), take),
        };
        // A task of its own keeps it off the waiting guest's stack and CPU account.
        let running = tokio::spawn(async move {
            (guest.call::<(), Result<login::Session, types::Error>>("login", "log-in", ()).await, guest)
        });
        let (outcome, guest) = running.await.map_err(|cause| cause.to_string())?;
        let talk = &guest.conversation;
        let rejected = |whole: String, told: &str| {
            let rejection = Rejection::new(format!("login failed: {whole}"), talk.findings.ledger.status());
            let mut rejection = rejection.told_as(format!("login failed: {told}"));
            rejection.refused.add(&talk.findings.refused);
            rejection.refused.add(&grants.login_needs);
            rejection
        };
        let granted = match outcome {
            Ok(Ok(granted)) => granted,
            Ok(Err(own)) => {
                let whole = gateway.explain_login(talk, own.message.clone());
                return Err(rejected(whole, &own.message));
            }
            // Its last words are redacted, so from them the waiting guest could learn any secret, guess by guess.
            Err(crash) => return Err(rejected(crash.message, "the step did not run to its end")),
        };
        let session =
            Session::new(&granted.headers, granted.data, &commons.log.secrets.of(&self.access.manifest.name))?;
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
