//! `tfwasm test --from`: objects that an earlier build made, in the hands of this one.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use tfwasm::catalog::{Catalog, Origin, Plugin};
use tfwasm_lifecycle::Subject;
use tfwasm_model::{Attribute, Hook, Resource, Type, Undeclared, Value};
use tfwasm_runtime::Runtime;

use super::{
    checks::{ensure_empty, planned_for, stored_subject},
    scratch::{OVERRIDE_FILE, Scratch, files_in, is_configuration},
    state::instances,
    steps::{CREATE, EMPTY_PLAN, Test},
};

const PLUGINS_VARIABLE: &str = "TFWASM_PLUGINS";

pub struct Earlier {
    plugin: Arc<Plugin>,
    /// The folder whose configuration suits it.
    configuration: PathBuf,
}

impl Earlier {
    pub async fn load(file: &Path, configuration: &Path) -> Result<Earlier> {
        let mut catalog = Catalog::load(&Runtime::quiet(), Origin::File(std::path::absolute(file)?), None).await?;
        ensure!(
            !files_in(configuration, is_configuration).is_empty(),
            "{} has no .tf file; name the configuration's folder",
            configuration.display()
        );
        Ok(Earlier { plugin: catalog.plugins.remove(0), configuration: std::path::absolute(configuration)? })
    }

    fn take_over(&self, scratch: &mut Scratch) -> Result<()> {
        let (name, folder) = (&self.plugin.manifest.name, scratch.path(".terraform/earlier"));
        let (replaced, others): (Vec<_>, Vec<_>) =
            scratch.plugins.catalog.plugins.iter().partition(|plugin| plugin.manifest.name == *name);
        ensure!(!replaced.is_empty(), "--from names a build of {name}, and the configuration has no such plugin");
        fs::create_dir_all(&folder)?;
        for plugin in others.into_iter().chain([&self.plugin]) {
            fs::copy(&plugin.code.path, folder.join(format!("{}.wasm", plugin.manifest.name)))?;
        }
        scratch.environment.push((PLUGINS_VARIABLE.into(), folder.into()));
        scratch.use_configuration(&self.configuration)
    }
}

impl Scratch {
    fn use_configuration(&self, folder: &Path) -> Result<()> {
        let current = files_in(&self.path(""), |name| is_configuration(name) && name != OVERRIDE_FILE);
        current.iter().try_for_each(fs::remove_file)?;
        for file in files_in(folder, is_configuration) {
            let copy = self.path("").join(file.file_name().unwrap_or_default());
            fs::copy(&file, copy).with_context(|| format!("cannot copy {}", file.display()))?;
        }
        Ok(())
    }
}

impl Test {
    /// Takes the place of the first two steps, and shares their part of a recording.
    pub fn upgrade(&mut self, earlier: &Earlier, folder: &Path) -> Result<()> {
        earlier.take_over(&mut self.scratch)?;
        // What that build leaks counts only if this one leaves it there.
        let seeks_leaks = std::mem::take(&mut self.seeks_leaks);
        self.step_as("create with the earlier build", CREATE, |test| test.scratch.apply(&[]).map_err(hint))?;
        self.seeks_leaks = seeks_leaks;
        self.scratch.environment.retain(|(name, _)| name != PLUGINS_VARIABLE);
        self.scratch.use_configuration(folder)?;
        self.step_as("upgrade", EMPTY_PLAN, |Test { scratch, .. }| {
            if let Err(fault) = check(scratch, earlier) {
                // The clean-up is for the build that can read the state.
                return earlier.take_over(scratch).and(Err(fault));
            }
            scratch.apply(&[]).map(|_| String::new())
        })
    }
}

/// Terraform has no other way to say that a configuration is for another build.
fn hint(fault: anyhow::Error) -> anyhow::Error {
    match format!("{fault:#}").contains("Unsupported argument") {
        true => {
            fault.context("if the two builds need different configurations, name the earlier one's with --from-config")
        }
        false => fault,
    }
}

fn check(scratch: &Scratch, earlier: &Earlier) -> Result<()> {
    let (state, plan) = (scratch.state()?, scratch.plan(&[])?);
    let mut losses = Vec::new();
    for instance in instances(&state) {
        let Some(subject) = stored_subject(scratch, instance.resource) else { continue };
        let manifest = &earlier.plugin.manifest;
        let declared = manifest.resources.iter().find(|resource| resource.name == subject.name());
        let refreshed = &planned_for(&plan, &instance.address)["before"];
        if let Some(declared) =
            declared.filter(|_| subject.plugin.manifest().name == manifest.name && !refreshed.is_null())
        {
            let lost = lost(declared, instance.attributes, &subject, refreshed);
            losses.extend(lost.iter().map(|path| format!("{}.{path}", instance.address)));
        }
    }
    ensure!(
        losses.is_empty(),
        "this build loses what the earlier one stored in {}. To rename an attribute, raise the resource's version and move \
         the value in an upgrade hook; with no code, keep the name. Declare what the API gives only once as `unreturned`",
        losses.join(", ")
    );
    ensure_empty(scratch, &plan, "so this build would change what the earlier one made")
}

/// Each attribute that has a value, at any depth, by its names joined with dots.
fn fields<'a>(value: &'a Value, ty: &'a Type, above: &str) -> Vec<(String, &'a Attribute, &'a Value)> {
    let Type::Object(attributes) = ty else {
        let within = |ty| value.children().flat_map(move |item| fields(item, ty, above));
        return ty.element().into_iter().flat_map(within).collect();
    };
    let mut found = Vec::new();
    for (attribute, field) in attributes.iter().zip(value.items()).filter(|(_, field)| !field.is_empty()) {
        let path = format!("{above}{}", attribute.name);
        match attribute.ty.innermost() {
            Type::Object(_) => found.extend(fields(field, &attribute.ty, &format!("{path}."))),
            _ => found.push((path, attribute, field)),
        }
    }
    found
}

fn texts(value: &Value) -> BTreeSet<String> {
    match value.plain() {
        Value::String(text) => [text.to_string()].into(),
        Value::Number(number) => [number.to_string()].into(),
        Value::Bool(flag) => [flag.to_string()].into(),
        other => other.children().flat_map(texts).collect(),
    }
}

/// The stored values that are neither in their place nor in another. A hook may drop on purpose what is no secret.
fn lost(declared: &Resource, stored: &Json, subject: &Subject, refreshed: &Json) -> BTreeSet<String> {
    let old_type = Type::Object(declared.attributes.clone());
    let old = Value::from_stored(stored, &old_type).unwrap_or_default();
    let new = Value::salvage_json(refreshed, &subject.root.ty, Undeclared::Drop).0;
    let (places, values) = (fields(&new, &subject.root.ty, ""), texts(&new));
    let was_converted = subject.declared.version > declared.version && subject.declared.hooks.contains(&Hook::Upgrade);
    let is_lost = |(path, attribute, value): &(String, &Attribute, &Value)| {
        (!was_converted || attribute.sensitive || attribute.unreturned)
            && places.iter().all(|(place, ..)| place != path)
            && !texts(value).is_subset(&values)
    };
    fields(&old, &old_type, "").into_iter().filter(is_lost).map(|(path, ..)| path).collect()
}
