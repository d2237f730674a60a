//! The steps that use the host's HTTP client.

use serde_json::{Value, json};

use crate::{
    failure, parse, text,
    tfwasm::plugin::{
        http::{self, NextPage, Request, Retry, Setback},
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

/// A body that is not text is given as an array of bytes.
pub fn send(step: &Value) -> Result<Value, Error> {
    let request = request(step);
    let mut response = http::send(&request)?;
    loop {
        response = match &response.body[..] {
            b"busy" => http::resend(&request, Setback::Busy)?,
            b"logged out" => http::resend(&request, Setback::LoggedOut)?,
            _ => break,
        };
    }
    if let Some(message) = response.failure.as_ref().filter(|_| step["any_status"] != true) {
        return Err(failure(message));
    }
    let body = String::from_utf8(response.body).map_or_else(|binary| json!(binary.as_bytes()), Value::from);
    Ok(
        json!({"status": response.status, "url": response.url, "headers": Value::from_iter(response.headers), "body": body, "failure": response.failure}),
    )
}

pub fn pages(step: &Value) -> Result<Value, Error> {
    let paging = match text(&step["by"]) {
        "link" => NextPage::Link,
        "url" => NextPage::Url("/next".into()),
        "cursor" => NextPage::Cursor(("/cursor".into(), "page".into())),
        _ => NextPage::Number("page".into()),
    };
    let (mut items, mut next) = (Vec::new(), Some(request(step)));
    while let Some(request) = next {
        let page = http::fetch_page(&request, "/items", &paging)?;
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
