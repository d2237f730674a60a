//! Sending again when a response speaks of a setback.

use std::time::Duration;

use super::Response;
use crate::{
    Error, Result,
    bindings::tfwasm::plugin::{http, types},
    host,
};

/// What an API said inside a response; see [`Request::resend_if`](super::Request::resend_if).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setback {
    /// Try later. The host chooses the pause.
    Busy,
    /// Try after this long.
    BusyFor(Duration),
    /// The session has ended.
    LoggedOut,
}

/// The first response to `request` in which `resend_if` finds no setback.
pub(super) fn outlast(
    request: &http::Request,
    sent: std::result::Result<http::Response, types::Error>,
    resend_if: Option<fn(&Response) -> Option<Setback>>,
) -> Result<Response> {
    let mut response = Response(sent.map_err(Error::from_host)?);
    while let Some(setback) = resend_if.and_then(|find| find(&response)) {
        let resent = match setback {
            Setback::Busy => host::http::resend(request, http::Setback::Busy),
            Setback::LoggedOut => host::http::resend(request, http::Setback::LoggedOut),
            Setback::BusyFor(pause) => {
                host::http::resend_after(request, pause.as_millis().try_into().unwrap_or(u64::MAX))
            }
        };
        response = Response(resent.map_err(Error::from_host)?);
    }
    Ok(response)
}
