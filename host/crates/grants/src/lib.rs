//! What a plugin may reach: the user's grants, under the operator's ceiling.

pub mod advice;
pub mod auth;
pub mod block;
mod folders;
mod grants;
mod origin;
mod paths;
pub mod pem;
mod policy;
mod stand_ins;
mod variables;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

pub use folders::{Folders, Unresolved};
pub use grants::{Grants, Network};
pub use origin::{Ceiling, OriginPattern, Origins, Reach, origin_of};
pub use policy::Policy;
use serde::{Deserialize, Serialize};

/// The limits on one call.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub memory_mb: u64,
    /// Nobody has set the memory, so a large reply may add to it.
    pub is_elastic: bool,
    pub cpu: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { memory_mb: 512, is_elastic: true, cpu: Duration::from_secs(30) }
    }
}

/// The grants that a publisher sealed into a packaged provider. A user's own list replaces one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DefaultGrants {
    pub allow_hosts: Vec<String>,
    pub allow_env: Vec<String>,
}

/// What lies around every plugin of this process.
#[derive(Default)]
pub struct Surroundings {
    /// The provider's name, if it serves just one plugin.
    pub named: Option<String>,
    /// The root module.
    pub root: PathBuf,
    pub variables: BTreeMap<String, String>,
    pub plugin_names: Vec<String>,
    /// What no folder grant may contain or lie within, each with words for it.
    pub protected: Vec<(&'static str, PathBuf)>,
    pub defaults: DefaultGrants,
    pub policy: Option<Policy>,
}

impl Surroundings {
    /// A variable of the environment. One that is empty counts as not set.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| &**value).filter(|value| !value.is_empty())
    }

    /// The limits of a plugin whose user set none.
    pub fn default_limits(&self) -> Limits {
        let usual = Limits::default();
        let ceiling = self.policy.as_ref().map_or(usual, Policy::limits);
        Limits { memory_mb: usual.memory_mb.min(ceiling.memory_mb), cpu: usual.cpu.min(ceiling.cpu), ..ceiling }
    }
}
