//! Edits and deletions that the state knows nothing of.
//!
//! Only the plugin can reach its API. So Terraform makes the change, and then gets its earlier state back.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;
use tfwasm_lifecycle::Subject;
use tfwasm_model::{Forms, Planner, Step, Type, Undeclared, Value};

use super::{
    checks::{self, has_own_equality, is_kept_outside, is_managed_change, planned_for, stored_subject},
    state::{Instance, array, block_address, changed, instances, text, without, without_lag},
    steps::Test,
};

pub const EDIT: &str = "outside edit";
pub const DELETION: &str = "outside deletion";

fn targeting(addresses: &[String]) -> Vec<String> {
    addresses.iter().map(|address| format!("-target={address}")).collect()
}

fn as_options(arguments: &[String]) -> Vec<&str> {
    arguments.iter().map(String::as_str).collect()
}

impl Test {
    /// Whether the test made it, and an API or a file holds it.
    fn may_touch(&self, instance: &Instance<'_>) -> bool {
        !self.scratch.borrowed.contains(&instance.address) && is_kept_outside(&self.scratch, &self.tape, instance)
    }

    /// `updates` counts the variable files at the end of the arguments. The edit is to undo them.
    pub fn outside_edit(&mut self, updates: usize) -> Result<()> {
        let (before, mut was_tried) = (self.scratch.state()?, false);
        self.step(EDIT, |test| {
            let all = test.scratch.variables.clone();
            let mut undoings = (1..=updates).rev().filter_map(|undone| {
                test.scratch.variables = all[..all.len() - undone].to_vec();
                test.edit_in_place(&before, &mut was_tried).transpose()
            });
            let outcome = undoings.next();
            test.scratch.variables = all;
            Ok(match outcome {
                Some(Ok(tally)) => tally,
                // A disk that has grown, for one, may not shrink.
                Some(Err(refusal)) => format!("not tested, since the updates cannot be undone. {refusal:#}"),
                None => "not tested, since no update changes an object in place".into(),
            })
        })?;
        if !was_tried {
            return Ok(());
        }
        self.step(&format!("repair after {EDIT}"), |test| {
            let (edited, scratch) = (&test.scratch.state()?, &mut test.scratch);
            let edits = instances(edited);
            let unaware = changed(edited, |instance| {
                let subject = stored_subject(scratch, instance.resource);
                Some(subject.and_then(|subject| unedited(&subject, &before, instance)).unwrap_or(instance.whole.clone()))
            });
            scratch.set_state(&without_lag(&unaware))?;
            let plan = scratch.plan(&[])?;
            for (stale, edit) in instances(&unaware).iter().zip(edits) {
                let Some(subject) = stored_subject(scratch, stale.resource) else { continue };
                let missed = unnoticed(&subject, stale, &edit, &planned_for(&plan, &stale.address)["before"]);
                if !missed.is_empty() {
                    scratch.set_state(edited)?;
                    bail!(
                        "after an edit outside Terraform, a read of {} still gives the old {}. A read must give what the API \
                         has now; declare what the API never returns as `unreturned`",
                        stale.address,
                        missed.join(", ")
                    );
                }
            }
            scratch.apply(&[])
        })?;
        self.step(&format!("empty plan after {EDIT}"), |test| checks::empty_plan(&test.scratch))
    }

    /// Applies those of the configuration's changes that leave an object of the test's where it is, if there are any.
    fn edit_in_place(&mut self, state: &Json, was_tried: &mut bool) -> Result<Option<String>> {
        let plan = self.scratch.plan(&[])?;
        let stays = |instance: &Instance<'_>| {
            let (change, subject) =
                (planned_for(&plan, &instance.address), stored_subject(&self.scratch, instance.resource));
            let key = subject.as_ref().and_then(|subject| subject.key_type.nested()).unwrap_or_default();
            change["actions"][0] == "update"
                && !key.is_empty()
                && key.iter().all(|part| change["before"][&part.name] == change["after"][&part.name])
        };
        let mut editable = instances(state);
        editable.retain(|instance| self.may_touch(instance) && stays(instance));
        let others = |plan: &Json, chosen: &[Instance<'_>]| -> BTreeSet<String> {
            let changes = array(&plan["resource_changes"]).iter().filter(|change| is_managed_change(change));
            let addresses = changes.map(|change| text(&change["address"]));
            addresses.filter(|address| chosen.iter().all(|own| own.address != *address)).map(block_address).collect()
        };
        // A target brings along all that it depends on.
        let untouchable = others(&plan, &editable);
        editable.retain(|instance| !instance.dependencies().any(|block| untouchable.contains(block)));
        let targets = targeting(&editable.iter().map(|instance| instance.address.clone()).collect::<Vec<_>>());
        let targets = as_options(&targets);
        if targets.is_empty()
            || !(untouchable.is_empty() || others(&self.scratch.plan(&targets)?, &editable).is_empty())
        {
            return Ok(None);
        }
        *was_tried = true;
        let tally = self.scratch.apply(&targets)?;
        // Where reads lag, this waits until they show the edit.
        self.scratch.plan(&targets)?;
        Ok(Some(tally))
    }

    /// Deletes the objects that no other needs. What a read says once its parent has gone too is the last step's matter.
    pub fn outside_deletion(&mut self) -> Result<()> {
        let before = self.scratch.state()?;
        let all = instances(&before);
        let counts = |it: &&Instance<'_>| self.may_touch(it) || self.scratch.borrowed.contains(&it.address);
        let needed: BTreeSet<_> = all.iter().filter(counts).flat_map(Instance::dependencies).collect();
        let is_spare = |it: &&Instance<'_>| self.may_touch(it) && !needed.contains(&*block_address(&it.address));
        let deleted: Vec<_> = all.iter().filter(is_spare).map(|instance| instance.address.clone()).collect();
        if deleted.is_empty() {
            return self.step(DELETION, |_| Ok("not tested, since no object suits it".into()));
        }
        self.step(DELETION, |test| test.scratch.destroy(&as_options(&targeting(&deleted))))?;
        self.step(&format!("repair after {DELETION}"), |Test { scratch, .. }| {
            let after = scratch.state()?;
            let left = instances(&after).into_iter().map(|instance| instance.address);
            let believed: BTreeSet<_> = left.chain(deleted.iter().chain(&scratch.borrowed).cloned()).collect();
            scratch.set_state(&without_lag(&without(&before, |instance| !believed.contains(&instance.address))))?;
            // A read that fails on what is gone would fail the clean-up too.
            let plan = scratch.plan(&[]).or_else(|fault| scratch.set_state(&after).and(Err(fault)))?;
            let found = deleted.iter().filter(|address| planned_for(&plan, address)["actions"][0] == "no-op");
            let found: Vec<_> = found.map(String::as_str).collect();
            ensure!(
                found.is_empty(),
                "after a delete, a read still finds {}. Delete must remove an object and wait until it is gone, and a read \
                 must then report it as gone",
                found.join(", ")
            );
            scratch.apply(&[])
        })?;
        self.step(&format!("empty plan after {DELETION}"), |test| checks::empty_plan(&test.scratch))
    }
}

/// An edited object as it was stored before, if it is still the same one. What no read gives stays as edited, so that the
/// repair sends it.
fn unedited(subject: &Subject, before: &Json, edited: &Instance<'_>) -> Option<Json> {
    let mut stale = instances(before).into_iter().find(|instance| instance.address == edited.address)?.whole.clone();
    let key = subject.key_type.nested()?;
    if key.iter().any(|part| stale["attributes"][&part.name] != edited.attributes[&part.name]) {
        return None;
    }
    for attribute in subject.attributes().iter().filter(|attribute| attribute.unreturned) {
        stale["attributes"][&attribute.name] = edited.attributes[&attribute.name].clone();
    }
    Some(stale)
}

/// What the user has set and any read must give. Only a configuration says which parts of a dynamic value are the user's.
fn certain(value: &Value, ty: &Type) -> Value {
    value.map_fields(ty, &mut |a, field| match a.configurable()
        && !a.unreturned
        && *a.ty.innermost() != Type::Dynamic
        && !has_own_equality(a)
    {
        true => certain(field, &a.ty),
        false => Value::Null,
    })
}

/// The attributes that were edited, and that a refresh left as they were.
fn unnoticed(subject: &Subject, stale: &Instance<'_>, edited: &Instance<'_>, refreshed: &Json) -> Vec<String> {
    let ty = &subject.root.ty;
    let [stale, edited] =
        [stale, edited].map(|instance| certain(&Value::from_stored(instance.attributes, ty).unwrap_or_default(), ty));
    let refreshed = certain(&Value::salvage_json(refreshed, ty, Undeclared::Drop).0, ty);
    let edits = Planner::new(&subject.root, &Forms::default(), false).changes(&stale, &edited);
    let missed = subject.attributes().iter().enumerate().filter(|(index, attribute)| {
        let (old, name) = (stale.at(*index), Step::Attribute(attribute.name.clone()));
        let was_edited = old != edited.at(*index) && edits.iter().any(|path| path.0[0] == name);
        was_edited && !old.is_empty() && old == refreshed.at(*index)
    });
    missed.map(|(_, attribute)| attribute.name.clone()).collect()
}
