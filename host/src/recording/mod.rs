//! Recording a test's HTTP exchanges, and replaying them with no server.
//!
//! `tfwasm test` names a private folder in [`VARIABLE`]. The provider processes of each step write
//! their calls there, or take their answers from there. Exchanges are kept by call, so that neither
//! parallel calls nor polling depend on the order in which things happen.

mod format;
mod mask;
mod replay;

use std::{
    collections::HashSet,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
};

use format::{Body, Exchange};
pub use format::{Call, Recording, Step};
pub use mask::mask;
use replay::Player;
use serde::{Deserialize, Serialize};
use tfwasm_model::{Type, Value};
use url::Url;

use crate::{
    locked,
    log::{self, Level},
    runtime::wit::http::Response,
    secrets,
};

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
}

enum Mode {
    Record { journal: PathBuf, told: Mutex<HashSet<String>> },
    Replay(Result<Player, String>),
}

static MODE: LazyLock<Option<Mode>> = LazyLock::new(|| {
    let folder = PathBuf::from(std::env::var_os(VARIABLE)?);
    Some(match folder.join(SCRIPT).exists() {
        true => Mode::Replay(Player::new(folder)),
        false => Mode::Record { journal: folder.join(JOURNAL), told: Mutex::default() },
    })
});

/// Whether answers come from a recording, so that there is nothing to wait for.
pub fn is_replaying() -> bool {
    matches!(*MODE, Some(Mode::Replay(_)))
}

/// A request as the plugin made it, before any credential is added.
pub struct Asked<'a> {
    pub plugin: &'a str,
    pub endpoint: Option<&'a Url>,
    pub method: &'a str,
    pub url: &'a Url,
    pub body: &'a [u8],
}

impl Asked<'_> {
    /// The endpoint's origin is left out: a test server may have another port each time.
    fn exchange(&self) -> Exchange {
        let at_endpoint = self.endpoint.is_some_and(|endpoint| endpoint.origin() == self.url.origin());
        let url = if at_endpoint { &self.url[url::Position::BeforePath..] } else { self.url.as_str() };
        Exchange { request: format!("{} {url}", self.method), sent: Body::of(self.body), ..Exchange::default() }
    }
}

/// One call's part in a recording. Outside a test it does nothing.
pub struct Take(Option<Mutex<Progress>>);

#[derive(Default)]
struct Progress {
    call: Call,
    endpoint: Option<(String, String)>,
    /// In a replay, the recorded call that this one follows.
    following: Option<usize>,
}

impl Take {
    pub fn new(label: &str) -> Self {
        let call = || Call { call: label.to_owned(), ..Call::default() };
        Take(MODE.as_ref().map(|_| Mutex::new(Progress { call: call(), ..Progress::default() })))
    }

    /// Tells this call from others that begin with the same request. The tag is too short to give a
    /// value away.
    pub fn tag(&self, inputs: &[&Value], ty: &Type) {
        let Some(progress) = &self.0 else { return };
        let public: String = inputs.iter().map(|input| without_secrets(input, ty).to_json(ty)).collect();
        locked(progress).call.tag = format!("{:04x}", crc32fast::hash(public.as_bytes()) as u16);
    }

    /// The recorded outcome of a request, if this is a replay.
    pub fn replay(&self, asked: &Asked<'_>) -> Option<Result<Response, String>> {
        let (Some(Mode::Replay(player)), Some(progress)) = (&*MODE, &self.0) else { return None };
        let Progress { call, following, .. } = &mut *locked(progress);
        call.exchanges.push(asked.exchange());
        Some(player.as_ref().map_err(String::clone).and_then(|player| player.answer(call, following, asked)))
    }

    pub fn record(&self, asked: &Asked<'_>, outcome: &Result<Response, String>) {
        let Some(mut progress) = self.0.as_ref().map(locked) else { return };
        progress.endpoint = asked.endpoint.map(|url| (asked.plugin.to_owned(), url.to_string()));
        progress.call.exchanges.push(asked.exchange().answered(asked.url, outcome));
    }
}

impl Drop for Take {
    fn drop(&mut self) {
        let (Some(Mode::Record { journal, told }), Some(progress)) = (&*MODE, &self.0) else { return };
        let Progress { call, endpoint, .. } = std::mem::take(&mut *locked(progress));
        let mut secrets = secrets::known();
        secrets.retain(|secret| locked(told).insert(secret.clone()));
        if let Err(cause) = append(journal, &Entry { call, endpoint, secrets }) {
            // A recording with a hole in it would mislead, and could miss a secret.
            log::host(Level::Error, format_args!("cannot write {}: {cause}", journal.display()));
            let _ = std::fs::remove_file(journal);
        }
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
