//! State that was written under an older schema, or by another type.

use serde_json::Value as Json;
use tfwasm_call::{Diagnostic, GENERAL_NAME, Purpose, Report};
use tfwasm_model::{Hook, Type, Undeclared, Value, parse_json, reconcile::storable};

use crate::{
    Object, Subject,
    invocation::{Invocation, parse_result},
    private::Private,
};

impl Subject {
    /// Reads stored state under today's schema.
    pub async fn upgrade(&self, version: u64, stored: &[u8], report: &mut Report) -> Result<Value, Diagnostic> {
        let unreadable =
            |cause: String| Diagnostic::error(format!("Cannot read the state of {}", self.type_name), cause);
        let (current, plugin) = (self.declared.version, &self.plugin.manifest().name);
        if version > current {
            return Err(unreadable(format!(
                "It has schema version {version}, and the plugin {plugin} only {current}. Use a newer build of the plugin."
            )));
        }
        let json: Json = parse_json(stored).map_err(|cause| unreadable(format!("It {cause}.")))?;
        if version < current && self.declared.hooks.contains(&Hook::Upgrade) {
            let timeouts = stored_timeouts(self, &json);
            let mut call = self.begin("upgrade", Purpose::Pure, None, &[])?;
            let upgraded = call.guest.upgrade(self.name(), version, &for_guest(self, json)).await;
            let upgraded = call.finish(upgraded, report)?;
            return Ok(self.join(converted(&call, self, &upgraded)?, timeouts));
        }
        let state = Value::from_stored(&json, &self.root.ty).map_err(|problem| {
            unreadable(format!(
                "In the stored state, {problem}. The plugin {plugin} changed that type, which needs a higher schema version and an \
                 upgrade hook. Until it has them, use its earlier build."
            ))
        })?;
        self.warn_of_undeclared(&json, report);
        Ok(self.join(storable(&state, &self.root.ty), stored_timeouts(self, &json)))
    }

    /// Takes over an object of another type, for a `moved` block.
    pub async fn move_in(
        &self,
        source_type: &str,
        version: u64,
        stored: &[u8],
        private: &[u8],
        report: &mut Report,
    ) -> Result<Object, Diagnostic> {
        let private = Private::decode(private)?;
        let named_form = format!("{}_{}", self.plugin.manifest().name, self.name());
        let forms = [format!("{GENERAL_NAME}_{named_form}"), named_form, self.type_name.clone()];
        if private.is_ours() && forms.iter().any(|form| form == source_type) {
            return Ok(Object {
                state: self.upgrade(version, stored, report).await?,
                private: private.lasting().encode(),
            });
        }
        let refuse =
            |cause: String| Diagnostic::error(format!("Cannot move {source_type} to {}", self.type_name), cause);
        let state = if self.declared.moved_from.iter().any(|listed| listed == source_type) {
            let json: Json = parse_json(stored).map_err(|cause| refuse(format!("Its state {cause}.")))?;
            let timeouts = stored_timeouts(self, &json);
            let mut call = self.begin("move", Purpose::Pure, None, &[])?;
            let moved = call.guest.move_state(self.name(), source_type, version, &for_guest(self, json)).await;
            let moved = call.finish(moved, report)?;
            self.join(converted(&call, self, &moved)?, timeouts)
        } else if forms.iter().any(|form| form == source_type) {
            // Another provider's type of the same name, as `state replace-provider` would take it.
            self.upgrade(version, stored, report).await?
        } else {
            return Err(refuse(
                "The plugin has no conversion from that type. Use a removed block and an import block instead.".into(),
            ));
        };
        if !self.is_identified(&state) {
            return Err(refuse(
                "The converted state has no key, so the object could not be found. Import it instead.".into(),
            ));
        }
        Ok(Object { state, private: Private { moved: true, ..Private::adopted() }.encode() })
    }
}

fn stored_timeouts(subject: &Subject, json: &Json) -> Value {
    let timeouts = subject.outer.nested().and_then(<[_]>::last);
    timeouts.and_then(|attribute| Value::from_stored(&json[&attribute.name], &attribute.ty).ok()).unwrap_or_default()
}

/// Stored JSON as plugins see values: no `timeouts`, and no types around what is dynamic today.
fn for_guest(subject: &Subject, mut json: Json) -> String {
    if let Some(members) = json.as_object_mut() {
        members.remove("timeouts");
    }
    unwrap_dynamic(&mut json, &subject.root.ty);
    subject
        .secrets()
        .conceal_sensitive(&Value::salvage_json(&json, &subject.root.ty, Undeclared::Drop).0, &subject.root.ty);
    json.to_string()
}

fn unwrap_dynamic(json: &mut Json, ty: &Type) {
    match ty {
        Type::Dynamic if Value::from_stored(json, ty).is_ok_and(|value| value != Value::Null) => {
            *json = json["value"].take()
        }
        Type::Object(attributes) => {
            for attribute in attributes {
                json.get_mut(&attribute.name).into_iter().for_each(|member| unwrap_dynamic(member, &attribute.ty));
            }
        }
        _ => {}
    }
}

fn converted(call: &Invocation<'_>, subject: &Subject, text: &str) -> Result<Value, Diagnostic> {
    let ty = &subject.root.ty;
    let state = parse_result(text)
        .and_then(|json| Value::from_json(&json, ty, Undeclared::Drop))
        .map_err(|problem| call.invalid(&[problem]))?;
    subject.secrets().conceal_sensitive(&state, ty);
    if state.is_null() { Err(call.failure("The plugin returned no state.")) } else { Ok(storable(&state, ty)) }
}
