//! Telling the user when a new build of a plugin has no place for a stored value.

use serde_json::Value as Json;
use tfwasm_call::{Diagnostic, Report};
use tfwasm_model::{Attribute, Type, Value};

use crate::{Subject, private::Private};

/// Neither the configuration nor, it may be, a read can give its value again.
fn is_irreplaceable(attribute: &Attribute) -> bool {
    attribute.computed && (attribute.unreturned || attribute.sensitive)
}

/// The irreplaceable attributes that have a value, each as names joined by dots.
fn irreplaceable(value: &Value, ty: &Type, above: &str, found: &mut Vec<String>) {
    match ty {
        Type::Object(attributes) => {
            for (attribute, field) in attributes.iter().zip(value.items()).filter(|(_, field)| !field.is_empty()) {
                if is_irreplaceable(attribute) {
                    found.push(format!("{above}{}", attribute.name));
                } else if attribute.ty.any_attribute(&is_irreplaceable) {
                    irreplaceable(field, &attribute.ty, &format!("{above}{}.", attribute.name), found);
                }
            }
        }
        _ => {
            ty.element().into_iter().for_each(|ty| value.children().for_each(|it| irreplaceable(it, ty, above, found)))
        }
    }
}

fn is_declared(path: &str, ty: &Type) -> bool {
    match path.split_once('.') {
        Some((name, rest)) => place(ty, name).is_some_and(|inner| *inner == Type::Dynamic || is_declared(rest, inner)),
        None => place(ty, path).is_some(),
    }
}

/// The type under which a member of this name is stored.
fn place<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let attributes = ty.innermost().nested()?;
    attributes.iter().find(|attribute| attribute.name == name && !attribute.write_only).map(|attribute| &attribute.ty)
}

/// The members of stored JSON that have a value and no place in `ty`.
fn undeclared(json: &Json, ty: &Type, above: &str, found: &mut Vec<String>) {
    match (json, ty) {
        (Json::Object(members), Type::Object(_)) => {
            for (name, member) in members.iter().filter(|(_, member)| has_value(member)) {
                match place(ty, name) {
                    Some(inner) => undeclared(member, inner, &format!("{above}{name}."), found),
                    None => found.push(format!("{above}{name}")),
                }
            }
        }
        (Json::Object(entries), Type::Map(ty)) => entries.values().for_each(|item| undeclared(item, ty, above, found)),
        (Json::Array(items), Type::List(ty) | Type::Set(ty)) => {
            items.iter().for_each(|item| undeclared(item, ty, above, found));
        }
        _ => {}
    }
}

fn has_value(json: &Json) -> bool {
    match json {
        Json::Null => false,
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => items.iter().any(has_value),
        Json::Object(members) => members.values().any(has_value),
        Json::Bool(_) | Json::Number(_) => true,
    }
}

impl Subject {
    /// For stored state that no hook converts.
    pub(crate) fn warn_of_undeclared(&self, stored: &Json, report: &mut Report) {
        let mut names = Vec::new();
        undeclared(stored, &self.outer, "", &mut names);
        self.warn_of_dropping(names, report);
    }

    /// Under an unchanged schema version, Terraform strips an undeclared attribute before the provider sees the state.
    /// So the private bytes name those whose loss would matter.
    pub(crate) fn noting_irreplaceable(&self, private: Private, state: &Value) -> Private {
        let mut holds = Vec::new();
        irreplaceable(state, &self.root.ty, "", &mut holds);
        holds.sort();
        holds.dedup();
        Private { holds_at: if holds.is_empty() { 0 } else { self.declared.version }, holds, ..private }
    }

    pub(crate) fn warn_of_stripped(&self, private: &Private, report: &mut Report) {
        if private.holds_at == self.declared.version {
            let stripped = private.holds.iter().filter(|path| !is_declared(path, &self.root.ty));
            self.warn_of_dropping(stripped.cloned().collect(), report);
        }
    }

    fn warn_of_dropping(&self, mut names: Vec<String>, report: &mut Report) {
        names.sort();
        names.dedup();
        if !names.is_empty() {
            let detail = format!(
                "The state holds {}, which the plugin {} does not store. The next apply erases that from the state. \
                 If it is still needed, copy it from `terraform state pull` first, or use the earlier build until the \
                 plugin has a higher schema version and an upgrade hook.",
                names.join(", "),
                self.plugin.manifest().name
            );
            report.push(Diagnostic::warning(format!("A stored value of {} is dropped", self.type_name), detail));
        }
    }
}
