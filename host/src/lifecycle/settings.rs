//! The provider's configuration, and each plugin's share of it.

use std::sync::{Arc, OnceLock};

use tfwasm_model::{Path, Type, Value};

use super::{Provider, Subject, validate::problems};
use crate::{
    diagnostic::{Diagnostic, Report},
    locked,
    sandbox::{Access, block},
    secrets,
};

type Granted = Result<Arc<Access>, String>;

/// One configuration of the provider. Only under `--debug` does a process see more than one.
pub(super) struct Run {
    /// Each plugin's block, and what it grants, worked out when first needed.
    blocks: Vec<(Value, OnceLock<Granted>)>,
}

impl Run {
    pub fn new(blocks: Vec<Value>) -> Self {
        Run { blocks: blocks.into_iter().map(|block| (block, OnceLock::new())).collect() }
    }
}

impl Provider {
    /// The type of the provider block: one block for each plugin, or a named provider's own.
    pub fn config_type(&self) -> &Type {
        self.config_type.get_or_init(|| {
            let mut manifests = self.catalog.plugins.iter().map(|plugin| &plugin.manifest);
            Type::Object(match self.catalog.around.named {
                Some(_) => manifests.next().map(block::attributes).unwrap_or_default(),
                None => manifests
                    .map(|manifest| block::block(&manifest.name, block::attributes(manifest), &manifest.description))
                    .collect(),
            })
        })
    }

    pub fn validate_config(&self, config: &Value) -> Report {
        problems(config, self.config_type())
    }

    pub fn configure(&self, config: Value) -> Report {
        secrets::conceal_sensitive(&config, self.config_type());
        let blocks = match config {
            Value::Object(blocks) if self.catalog.around.named.is_none() => blocks,
            whole => vec![whole; self.catalog.plugins.len()],
        };
        // A block that was written is checked now. Any other waits until its plugin is used.
        let written: Vec<_> = (0..blocks.len()).filter(|&position| !blocks[position].is_empty()).collect();
        *locked(&self.run) = Arc::new(Run::new(blocks));
        let mut stop = locked(&self.stop);
        if stop.is_cancelled() {
            *stop = Default::default();
        }
        written
            .into_iter()
            .filter_map(|position| self.access(position).err().map(|fault| fault.at(self.block_path(position))))
            .collect()
    }

    fn block_path(&self, position: usize) -> Path {
        let name = &self.catalog.plugins[position].manifest.name;
        if self.catalog.around.named.is_some() { Path::default() } else { Path::attribute(name) }
    }

    /// What a plugin may use, or none while its block has unknown values.
    pub(super) fn access(&self, position: usize) -> Result<Option<Arc<Access>>, Diagnostic> {
        let run = locked(&self.run).clone();
        let ((block, access), manifest) = (&run.blocks[position], &self.catalog.plugins[position].manifest);
        if access.get().is_none() && !block.is_known() {
            return Ok(None);
        }
        let access = access.get_or_init(|| Access::new(manifest, block, &self.catalog.around).map(Arc::new));
        let invalid = |cause| {
            Diagnostic::error(
                format!("Invalid settings for the plugin {}", manifest.name),
                super::invocation::sentence(cause),
            )
        };
        access.clone().map(Some).map_err(invalid)
    }

    /// Whether the subject's plugin has settings that are not known until apply.
    pub fn awaits_settings(&self, subject: &Subject) -> bool {
        matches!(self.access(subject.position), Ok(None))
    }
}
