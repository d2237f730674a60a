//! Sending a request, and handing out its response.

use bytes::Bytes;
use tfwasm_call::http as plain;
use wasmtime::{Result, component::Val};
use wasmtime_wasi::p2::{DynInputStream, Pollable, pipe::MemoryInputPipe};

use super::{
    Call, Function,
    buffers::{Buffer, Upload},
    fields::{Fields, Headers},
    request::Request,
    values::{REFUSED, failure, ok, option},
};
use crate::Scope;

/// A request, until its response is taken.
pub struct Awaited(pub Option<Request>);

struct Response {
    status: u16,
    headers: Headers,
    body: Option<Buffer>,
}

struct Body(Option<Buffer>);

/// There are never any.
struct Trailers {
    are_taken: bool,
}

/// Ready unless a request's body is still being written, which only the guest can change.
struct Readiness(Option<Upload>);

#[async_trait::async_trait]
impl Pollable for Readiness {
    async fn ready(&mut self) {
        if self.0.as_ref().is_some_and(|upload| upload.is_whole().is_none()) {
            std::future::pending().await
        }
    }
}

pub const FUNCTIONS: &[Function] = &[
    ("[method]future-incoming-response.subscribe", |call| {
        let upload = call.this::<Awaited>()?.0.as_ref().map(|request| request.upload.clone());
        call.give_pollable(Readiness(upload))
    }),
    ("[method]incoming-response.status", |call| Ok(Val::U16(call.this::<Response>()?.status))),
    ("[method]incoming-response.headers", |call| {
        let fields = Fields::fixed(&call.this::<Response>()?.headers);
        call.give(fields)
    }),
    ("[method]incoming-response.consume", |call| match call.this::<Response>()?.body.take() {
        Some(buffer) => call.give(Body(Some(buffer))).map(ok),
        None => Ok(REFUSED),
    }),
    ("[method]incoming-body.stream", |call| match call.this::<Body>()?.0.take() {
        Some(buffer) => {
            call.give_as::<DynInputStream>(Box::new(MemoryInputPipe::new(Bytes::from_owner(buffer)))).map(ok)
        }
        None => Ok(REFUSED),
    }),
    ("[static]incoming-body.finish", |call| {
        call.take::<Body>(0)?;
        call.give(Trailers { are_taken: false })
    }),
    ("[method]future-trailers.subscribe", |call| call.give_pollable(Readiness(None))),
    ("[method]future-trailers.get", |call| {
        let were_taken = std::mem::replace(&mut call.this::<Trailers>()?.are_taken, true);
        Ok(option(Some(if were_taken { REFUSED } else { ok(ok(option(None))) })))
    }),
    ("http-error-code", |_| Ok(option(None))),
];

/// `future-incoming-response.get`
pub async fn get(call: &mut Call<'_>) -> Result<Val> {
    let awaited = &mut call.this::<Awaited>()?.0;
    let Some(request) = awaited.take_if(|request| request.upload.is_whole().is_some()) else {
        return Ok(option(awaited.is_none().then_some(REFUSED)));
    };
    let outcome = match () {
        () if request.upload.is_whole() == Some(false) => failure("HTTP-request-body-size", Some(option(None))),
        () if !request.is_for_the_web() => failure("HTTP-request-URI-invalid", None),
        () => send(call, request.into_plain()?).await?,
    };
    Ok(option(Some(ok(outcome))))
}

async fn send(call: &mut Call<'_>, request: plain::Request) -> Result<Val> {
    let (state, is_head) = (call.store.data_mut(), request.method.eq_ignore_ascii_case("head"));
    let outcome = state.online::<_, plain::Response>(async |gateway, talk| gateway.send(talk, request).await).await;
    let plain::Response { status, mut headers, body, .. } = match outcome {
        Ok(response) => response,
        Err(error) => {
            let talk = &mut state.conversation;
            talk.tell_user(&error.message);
            let is_denied =
                !matches!(state.scope, Scope::Granted { .. }) || !talk.findings.refused.allow_hosts.is_empty();
            return Ok(match is_denied {
                true => failure("HTTP-request-denied", None),
                false => failure("internal-error", Some(option(Some(Val::String(error.message))))),
            });
        }
    };
    // The body may have been decoded, or come from a recording.
    if !is_head {
        headers.retain(|(name, _)| !tfwasm_gateway::is_host_header(name));
        headers.push(("content-length".into(), body.len().to_string()));
    }
    let body = Some(state.buffers.hold(body)?);
    call.give(Response { status, headers: headers.into(), body }).map(ok)
}
