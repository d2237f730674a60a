//! A reply's body as the plugin gets it: decompressed, and if it is JSON, without a byte-order mark.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use http::{HeaderMap, HeaderValue, header};
use tfwasm_model::http::without_bom;

use crate::wire::{Fault, Reply};

pub const MAX_BODY_BYTES: usize = 64 << 20;

/// A part of a compressed body could not be read.
pub fn accept_gzip(headers: &mut HeaderMap) {
    if !headers.contains_key(header::RANGE) {
        headers.entry(header::ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip"));
    }
}

pub fn decoded(mut reply: Reply) -> Result<Reply, Fault> {
    if reply.header("content-encoding").is_some_and(|name| name.eq_ignore_ascii_case("gzip")) && !reply.body.is_empty()
    {
        let mut plain = Vec::new();
        let read = MultiGzDecoder::new(&*reply.body).take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut plain);
        if read.map_err(|cause| Fault::Broken(format!("its gzip body is damaged: {cause}")))? > MAX_BODY_BYTES {
            return Err(Fault::Oversized);
        }
        reply.body = plain;
        reply.headers.remove(header::CONTENT_ENCODING);
        reply.headers.remove(header::CONTENT_LENGTH);
    }
    let rest = without_bom(&reply.body);
    if rest.len() < reply.body.len() && serde_json::from_slice::<serde::de::IgnoredAny>(rest).is_ok() {
        reply.body.drain(..reply.body.len() - rest.len());
    }
    Ok(reply)
}
