//! Errors and warnings for the user.

use std::fmt;

use tfwasm_model::Path;

use crate::{secrets, text};

const MAX_DETAIL_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub is_error: bool,
    summary: String,
    detail: String,
    /// The attribute to point at; empty for the whole block.
    pub path: Path,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Diagnostic { is_error: true, summary: summary.into(), detail: detail.into(), path: Path::default() }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Diagnostic { is_error: false, ..Diagnostic::error(summary, detail) }
    }

    pub fn at(self, path: Path) -> Self {
        Diagnostic { path, ..self }
    }

    /// Adds a paragraph.
    pub fn and(mut self, paragraph: &str) -> Self {
        self.detail = format!("{}\n\n{paragraph}", self.detail);
        self
    }

    pub fn summary(&self) -> String {
        text::printable(&secrets::redact(&self.summary))
    }

    /// Secrets are removed on the way out, when the most of them are known.
    pub fn detail(&self) -> String {
        text::printable(&text::shortened(secrets::redact(&self.detail), MAX_DETAIL_BYTES))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.summary(), self.detail())
    }
}

impl std::error::Error for Diagnostic {}

/// What an operation has to say besides its result.
pub type Report = Vec<Diagnostic>;
