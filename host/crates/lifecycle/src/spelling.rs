//! The server's spelling of a value: what it answered when that value was written. Only hashes are kept.

use std::collections::{BTreeMap, HashMap, HashSet};

use base64::{Engine, prelude::BASE64_URL_SAFE};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use tfwasm_model::{Attribute, Equal, Forms, Value, formless};

/// From the hash of a user's value to that of the server's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spellings(BTreeMap<String, String>);

/// One value, as the user and the server write it.
pub struct Respelling<'a> {
    pub attribute: &'a Attribute,
    ours: &'a Value,
    theirs: &'a Value,
}

pub fn short_hash(text: &str) -> String {
    BASE64_URL_SAFE.encode(&digest(&SHA256, text.as_bytes()).as_ref()[..6])
}

fn hash(attribute: &Attribute, value: &Value) -> String {
    short_hash(&format!("{}={}", attribute.name, in_order(attribute, value.clone()).to_json(&attribute.ty)))
}

fn in_order(attribute: &Attribute, mut value: Value) -> Value {
    if let (Value::List(items), true) = (&mut value, attribute.equal.contains(&Equal::Order)) {
        items.sort_unstable();
    }
    value
}

type Leaves<'a> = BTreeMap<usize, (&'a Attribute, Vec<&'a Value>)>;

/// The values of each attribute that holds no others, wherever it occurs.
fn leaves<'a>(root: &'a Attribute, values: &[&'a Value]) -> Leaves<'a> {
    let mut found = Leaves::new();
    for value in values {
        value.each_field(&root.ty, &mut |attribute, field| {
            let is_compared = attribute.ty.nested().is_none() && !attribute.unreturned && !attribute.write_only;
            if is_compared && field.is_known() && !field.is_null() {
                found.entry(attribute.ordinal).or_insert((attribute, Vec::new())).1.push(field);
            }
        });
    }
    found
}

/// The values of `ours` that `theirs` holds in another form, or for an attribute that `may_rewrite`, as anything.
pub fn respellings<'a>(
    root: &'a Attribute,
    [ours, theirs]: [&'a Value; 2],
    may_rewrite: impl Fn(&Attribute, &Value) -> bool,
) -> Vec<Respelling<'a>> {
    let (mut found, answered) = (Vec::new(), leaves(root, &[theirs]));
    for (ordinal, (attribute, written)) in leaves(root, &[ours]) {
        let Some((_, answers)) = answered.get(&ordinal).filter(|(_, answers)| *answers != written) else { continue };
        let form = |value: &Value| in_order(attribute, formless(value, &attribute.ty));
        let exact: HashSet<_> = answers.iter().collect();
        let by_form: HashMap<_, _> = answers.iter().map(|answer| (form(answer), *answer)).collect();
        for (position, ours) in written.iter().enumerate().filter(|(_, ours)| !exact.contains(ours)) {
            let is_free = attribute.equal.contains(&Equal::Server)
                && answers.len() == written.len()
                && may_rewrite(attribute, ours);
            let rewritten = answers.get(position).copied().filter(|theirs| is_free && !theirs.is_empty());
            let theirs = by_form.get(&form(ours)).copied().or(rewritten);
            found.extend(theirs.map(|theirs| Respelling { attribute, ours, theirs }));
        }
    }
    found
}

impl Respelling<'_> {
    pub fn equate(&self, forms: &mut Forms) {
        forms.equate(self.attribute, self.ours, self.theirs);
    }
}

impl Spellings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, attribute: &Attribute, value: &Value) -> bool {
        self.0.contains_key(&hash(attribute, value))
    }

    pub fn remember(&mut self, respelling: &Respelling<'_>) {
        let Respelling { attribute, ours, theirs } = respelling;
        self.0.insert(hash(attribute, ours), hash(attribute, theirs));
    }

    /// Makes equal whichever of these values are remembered as one.
    pub fn recall(&self, root: &Attribute, values: [&Value; 2], forms: &mut Forms) {
        if self.is_empty() {
            return;
        }
        for (attribute, values) in leaves(root, &values).into_values() {
            // Lists in two orders have one hash.
            let hashed: Vec<_> = values.into_iter().map(|value| (hash(attribute, value), value)).collect();
            let by_hash: BTreeMap<_, _> = hashed.iter().map(|(hash, value)| (hash, *value)).collect();
            for (hash, ours) in &hashed {
                if let Some(theirs) = self.0.get(hash).and_then(|theirs| by_hash.get(theirs)) {
                    forms.equate(attribute, ours, theirs);
                }
            }
        }
    }

    /// Forgets the spellings of values that `state` no longer holds in either form.
    pub fn keep_only(&mut self, root: &Attribute, state: &Value) {
        if !self.is_empty() {
            let held = hashes(root, state);
            self.0.retain(|ours, theirs| held.contains(ours) || held.contains(theirs));
        }
    }

    /// Of these, the changed values that were answered exactly as the prior ones.
    pub fn unmoved<'a, 'v>(
        &self,
        root: &Attribute,
        prior: &Value,
        all: &'a [Respelling<'v>],
    ) -> Vec<&'a Respelling<'v>> {
        let before = if all.is_empty() { HashSet::new() } else { hashes(root, prior) };
        let answered: HashSet<_> = before.iter().map(|ours| self.0.get(ours).unwrap_or(ours)).collect();
        let is_unmoved = |one: &&Respelling<'_>| {
            !before.contains(&hash(one.attribute, one.ours)) && answered.contains(&hash(one.attribute, one.theirs))
        };
        all.iter().filter(is_unmoved).collect()
    }
}

fn hashes(root: &Attribute, state: &Value) -> HashSet<String> {
    let all = leaves(root, &[state]).into_values();
    all.flat_map(|(attribute, values)| values.into_iter().map(|value| hash(attribute, value))).collect()
}
