//! What a successful reply to a write says. It can be any JSON at all, or none.

use std::rc::Rc;

use tfwasm_model::http::{denies, is_refusal, is_web_page, quote};
use tfwasm_sdk::{prelude::*, serde_json};

use crate::{Engine, Operation, Projection, fields, url};

/// Members that say yes if they are true.
const FLAGS: &[&str] = &[
    "ok",
    "success",
    "acknowledged",
    "created",
    "updated",
    "deleted",
];

/// Values that say yes, alone or as a `status`, `result` or `message`.
const ASSENTS: &[&str] = &["ok", "success", "created", "updated", "deleted"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It holds the object.
    Object,
    /// It is empty, or just says yes.
    Assent,
    Refusal,
    Page,
    /// Anything else, such as an id or a message.
    Other,
}

pub struct Reply {
    pub response: Response,
    pub kind: Kind,
    /// The whole body, or its text if it is not JSON.
    pub whole: Rc<Json>,
    /// What is within the envelope, or null.
    pub contents: Rc<Json>,
}

impl Reply {
    pub fn is_accepted(&self) -> bool {
        self.response.status() == 202
    }

    /// Whether it says that the write was not done.
    pub fn is_negative(&self) -> bool {
        matches!(self.kind, Kind::Refusal | Kind::Page)
    }

    /// The object, if this is the last word on it.
    pub fn outcome(&self) -> Option<&Rc<Json>> {
        (self.kind == Kind::Object && !self.is_accepted()).then_some(&self.contents)
    }

    /// An error that quotes the reply, unless that is the object, whose secrets nobody has marked.
    pub fn error(&self, problem: &str) -> Error {
        match self.kind {
            Kind::Object => Error::new(problem),
            _ => Error::new(format!("{problem}; {}", said(&self.response))),
        }
    }
}

pub fn said(response: &Response) -> String {
    let (url, status) = (url::bare(response.url()), response.status());
    match response.bytes().trim_ascii() {
        [] => format!("{url} answered {status} with no body"),
        body => format!("{url} answered {status}: {}", quote(body)),
    }
}

/// A reply may be large, so one with no envelope is not copied.
pub fn part_of(whole: &Rc<Json>, part: &Json) -> Rc<Json> {
    match std::ptr::eq(&**whole, part) {
        true => whole.clone(),
        false => part.clone().into(),
    }
}

pub fn is_page(response: &Response) -> bool {
    is_web_page(response.header("content-type"), response.bytes())
}

impl Engine<'_> {
    pub(crate) fn reply(
        &self,
        operation: &Operation,
        response: Response,
        ours: &Json,
    ) -> Result<Reply> {
        let response = response.success()?;
        let whole = serde_json::from_slice(response.bytes());
        let whole: Rc<Json> =
            Rc::new(whole.unwrap_or_else(|_| response.text().unwrap_or("").trim().into()));
        let contents = self
            .open(&whole, &operation.response_envelope, ours)
            .map(|contents| part_of(&whole, contents))
            .unwrap_or_default();
        let is_made = response.status() == 201;
        // A refusal may repeat what was sent, but gives no id to a new object.
        let is_new = std::ptr::eq(operation, &self.api.create)
            && self.id_of(ours).is_none()
            && self.id_of(&contents).is_some();
        let is_denied = denies(&whole) && !denies(ours) && !is_new;
        let kind = if is_page(&response) {
            if is_made { Kind::Assent } else { Kind::Page }
        } else if !is_made && (is_denied || self.refuses(&whole, &contents, ours)) {
            Kind::Refusal
        } else if self.is_object(&contents, ours) {
            Kind::Object
        } else if is_assent(&whole) {
            Kind::Assent
        } else {
            Kind::Other
        };
        Ok(Reply {
            response,
            kind,
            whole,
            contents,
        })
    }

    /// What is within an envelope. A list of one stands for its item, unless the object is a list.
    pub(crate) fn open<'j>(
        &self,
        whole: &'j Json,
        envelope: &str,
        ours: &Json,
    ) -> Option<&'j Json> {
        let contents = fields::get(whole, envelope)?;
        let is_list = !ours.is_object() && self.api.id.is_none();
        match contents.as_array().map(Vec::as_slice) {
            Some([item]) if !is_list && !ours.is_array() => Some(item),
            Some([item]) if !is_list && self.id_of(item).is_some() => Some(item),
            _ => Some(contents),
        }
    }

    /// Whether a reply says no. An object may well have a field such as `error` of its own.
    pub(crate) fn refuses(&self, whole: &Json, contents: &Json, ours: &Json) -> bool {
        let says_no = is_refusal(whole) || is_refusal(contents);
        says_no
            && self
                .telling(&self.api.project(ours, contents).same)
                .next()
                .is_none()
    }

    /// Whether JSON is the object, and not a message about it.
    fn is_object(&self, json: &Json, ours: &Json) -> bool {
        let Projection {
            same,
            respelled,
            different,
            missing,
            ..
        } = self.api.project(ours, json);
        let agrees = self
            .telling(&same)
            .chain(self.telling(&respelled))
            .next()
            .is_some();
        let has_fields = self.telling(different.keys()).next().is_some();
        let declares_more = self.telling(&missing).next().is_some();
        match json {
            Json::Object(_) => {
                agrees || (self.id_of(json).is_some() && (has_fields || !declares_more))
            }
            Json::Array(_) => ours.is_array() && (agrees || json == ours),
            _ => false,
        }
    }
}

fn is_assent(json: &Json) -> bool {
    let says_yes = |value: &Json| {
        let is = |text: &str| ASSENTS.iter().any(|word| text.eq_ignore_ascii_case(word));
        *value == true || value.as_str().is_some_and(is)
    };
    let Some(members) = json.as_object().filter(|members| !members.is_empty()) else {
        return json.is_null() || json == "" || says_yes(json);
    };
    let verdicts = FLAGS.iter().chain(&["status", "result"]);
    let mut verdicts = verdicts.filter_map(|name| members.get(*name)).peekable();
    match verdicts.peek() {
        Some(_) => verdicts.all(says_yes),
        None => says_yes(&json["message"]),
    }
}

/// Tells of a reply that may be an object. Its values may be secrets that nobody has marked.
pub fn outline(reply: &Reply) -> String {
    let has_parts = |json: &Json| json.is_object() || json.is_array();
    match reply.whole.as_object() {
        Some(members) if reply.kind == Kind::Object || members.values().any(has_parts) => {
            let names: Vec<_> = members.keys().map(String::as_str).collect();
            format!("it has {}", names.join(", "))
        }
        _ => said(&reply.response),
    }
}
