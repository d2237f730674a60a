//! The resources and data sources of a large manifest, left unread until they are needed.
//!
//! Terraform launches the provider three times for a plan, asks only the first for the schema, and mostly uses few types.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tfwasm_call::Diagnostic;
use tfwasm_lifecycle::Category;
use tfwasm_model::{Manifest, parse_json};
use tfwasm_runtime::Source;

use super::{Plugin, invalid_schema, stamp::Head};

/// A smaller stamp is quicker to read at once.
const MIN_BYTES: usize = 32 << 10;

pub(super) struct Deferred {
    head: Arc<Head>,
    /// JSON arrays, as places in the head.
    resources: Option<Place>,
    data_sources: Option<Place>,
    digest: OnceLock<String>,
}

type Place = std::ops::Range<usize>;

impl Deferred {
    /// The manifest without those types, if that is worth while.
    pub fn split(head: &Arc<Head>) -> Option<(Manifest, Deferred)> {
        let mut members: BTreeMap<&str, &RawValue> = (head.bytes.len() >= MIN_BYTES).then(|| head.skim())??;
        let [resources, data_sources] = ["resources", "data_sources"].map(|name| {
            let text = members.remove(name)?.get();
            let start = text.as_ptr().addr() - head.bytes.as_ptr().addr();
            Some(start..start + text.len())
        });
        let rest = parse_json(&serde_json::to_vec(&members).ok()?).ok()?;
        Some((rest, Deferred { head: head.clone(), resources, data_sources, digest: OnceLock::new() }))
    }

    /// Those of an array's types whose text holds `part`.
    fn read<T: DeserializeOwned>(&self, array: &Option<Place>, part: &str) -> Result<Vec<T>, String> {
        let Some(array) = array.clone() else { return Ok(Vec::new()) };
        let types: Vec<&RawValue> = serde_json::from_slice(&self.head.bytes[array]).map_err(|e| e.to_string())?;
        let wanted = types.iter().map(|raw| raw.get()).filter(|text| text.contains(part));
        wanted.map(|text| parse_json(text.as_bytes()).map_err(|cause| format!("the manifest {cause}"))).collect()
    }
}

impl Plugin {
    /// The manifest with all of its types.
    pub fn whole(&self) -> Result<Arc<Manifest>, Diagnostic> {
        self.with_types(["", ""].map(Some))
    }

    /// The manifest with at least this type, if the plugin has it.
    pub fn declaring(&self, category: Category, name: &str) -> Result<Arc<Manifest>, Diagnostic> {
        let quoted = serde_json::Value::from(name).to_string();
        let is_in = [matches!(category, Category::Managed | Category::List), category == Category::DataSource];
        self.with_types(is_in.map(|is_in| is_in.then_some(&*quoted)))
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

    fn with_types(&self, [resources, data_sources]: [Option<&str>; 2]) -> Result<Arc<Manifest>, Diagnostic> {
        let Some(deferred) = &self.deferred else { return Ok(self.manifest.clone()) };
        let read = || {
            let manifest = Manifest {
                resources: resources.map_or(Ok(Vec::new()), |part| deferred.read(&deferred.resources, part))?,
                data_sources: data_sources
                    .map_or(Ok(Vec::new()), |part| deferred.read(&deferred.data_sources, part))?,
                ..Manifest::clone(&self.manifest)
            };
            manifest.check().map(|()| Arc::new(manifest))
        };
        read().map_err(|cause| invalid_schema(&self.code.path, cause))
    }
}
