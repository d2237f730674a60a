//! The steps that use the host's HTTP client.

use serde_json::{Value, json};

use crate::{
    failure, parse, text,
    tfwasm::plugin::{
        http::{self, NextPage, Paging, Request, Response, Retry, Setback, Slot},
        types::Error,
        wait,
    },
};

fn request(step: &Value) -> Request {
    let headers = step["headers"].as_object().into_iter().flatten();
    Request {
        method: step["method"].as_str().unwrap_or("GET").into(),
        url: text(&step["url"]).to_owned() + &"x".repeat(step["padding"].as_u64().unwrap_or(0) as usize),
        headers: headers.map(|(name, value)| (name.clone(), text(value).into())).collect(),
        body: serde_json::from_value(step["body"].clone()).unwrap_or_else(|_| text(&step["body"]).into()),
        retry: match text(&step["retry"]) {
            "idempotent" => Retry::Idempotent,
            "never" => Retry::Never,
            _ => Retry::Standard,
        },
        retry_statuses: serde_json::from_value(step["statuses"].clone()).unwrap_or_default(),
        follow_redirects: step["follow"] != false,
        anonymous: step["anonymous"] == true,
    }
}

fn past_setbacks(request: &Request, mut response: Response) -> Result<Response, Error> {
    loop {
        response = match &response.body[..] {
            b"busy" => http::resend(request, Setback::Busy)?,
            b"logged out" => http::resend(request, Setback::LoggedOut)?,
            body => match str::from_utf8(body).ok().and_then(|body| body.strip_prefix("busy for ")?.parse().ok()) {
                Some(milliseconds) => http::resend_after(request, milliseconds)?,
                None => return Ok(response),
            },
        };
    }
}

/// A body that is not text is given as an array of bytes.
pub fn send(step: &Value) -> Result<Value, Error> {
    let request = request(step);
    let response = past_setbacks(&request, http::send(&request)?)?;
    if let Some(message) = response.failure.as_ref().filter(|_| step["any_status"] != true) {
        return Err(failure(message));
    }
    let body = String::from_utf8(response.body).map_or_else(|binary| json!(binary.as_bytes()), Value::from);
    Ok(
        json!({"status": response.status, "url": response.url, "headers": Value::from_iter(response.headers), "body": body, "failure": response.failure}),
    )
}

pub fn pages(step: &Value) -> Result<Value, Error> {
    let (mut items, mut next) = (Vec::new(), Some(request(step)));
    while let Some(request) = next {
        let fetch = |next| http::fetch_page(&request, "/items", &next);
        let read = |next, more| {
            http::read_page(&request, &past_setbacks(&request, http::query_page(&request)?)?, "/items", &next, more)
        };
        let page = match text(&step["by"]) {
            "link" => fetch(NextPage::Link),
            "url" => fetch(NextPage::Url("/next".into())),
            "cursor" => fetch(NextPage::Cursor(("/cursor".into(), "page".into()))),
            "offset" => read(Paging::Offset(Slot::Parameter("page".into())), None),
            "graphql" => read(Paging::Cursor(("/cursor".into(), Slot::Body("/variables/after".into()))), Some("/more")),
            _ => fetch(NextPage::Number("page".into())),
        }?;
        items.extend_from_slice(parse(&page.items).as_array().expect("an array"));
        next = page.next;
    }
    Ok(items.into())
}

/// Asks until the body is `ready`.
pub fn poll(step: &Value) -> Result<Value, Error> {
    let mut attempt = 0;
    while send(step)?["body"] != "ready" {
        wait::backoff(attempt)?;
        attempt += 1;
    }
    Ok(attempt.into())
}
