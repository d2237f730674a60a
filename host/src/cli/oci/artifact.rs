//! The CNCF layout for a wasm artifact: a configuration, and the component as the only layer.

use anyhow::{bail, ensure};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciManifest};
use serde_json::json;
use tfwasm_model::Manifest;
use tfwasm_runtime::Source;
use wasmparser::{Chunk, Parser, Payload};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// The configuration's date is fixed, so that one file always gives one manifest digest.
pub fn configuration(component: &Source) -> anyhow::Result<Source> {
    let (mut imports, mut exports) = (Vec::new(), Vec::new());
    let (mut parser, mut rest) = (Parser::new(0), &component.bytes[..]);
    while let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? {
        rest = &rest[consumed..];
        match payload {
            Payload::ComponentImportSection(section) => {
                section.into_iter().try_for_each(|import| import.map(|import| imports.push(import.name.name)))?;
            }
            Payload::ComponentExportSection(section) => {
                section.into_iter().try_for_each(|export| export.map(|export| exports.push(export.name.name)))?;
            }
            Payload::ModuleSection { unchecked_range: nested, .. }
            | Payload::ComponentSection { unchecked_range: nested, .. } => {
                rest = &component.bytes[nested.end as usize..]
            }
            Payload::End(_) => break,
            _ => {}
        }
    }
    Ok(Source::new(serde_json::to_vec(&json!({
        "created": "1970-01-01T00:00:00Z",
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [component.digest],
        "component": { "imports": imports, "exports": exports },
    }))?))
}

pub fn manifest(plugin: &Manifest, configuration: &Source, component: &Source) -> String {
    let describe = |kind, blob: &Source| json!({ "mediaType": kind, "digest": blob.digest, "size": blob.bytes.len() });
    let mut layer = describe(LAYER_TYPE, component);
    layer["annotations"] = json!({ "org.opencontainers.image.title": format!("{}.wasm", plugin.name) });
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": describe(CONFIG_TYPE, configuration),
        "layers": [layer],
        "annotations": {
            "org.opencontainers.image.description": plugin.description,
            "org.opencontainers.image.version": plugin.version,
        },
    });
    manifest.to_string()
}

/// The layer that holds the component.
pub fn layer(manifest: OciManifest) -> anyhow::Result<OciDescriptor> {
    let advice = "Name an artifact that `tfwasm push` or another wasm tool made";
    let OciManifest::Image(mut manifest) = manifest else { bail!("it is an index of images, not a plugin. {advice}") };
    manifest.layers.retain(|layer| layer.media_type == LAYER_TYPE);
    ensure!(manifest.layers.len() == 1, "it is not a plugin, which has one layer of the type {LAYER_TYPE}. {advice}");
    Ok(manifest.layers.remove(0))
}
