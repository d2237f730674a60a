//! One call's part of the log.

use std::{sync::Mutex, time::SystemTime};

use crate::{Level, Log, locked};

const MAX_BYTES: usize = 1 << 20;

pub struct Journal {
    log: Log,
    /// Names the call, such as `wasm_hello_greeting create`.
    label: String,
    written: Mutex<Written>,
}

struct Written {
    bytes: usize,
    /// Entries wait here while the result may yet show that one of them holds a secret.
    held: Option<Vec<(Level, SystemTime, String)>>,
}

impl Journal {
    /// One that is `held` writes nothing until it is dropped.
    pub fn new(log: &Log, label: String, held: bool) -> Self {
        Journal { log: log.clone(), label, written: Mutex::new(Written { bytes: 0, held: held.then(Vec::new) }) }
    }

    /// One for work that this call starts, and that may outlast it.
    pub fn beside(&self, work: &str) -> Self {
        Journal::new(&self.log, format!("{} {work}", self.label), false)
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn log(&self, level: Level, message: impl FnOnce() -> String) {
        if !self.log.enabled(level) {
            return;
        }
        let mut written = locked(&self.written);
        if written.bytes > MAX_BYTES {
            return;
        }
        let mut entry = (level, SystemTime::now(), message());
        written.bytes += entry.2.len() + 64;
        if written.bytes > MAX_BYTES {
            (entry.0, entry.2) =
                (level.max(Level::Warn), "the log of this call passed 1 MiB; the rest is dropped".into());
        }
        match &mut written.held {
            Some(held) => held.push(entry),
            None => self.log.write(entry.0, entry.1, &self.label, &entry.2),
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        for (level, time, message) in locked(&self.written).held.take().unwrap_or_default() {
            self.log.write(level, time, &self.label, &message);
        }
    }
}
