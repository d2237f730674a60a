//! OpenAPI Overlays: patches to a document that someone else writes.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use serde_json_path::JsonPath;

pub fn apply(overlay: &Json, root: &mut Json) -> Result<()> {
    let actions = overlay["actions"].as_array().filter(|_| overlay.get("overlay").is_some());
    let actions = actions.context("it is not an Overlay: it needs the members `overlay` and `actions`")?;
    let act = |(index, action)| act(action, root).with_context(|| format!("action {}", index + 1));
    actions.iter().enumerate().try_for_each(act)
}

fn act(action: &Json, root: &mut Json) -> Result<()> {
    let targets = select(&action["target"], root)?;
    if action["remove"] == true {
        // From the end, so that removing an item moves none that is still to go.
        let mut targets: Vec<_> = targets.iter().filter_map(|target| target.rsplit_once('/')).collect();
        targets.sort_by_key(|(parent, last)| std::cmp::Reverse((parent.len(), last.parse::<usize>().ok())));
        targets.into_iter().for_each(|(parent, last)| remove(root.pointer_mut(parent), last));
        return Ok(());
    }
    let patch = match (action.get("update"), action.get("copy")) {
        (Some(update), _) => update.clone(),
        (None, Some(copy)) => root.pointer(&select(copy, root)?[0]).cloned().unwrap_or_default(),
        (None, None) => bail!("it needs `update`, `copy` or `remove: true`"),
    };
    for target in targets {
        match root.pointer_mut(&target) {
            Some(Json::Array(items)) if !patch.is_array() => items.push(patch.clone()),
            Some(target) => merge(target, &patch),
            None => {}
        }
    }
    Ok(())
}

/// The JSON Pointers of what a JSONPath selects, of which there is at least one.
fn select(path: &Json, root: &Json) -> Result<Vec<String>> {
    let text = path.as_str().context("it needs a `target`")?;
    let query = JsonPath::parse(text).with_context(|| format!("{text:?} is not a JSONPath"))?;
    let found: Vec<_> = query.query_located(root).dedup().locations().map(|place| place.to_json_pointer()).collect();
    ensure!(!found.is_empty(), "{text:?} matches nothing in the document. Correct the action, or remove it");
    Ok(found)
}

fn remove(parent: Option<&mut Json>, step: &str) {
    match (parent, step.parse::<usize>()) {
        (Some(Json::Array(items)), Ok(index)) if index < items.len() => drop(items.remove(index)),
        (Some(Json::Object(members)), _) => drop(members.remove(&tfwasm_model::pointer::unescape(step))),
        _ => {}
    }
}

fn merge(target: &mut Json, patch: &Json) {
    match (target, patch) {
        (Json::Object(members), Json::Object(patches)) => {
            patches.iter().for_each(|(name, patch)| merge(members.entry(name).or_insert(Json::Null), patch));
        }
        (Json::Array(items), Json::Array(more)) => items.extend(more.iter().cloned()),
        (target, patch) => *target = patch.clone(),
    }
}
