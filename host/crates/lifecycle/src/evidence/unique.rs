//! Looking an object up by its `unique` attributes: before a create, and after one whose reply was lost.

use std::time::Duration;

use tfwasm_call::{Brief, Diagnostic, Purpose, Report, locked, text};
use tfwasm_model::{Attribute, Hook, List, Type, Value, formless, reconcile::storable, with_defaults};

use super::Sought;
use crate::{Subject, invocation::Invocation, private::Private};

/// A look only reads, so one that fails is tried again.
const MAX_LOOKS: u32 = 6;
const LOOK_PAUSE: Duration = Duration::from_millis(100);

impl Subject {
    /// What no two objects share: the `unique` attributes, else a key that the plan knows.
    pub(crate) fn claim(&self, planned: &Value) -> Option<Value> {
        let key = Some(self.key_of(planned)).filter(|key| self.has_key() && key.is_known());
        self.unique_values(planned).or(key)
    }

    fn unique_values(&self, state: &Value) -> Option<Value> {
        let unique = self.attributes().iter().zip(state.items()).filter(|(attribute, _)| attribute.unique);
        let comparable = |(attribute, value): (&Attribute, &Value)| match value {
            _ if value.is_empty() => Value::Null,
            _ if attribute.equal.is_empty() => value.clone(),
            _ => formless(value, &attribute.ty),
        };
        Some(Value::List(unique.map(comparable).collect()))
            .filter(|values| values.is_known() && values.children().any(|value| !value.is_null()))
    }

    /// Whether a result has other `unique` values than the plan, by more than form.
    pub(crate) fn breaks_claim(&self, planned: &Value, returned: &Value) -> Option<usize> {
        let differs = |index: &usize| {
            let (attribute, planned, returned) = (&self.attributes()[*index], planned.at(*index), returned.at(*index));
            let is_comparable =
                attribute.unique && attribute.equal.is_empty() && planned.is_known() && !planned.is_empty();
            is_comparable && formless(planned, &attribute.ty) != formless(returned, &attribute.ty)
        };
        (0..self.attributes().len()).find(differs)
    }

    /// Fails if the object exists. Returns whether it is certain that there is none.
    pub(crate) async fn look_before(&self, planned: &Value) -> Result<bool, Diagnostic> {
        if self.unique_values(planned).is_none() || self.plugin.api().is_replayed {
            return Ok(false);
        }
        let waiter = self.begin_check("create", &[])?;
        let found = self.matching_at_last(planned, &waiter).await?;
        // Reads may lag the delete that made room for this object.
        let is_there = |found: &&Value| !locked(&self.memory.deleted).contains(&self.key_of(found));
        match found.iter().flatten().find(is_there) {
            Some(taken) => Err(self.conflict(taken, &waiter)),
            None => Ok(found.is_some_and(|found| found.is_empty() || !self.is_chosen(planned))),
        }
    }

    /// The one object that matches now, where none did before a write in doubt.
    pub(crate) async fn look_after(&self, planned: &Value, after: &Invocation<'_>) -> Option<Value> {
        let mut patience = self.patience();
        loop {
            let mut found = self.matching_at_last(planned, after).await.ok().flatten().unwrap_or_default();
            found
                .retain(|found| self.is_chosen(planned) || !locked(&self.memory.deleted).contains(&self.key_of(found)));
            match found.len() {
                0 if patience.pause(after).await.ok()? => {}
                1 => return found.pop(),
                _ => return None,
            }
        }
    }

    /// Whether the plan's key is the way to look.
    fn is_chosen(&self, planned: &Value) -> bool {
        let is_unique_key =
            self.attributes().iter().enumerate().all(|(index, a)| !a.unique || self.key.contains(&index));
        self.has_key() && self.key_of(planned).is_known() && (is_unique_key || self.declared.list.is_none())
    }

    async fn matching_at_last(
        &self,
        planned: &Value,
        waiter: &Invocation<'_>,
    ) -> Result<Option<Vec<Value>>, Diagnostic> {
        let mut looks = 1;
        loop {
            match self.matching(planned).await {
                Err(_) if looks < MAX_LOOKS && waiter.guest.deadline().sleep(LOOK_PAUSE * looks).await.is_ok() => {
                    looks += 1
                }
                found => return found,
            }
        }
    }

    /// None if there is no telling.
    async fn matching(&self, planned: &Value) -> Result<Option<Vec<Value>>, Diagnostic> {
        let state = storable(planned, &self.root.ty);
        if self.is_chosen(planned) {
            let private = Private { stub: true, ..Private::default() };
            let sought = Sought {
                state: &state,
                private: &private,
                timeout: self.timeout("read", &Value::Null),
                is_check: true,
                may_use_lists: false,
            };
            let Some(seen) = self.look(sought).await? else { return Ok(None) };
            if let Some(&part) = self.rekeyed(planned, &seen.state).first().filter(|_| !seen.is_gone()) {
                // The name is free, and only leads on to an object that once had it.
                let has_moved = seen.call.ledger().iter().any(tfwasm_call::Exchange::was_redirected);
                return if has_moved { Ok(Some(Vec::new())) } else { Err(self.another_object(part, &seen.call)) };
            }
            return Ok(Some(Vec::from_iter((!seen.is_gone()).then_some(seen.state))));
        }
        let Some(list) = &self.declared.list else { return Ok(None) };
        let (api, mut witnessed) = (self.plugin.api(), false);
        loop {
            let (mut call, found) = self.listed(list, planned).await?;
            // A plugin may take a 404 for an empty list.
            let failed = call.ledger().iter().rfind(|exchange| exchange.success().is_none()).cloned();
            let Some(failed) = failed.filter(|_| found.is_empty() && !witnessed && !api.trusts_not_found) else {
                return Ok(Some(found));
            };
            witnessed = self.memory.witnesses.find(&mut *call.guest, &failed, &api).await.is_ok();
            if !witnessed {
                return Err(call
                    .failure(failed.quoted(self.secrets()))
                    .and("So there is no telling whether the object exists already."));
            }
        }
    }

    /// The objects in the list that have the plan's `unique` values.
    async fn listed(&self, list: &List, planned: &Value) -> Result<(Invocation<'_>, Vec<Value>), Diagnostic> {
        let state = storable(planned, &self.root.ty);
        let filter = |filter: &Attribute| {
            let same =
                self.attributes().iter().zip(state.items()).find(|(a, _)| a.name == filter.name && a.ty.is_primitive());
            same.map_or_else(|| Value::absent(filter), |(_, value)| value.clone())
        };
        let ty = Type::Object(list.attributes.clone());
        let filters = with_defaults(&Value::Object(list.attributes.iter().map(filter).collect()), &ty);
        let mut call = self.begin_check("list", &[&state])?;
        let listed = call.guest.find(self.name(), &filters.to_json(&ty), u64::MAX).await;
        let (wanted, mut found) = (self.unique_values(planned), Vec::new());
        for listed in call.finish(listed, &mut Report::new())? {
            let object = call.decode_object(&listed.state)?;
            found.extend((self.unique_values(&object) == wanted && self.is_identified(&object)).then_some(object));
        }
        Ok((call, found))
    }

    fn begin_check(&self, verb: &'static str, inputs: &[&Value]) -> Result<Invocation<'_>, Diagnostic> {
        self.enter(
            verb,
            Brief { is_check: true, may_return_secrets: true, ..self.brief(verb, Purpose::Reading, inputs) },
        )
    }

    fn conflict(&self, taken: &Value, call: &Invocation<'_>) -> Diagnostic {
        let names: Vec<_> = self.attributes().iter().filter(|a| a.unique).map(|a| &*a.name).collect();
        let key = self.key_of(taken);
        let plain = |part: &Value| {
            Some(part.as_str().map_or_else(|| part.to_json(&Type::Dynamic), str::to_owned))
                .filter(|text| !part.is_empty() && !text.contains(['/', '{']))
        };
        let parts = key
            .children()
            .map(plain)
            .collect::<Option<Vec<_>>>()
            .filter(|_| !self.declared.hooks.contains(&Hook::Import));
        let id = text::hcl_string(&parts.map_or_else(|| key.to_json(&self.key_type), |parts| parts.join("/")));
        call.failure(format!(
            "An object with the same {} exists already, so nothing was made. If it is yours, import it, with this \
             resource's name for NAME:",
            names.join(" and ")
        ))
        .and(&text::indented(&format!("import {{\n  to = {}.NAME\n  id = {id}\n}}", self.type_name)))
    }
}
