//! `plugin.yaml`, as it is written.

use std::{collections::BTreeMap, fmt::Display};

use anyhow::{Context, Error, Result, anyhow};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json};
use tfwasm_model::{Timeouts, Token};

use crate::{
    document::plain,
    text::{self, Spots},
};

pub const FILE: &str = "plugin.yaml";

/// Names with values, which may be written as numbers or bools too.
pub type Texts = BTreeMap<String, Text>;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Json::deserialize(input)? {
            Json::Null | Json::Array(_) | Json::Object(_) => Err(serde::de::Error::custom("expected text, in quotes")),
            simple => Ok(Text(plain(&simple))),
        }
    }
}

/// What the document would supply, unless it is written out or `false`.
#[derive(Clone, Debug, Default)]
pub enum Choice<T> {
    #[default]
    Inferred,
    Off,
    Given(T),
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Json::deserialize(input)? {
            Json::Null | Json::Bool(true) => Ok(Choice::Inferred),
            Json::Bool(false) => Ok(Choice::Off),
            given => serde_json::from_value(given).map(Choice::Given).map_err(serde::de::Error::custom),
        }
    }
}

impl<T> Choice<T> {
    pub fn or_infer(self, infer: impl FnOnce() -> Option<T>) -> Option<T> {
        match self {
            Choice::Inferred => infer(),
            Choice::Off => None,
            Choice::Given(given) => Some(given),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Header {
    pub name: String,
    pub version: Option<Text>,
    pub description: Option<String>,
    pub openapi: Option<String>,
    pub overlays: Vec<String>,
    pub endpoint: Option<String>,
    pub token: Option<Token>,
    pub witness: Option<String>,
    pub headers: Texts,
    pub query: Texts,
    pub resources: Option<Map<String, Json>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    pub path: String,
    pub description: Option<String>,
    pub deprecated: Option<String>,
    pub create: Request,
    pub read: Request,
    pub update: Choice<Request>,
    pub delete: Choice<Request>,
    pub list: Choice<Request>,
    pub data_source: Option<bool>,
    pub poll: Choice<Status>,
    /// Fields, each with the value that it has in a deleted object. `empty` and `set` stand for many.
    pub gone: BTreeMap<String, Text>,
    pub timeouts: Timeouts,
    pub appears_within: Option<String>,
    pub idempotency_header: Option<String>,
    pub attributes: Option<Map<String, Json>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub method: Option<String>,
    pub path: Option<String>,
    pub query: Texts,
    pub headers: Texts,
    pub body: Json,
    pub request_envelope: Option<String>,
    pub response_envelope: Option<String>,
    pub send: Option<Send>,
    pub echo: Vec<String>,
    pub omit: Vec<String>,
    pub job: Choice<Job>,
    pub overwrite: bool,
    pub paging: Option<Paging>,
    pub whole: bool,
    pub sparse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Send {
    Whole,
    Changed,
    Merged,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Status {
    pub field: String,
    #[serde(default)]
    pub ready: Vec<Text>,
    #[serde(default)]
    pub pending: Vec<Text>,
    #[serde(default)]
    pub failed: Vec<Text>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    pub at: String,
    pub status: Status,
    pub id_field: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Paging {
    Link,
    Url(String),
    Number(String),
    Offset(String),
    Cursor { at: String, parameter: String },
}

/// The file, parsed.
pub struct Source {
    pub json: Json,
    pub spots: Spots,
}

/// A place in the file, for errors.
#[derive(Clone)]
pub struct At<'a> {
    spots: &'a Spots,
    keys: Vec<String>,
}

impl Source {
    pub fn parse(text: &str) -> Result<Source> {
        let (json, spots) = text::parse_with_spots(text).with_context(|| format!("cannot read {FILE}"))?;
        Ok(Source { json, spots })
    }

    pub fn top(&self) -> At<'_> {
        At::top(&self.spots)
    }
}

impl<'a> At<'a> {
    pub fn top(spots: &'a Spots) -> At<'a> {
        At { spots, keys: Vec::new() }
    }

    pub fn key(&self, key: &str) -> At<'a> {
        At { spots: self.spots, keys: [&self.keys[..], &[key.to_owned()]].concat() }
    }

    /// An error that names the line of this place, or of the nearest around it that is written.
    pub fn error(&self, message: impl Display) -> Error {
        let written = (1..=self.keys.len()).rev().find_map(|end| self.spots.get(&self.keys[..end]));
        match written {
            Some(spot) => anyhow!("{FILE}:{}: {}: {message}", spot.line, self.keys.join(".")),
            None if self.spots.is_empty() => anyhow!("{message}"),
            None => anyhow!("{FILE}: {message}"),
        }
    }

    /// Reads a mapping, and blames the member that is wrong.
    pub fn read<T: DeserializeOwned>(&self, json: &Json) -> Result<T> {
        let read = |json: Json| serde_json::from_value::<T>(json).map_err(|cause| cause.to_string());
        read(json.clone()).map_err(|cause| {
            let fails_alike = |json: Json| read(json).err().as_ref() == Some(&cause);
            let (mut at, mut steps, mut within) = (self.clone(), Vec::new(), json);
            let alone = |steps: &[&String], value: &Json| {
                steps.iter().rev().fold(value.clone(), |inner, step| Json::from_iter([(step.to_string(), inner)]))
            };
            while let Some((key, value)) = (within.as_object().into_iter().flatten())
                .find(|(key, value)| fails_alike(alone(&[&steps[..], &[*key]].concat(), value)))
            {
                (at, within) = (at.key(key), value);
                steps.push(key);
                if cause.starts_with(&format!("unknown field `{key}`")) {
                    break;
                }
            }
            at.error(cause)
        })
    }
}
