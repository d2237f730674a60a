//! What must hold after each step.

use std::{collections::BTreeSet, fs, sync::Arc};

use anyhow::{Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value as Json;
use tfwasm_call::{GENERAL_NAME, text::hcl_string};
use tfwasm_lifecycle::{Category, Subject, without_grace};
use tfwasm_model::{Attribute, Equal, Forms, Planner, Step, Type, Undeclared, Value};

use super::{
    scratch::{Scratch, type_of},
    tape::Tape,
};

/// A managed object in a state file.
pub struct Instance<'a> {
    pub address: String,
    resource: &'a Json,
    attributes: &'a Json,
}

pub fn array(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub fn instances(state: &Json) -> Vec<Instance<'_>> {
    let managed = array(&state["resources"]).iter().filter(|resource| resource["mode"] == "managed");
    let of = |resource| {
        let resource: &Json = resource;
        let module = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
        array(&resource["instances"]).iter().map(move |instance| {
            let index = match &instance["index_key"] {
                Json::Null => String::new(),
                Json::String(key) => format!("[{}]", hcl_string(key)),
                number => format!("[{number}]"),
            };
            let address = format!("{module}{}.{}{index}", text(&resource["type"]), text(&resource["name"]));
            Instance { address, resource, attributes: &instance["attributes"] }
        })
    };
    managed.flat_map(of).collect()
}

/// A state that lacks some of its managed objects.
pub fn without(state: &Json, is_dropped: impl Fn(&Instance<'_>) -> bool) -> Json {
    let (mut dropped, mut rest) = (instances(state).into_iter().map(|instance| is_dropped(&instance)), state.clone());
    if let Some(resources) = rest.get_mut("resources").and_then(Json::as_array_mut) {
        for resource in resources.iter_mut().filter(|resource| resource["mode"] == "managed") {
            resource["instances"]
                .as_array_mut()
                .into_iter()
                .for_each(|all| all.retain(|_| dropped.next() != Some(true)));
        }
        resources.retain(|resource| !array(&resource["instances"]).is_empty());
    }
    rest
}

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

fn stored_subject(scratch: &Scratch, resource: &Json) -> Option<Arc<Subject>> {
    subject(scratch, &resource["provider"], &resource["type"]).filter(|_| resource["mode"] == "managed")
}

fn shown_plan(scratch: &Scratch) -> Result<String> {
    scratch.run(&["show", ".terraform/plan"])
}

pub fn empty_plan(scratch: &Scratch) -> Result<String> {
    let plan = scratch.plan(&[])?;
    let is_change = |change: &Json| change["mode"] == "managed" && change["change"]["actions"][0] != "no-op";
    if array(&plan["resource_changes"]).iter().any(is_change) {
        bail!("the plan is not empty, so a read does not give back what was applied:\n\n{}", shown_plan(scratch)?);
    }
    Ok(String::new())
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
    let counts = |(index, attribute): &(usize, &Attribute)| {
        let has_own_rule = |a: &Attribute| a.equal.iter().any(|rule| matches!(rule, Equal::Plugin | Equal::Server));
        // Only a configuration says which parts of a dynamic value are the user's.
        let is_shapeless = attribute.ty == Type::Dynamic && imported.at(*index).is_null();
        let is_unknown = change["after_unknown"][&attribute.name].to_string().contains("true");
        attribute.configurable()
            && !is_shapeless
            && !is_unknown
            && !has_own_rule(attribute)
            && !attribute.ty.any_attribute(&has_own_rule)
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

/// A deleted object will not appear, however new it was.
fn without_lag(state: &Json) -> Json {
    let mut state = state.clone();
    for resource in state["resources"].as_array_mut().into_iter().flatten() {
        for instance in resource["instances"].as_array_mut().into_iter().flatten() {
            if let Some(bytes) = instance["private"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()) {
                instance["private"] = BASE64_STANDARD.encode(without_grace(&bytes)).into();
            }
        }
    }
    state
}

/// Refreshes the state from before the destroy. Each object that its plugin looks for must drop out.
pub fn gone(scratch: &Scratch, tape: &mut Tape, before: &Json) -> Result<String> {
    let ours = |state| {
        instances(state)
            .into_iter()
            .filter_map(|instance| Some((stored_subject(scratch, instance.resource)?, instance)))
    };
    let targets: Vec<_> = ours(before).map(|(_, instance)| format!("-target={}", instance.address)).collect();
    if targets.is_empty() {
        return Ok("there was no object".into());
    }
    let destroyed = scratch.state()?;
    scratch.set_state(&without_lag(before))?;
    let options = ["apply", "-refresh-only", "-input=false", "-auto-approve"]
        .into_iter()
        .chain(targets.iter().map(String::as_str));
    let refreshed = scratch.run_with_variables(&options.collect::<Vec<_>>()).and_then(|_| scratch.state());
    scratch.set_state(&destroyed)?;
    let (after, asked_api) =
        (refreshed?, tape.collect()?.iter().map(|call| call.call.clone()).collect::<BTreeSet<_>>());
    // An object whose read asks nobody lives in the state alone.
    let (left, state_only): (Vec<_>, Vec<_>) = ours(&after).partition(|(subject, instance)| {
        subject.plugin.manifest().wants.write_files
            || asked_api.contains(&format!("{} read", text(&instance.resource["type"])))
    });
    if !left.is_empty() {
        // So that the clean-up tries them again.
        scratch.set_state(&after)?;
        let addresses: Vec<_> = left.iter().map(|(_, instance)| &*instance.address).collect();
        bail!(
            "after the destroy, a read still finds {}. Delete must remove an object, and wait until it is gone",
            addresses.join(", ")
        );
    }
    Ok(format!("{} confirmed", targets.len() - state_only.len()))
}
