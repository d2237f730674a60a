//! One of a plugin's types, ready for use in one run.

use std::{sync::Arc, time::Duration};

use tfwasm_call::{DEFAULT_TIMEOUT, Plugin, Secrets, text};
use tfwasm_model::{Attribute, Manifest, Resource, Shape, Type, Value};

use crate::{Category, evidence::Memory};

/// The attributes of a `timeouts` block, in order.
pub(super) const TIMED: [&str; 4] = ["create", "read", "update", "delete"];

pub struct Subject {
    pub category: Category,
    /// As Terraform knows it.
    pub type_name: String,
    pub plugin: Arc<dyn Plugin>,
    /// The declarations, other than the attributes. Most apply to managed resources alone.
    pub declared: Resource,
    /// The attributes that the plugin sees, as one object.
    pub root: Attribute,
    /// What Terraform sees: for a managed resource, those attributes and then `timeouts`.
    pub outer: Type,
    pub(crate) key: Vec<usize>,
    pub key_type: Type,
    pub(crate) memory: Memory,
}

/// A resource's attributes as Terraform sees them.
pub fn with_timeouts(attributes: &[Attribute]) -> Vec<Attribute> {
    let limits = TIMED.iter().map(|verb| Attribute::optional(verb, Type::String, "")).collect();
    attributes
        .iter()
        .cloned()
        .chain([Attribute::block("timeouts", limits, "Limits on each operation, such as `30m`.")])
        .collect()
}

fn declaration(manifest: &Manifest, category: Category, name: &str) -> Option<Resource> {
    let resource = || manifest.resources.iter().find(|resource| resource.name == name);
    let shape = |shapes: &[Shape]| {
        let Shape { name, description, deprecated, attributes, hooks } =
            shapes.iter().find(|shape| shape.name == name)?.clone();
        Some(Resource { name, description, deprecated, attributes, hooks, ..Resource::default() })
    };
    match category {
        Category::Managed => resource().cloned(),
        Category::DataSource => shape(&manifest.data_sources),
        Category::Ephemeral => shape(&manifest.ephemeral_resources),
        Category::Action => shape(&manifest.actions),
        Category::List => Some(Resource {
            name: name.into(),
            attributes: resource()?.list.as_ref()?.attributes.clone(),
            ..Resource::default()
        }),
    }
}

impl Subject {
    /// None unless `manifest` declares `name`, which Terraform knows as `type_name`. A large plugin's own manifest
    /// lacks its types.
    pub fn new(
        manifest: &Manifest,
        plugin: Arc<dyn Plugin>,
        category: Category,
        name: &str,
        type_name: &str,
    ) -> Option<Self> {
        let mut declared = declaration(manifest, category, name)?;
        let key = if category == Category::Managed { declared.key() } else { Vec::new() };
        let attributes = std::mem::take(&mut declared.attributes);
        Some(Subject {
            category,
            type_name: type_name.into(),
            plugin,
            declared,
            outer: Type::Object(if category == Category::Managed {
                with_timeouts(&attributes)
            } else {
                attributes.clone()
            }),
            key_type: Type::Object(key.iter().map(|&index| attributes[index].clone()).collect()),
            key,
            memory: Memory::default(),
            root: tfwasm_model::root(attributes),
        })
    }

    pub(super) fn secrets(&self) -> &Secrets {
        self.plugin.secrets()
    }

    /// The name within the plugin.
    pub fn name(&self) -> &str {
        &self.declared.name
    }

    pub fn attributes(&self) -> &[Attribute] {
        self.root.ty.nested().unwrap_or_default()
    }

    pub(super) fn json(&self, value: &Value) -> String {
        value.to_json(&self.root.ty)
    }

    /// Takes `timeouts` off a value that came from Terraform.
    pub(super) fn split(&self, outer: Value) -> (Value, Value) {
        match outer {
            Value::Object(mut fields) => {
                let timeouts = fields.drain(self.attributes().len()..).next().unwrap_or_default();
                (Value::Object(fields), timeouts)
            }
            other => (other, Value::Null),
        }
    }

    /// Puts `timeouts` back.
    pub(super) fn join(&self, mut inner: Value, timeouts: Value) -> Value {
        if let Value::Object(fields) = &mut inner {
            fields.push(timeouts);
        }
        inner
    }

    pub(super) fn timeout(&self, verb: &str, timeouts: &Value) -> Duration {
        let own = &self.declared.timeouts;
        let own = [&own.create, &own.read, &own.update, &own.delete];
        let written = TIMED
            .iter()
            .position(|timed| *timed == verb)
            .and_then(|index| timeouts.at(index).as_str().or(own[index].as_deref()));
        written.and_then(|text| text::duration(text).ok()).unwrap_or(DEFAULT_TIMEOUT)
    }

    pub fn has_key(&self) -> bool {
        !self.key.is_empty()
    }

    /// The key's attributes, as a value of `key_type`.
    pub fn key_of(&self, state: &Value) -> Value {
        Value::Object(self.key.iter().map(|&index| state.at(index).clone()).collect())
    }

    pub(crate) fn with_key(&self, state: &Value, key: &Value) -> Value {
        let mut fields = state.items().to_vec();
        self.key.iter().zip(key.items()).for_each(|(&index, part)| fields[index] = part.clone());
        Value::Object(fields)
    }

    /// Whether a part of the key is missing. A blank stands for an id that the API has yet to give.
    fn lacks(&self, index: usize, part: &Value) -> bool {
        part.is_null() || (!self.attributes()[index].configurable() && part.is_empty())
    }

    /// An action or a list without its `config` block has one in which nothing is set.
    pub(super) fn or_blank(&self, config: &Value) -> Value {
        if config.is_null() { Value::blank(self.attributes()) } else { config.clone() }
    }

    /// Whether the object could be found again. Parts of a key may be optional, but not all of it.
    pub fn is_identified(&self, state: &Value) -> bool {
        let present = |index: usize| !self.lacks(index, state.at(index));
        let is_optional = |index: usize| self.attributes()[index].is_omissible();
        self.key.is_empty()
            || (self.key.iter().any(|&i| present(i)) && self.key.iter().all(|&i| present(i) || is_optional(i)))
    }

    /// Fills the parts of the key that `state` lacks. APIs seldom repeat what was in the URL.
    pub(super) fn complete_key(&self, state: &mut Value, key: &Value) {
        let Value::Object(fields) = state else { return };
        for (&index, part) in self.key.iter().zip(key.items()) {
            if self.lacks(index, &fields[index]) && part.is_known() && !part.is_null() {
                fields[index] = part.clone();
            }
        }
    }
}
