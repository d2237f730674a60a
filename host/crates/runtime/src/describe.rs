//! Whether a component fits the interface, and what it declares.

use std::{borrow::Cow, sync::Arc};

use tfwasm_call::{Call, DEFAULT_TIMEOUT, Deadline, Journal};
use tfwasm_grants::Limits;
use tfwasm_model::{Hook, Manifest, parse_json};
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

use crate::{Code, Scope, WasmGuest, sandbox::State, wasi_http};

pub const INTERFACE_VERSION: &str = "1.0.0";

fn find_interface(component: &Component, interface: &str) -> Result<ComponentExportIndex, String> {
    component.get_export_index(None, format!("tfwasm:plugin/{interface}@{INTERFACE_VERSION}")).ok_or_else(|| match interface {
        "describe" => "it is a component but not a tfwasm plugin: it does not export tfwasm:plugin/describe. Build it with a tfwasm SDK, or move it out of the folder".into(),
        _ => format!("its manifest needs the export tfwasm:plugin/{interface}, which it lacks. Add that to its world"),
    })
}

pub(super) fn find(component: &Component, interface: &str, function: &str) -> Result<ComponentExportIndex, String> {
    let found = component.get_export_index(Some(&find_interface(component, interface)?), function);
    found.ok_or_else(|| {
        format!("its export tfwasm:plugin/{interface} lacks the function {function}. Build it with the current WIT")
    })
}

pub(super) fn link(linker: &Linker<State>, component: &Component) -> Result<InstancePre<State>, String> {
    let (engine, ty) = (linker.engine(), component.component_type());
    let names: Vec<_> =
        ty.imports(engine).map(|(name, _)| name).chain(ty.exports(engine).map(|(name, _)| name)).collect();
    let ours: semver::Version = INTERFACE_VERSION.parse().expect("a valid version");
    let versions = names
        .iter()
        .filter_map(|name| name.strip_prefix("tfwasm:plugin/")?.split_once('@')?.1.parse::<semver::Version>().ok());
    if let Some(newer) = versions.max().filter(|theirs| (theirs.major, theirs.minor) > (ours.major, ours.minor)) {
        return Err(format!(
            "it was built for a newer interface, tfwasm:plugin@{newer}, and this tfwasm has {ours}. Upgrade tfwasm"
        ));
    }
    find_interface(component, "describe")?;
    let mut linker = Cow::Borrowed(linker);
    if names.iter().any(|name| name.starts_with("wasi:http/")) {
        wasi_http::link(linker.to_mut()).map_err(|cause| format!("{cause:#}"))?;
    }
    linker.instantiate_pre(component).map_err(|cause| {
        format!("it needs an import that the host lacks ({cause:#}). A plugin can import only tfwasm:plugin and WASI 0.2, with wasi:http's outgoing-handler; build it without the rest")
    })
}

/// Asks a plugin for its manifest, unless the cache has it. An error says what is wrong with the file.
pub async fn describe(code: &Arc<Code>, limits: Limits) -> Result<Manifest, String> {
    let digest = code.digest()?;
    let cached = code.runtime.cache().and_then(|cache| parse_json(&cache.get(digest, "manifest")?).ok());
    if let Some(manifest) = cached {
        return Ok(manifest);
    }
    let ready = code.ready().await?;
    let component = ready.code.component();
    let journal = Journal::new(&code.runtime.log, format!("{} describe", code.path.display()), false);
    let call = Call::reading(Deadline::after(DEFAULT_TIMEOUT.min(limits.cpu * 4)), journal);
    let described =
        WasmGuest::new(code.clone(), call, None, Scope::Pure, limits).call("describe", "manifest", ()).await;
    let text: String = described.map_err(|error| format!("it failed to describe itself: {}", error.message))?;
    let manifest: Manifest = parse_json(text.as_bytes()).map_err(|cause| {
        format!("its schema is invalid: the manifest {cause}. Correct the plugin, or upgrade tfwasm if the declaration is a newer one")
    })?;
    needed_interfaces(&manifest).try_for_each(|interface| find_interface(component, interface).map(drop))?;
    if let Some(cache) = code.runtime.cache() {
        cache.put(digest, "manifest", text.as_bytes());
    }
    Ok(manifest)
}

fn needed_interfaces(manifest: &Manifest) -> impl Iterator<Item = &'static str> {
    let mut shapes = manifest.data_sources.iter().chain(&manifest.ephemeral_resources).chain(&manifest.actions);
    let own_equality = |a: &tfwasm_model::Attribute| a.equal.contains(&tfwasm_model::Equal::Plugin);
    let has_hooks = |resource: &tfwasm_model::Resource| {
        let compares = resource.attributes.iter().any(|a| own_equality(a) || a.ty.any_attribute(&own_equality));
        compares || !resource.hooks.is_empty() || !resource.moved_from.is_empty()
    };
    let needs = [
        ("resources", !manifest.resources.is_empty()),
        ("data-sources", !manifest.data_sources.is_empty()),
        ("functions", !manifest.functions.is_empty()),
        ("ephemeral-resources", !manifest.ephemeral_resources.is_empty()),
        ("lists", manifest.resources.iter().any(|resource| resource.list.is_some())),
        ("actions", !manifest.actions.is_empty()),
        ("login", manifest.login),
        (
            "hooks",
            manifest.resources.iter().any(has_hooks) || shapes.any(|shape| shape.hooks.contains(&Hook::Validate)),
        ),
    ];
    needs.into_iter().filter_map(|(interface, needed)| needed.then_some(interface))
}
