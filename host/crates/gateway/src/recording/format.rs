//! The recording file, which people read and commit.

use std::{collections::BTreeMap, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfwasm_call::{http::Response, text};
use url::Url;

const FORMAT: u64 = 2;

/// Headers that would only clutter the file, or change with each recording.
const UNRECORDED_HEADERS: &[&str] = &[
    "cache-control",
    "connection",
    "content-length",
    "date",
    "keep-alive",
    "server",
    "strict-transport-security",
    "transfer-encoding",
    "vary",
    "x-content-type-options",
    "x-frame-options",
];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    format: u64,
    /// Each plugin's endpoint at the time.
    pub endpoints: BTreeMap<String, String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub step: String,
    pub calls: Vec<Call>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    /// Such as `wasm_inventory_shelf create`.
    pub call: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag: String,
    /// In a login: the secrets that the user had given, by name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<String>,
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exchange {
    /// The method and the URL.
    pub request: String,
    /// The plugin's own, each as `name` or `name: value`. Format 1 has none, and any will match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_headers: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<Body>,
    /// Why there was no response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirected_to: Option<String>,
    /// Each as `name: value`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<Body>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Json(Json),
    Text(String),
    Base64(String),
}

impl Default for Recording {
    fn default() -> Self {
        Recording { format: FORMAT, endpoints: BTreeMap::new(), steps: Vec::new() }
    }
}

impl Recording {
    pub fn read(path: &Path) -> Result<Recording, String> {
        let fault = |cause: &dyn std::fmt::Display| {
            format!("cannot read the recording {}: {cause}. Restore it, or make it again with --record", path.display())
        };
        let text = text::read(path).map_err(|cause| fault(&cause))?;
        let json: Json = tfwasm_model::parse_json(text.as_bytes()).map_err(|cause| fault(&format!("it {cause}")))?;
        if json["format"].as_u64().is_some_and(|format| format > FORMAT) {
            return Err(format!("a newer tfwasm made the recording {}. Upgrade tfwasm", path.display()));
        }
        tfwasm_model::parse_json(text.as_bytes()).map_err(|cause| fault(&format!("it {cause}")))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a recording is plain data") + "\n"
    }

    /// A recording of just one step, with no calls if there is none of that name.
    pub fn only(&self, name: &str) -> Recording {
        let calls = self.steps.iter().filter(|step| step.step == name).flat_map(|step| step.calls.clone()).collect();
        Recording { format: FORMAT, endpoints: self.endpoints.clone(), steps: vec![Step { step: name.into(), calls }] }
    }
}

impl Exchange {
    pub(super) fn answered(self, asked: &Url, outcome: &Result<Response, String>) -> Exchange {
        let response = match outcome {
            Ok(response) => response,
            Err(error) => return Exchange { error: Some(error.clone()), ..self },
        };
        let headers = response.headers.iter().filter(|(name, _)| !UNRECORDED_HEADERS.contains(&&**name));
        Exchange {
            status: Some(response.status),
            redirected_to: (response.url != asked.as_str()).then(|| response.url.clone()),
            headers: headers.map(|(name, value)| format!("{name}: {value}")).collect(),
            received: Body::of(&response.body),
            ..self
        }
    }

    /// The request, for a message.
    pub(super) fn describe(&self) -> String {
        let body = self.sent.as_ref().map(Body::bytes).unwrap_or_default();
        format!("{} {}", self.request, String::from_utf8_lossy(&body)).trim_end().to_owned()
    }

    /// Rewrites every text in the exchange. `leaf` may first put another value in the place of a JSON one.
    pub(super) fn rewrite(
        &mut self,
        text: &mut impl FnMut(&[u8]) -> Vec<u8>,
        leaf: &mut impl FnMut(&Json) -> Option<Json>,
    ) {
        let texts = [&mut self.request]
            .into_iter()
            .chain(self.sent_headers.iter_mut().flatten())
            .chain(&mut self.error)
            .chain(&mut self.redirected_to)
            .chain(&mut self.headers);
        texts.for_each(|line| *line = rewritten(line, text));
        for body in [&mut self.sent, &mut self.received].into_iter().flatten() {
            match body {
                Body::Json(json) => rewrite_json(json, text, leaf),
                Body::Text(whole) => *whole = rewritten(whole, text),
                Body::Base64(_) => *body = Body::Base64(BASE64_STANDARD.encode(text(&body.bytes()))),
            }
        }
    }
}

fn rewritten(line: &str, text: &mut impl FnMut(&[u8]) -> Vec<u8>) -> String {
    String::from_utf8_lossy(&text(line.as_bytes())).into_owned()
}

fn rewrite_json(
    json: &mut Json,
    text: &mut impl FnMut(&[u8]) -> Vec<u8>,
    leaf: &mut impl FnMut(&Json) -> Option<Json>,
) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| rewrite_json(item, text, leaf)),
        Json::Object(members) => members.values_mut().for_each(|member| rewrite_json(member, text, leaf)),
        _ => match (leaf(json), json) {
            (Some(other), json) => *json = other,
            (None, Json::String(string)) => *string = rewritten(string, text),
            _ => {}
        },
    }
}

impl Body {
    pub(super) fn of(bytes: &[u8]) -> Option<Body> {
        let structured = serde_json::from_slice::<Json>(bytes).ok().filter(|json| json.is_object() || json.is_array());
        let plain = || {
            str::from_utf8(bytes)
                .map_or_else(|_| Body::Base64(BASE64_STANDARD.encode(bytes)), |text| Body::Text(text.into()))
        };
        (!bytes.is_empty()).then(|| structured.map_or_else(plain, Body::Json))
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        match self {
            Body::Json(json) => json.to_string().into_bytes(),
            Body::Text(text) => text.clone().into_bytes(),
            Body::Base64(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
        }
    }
}
