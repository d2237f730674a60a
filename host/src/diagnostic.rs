//! Errors and warnings for the user.

use std::fmt;

use tfwasm_model::Path;

use crate::{secrets, text};

/// For each paragraph, so that a long message does not push out the remedy after it.
const MAX_PARAGRAPH_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub is_error: bool,
    summary: String,
    paragraphs: Vec<String>,
    /// The attribute to point at; empty for the whole block.
    pub path: Path,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Diagnostic { is_error: true, summary: summary.into(), paragraphs: vec![detail.into()], path: Path::default() }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Diagnostic { is_error: false, ..Diagnostic::error(summary, detail) }
    }

    pub fn at(self, path: Path) -> Self {
        Diagnostic { path, ..self }
    }

    /// Adds a paragraph.
    pub fn and(mut self, paragraph: &str) -> Self {
        self.paragraphs.push(paragraph.to_owned());
        self
    }

    pub fn summary(&self) -> String {
        text::printable(&secrets::redact(&self.summary))
    }

    /// Secrets are removed on the way out, when the most of them are known.
    pub fn detail(&self) -> String {
        self.paragraphs.iter().map(|text| secrets::excerpt(text, MAX_PARAGRAPH_BYTES)).collect::<Vec<_>>().join("\n\n")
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
