//! Recording a test's HTTP exchanges, and replaying them with no server.
//!
//! `tfwasm test` names a private folder in [`VARIABLE`]. The provider processes of each step write
//! their calls there, or take their answers from there. Exchanges are kept by call, so that neither
//! parallel calls nor polling depend on the order in which things happen.

mod format;
mod mask;
mod replay;
mod transcript;

use std::{
    collections::HashSet,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use format::{Body, Exchange};
pub use format::{Call, Recording, Step};
use http::{HeaderMap, HeaderValue};
pub use mask::mask;
use replay::Player;
use serde::{Deserialize, Serialize};
use tfwasm_call::{Level, Log, http::Response, locked};
use tfwasm_model::{Type, Value};
pub use transcript::transcript;
use url::Url;

pub const VARIABLE: &str = "TFWASM_TEST_FOLDER";

/// In that folder: what providers write, one [`Entry`] to a line.
pub const JOURNAL: &str = "journal";

/// In that folder: a [`Recording`] of just the current step. Its presence means replay.
pub const SCRIPT: &str = "script";

/// In that folder: how the names begin of the files that mark recorded calls as replayed.
pub const TAKEN: &str = "taken-";

/// One finished call, with its secrets still in it.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub call: Call,
    /// The plugin's name and its endpoint.
    pub endpoint: Option<(String, String)>,
    /// Those that the process has learnt since its last entry.
    pub secrets: Vec<String>,
    /// Likewise, those that must not reach the state.
    pub unstorable: Vec<String>,
}

enum Mode {
    Record,
    Replay(Result<Player, String>),
}

/// A provider process's side of a test.
pub struct Tape {
    mode: Mode,
    log: Log,
    /// Gets each call as it ends.
    hear: Box<dyn Fn(Entry) + Send + Sync>,
    /// The secrets of earlier entries, and which of them were unstorable.
    told: [Mutex<HashSet<String>>; 2],
}

impl Tape {
    /// The one that [`VARIABLE`] names, if any.
    pub fn from_environment(log: &Log) -> Option<Arc<Tape>> {
        let folder = PathBuf::from(std::env::var_os(VARIABLE)?);
        let (journal, own_log) = (folder.join(JOURNAL), log.clone());
        let mode = match folder.join(SCRIPT).exists() {
            true => Mode::Replay(Player::new(folder, log.secrets.clone())),
            false => Mode::Record,
        };
        let hear = Box::new(move |entry| {
            if let Err(cause) = append(&journal, &entry) {
                // A recording with a hole in it would mislead, and could miss a secret.
                own_log.host(Level::Error, format_args!("cannot write {}: {cause}", journal.display()));
                let _ = std::fs::remove_file(&journal);
            }
        });
        Some(Arc::new(Tape { mode, log: log.clone(), hear, told: Default::default() }))
    }

    /// One that writes no file, and hands each call to `hear`.
    pub fn listening(log: &Log, hear: impl Fn(Entry) + Send + Sync + 'static) -> Arc<Tape> {
        Arc::new(Tape { mode: Mode::Record, log: log.clone(), hear: Box::new(hear), told: Default::default() })
    }

    pub fn is_replay(&self) -> bool {
        matches!(self.mode, Mode::Replay(_))
    }

    pub(crate) fn has_stand_in(&self, name: &str) -> bool {
        matches!(&self.mode, Mode::Replay(Ok(player)) if player.has_stand_in(name))
    }

    /// Begins a call's part. Its `inputs` tell it from others that begin with the same request, by a tag
    /// that is too short to give a value away.
    pub fn take(self: &Arc<Self>, label: &str, inputs: Option<(&[&Value], &Type)>) -> Take {
        let tag = inputs.map(|(inputs, ty)| {
            let public: String = inputs.iter().map(|input| without_secrets(input, ty).to_json(ty)).collect();
            format!("{:04x}", crc32fast::hash(public.as_bytes()) as u16)
        });
        let call = Call { call: label.to_owned(), tag: tag.unwrap_or_default(), ..Call::default() };
        Take { tape: self.clone(), call, endpoint: None, following: None }
    }
}

/// A request as the plugin made it, before any credential is added.
pub struct Asked<'a> {
    pub plugin: &'a str,
    pub endpoint: Option<&'a Url>,
    pub method: &'a str,
    pub url: &'a Url,
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
}

impl Asked<'_> {
    /// The endpoint's origin is left out: a test server may have another port each time.
    fn exchange(&self) -> Exchange {
        let at_endpoint = self.endpoint.is_some_and(|endpoint| endpoint.origin() == self.url.origin());
        let url = if at_endpoint { &self.url[url::Position::BeforePath..] } else { self.url.as_str() };
        let mut headers: Vec<_> = self.headers.iter().map(|(name, value)| header_line(name.as_str(), value)).collect();
        headers.sort();
        let (request, sent) = (format!("{} {url}", self.method), Body::of(self.body));
        Exchange { request, sent_headers: Some(headers), sent, ..Exchange::default() }
    }
}

/// Any other header's value may be a secret, or change with each run.
fn header_line(name: &str, value: &HeaderValue) -> String {
    match name.starts_with("if-") || ["accept", "content-type"].contains(&name) {
        true => format!("{name}: {}", String::from_utf8_lossy(value.as_bytes())),
        false => name.to_owned(),
    }
}

/// One call's part in a recording.
pub struct Take {
    tape: Arc<Tape>,
    call: Call,
    endpoint: Option<(String, String)>,
    /// In a replay, the recorded call that this one follows.
    following: Option<usize>,
}

impl Take {
    /// Notes which stand-ins a login step has, so that a replay with no credentials can give it the same.
    pub fn with_stand_ins(mut self, names: Vec<String>) -> Self {
        self.call.stand_ins = names;
        self
    }

    /// The recorded outcome of a request, if this is a replay.
    pub(crate) fn replay(&mut self, asked: &Asked<'_>) -> Option<Result<Response, String>> {
        let Mode::Replay(player) = &self.tape.mode else { return None };
        Some(player.as_ref().map_err(String::clone).and_then(|player| {
            self.call.exchanges.push(player.matched(asked.exchange()));
            let outcome = player.answer(&self.call, &mut self.following, asked);
            let answered = self.call.exchanges.pop().map(|exchange| exchange.answered(asked.url, &outcome));
            self.call.exchanges.extend(answered);
            outcome
        }))
    }

    pub(crate) fn record(&mut self, asked: &Asked<'_>, outcome: &Result<Response, String>) {
        self.endpoint = asked.endpoint.map(|url| (asked.plugin.to_owned(), url.to_string()));
        self.call.exchanges.push(asked.exchange().answered(asked.url, outcome));
    }
}

impl Drop for Take {
    fn drop(&mut self) {
        let Tape { log, hear, told, .. } = &*self.tape;
        let untold = |mut secrets: Vec<String>, told| {
            secrets.retain(|secret| HashSet::insert(&mut locked(told), secret.clone()));
            secrets
        };
        let (secrets, unstorable) = (untold(log.secrets.known(), &told[0]), untold(log.secrets.unstorable(), &told[1]));
        hear(Entry { call: std::mem::take(&mut self.call), endpoint: self.endpoint.take(), secrets, unstorable });
    }
}

fn append(journal: &Path, entry: &Entry) -> std::io::Result<()> {
    let mut file = File::options().append(true).open(journal)?;
    file.lock()?;
    file.write_all(format!("{}\n", serde_json::to_string(entry)?).as_bytes())
}

fn without_secrets(value: &Value, ty: &Type) -> Value {
    value.map_fields(ty, &mut |attribute, field| match attribute.sensitive || attribute.write_only {
        true => Value::Null,
        false => without_secrets(field, &attribute.ty),
    })
}
