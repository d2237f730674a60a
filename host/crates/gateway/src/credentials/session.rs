//! What a plugin's login step gives.

use std::{sync::Arc, time::Duration};

use http::HeaderMap;
use tfwasm_call::{Call, Secrets};
use tfwasm_model::credentials::STAND_IN_START;

use super::{Caller, Credentials, secrets_in};
use crate::{Rejection, request};

/// Runs a plugin's login step.
#[async_trait::async_trait]
pub trait Login: Send + Sync {
    /// Returns the session and how long it lasts.
    async fn log_in(&self, waiting: &Call) -> Result<(Session, Option<Duration>), Rejection>;
}

pub struct Session {
    pub(super) headers: HeaderMap,
    pub(crate) data: String,
}

impl Session {
    pub fn new(given: &[(String, String)], data: String, secrets: &Secrets) -> Result<Session, String> {
        request::check_size(given).map_err(|cause| format!("in the plugin's session, {cause}"))?;
        let mut headers = HeaderMap::new();
        for (name, value) in given {
            if value.contains(STAND_IN_START) {
                return Err(format!(
                    "the session's {name} header holds a stand-in, which works only in the login step"
                ));
            }
            secrets_in(value).for_each(|secret| secrets.conceal_unstorable(secret));
            let (name, mut value) = request::header(name, value)?;
            value.set_sensitive(true);
            headers.append(name, value);
        }
        Ok(Session { headers, data })
    }
}

impl Credentials {
    pub async fn session(&self, call: &Call, caller: &Caller) -> Result<Option<Arc<Session>>, Rejection> {
        let Some(login) = &caller.login else { return Ok(None) };
        self.session.get(call, || login.log_in(call)).await.map(Some)
    }
}
