//! The bytes that Terraform keeps for the provider beside each object.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use tfwasm_call::{Diagnostic, Secrets};

use crate::{Subject, invocation::Invocation, spelling::Spellings};

const FORMAT: u32 = 1;

/// A shorter secret may match part of a name by chance, and removing that would damage the data.
const MIN_REMOVED_BYTES: usize = 12;

/// JSON, because other providers expect that of an object that is handed back to them. The names are
/// short, because the time of an apply grows with the bytes in the state.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Private {
    /// The format. It is 0 in what another provider wrote.
    pub(crate) tfwasm: u32,
    /// The plugin's own bytes, in base64.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) data: String,
    /// The object was imported or moved, and nothing has been applied since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adopted: bool,
    /// The object was moved here, and has not been read since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub moved: bool,
    /// The object was last read or written with credentials.
    #[serde(rename = "auth", skip_serializing_if = "std::ops::Not::not")]
    pub signed_in: bool,
    /// Until this moment, reads may not show the last write.
    #[serde(rename = "by", skip_serializing_if = "is_zero")]
    pub appears_by: u64,
    /// With that, after an update: a hash of the values that it replaced.
    #[serde(rename = "was", skip_serializing_if = "String::is_empty")]
    pub replaced: String,
    /// The key, as JSON, that a failed update may have given the object.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub renamed: String,
    /// Until this moment, the API may still be making the object.
    #[serde(skip_serializing_if = "is_zero")]
    pub due: u64,
    #[serde(rename = "spelt", skip_serializing_if = "Spellings::is_empty")]
    pub spellings: Spellings,
    /// The last write was only accepted, so the first read gives the server's spellings.
    #[serde(rename = "async", skip_serializing_if = "std::ops::Not::not")]
    pub unanswered: bool,
    /// The attributes whose stored values nothing may give again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<String>,
    /// The schema version that has those names.
    #[serde(rename = "v", skip_serializing_if = "is_zero")]
    pub holds_at: u64,
    /// In a plan: Terraform passed no private bytes, as for a tainted object that it replaces.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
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

fn is_zero(moment: &u64) -> bool {
    *moment == 0
}

/// Private bytes for an object that was deleted, so that a read does not wait for it to appear.
pub fn without_grace(bytes: &[u8]) -> Vec<u8> {
    let ours = Private::decode(bytes).ok().filter(Private::is_ours);
    ours.map_or_else(|| bytes.to_vec(), |private| private.caught_up().encode())
}

impl Private {
    /// As `due`: the id has never led to an object.
    pub const NEVER_SEEN: u64 = u32::MAX as u64;
    /// As `due`: a failed update may have given the object a key that nobody knows.
    pub const ADRIFT: u64 = Self::NEVER_SEEN - 1;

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
        Private { stub: false, withheld: false, planned_by: None, state_only: false, changed: Vec::new(), ..self }
    }

    /// Without what waits for a read.
    pub fn caught_up(self) -> Self {
        Private {
            moved: false,
            appears_by: 0,
            replaced: String::new(),
            renamed: String::new(),
            due: 0,
            unanswered: false,
            ..self
        }
    }

    /// Whether the object came by an import, a move or from another provider, and so may learn its key's true form.
    pub fn is_unread(&self) -> bool {
        self.stub || self.moved || !self.is_ours()
    }

    /// Whether nothing waits for a read.
    pub fn is_settled(&self) -> bool {
        !self.is_unread() && !self.unanswered && self.renamed.is_empty() && self.due == 0
    }

    /// With what a call that reached the object left.
    pub fn after(self, call: &mut Invocation<'_>) -> Self {
        let ledger = call.ledger();
        let signed_in =
            if ledger.is_empty() { self.signed_in } else { ledger.iter().any(|exchange| exchange.signed_in) };
        Private { tfwasm: FORMAT, signed_in, ..self }.with_data(&call.guest.effects().private, call.subject.secrets())
    }

    pub fn data(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.data).unwrap_or_default()
    }

    /// Keeps the bytes that a call left, without any secret that it put there.
    fn with_data(self, data: &[u8], secrets: &Secrets) -> Self {
        if data == self.data() {
            self
        } else {
            Private { data: BASE64_STANDARD.encode(secrets.remove_whole(data, MIN_REMOVED_BYTES)), ..self }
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
