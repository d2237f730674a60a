//! A plugin with its user's settings, which makes a guest for each call.

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use tfwasm_model::{Manifest, Type, Value};
use url::Url;

use crate::{DEFAULT_TIMEOUT, Diagnostic, Guest, Secrets};

/// The provider's name when it serves every plugin.
pub const GENERAL_NAME: &str = "wasm";

/// What a call is for, which decides what it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A function or hook that needs nothing but its arguments.
    Pure,
    /// A hook that can do without settings that are not known yet.
    Planning,
    Reading,
    /// Changes something at the API, but no file.
    Leasing,
    /// As `Leasing`, and goes on after Ctrl-C.
    Releasing,
    Changing,
}

impl Purpose {
    pub fn is_mutating(self) -> bool {
        matches!(self, Purpose::Leasing | Purpose::Releasing | Purpose::Changing)
    }
}

pub struct Brief<'a> {
    /// Names the call in the log and in a recording, such as `wasm_hello_greeting create`.
    pub label: String,
    pub purpose: Purpose,
    pub timeout: Duration,
    /// The values that the guest will see, and their type.
    pub inputs: Option<(&'a [&'a Value], &'a Type)>,
    /// Until such a result is in, a secret that the API made up cannot be recognised.
    pub may_return_secrets: bool,
    /// The host makes it to check another, so it is no part of a recording.
    pub is_check: bool,
    /// In a refresh: the item of a list may answer a read.
    pub listable: Option<Listable>,
    pub creating: Option<Creating>,
    /// In a create or update: how long reads may lag its writes.
    pub lag: Duration,
}

impl Brief<'_> {
    pub fn new(label: String, purpose: Purpose) -> Self {
        Brief {
            label,
            purpose,
            timeout: DEFAULT_TIMEOUT,
            inputs: None,
            may_return_secrets: false,
            is_check: false,
            listable: None,
            creating: None,
            lag: Duration::ZERO,
        }
    }
}

/// What the gateway must know of an object, to answer its read from a list.
#[derive(Clone)]
pub struct Listable {
    /// Pointers to the attributes whose stored values an API might leave out.
    pub unset: Vec<String>,
}

/// What the gateway must know of a create.
#[derive(Clone, Default)]
pub struct Creating {
    pub idempotency_header: Option<String>,
    /// The host has looked, and there was no such object.
    pub seen_absent: bool,
}

/// How the host may check what a plugin says of its API.
#[derive(Default)]
pub struct Api {
    pub endpoint: Option<Url>,
    /// A path under the endpoint that answers only a valid login.
    pub witness: Option<String>,
    pub trusts_not_found: bool,
    /// Answers come from a recording, which holds none of the host's own requests.
    pub is_replayed: bool,
}

pub trait Plugin: Send + Sync {
    fn manifest(&self) -> &Manifest;

    fn file(&self) -> &Path;

    fn digest(&self) -> Result<&str, Diagnostic>;

    fn secrets(&self) -> &Secrets;

    /// Whether it has settings that are not known until apply.
    fn awaits_settings(&self) -> bool;

    fn api(&self) -> Api {
        Api::default()
    }

    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    /// Fails if the settings are invalid.
    fn guest(&self, brief: Brief<'_>) -> Result<Box<dyn Guest>, Diagnostic>;
}
