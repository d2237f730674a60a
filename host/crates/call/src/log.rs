//! The log: JSON lines on standard error for Terraform, or plain lines for a person.

use std::{io::Write, time::SystemTime};

use crate::{Secrets, text};

/// Terraform drops lines of 64 KiB, and escaping can make a message six times longer.
const MAX_LINE_BYTES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

const NAMES: [(Level, &str); 5] = [
    (Level::Trace, "trace"),
    (Level::Debug, "debug"),
    (Level::Info, "info"),
    (Level::Warn, "warn"),
    (Level::Error, "error"),
];

/// Where the log goes, and the secrets to keep out of it. The default writes nothing.
#[derive(Clone, Default)]
pub struct Log {
    least: Option<Level>,
    json: bool,
    pub secrets: Secrets,
}

impl Log {
    /// Logs at the level that Terraform will show, which by default is nothing.
    pub fn to_terraform() -> Log {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let setting = ["TF_LOG_PROVIDER", "TF_LOG"].into_iter().find_map(variable);
        let least = setting.filter(|setting| !setting.eq_ignore_ascii_case("off")).map(|setting| {
            NAMES.iter().find(|(_, name)| setting.eq_ignore_ascii_case(name)).map_or(Level::Trace, |(level, _)| *level)
        });
        Log { least, json: true, ..Log::default() }
    }

    pub fn to_terminal(least: Level) -> Log {
        Log { least: Some(least), ..Log::default() }
    }

    pub fn enabled(&self, level: Level) -> bool {
        self.least.is_some_and(|least| level >= least)
    }

    /// Logs a message of the host's own.
    pub fn host(&self, level: Level, message: std::fmt::Arguments<'_>) {
        if self.enabled(level) {
            self.write(level, SystemTime::now(), "tfwasm", &message.to_string());
        }
    }

    /// Logs each line of `message`, with secrets removed.
    pub(crate) fn write(&self, level: Level, time: SystemTime, source: &str, message: &str) {
        let (name, time) = (NAMES[level as usize].1, humantime::format_rfc3339_micros(time).to_string());
        let mut out = String::new();
        for line in self.secrets.redact(message).lines() {
            let line = format!("{source}: {}", text::printable(&text::shortened(line.to_owned(), MAX_LINE_BYTES)));
            out += &match self.json {
                true => format!("{}\n", serde_json::json!({"@level": name, "@message": line, "@timestamp": time})),
                false => format!("[{name}] {line}\n"),
            };
        }
        // With standard error closed, there is nobody to tell.
        let _ = std::io::stderr().write_all(out.as_bytes());
    }
}
