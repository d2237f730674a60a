//! The bytes that Terraform keeps for the provider beside each object.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use tfwasm_call::{Diagnostic, Secrets};

use crate::Subject;

const FORMAT: u32 = 1;

/// JSON, because other providers expect that of an object that is handed back to them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Private {
    /// The format. It is 0 in what another provider wrote.
    tfwasm: u32,
    /// The plugin's own bytes, in base64.
    #[serde(skip_serializing_if = "String::is_empty")]
    data: String,
    /// The object was imported or moved, and nothing has been applied since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adopted: bool,
    /// The state holds only the key, and awaits its first read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stub: bool,
    /// In a plan: the digest of the plugin that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned_by: Option<String>,
    /// In a plan: applying it needs no call.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub state_only: bool,
    /// In the plan of an update: pointers to what differs. Apply cannot work them out, as its
    /// configuration is the one before `ignore_changes`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

impl Private {
    pub fn adopted() -> Self {
        Private { adopted: true, ..Private::default() }
    }

    /// Another provider's bytes count as none.
    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        match serde_json::from_slice::<Private>(bytes).unwrap_or_default() {
            Private { tfwasm: 0, .. } => Ok(Private::default()),
            private if private.tfwasm <= FORMAT => Ok(private),
            _ => Err(Diagnostic::error(
                "State from a newer tfwasm",
                "A newer tfwasm wrote this object. Upgrade the provider.",
            )),
        }
    }

    pub fn is_ours(&self) -> bool {
        self.tfwasm > 0
    }

    pub fn encode(self) -> Vec<u8> {
        serde_json::to_vec(&Private { tfwasm: FORMAT, ..self }).expect("plain data")
    }

    /// Without what belongs to a plan or to an import in progress.
    pub fn lasting(self) -> Self {
        Private { data: self.data, adopted: self.adopted, ..Private::default() }
    }

    pub fn data(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.data).unwrap_or_default()
    }

    /// Keeps the bytes that a call left, without any secret that it put there.
    pub fn with_data(self, data: &[u8], secrets: &Secrets) -> Self {
        if data == self.data() {
            self
        } else {
            Private { data: BASE64_STANDARD.encode(secrets.redact_bytes(data)), ..self }
        }
    }

    /// Refuses a plan that other code made.
    pub fn check_planner(&self, subject: &Subject) -> Result<(), Diagnostic> {
        let Some(planned_by) = &self.planned_by else { return Ok(()) };
        let now = subject.plugin.digest()?;
        if now == planned_by {
            return Ok(());
        }
        let (name, path) = (&subject.plugin.manifest().name, subject.plugin.file().display());
        Err(Diagnostic::error(
            format!("The plugin {name} changed since the plan was made"),
            format!(
                "The plan was made with {planned_by}, and {path} is now {now}. Make a new plan, or put the earlier file back."
            ),
        ))
    }
}
