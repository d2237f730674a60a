//! From an import id to an object that awaits its first read.

use tfwasm_call::{Diagnostic, Purpose, Report};
use tfwasm_model::{Hook, Undeclared, Value, parse_json};

use crate::{Object, Subject, private::Private};

pub enum ImportBy {
    Id(String),
    /// A value of the subject's `key_type`.
    Key(Value),
}

impl Subject {
    /// Returns a stub that holds the key. Terraform then refreshes it.
    pub async fn import(&self, by: ImportBy, report: &mut Report) -> Result<Object, Diagnostic> {
        let refuse = |detail: String| Diagnostic::error(format!("Cannot import {}", self.type_name), detail);
        if !self.has_key() {
            return Err(refuse("It declares no key and no id, so there is nothing to find an object by.".into()));
        }
        let by = match by {
            ImportBy::Id(id) => whole_key(self, &id).map_or(ImportBy::Id(id), ImportBy::Key),
            key => key,
        };
        let key = match by {
            ImportBy::Key(key) => key,
            ImportBy::Id(id) if self.declared.hooks.contains(&Hook::Import) => {
                let mut call = self.begin("import", Purpose::Reading, None, &[])?;
                let key = call.guest.import_key(self.name(), &id).await;
                let key = call.finish(key, report)?;
                call.decode(&key, &self.key_type)?
            }
            ImportBy::Id(id) => parse_id(self, &id)
                .ok_or_else(|| refuse(format!("The id {id:?} does not have the form {}.", id_form(self))))?,
        };
        let mut state = Value::blank(self.attributes());
        self.complete_key(&mut state, &key);
        if !self.is_identified(&state) {
            return Err(refuse(format!("Part of the key is missing. It is {}.", id_form(self))));
        }
        let mut private = Private::adopted();
        private.stub = true;
        Ok(Object { state: self.join(state, Value::Null), private: private.encode() })
    }
}

/// An id that is the key as a JSON object suits any values and any plugin.
fn whole_key(subject: &Subject, id: &str) -> Option<Value> {
    let json = parse_json(id.as_bytes()).ok().filter(serde_json::Value::is_object)?;
    Value::from_json(&json, &subject.key_type, Undeclared::Refuse).ok()
}

/// The key's values joined by `/`, the last taking the rest.
fn parse_id(subject: &Subject, id: &str) -> Option<Value> {
    let attributes = subject.key_type.nested()?;
    let parts = id.splitn(attributes.len(), '/').zip(attributes).map(|(part, a)| {
        if part.is_empty() { a.is_omissible().then_some(Value::Null) } else { Value::parse(part, &a.ty) }
    });
    parts.collect::<Option<Vec<_>>>().filter(|parts| parts.len() == attributes.len()).map(Value::Object)
}

fn id_form(subject: &Subject) -> String {
    let attributes = subject.key_type.nested().unwrap_or_default();
    attributes
        .iter()
        .map(|attribute| format!("<{}: {}>", attribute.name, attribute.ty.noun()))
        .collect::<Vec<_>>()
        .join("/")
}
