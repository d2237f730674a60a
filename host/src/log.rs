//! The log: JSON lines on standard error for Terraform, or plain lines for a person.

use std::{io::Write, sync::OnceLock, time::SystemTime};

use crate::{secrets, text};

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

struct Destination {
    least: Level,
    json: bool,
}

static DESTINATION: OnceLock<Destination> = OnceLock::new();

/// Logs at the level that Terraform will show, which by default is nothing.
pub fn to_terraform() {
    let setting =
        ["TF_LOG_PROVIDER", "TF_LOG"].into_iter().find_map(|name| std::env::var(name).ok().filter(|v| !v.is_empty()));
    if let Some(setting) = setting.filter(|setting| !setting.eq_ignore_ascii_case("off")) {
        let named = NAMES.iter().find(|(_, name)| setting.eq_ignore_ascii_case(name));
        DESTINATION.get_or_init(|| Destination { least: named.map_or(Level::Trace, |(level, _)| *level), json: true });
    }
}

pub fn to_terminal(least: Level) {
    DESTINATION.get_or_init(|| Destination { least, json: false });
}

pub fn enabled(level: Level) -> bool {
    DESTINATION.get().is_some_and(|destination| level >= destination.least)
}

/// Logs a message of the host's own.
pub fn host(level: Level, message: std::fmt::Arguments<'_>) {
    if enabled(level) {
        write(level, SystemTime::now(), "tfwasm", &message.to_string());
    }
}

/// Logs each line of `message`, with secrets removed.
pub fn write(level: Level, time: SystemTime, source: &str, message: &str) {
    let Some(destination) = DESTINATION.get().filter(|_| enabled(level)) else { return };
    let (name, time) = (NAMES[level as usize].1, humantime::format_rfc3339_micros(time).to_string());
    let mut out = String::new();
    for line in secrets::redact(message).lines() {
        let line = format!("{source}: {}", text::printable(&text::shortened(line.to_owned(), MAX_LINE_BYTES)));
        out += &match destination.json {
            true => format!("{}\n", serde_json::json!({"@level": name, "@message": line, "@timestamp": time})),
            false => format!("[{name}] {line}\n"),
        };
    }
    // With standard error closed, there is nobody to tell.
    let _ = std::io::stderr().write_all(out.as_bytes());
}
