//! Putting a request together.

use http::{
    Method,
    uri::{Authority, PathAndQuery, Scheme},
};
use tfwasm_call::http as plain;
use wasmtime::{Result, component::Val};
use wasmtime_wasi::p2::DynOutputStream;

use super::{
    Call, Function,
    buffers::Upload,
    fields::{Fields, Headers},
    misfit,
    response::Awaited,
    values::{DONE, REFUSED, failure, ok, option, present, spelling, text, variant},
};

const MAX_PART_BYTES: usize = 60 << 10;

pub struct Request {
    /// These four are kept as the guest gave them.
    method: Val,
    scheme: Val,
    authority: Val,
    path: Val,
    headers: Headers,
    pub upload: Upload,
    has_given_body: bool,
}

/// The host's own timeouts apply, so these are only remembered.
struct Options([Option<u64>; 3]);

struct Body {
    upload: Upload,
    has_given_stream: bool,
}

impl Drop for Body {
    fn drop(&mut self) {
        self.upload.end(false);
    }
}

pub const FUNCTIONS: &[Function] = &[
    ("[constructor]outgoing-request", new),
    ("[method]outgoing-request.method", |call| Ok(call.this::<Request>()?.method.clone())),
    ("[method]outgoing-request.scheme", |call| Ok(call.this::<Request>()?.scheme.clone())),
    ("[method]outgoing-request.authority", |call| Ok(call.this::<Request>()?.authority.clone())),
    ("[method]outgoing-request.path-with-query", |call| Ok(call.this::<Request>()?.path.clone())),
    ("[method]outgoing-request.set-method", |call| {
        set(call, |request| &mut request.method, spelling, |text| Method::try_from(text).is_ok())
    }),
    ("[method]outgoing-request.set-scheme", |call| {
        set(call, |request| &mut request.scheme, spelling, |text| Scheme::try_from(text).is_ok())
    }),
    ("[method]outgoing-request.set-authority", |call| {
        set(call, |request| &mut request.authority, text, |text| Authority::try_from(text).is_ok())
    }),
    ("[method]outgoing-request.set-path-with-query", |call| {
        set(call, |request| &mut request.path, text, |text| text.is_empty() || PathAndQuery::try_from(text).is_ok())
    }),
    ("[method]outgoing-request.headers", |call| {
        let fields = Fields::fixed(&call.this::<Request>()?.headers);
        call.give(fields)
    }),
    ("[method]outgoing-request.body", |call| {
        let request = call.this::<Request>()?;
        if std::mem::replace(&mut request.has_given_body, true) {
            return Ok(REFUSED);
        }
        let upload = request.upload.clone();
        call.give(Body { upload, has_given_stream: false }).map(ok)
    }),
    ("[method]outgoing-body.write", |call| {
        let body = call.this::<Body>()?;
        if std::mem::replace(&mut body.has_given_stream, true) {
            return Ok(REFUSED);
        }
        let stream: DynOutputStream = Box::new(body.upload.clone());
        call.give_as(stream).map(ok)
    }),
    ("[static]outgoing-body.finish", |call| {
        let body = call.take::<Body>(0)?;
        call.release(1)?;
        body.upload.end(true);
        Ok(if body.upload.is_whole() == Some(true) {
            DONE
        } else {
            failure("HTTP-request-body-size", Some(option(None)))
        })
    }),
    ("[constructor]request-options", |call| call.give(Options([None; 3]))),
    ("[method]request-options.connect-timeout", |call| timeout(call, 0)),
    ("[method]request-options.first-byte-timeout", |call| timeout(call, 1)),
    ("[method]request-options.between-bytes-timeout", |call| timeout(call, 2)),
    ("[method]request-options.set-connect-timeout", |call| set_timeout(call, 0)),
    ("[method]request-options.set-first-byte-timeout", |call| set_timeout(call, 1)),
    ("[method]request-options.set-between-bytes-timeout", |call| set_timeout(call, 2)),
];

fn new(call: &mut Call<'_>) -> Result<Val> {
    let headers = call.take::<Fields>(0)?.headers;
    let declared = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
    let declared = declared.and_then(|(_, length)| length.trim().parse().ok());
    let upload = Upload::new(call.store.data().buffers.hold(Vec::new())?, declared);
    let (method, [scheme, authority, path]) = (variant("get", None), [None, None, None].map(option));
    call.give(Request { method, scheme, authority, path, headers, upload, has_given_body: false })
}

fn set(
    call: &mut Call<'_>,
    part: fn(&mut Request) -> &mut Val,
    as_text: fn(&Val) -> Result<&str>,
    is_valid: fn(&str) -> bool,
) -> Result<Val> {
    let value = call.argument(1)?.clone();
    if present(&value).map(as_text).transpose()?.is_some_and(|text| text.len() > MAX_PART_BYTES || !is_valid(text)) {
        return Ok(REFUSED);
    }
    *part(call.this()?) = value;
    Ok(DONE)
}

fn timeout(call: &mut Call<'_>, which: usize) -> Result<Val> {
    Ok(option(call.this::<Options>()?.0[which].map(Val::U64)))
}

fn set_timeout(call: &mut Call<'_>, which: usize) -> Result<Val> {
    call.this::<Options>()?.0[which] = match present(call.argument(1)?) {
        Some(Val::U64(nanoseconds)) => Some(*nanoseconds),
        None => None,
        _ => return Err(misfit()),
    };
    Ok(DONE)
}

pub fn handle(call: &mut Call<'_>) -> Result<Val> {
    let request = call.take::<Request>(0)?;
    call.release(1)?;
    if !request.has_given_body {
        request.upload.end(true);
    }
    call.give(Awaited(Some(request))).map(ok)
}

impl Request {
    /// With no authority, it goes under the endpoint. The client follows redirects itself.
    pub fn into_plain(self) -> Result<plain::Request> {
        let path = present(&self.path).map_or(Ok(""), text)?;
        let url = match present(&self.authority).map(text).transpose()? {
            Some(authority) => {
                let scheme = present(&self.scheme).map_or(Ok("https"), spelling)?.to_ascii_lowercase();
                format!("{scheme}://{authority}/{}", path.strip_prefix('/').unwrap_or(path))
            }
            None => path.to_owned(),
        };
        // The host must be able to read a reply, to judge it and to keep its secrets out of a recording.
        let is_hosts =
            |name: &str| tfwasm_gateway::is_host_header(name) || name.eq_ignore_ascii_case("accept-encoding");
        Ok(plain::Request {
            method: spelling(&self.method)?.to_owned(),
            url,
            headers: self.headers.iter().filter(|(name, _)| !is_hosts(name)).cloned().collect(),
            body: self.upload.take(),
            ..plain::Request::default()
        })
    }

    pub fn is_for_the_web(&self) -> bool {
        let is_web = |scheme: &str| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
        present(&self.scheme).is_none_or(|scheme| spelling(scheme).is_ok_and(is_web))
    }
}
