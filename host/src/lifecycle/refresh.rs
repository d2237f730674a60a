//! Reading an object, and importing one.

use tfwasm_model::{Hook, Path, Problem, Type, Undeclared, Value, parse_json};

use super::{Object, Provider, Subject, invocation::Purpose, private::Private, reconcile};
use crate::diagnostic::{Diagnostic, Report};

pub enum ImportBy {
    Id(String),
    /// A value of the subject's `key_type`.
    Key(Value),
}

impl Provider {
    /// Returns the object as it is now, with a null state if the plugin says that it is gone.
    pub async fn refresh(&self, subject: &Subject, stored: Object, report: &mut Report) -> Result<Object, Diagnostic> {
        let private = Private::decode(&stored.private)?;
        if stored.state.is_null() || (self.awaits_settings(subject) && !private.stub) {
            return Ok(stored);
        }
        let (prior, timeouts) = subject.split(stored.state);
        let prior = if private.is_ours() { prior } else { without_blanks(&prior, &subject.root.ty) };
        let mut call =
            self.begin(subject, "read", Purpose::Reading, Some(subject.timeout("read", &timeouts)), &[&prior])?;
        call.guest.effects.private = private.data();
        let key = subject.key_of(&prior);
        let prior_json = (!private.stub).then(|| subject.json(&prior));
        let result = call.guest.read(subject.name(), &key.to_json(&subject.key_type), prior_json.as_deref()).await;
        let Some(text) = call.finish(result, report)? else { return Ok(Object::default()) };

        let mut returned = call.decode_object(&text)?;
        if subject.has_key() && returned == Value::blank(subject.attributes()) {
            return Err(call.invalid(&[Problem::new(
                Path::default(),
                "is empty, where an object that is gone must be reported as gone",
            )]));
        }
        subject.complete_key(&mut returned, &key);
        let forms = self.forms(subject, [&prior, &returned], report).await?;
        let state = reconcile::after_read(&subject.root, &forms, &prior, &returned);
        Ok(Object {
            state: subject.join(state, timeouts),
            private: private.lasting().with_data(&call.guest.effects.private).encode(),
        })
    }

    /// Returns a stub that holds the key. Terraform then refreshes it.
    pub async fn import(&self, subject: &Subject, by: ImportBy, report: &mut Report) -> Result<Object, Diagnostic> {
        let refuse = |detail: String| Diagnostic::error(format!("Cannot import {}", subject.type_name), detail);
        if !subject.has_key() {
            return Err(refuse("It declares no key and no id, so there is nothing to find an object by.".into()));
        }
        let by = match by {
            ImportBy::Id(id) => whole_key(subject, &id).map_or(ImportBy::Id(id), ImportBy::Key),
            key => key,
        };
        let key = match by {
            ImportBy::Key(key) => key,
            ImportBy::Id(id) if subject.declared.hooks.contains(&Hook::Import) => {
                let mut call = self.begin(subject, "import", Purpose::Reading, None, &[])?;
                let key = call.guest.import_key(subject.name(), &id).await;
                let key = call.finish(key, report)?;
                call.decode(&key, &subject.key_type)?
            }
            ImportBy::Id(id) => parse_id(subject, &id)
                .ok_or_else(|| refuse(format!("The id {id:?} does not have the form {}.", id_form(subject))))?,
        };
        let mut state = Value::blank(subject.attributes());
        subject.complete_key(&mut state, &key);
        if !subject.is_identified(&state) {
            return Err(refuse(format!("Part of the key is missing. It is {}.", id_form(subject))));
        }
        let mut private = Private::adopted();
        private.stub = true;
        Ok(Object { state: subject.join(state, Value::Null), private: private.encode() })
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

/// Go providers store `""` or `[]` for what the user left out, which would be planned as a change to null.
fn without_blanks(state: &Value, ty: &Type) -> Value {
    state.map_fields(ty, &mut |attribute, value| match attribute.is_omissible()
        && !attribute.keep_empty
        && attribute.block.is_none()
        && value.is_empty()
    {
        true => Value::Null,
        false => without_blanks(value, &attribute.ty),
    })
}
