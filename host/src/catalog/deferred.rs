//! The resources and data sources of a large manifest, left unread until they are needed.
//!
//! Terraform launches the provider three times for a plan, asks only the first for the schema, and mostly uses few types.

use std::sync::{Arc, OnceLock};

use tfwasm_call::Diagnostic;
use tfwasm_model::Manifest;
use tfwasm_runtime::Source;

use super::{Plugin, invalid_schema, stamp::Head};

pub(super) struct Deferred {
    head: Arc<Head>,
    digest: OnceLock<String>,
    whole: OnceLock<Result<Arc<Manifest>, Diagnostic>>,
}

impl Deferred {
    pub fn of(head: &Arc<Head>) -> Option<Deferred> {
        head.has_types_apart().then(|| Deferred { head: head.clone(), digest: OnceLock::new(), whole: OnceLock::new() })
    }
}

impl Plugin {
    /// The manifest with all of its types.
    pub fn whole(&self) -> Result<Arc<Manifest>, Diagnostic> {
        match &self.deferred {
            Some(deferred) => deferred.whole.get_or_init(|| self.with_types(None)).clone(),
            None => self.with_types(None),
        }
    }

    /// The manifest with at least the types of this name.
    pub fn declaring(&self, name: &str) -> Result<Arc<Manifest>, Diagnostic> {
        self.with_types(Some(name))
    }

    /// Stands for the unread types, as a key for what is made of them. None if all have been read.
    pub fn deferred_digest(&self) -> Option<&str> {
        let deferred = self.deferred.as_ref()?;
        Some(deferred.digest.get_or_init(|| Source::digest_of(&deferred.head.bytes)))
    }

    pub(super) fn read_all(&mut self) -> Result<(), Diagnostic> {
        (self.manifest, self.deferred) = (self.whole()?, None);
        Ok(())
    }

    fn with_types(&self, name: Option<&str>) -> Result<Arc<Manifest>, Diagnostic> {
        let Some(deferred) = &self.deferred else { return Ok(self.manifest.clone()) };
        let manifest = deferred.head.add_types(Manifest::clone(&self.manifest), name);
        let checked = manifest.and_then(|manifest| manifest.check().map(|()| Arc::new(manifest)));
        checked.map_err(|cause| invalid_schema(&self.code.path, cause))
    }
}
