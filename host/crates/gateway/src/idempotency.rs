//! The header that makes a create's write safe to retry.

use bytes::Bytes;
use ring::rand::{SystemRandom, generate};
use tfwasm_call::http::Retry;
use url::Url;

use crate::request::{Outgoing, header};

pub struct Idempotency {
    header: Option<String>,
    /// The write that got a value. Other writes of the call may go to where the header means nothing.
    first: Option<(Url, Bytes, String)>,
}

impl Idempotency {
    pub fn new(header: Option<String>) -> Self {
        Idempotency { header, first: None }
    }

    pub(crate) fn mark(&mut self, request: &mut Outgoing) -> Result<(), String> {
        let Some(name) = self.header.as_ref().filter(|_| request.is_write()) else { return Ok(()) };
        let (url, body, value) = match &self.first {
            Some(first) => first,
            None => self.first.insert((request.url.clone(), request.body.clone(), uuid()?)),
        };
        if *url == request.url && *body == request.body {
            let (name, value) = header(name, value)?;
            request.headers.entry(name).or_insert(value);
            if request.retry == Retry::Standard {
                request.retry = Retry::Idempotent;
                request.retry_statuses.push(500);
            }
        }
        Ok(())
    }
}

/// Version 4, which some APIs insist on.
fn uuid() -> Result<String, String> {
    let random = generate(&SystemRandom::new()).map_err(|_| "the system gave no random numbers")?;
    let hex = format!("{:032x}", u128::from_be_bytes(random.expose()));
    Ok(format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..]))
}
