//! What the host learns during a call, to judge and explain how it ends.

use std::collections::BTreeSet;

use crate::Ledger;

const MAX_NOTED: usize = 20;
const MAX_NOTED_BYTES: usize = 500;

#[derive(Default)]
pub struct Findings {
    pub refused: Needs,
    pub ledger: Ledger,
    pub needed_unknown_settings: bool,
    /// The item of a list stood in for a reply.
    pub is_from_list: bool,
}

/// What a plugin lacks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    pub endpoint: Option<String>,
    pub settings: BTreeSet<String>,
    pub allow_hosts: BTreeSet<String>,
    pub allow_env: BTreeSet<String>,
    pub read_dirs: BTreeSet<String>,
    pub write_dirs: BTreeSet<String>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        *self == Needs::default()
    }

    /// Adds to one of the lists, which a guest must not be able to grow without end.
    pub fn note(list: &mut BTreeSet<String>, refused: String) {
        if list.len() < MAX_NOTED && refused.len() <= MAX_NOTED_BYTES {
            list.insert(refused);
        }
    }

    pub fn add(&mut self, other: &Needs) {
        self.endpoint = self.endpoint.take().or_else(|| other.endpoint.clone());
        self.settings.extend(other.settings.iter().cloned());
        self.allow_hosts.extend(other.allow_hosts.iter().cloned());
        self.allow_env.extend(other.allow_env.iter().cloned());
        self.read_dirs.extend(other.read_dirs.iter().cloned());
        self.write_dirs.extend(other.write_dirs.iter().cloned());
    }
}
