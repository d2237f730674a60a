//! Errors and warnings for the user.

use std::fmt;

use tfwasm_model::{Path, http::quote};

use crate::{Exchange, Secrets, text};

/// For each paragraph, so that a long message does not push out the remedy after it.
const MAX_PARAGRAPH_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub is_error: bool,
    summary: String,
    paragraphs: Vec<String>,
    pub remedies: Vec<Remedy>,
    /// The attribute to point at; empty for the whole block.
    pub path: Path,
}

/// Advice that depends on whether the user runs Terraform or a command of ours.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// This provider block would lift a refusal.
    Grant(String),
    /// A create failed after the object was made.
    Tainted,
    /// This request of a failed create may have made an object, which is not in the state.
    MayExist(String),
}

impl Remedy {
    fn paragraphs(&self) -> Vec<String> {
        match self {
            Remedy::Grant(block) => vec!["To allow it, add this to the configuration:".into(), text::indented(block)],
            Remedy::Tainted => vec!["The object exists, and is saved as tainted: the next apply replaces it.".into()],
            Remedy::MayExist(request) => vec![format!(
                "{request} reached the server, so the object may exist, but it is not in the state. \
                 Check before applying again, and import it if it does."
            )],
        }
    }
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        let (summary, paragraphs) = (summary.into(), vec![detail.into()]);
        Diagnostic { is_error: true, summary, paragraphs, remedies: Vec::new(), path: Path::default() }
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

    /// Adds an exchange, unless its reply is quoted already.
    pub fn quoting(self, exchange: &Exchange, secrets: &Secrets) -> Self {
        let words = exchange.answer.as_ref().map(|answer| quote(&answer.head)).unwrap_or_default();
        let is_quoted = self.paragraphs.iter().any(|paragraph| paragraph.contains(&words));
        if is_quoted { self } else { self.and(&exchange.quoted(secrets)) }
    }

    pub fn with(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    pub fn summary(&self, secrets: &Secrets) -> String {
        text::printable(&secrets.redact(&self.summary))
    }

    /// Secrets are removed on the way out, when the most of them are known.
    pub fn detail(&self, secrets: &Secrets) -> String {
        let advice: Vec<_> = self.remedies.iter().flat_map(Remedy::paragraphs).collect();
        let shown = self.paragraphs.iter().chain(&advice).map(|text| secrets.excerpt(text, MAX_PARAGRAPH_BYTES));
        shown.collect::<Vec<_>>().join("\n\n")
    }
}

/// For what goes wrong before any secret is known, as in loading a plugin.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let none = Secrets::default();
        write!(out, "{}: {}", self.summary(&none), self.detail(&none))
    }
}

impl std::error::Error for Diagnostic {}

/// What an operation has to say besides its result.
pub type Report = Vec<Diagnostic>;
