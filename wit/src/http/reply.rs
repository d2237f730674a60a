//! What a reply says: its explanation, and whether it is a page or a refusal.

use serde_json::Value as Json;

/// How much of a server's message is shown.
const MAX_MESSAGE_CHARS: usize = 500;

/// The members in which APIs put their explanations, best first.
const MESSAGE_MEMBERS: &[&str] = &[
    "message",
    "error_description",
    "detail",
    "description",
    "error_message",
    "errorMessage",
    "msg",
    "title",
    "reason",
    "error",
    "errors",
];

/// How the words begin with which an API says that a delete is done, or under way.
const SUCCESS_WORDS: &[&str] =
    &["ok", "succe", "deleted", "removed", "accepted", "done", "archiv", "trash", "reset", "schedul", "queued"];

/// The message for a status outside 200 to 299. `redact` sees the server's words before they are
/// cut short, so that no part of a secret survives.
pub fn failure(method: &str, url: &str, status: u16, body: &[u8], redact: impl Fn(&str) -> String) -> Option<String> {
    if (200..300).contains(&status) {
        return None;
    }
    let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    let text = format!("{method} {url} answered {status} {}", reason.unwrap_or("")).trim_end().to_owned();
    let explained = serde_json::from_slice(without_bom(body)).ok().and_then(|json| explanation(&json));
    let words = quote(redact(&explained.unwrap_or_else(|| String::from_utf8_lossy(body).into_owned())).as_bytes());
    Some(if words.is_empty() { text } else { format!("{text}: {words}") })
}

/// The start of a body, on one line.
pub fn quote(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    let words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut letters = words.filter(|letter| !letter.is_control());
    let shown: String = letters.by_ref().take(MAX_MESSAGE_CHARS).collect();
    if letters.next().is_some() { shown + "…" } else { shown }
}

pub fn without_bom(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}

/// Whether a body is made for a browser. Some servers label all that they send as HTML, and some nothing.
pub fn is_web_page(content_type: Option<&str>, body: &[u8]) -> bool {
    let body = without_bom(body).trim_ascii_start();
    let start = String::from_utf8_lossy(&body[..body.len().min(16)]).to_ascii_lowercase();
    let is_labelled = content_type.is_some_and(|label| label.to_ascii_lowercase().contains("html"));
    let has_markup =
        || body.contains(&b'<') && !body.starts_with(b"{") && !body.starts_with(b"[") && !body.starts_with(b"\"");
    ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.starts_with(tag))
        || (is_labelled && has_markup())
}

/// Whether a reply says in so many words that its request was turned down.
pub fn denies(reply: &Json) -> bool {
    *reply == false || ["ok", "success", "succeeded"].iter().any(|flag| reply[flag] == false) || is_only_errors(reply)
}

/// Errors and no data, as GraphQL refuses. An error of the server's own may have come after the work was done.
fn is_only_errors(reply: &Json) -> bool {
    let is_void =
        |member: &Json| member.is_null() || member.as_object().is_some_and(|data| data.values().all(Json::is_null));
    let is_aside = |name: &str| ["error", "errors", "extensions"].contains(&name);
    let blames_server = || {
        let words = reply.to_string().to_lowercase();
        ["internal", "timeout", "timed out", "unavailable", "unexpected"].iter().any(|word| words.contains(word))
    };
    has_errors(reply)
        && reply
            .as_object()
            .is_some_and(|members| members.iter().all(|(name, member)| is_aside(name) || is_void(member)))
        && !blames_server()
}

fn has_errors(reply: &Json) -> bool {
    let tells = |member: &Json| match member {
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => !items.is_empty(),
        Json::Object(members) => !members.is_empty(),
        other => *other == true,
    };
    ["error", "errors"].iter().any(|name| tells(&reply[name]))
}

/// Whether a reply looks like a refusal. An object of the API's may have such members too.
pub fn is_refusal(reply: &Json) -> bool {
    let is_failure =
        |word: &str| ["error", "fail", "failed", "failure"].iter().any(|known| word.eq_ignore_ascii_case(known));
    denies(reply)
        || has_errors(reply)
        || ["status", "result"].iter().any(|name| reply[name].as_str().is_some_and(is_failure))
}

/// Whether the reply to a delete holds a failing code, or a message with no word of success. A `title` or a
/// `description` is no message here: a reply may be the deleted object.
pub fn is_unclear(reply: &Json) -> bool {
    let mut codes = ["code", "errcode", "error_code", "errorCode", "errno", "ret", "status", "statusCode"].iter();
    let fails = |code: i64| code != 0 && !(200..300).contains(&code);
    let says_yes = |words: &str| {
        let words = words.to_lowercase();
        let has = |known: &[&str]| {
            known.iter().any(|known| words.split(|c: char| !c.is_alphabetic()).any(|word| word.starts_with(known)))
        };
        has(SUCCESS_WORDS) && !has(&["not", "cannot", "unable", "fail"])
    };
    let mut messages = ["message", "msg", "errmsg", "detail", "reason"].iter().filter_map(|name| reply[name].as_str());
    codes.any(|name| reply[name].as_i64().is_some_and(fails))
        || messages.any(|words| !words.is_empty() && !says_yes(words))
}

pub(super) fn explanation(json: &Json) -> Option<String> {
    let parts: Vec<String> = match json {
        Json::String(text) => vec![text.clone()],
        Json::Array(items) => items.iter().filter_map(explanation).collect(),
        // An envelope such as Nova's `{"badRequest": {…}}` has one member, of any name.
        Json::Object(members) if members.len() == 1 && members.values().all(Json::is_object) => {
            members.values().filter_map(explanation).collect()
        }
        Json::Object(members) => {
            let said = |name: &&str| members.get(*name).filter(|member| **member != "");
            let words = |member: &Json| explanation(member).or_else(|| member.is_object().then(|| member.to_string()));
            MESSAGE_MEMBERS.iter().filter_map(said).filter_map(words).collect()
        }
        _ => Vec::new(),
    };
    let mut parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.dedup();
    (!parts.is_empty()).then(|| parts.join("; ").replace(".; ", ". "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_quote_the_server() {
        for (body, said) in [
            (r#"{"badRequest": {"code": 400, "message": "Bad flavor"}}"#, ": Bad flavor"),
            (r#"{"type": "error", "error": {"message": "Bad", "detail": "No slug"}}"#, ": Bad; No slug"),
            (r#"{"message": "Invalid", "errors": {"name": ["taken"]}}"#, r#": Invalid; {"name":["taken"]}"#),
            (r#"{"name": ["taken"]}"#, r#": {"name": ["taken"]}"#),
            ("<p>\n down</p>", ": <p> down</p>"),
            ("", ""),
        ] {
            let expected = format!("PUT u answered 400 Bad Request{said}");
            assert_eq!(failure("PUT", "u", 400, body.as_bytes(), str::to_owned), Some(expected));
        }
    }

    #[test]
    fn a_page_is_told_by_its_body() {
        assert!(is_web_page(None, b"\n<!DOCTYPE html><p>Sign in") && is_web_page(Some("text/html"), b"<h1>Hello</h1>"));
        for body in [&b"OK"[..], br#"{"note": "<b>"}"#, b""] {
            assert!(!is_web_page(Some("text/html"), body));
        }
        assert!(!is_web_page(Some("application/xml"), b"<Error/>"));
    }

    #[test]
    fn errors_with_no_data_are_definite_unless_the_server_failed() {
        let reply = |data, message| serde_json::json!({"data": {"create": data}, "errors": [{"message": message}]});
        assert!(denies(&reply(None, "key is taken")));
        assert!(!denies(&reply(None, "Internal server error")) && !denies(&reply(Some(7), "key is taken")));
    }

    #[test]
    fn a_refusal_can_be_inside_a_success() {
        let is_one = |text: &str| is_refusal(&text.parse().unwrap());
        assert!([r#"{"ok":false}"#, r#"{"errors":[{}]}"#, r#"{"result":"failed"}"#, "false"].into_iter().all(is_one));
        assert!(
            ![r#"{"ok":true,"error":null}"#, r#"{"errors":[]}"#, r#"{"error":0}"#, "[]", "7"].into_iter().any(is_one)
        );
    }
}
