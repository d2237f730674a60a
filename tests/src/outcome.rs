//! What a finished command did, and assertions on it.

use regex_lite::Regex;
use serde_json::Value;
use std::fmt;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::Duration;

/// Signs that Core, the provider or `tfwasm` broke. A guest's panic is an ordinary diagnostic and is not among them.
const CRASHES: [&str; 6] = [
    "bug in the provider",
    "Plugin did not respond",
    "plugin crashed!",
    "CRASH !!!",
    "panicked at host/",
    "panicked at wit/",
];
const RUST_PANIC_CODE: i32 = 101;

pub struct Outcome {
    pub command: String,
    pub status: ExitStatus,
    /// Without colours, like `stderr`.
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!(self.status.success(), "expected success from {self}");
        self
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        assert!(!self.status.success(), "expected failure from {self}");
        self
    }

    /// Asserts that either stream holds `phrase`, however it is wrapped, boxed or aligned.
    #[track_caller]
    pub fn says(self, phrase: impl AsRef<str>) -> Self {
        assert!(self.contains(&phrase), "expected {:?} from {self}", phrase.as_ref());
        self
    }

    #[track_caller]
    pub fn lacks(self, phrase: impl AsRef<str>) -> Self {
        assert!(!self.contains(&phrase), "did not expect {:?} from {self}", phrase.as_ref());
        self
    }

    pub fn contains(&self, phrase: impl AsRef<str>) -> bool {
        self.text().contains(&unwrap_lines(phrase.as_ref()))
    }

    /// Both streams on one line, with single spaces and without Core's boxes.
    pub fn text(&self) -> String {
        unwrap_lines(&format!("{}\n{}", self.stdout, self.stderr))
    }

    /// Each of Core's error diagnostics on one line, from its summary on.
    pub fn errors(&self) -> Vec<String> {
        self.diagnostics("Error: ")
    }

    pub fn warnings(&self) -> Vec<String> {
        self.diagnostics("Warning: ")
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("expected JSON ({error}) from {self}"))
    }

    fn diagnostics(&self, severity: &str) -> Vec<String> {
        let boxes = [&self.stdout, &self.stderr].into_iter().flat_map(|stream| stream.split('╷').skip(1));
        let texts = boxes.map(|rest| unwrap_lines(rest.split('╵').next().unwrap_or_default()));
        texts.filter_map(|text| text.strip_prefix(severity).map(str::to_owned)).collect()
    }

    #[track_caller]
    pub(crate) fn without_crash(self) -> Self {
        let text = self.text();
        let crashed = CRASHES.iter().any(|sign| text.contains(sign)) || self.status.code().is_none();
        let panicked = self.status.code() == Some(RUST_PANIC_CODE) && text.contains("panicked at");
        assert!(!crashed && !panicked, "a crash or a broken provider contract in {self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (stdout, stderr) = (tail(&self.stdout), tail(&self.stderr));
        write!(f, "{} ({})\n--- stdout\n{stdout}\n--- stderr\n{stderr}", self.command, self.status)
    }
}

fn tail(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(12_000))..]
}

pub(crate) fn without_colours(bytes: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("^\\[[0-9;]*[A-Za-z]").unwrap());
    String::from_utf8_lossy(bytes).split('\x1b').map(|part| ESCAPE.replace(part, "")).collect()
}

pub(crate) fn unwrap_lines(text: &str) -> String {
    text.split_whitespace().filter(|word| !["│", "╷", "╵"].contains(word)).collect::<Vec<_>>().join(" ")
}
