//! Telling whether a key, a request and a reply name the same object.

use percent_encoding::percent_decode_str;
use tfwasm_model::Value;

use crate::{Answer, Exchange};

/// The last segment of an id, a path or a URL, in lower case. A key, a request and a reply agree in that much.
#[derive(PartialEq)]
pub struct Tail(String);

impl Tail {
    pub fn of(text: &str) -> Tail {
        let path = text.split('?').next().unwrap_or(text).trim_end_matches('/');
        let decoded = percent_decode_str(path).decode_utf8_lossy();
        Tail(decoded.rsplit(['/', ':']).next().unwrap_or_default().to_lowercase())
    }

    pub fn of_value(value: &Value) -> Option<Tail> {
        match value.plain() {
            Value::String(text) => Some(Tail::of(text)),
            Value::Number(number) => Some(Tail::of(&number.to_string())),
            _ => None,
        }
    }

    pub fn is_in(&self, answer: &Answer) -> bool {
        answer.head.len() == Answer::KEPT_BYTES || answer.holds(&|text| Tail::of(text) == *self)
    }

    /// Whether the request's URL names it.
    pub fn is_asked_by(&self, exchange: &Exchange) -> bool {
        let in_query = exchange.url.query_pairs().any(|(_, value)| Tail::of(&value) == *self);
        in_query || exchange.url.path().split('/').any(|segment| Tail::of(segment) == *self)
    }

    /// Whether it could have been put together from the plan, with no word from the API.
    pub fn may_come_from(&self, plan: &Value) -> bool {
        match Tail::of_value(plan) {
            Some(part) => part == *self || (part.0.len() >= 3 && self.0.contains(&part.0)),
            None => plan.children().any(|child| self.may_come_from(child)),
        }
    }
}
