//! Joins a plugin's code to its block: its grants, its gateway and its limits.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

use tfwasm_call::{Api, Brief, Call, Deadline, Diagnostic, Guest, Plugin, Purpose, Secrets, text};
use tfwasm_gateway::{Commons, Gateway};
use tfwasm_grants::{Grants, Policy, Surroundings};
use tfwasm_model::{Manifest, Value};
use tfwasm_runtime::{Access, Scope, WasmGuest};
use tokio_util::sync::CancellationToken;

use crate::catalog;

pub struct Configured {
    pub loaded: Arc<catalog::Plugin>,
    pub around: Arc<Surroundings>,
    pub commons: Arc<Commons>,
    /// The plugin's own handle.
    pub secrets: Secrets,
    pub stop: CancellationToken,
    pub block: Value,
    /// Worked out when first needed.
    pub access: OnceLock<Result<Arc<Access>, String>>,
}

impl Configured {
    /// What the plugin may use, or none while its block has unknown values.
    pub fn access(&self) -> Result<Option<Arc<Access>>, Diagnostic> {
        self.loaded.check_trusted()?;
        if self.awaits_settings() {
            return Ok(None);
        }
        let (manifest, around) = (&self.loaded.manifest, &self.around);
        let access = self.access.get_or_init(|| {
            let grants = Grants::new(manifest, &self.block, around, self.secrets())?;
            let gateway = Arc::new(Gateway::new(manifest, &grants.network, &self.commons)?);
            let (manifest, around) = (manifest.clone(), around.clone());
            Ok(Arc::new(Access {
                manifest,
                around,
                grants,
                gateway,
                locks: Default::default(),
                notes: Default::default(),
            }))
        });
        let summary = || format!("Invalid settings for the plugin {}", manifest.name);
        access.clone().map(Some).map_err(|cause| Diagnostic::error(summary(), text::sentence(cause)))
    }
}

impl Plugin for Configured {
    fn manifest(&self) -> &Manifest {
        &self.loaded.manifest
    }

    fn file(&self) -> &Path {
        &self.loaded.code.path
    }

    fn digest(&self) -> Result<&str, Diagnostic> {
        self.loaded.digest()
    }

    fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn awaits_settings(&self) -> bool {
        self.access.get().is_none() && !self.block.is_known()
    }

    fn api(&self) -> Api {
        let Ok(Some(access)) = self.access() else { return Api::default() };
        let network = &access.grants.network;
        Api {
            endpoint: network.endpoint.clone(),
            witness: network.http.witness.clone().or_else(|| self.manifest().witness.clone()),
            trusts_not_found: network.http.trust_not_found.unwrap_or(false),
            is_replayed: self.commons.is_replaying(),
        }
    }

    fn guest(&self, brief: Brief<'_>) -> Result<Box<dyn Guest>, Diagnostic> {
        let purpose = brief.purpose;
        let access = if purpose == Purpose::Pure { None } else { self.access()? };
        let limits = access.as_ref().map_or_else(|| self.around.default_limits(), |access| access.grants.limits);
        let scope = match access {
            Some(access) => Scope::Granted { access, writes_files: purpose == Purpose::Changing },
            None if purpose == Purpose::Pure => Scope::Pure,
            None => Scope::Unknown,
        };
        let stop = if purpose == Purpose::Releasing { CancellationToken::new() } else { self.stop.clone() };
        let ceiling = self.around.policy.as_ref().map_or(Duration::MAX, Policy::max_timeout);
        let tape = self.commons.tape.as_ref().filter(|_| !brief.is_check);
        let take = tape.map(|tape| tape.take(&brief.label, brief.inputs));
        let deadline = Deadline::new(stop, brief.timeout.min(ceiling)).skipping_sleep(self.commons.is_replaying());
        let call = Call::new(&brief, deadline, &self.commons.log);
        Ok(Box::new(WasmGuest::new(self.loaded.code.clone(), call, take, scope, limits)))
    }
}
