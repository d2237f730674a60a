//! One of a plugin's types, ready for use.

use std::{sync::Arc, time::Duration};

use tfwasm_model::{Attribute, Resource, Shape, Type, Value};

use super::Provider;
use crate::{
    catalog::Plugin,
    diagnostic::Diagnostic,
    locked,
    operation::DEFAULT_TIMEOUT,
    sandbox::block::{self, block, optional},
};

/// The attributes of a `timeouts` block, in order.
pub(super) const TIMED: [&str; 4] = ["create", "read", "update", "delete"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    Managed,
    DataSource,
    Ephemeral,
    Action,
    /// The filters of a managed resource's list.
    List,
}

pub struct Subject {
    pub category: Category,
    /// As Terraform knows it.
    pub type_name: String,
    pub plugin: Arc<Plugin>,
    /// The plugin's position in the catalog.
    pub(super) position: usize,
    /// The declarations, other than the attributes. Most apply to managed resources alone.
    pub declared: Resource,
    /// The attributes that the plugin sees, as one object.
    pub root: Attribute,
    /// What Terraform sees: for a managed resource, those attributes and then `timeouts`.
    pub outer: Type,
    key: Vec<usize>,
    pub key_type: Type,
}

/// A resource's attributes as Terraform sees them.
pub fn with_timeouts(attributes: &[Attribute]) -> Vec<Attribute> {
    let limits = TIMED.iter().map(|verb| optional(verb, Type::String, "")).collect();
    attributes.iter().cloned().chain([block("timeouts", limits, "Limits on each operation, such as `30m`.")]).collect()
}

impl Provider {
    pub fn subject(&self, category: Category, type_name: &str) -> Result<Arc<Subject>, Diagnostic> {
        let mut subjects = locked(&self.subjects);
        let name = (category, type_name.to_owned());
        if let Some(subject) = subjects.get(&name) {
            return Ok(subject.clone());
        }
        let found = self.catalog.split_type(type_name).and_then(|(position, name)| {
            let plugin = &self.catalog.plugins[position];
            Some(Subject::new(category, type_name, plugin, position, declaration(plugin, category, name)?))
        });
        let missing = || {
            Diagnostic::error(
                format!("Unknown type {type_name}"),
                "No loaded plugin declares it. If a plugin file has just changed, run the command again.",
            )
        };
        Ok(subjects.entry(name).or_insert(Arc::new(found.ok_or_else(missing)?)).clone())
    }
}

fn declaration(plugin: &Plugin, category: Category, name: &str) -> Option<Resource> {
    let manifest = &plugin.manifest;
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
    fn new(category: Category, type_name: &str, plugin: &Arc<Plugin>, position: usize, mut declared: Resource) -> Self {
        let key = if category == Category::Managed { declared.key() } else { Vec::new() };
        let attributes = std::mem::take(&mut declared.attributes);
        Subject {
            category,
            type_name: type_name.into(),
            plugin: plugin.clone(),
            position,
            declared,
            outer: Type::Object(if category == Category::Managed {
                with_timeouts(&attributes)
            } else {
                attributes.clone()
            }),
            key_type: Type::Object(key.iter().map(|&index| attributes[index].clone()).collect()),
            key,
            root: tfwasm_model::root(attributes),
        }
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
        written.and_then(|text| block::duration(text).ok()).unwrap_or(DEFAULT_TIMEOUT)
    }

    pub fn has_key(&self) -> bool {
        !self.key.is_empty()
    }

    /// The key's attributes, as a value of `key_type`.
    pub fn key_of(&self, state: &Value) -> Value {
        Value::Object(self.key.iter().map(|&index| state.at(index).clone()).collect())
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
