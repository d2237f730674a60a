//! What must hold after each step.

use std::{fs, sync::Arc};

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;
use tfwasm_call::{GENERAL_NAME, text::hcl_string};
use tfwasm_lifecycle::{Category, Subject};
use tfwasm_model::{Attribute, Equal, Forms, Planner, Step, Type, Undeclared, Value};

use super::{
    scratch::{Scratch, type_of},
    state::{Instance, array, instances, text, without, without_lag},
    tape::Tape,
};

/// A state without the objects that exist only in a recording.
pub fn without_replayed(scratch: &Scratch, state: &Json) -> Json {
    without(state, |instance| {
        stored_subject(scratch, instance.resource).is_some_and(|subject| !subject.plugin.manifest().wants.write_files)
    })
}

/// The plugin's declaration of a type, if `provider` names one that tfwasm serves.
fn subject(scratch: &Scratch, provider: &Json, type_name: &Json) -> Option<Arc<Subject>> {
    let address = scratch.addresses.iter().find(|address| text(provider).split('"').any(|part| part == *address))?;
    let prefix = if type_of(address) == GENERAL_NAME { String::new() } else { format!("{GENERAL_NAME}_") };
    scratch.plugins.subject(Category::Managed, &format!("{prefix}{}", text(type_name))).ok()
}

pub fn stored_subject(scratch: &Scratch, resource: &Json) -> Option<Arc<Subject>> {
    subject(scratch, &resource["provider"], &resource["type"]).filter(|_| resource["mode"] == "managed")
}

fn shown_plan(scratch: &Scratch) -> Result<String> {
    scratch.run(&["show", ".terraform/plan"])
}

/// Whether a plugin serves it from an API or a file. An object whose read asks nobody lives in the state alone.
pub fn is_kept_outside(scratch: &Scratch, tape: &Tape, instance: &Instance<'_>) -> bool {
    stored_subject(scratch, instance.resource).is_some_and(|subject| {
        subject.plugin.manifest().wants.write_files
            || tape.has_heard(&format!("{} read", text(&instance.resource["type"])))
    })
}

/// Whether the declarations cannot say which of its values are equal.
pub fn has_own_equality(attribute: &Attribute) -> bool {
    let has_rule = |a: &Attribute| a.equal.iter().any(|rule| matches!(rule, Equal::Plugin | Equal::Server));
    has_rule(attribute) || attribute.ty.any_attribute(&has_rule)
}

/// What a plan has for an object, or null.
pub fn planned_for<'a>(plan: &'a Json, address: &str) -> &'a Json {
    let is_its = |planned: &&Json| planned["address"] == address || planned["previous_address"] == address;
    array(&plan["resource_changes"]).iter().find(is_its).map_or(&Json::Null, |planned| &planned["change"])
}

pub fn is_managed_change(planned: &Json) -> bool {
    planned["mode"] == "managed" && planned["change"]["actions"][0] != "no-op"
}

/// `meaning` says what a change in the last plan would show.
pub fn ensure_empty(scratch: &Scratch, plan: &Json, meaning: &str) -> Result<()> {
    if array(&plan["resource_changes"]).iter().any(is_managed_change) {
        bail!("the plan is not empty, {meaning}:\n\n{}", shown_plan(scratch)?);
    }
    Ok(())
}

pub fn empty_plan(scratch: &Scratch) -> Result<String> {
    ensure_empty(scratch, &scratch.plan(&[])?, "so a read does not give back what was applied").map(|()| String::new())
}

/// Forgets the objects, plans their import, and compares what was read with the configuration.
pub fn import(scratch: &Scratch) -> Result<String> {
    let state = scratch.state()?;
    let importable = |instance: &Instance<'_>| {
        let subject = stored_subject(scratch, instance.resource);
        subject.filter(|subject| subject.has_key() && !scratch.borrowed.contains(&instance.address))
    };
    let block = |instance: &Instance<'_>| {
        let key_type = &importable(instance)?.key_type;
        let key = Value::from_stored(instance.attributes, key_type).ok()?.to_json(key_type);
        Some(format!("import {{\n  to = {}\n  id = {}\n}}\n", instance.address, hcl_string(&key)))
    };
    let blocks: Vec<_> = instances(&state).iter().filter_map(block).collect();
    if blocks.is_empty() {
        return Ok("no object has a key to import it by".into());
    }
    let file = scratch.path("zz_tfwasm_imports.tf");
    fs::write(&file, blocks.concat())?;
    scratch.set_state(&without(&state, |instance| importable(instance).is_some()))?;
    let plan = scratch.plan(&[]);
    scratch.set_state(&state)?;
    let faults: Vec<_> = plan
        .iter()
        .flat_map(|plan| array(&plan["resource_changes"]))
        .filter_map(|change| import_fault(scratch, change))
        .collect();
    let shown = if faults.is_empty() { Ok(String::new()) } else { shown_plan(scratch) };
    fs::remove_file(file)?;
    plan?;
    ensure!(
        faults.is_empty(),
        "{}. A read must give every attribute from the key alone; declare those that the API never returns as `unreturned`.\n\n{}",
        faults.join("; "),
        shown?
    );
    Ok(format!("{} imported", blocks.len()))
}

fn import_fault(scratch: &Scratch, planned: &Json) -> Option<String> {
    let (change, address) = (&planned["change"], text(&planned["address"]));
    let subject =
        subject(scratch, &planned["provider_name"], &planned["type"]).filter(|_| change["importing"].is_object())?;
    let [imported, wanted] =
        ["before", "after"].map(|side| Value::salvage_json(&change[side], &subject.root.ty, Undeclared::Drop).0);
    // Only a configuration says which parts of a dynamic value are the user's.
    let is_shapeless = |index, attribute: &Attribute| attribute.ty == Type::Dynamic && imported.at(index).is_null();
    // If that value is the object, as in `rest`, the other attributes say how to reach it, and no read gives them.
    let awaits_configuration = subject.attributes().iter().enumerate().any(|(i, a)| a.required && is_shapeless(i, a));
    let counts = |(index, attribute): &(usize, &Attribute)| {
        let is_shapeless = awaits_configuration || is_shapeless(*index, attribute);
        let is_unknown = change["after_unknown"][&attribute.name].to_string().contains("true");
        attribute.configurable() && !is_shapeless && !is_unknown && !has_own_equality(attribute)
    };
    let counted: Vec<_> =
        subject.attributes().iter().enumerate().filter(counts).map(|(_, a)| Step::Attribute(a.name.clone())).collect();
    let changes = Planner::new(&subject.root, &Forms::default(), true).changes(&wanted, &imported);
    let differing: Vec<_> =
        changes.iter().filter(|path| counted.contains(&path.0[0])).map(ToString::to_string).collect();
    match array(&change["actions"]).iter().any(|action| action == "delete") {
        _ if !differing.is_empty() => Some(format!("once imported, {address} differs in {}", differing.join(", "))),
        true => Some(format!("once imported, {address} would be replaced")),
        false => None,
    }
}

/// Refreshes the state from before the destroy. Each object that its plugin looks for must drop out.
pub fn gone(scratch: &Scratch, tape: &Tape, before: &Json) -> Result<String> {
    let is_outside = |instance: &Instance<'_>| is_kept_outside(scratch, tape, instance);
    let sought = instances(before).into_iter().filter(is_outside);
    let targets: Vec<_> = sought.map(|instance| format!("-target={}", instance.address)).collect();
    if targets.is_empty() {
        return Ok("0 confirmed".into());
    }
    let destroyed = scratch.state()?;
    scratch.set_state(&without_lag(before))?;
    let options = ["apply", "-refresh-only", "-input=false", "-auto-approve"]
        .into_iter()
        .chain(targets.iter().map(String::as_str));
    let refreshed = scratch.run_with_variables(&options.collect::<Vec<_>>()).and_then(|_| scratch.state());
    scratch.set_state(&destroyed)?;
    let after = refreshed?;
    let left: Vec<_> = instances(&after).into_iter().filter(is_outside).collect();
    if !left.is_empty() {
        // So that the clean-up tries them again.
        scratch.set_state(&after)?;
        let addresses: Vec<_> = left.iter().map(|instance| &*instance.address).collect();
        bail!(
            "after the destroy, a read still finds {}. Delete must remove an object, and wait until it is gone",
            addresses.join(", ")
        );
    }
    Ok(format!("{} confirmed", targets.len()))
}
