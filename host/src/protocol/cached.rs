//! A large plugin's part of the schema, kept in the cache as Terraform gets it.

use std::env;

use bytes::Bytes;
use prost::Message;
use tfwasm_call::Diagnostic;
use tfwasm_model::Manifest;
use tfwasm_runtime::Source;

use crate::catalog::{Catalog, Plugin};

/// `make` gets the whole manifest, and may depend on nothing else but the provider's name.
pub fn message<M: Message + Default>(
    catalog: &Catalog,
    plugin: &Plugin,
    kind: &str,
    make: impl FnOnce(&Manifest) -> M,
) -> Result<M, Diagnostic> {
    let Some(key) = key(catalog, plugin) else { return Ok(make(&*plugin.whole()?)) };
    if let Some(Ok(kept)) = catalog.runtime.recall(&key, kind).map(|entry| M::decode(Bytes::from_owner(entry))) {
        return Ok(kept);
    }
    let made = make(&*plugin.whole()?);
    catalog.runtime.keep(&key, kind, &made.encode_to_vec());
    Ok(made)
}

/// Two builds of one version may write a schema differently, so the key names this program's file too.
fn key(catalog: &Catalog, plugin: &Plugin) -> Option<String> {
    let (types, program) = (plugin.deferred_digest()?, env::current_exe().ok()?.metadata().ok()?);
    let all = (types, &catalog.around.named, program.len(), program.modified().ok()?);
    Some(Source::digest_of(format!("{all:?}").as_bytes()))
}
