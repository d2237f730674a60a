//! Create, update and delete, with a state that tells the truth however they end.

use tfwasm_call::{Diagnostic, Purpose, Remedy, Report, guest::Change};
use tfwasm_model::{
    Path, Problem, Undeclared, Value,
    reconcile::{self, Mismatch, storable, with_write_only},
};

use crate::{
    Object, Subject,
    invocation::{Invocation, in_source, parse_result},
    private::Private,
};

const MAX_SHOWN_BYTES: usize = 300;

/// The values of one create or update, without `timeouts`.
struct Work<'a> {
    subject: &'a Subject,
    prior: Value,
    planned: Value,
    config: Value,
    private: Private,
}

impl Subject {
    /// Returns the object to store. Errors go to `report`, since there is a state to return with them.
    pub async fn apply(&self, prior: Value, planned: Object, config: Value, report: &mut Report) -> Object {
        let unchanged = |private: Vec<u8>| Object { state: prior.clone(), private };
        let private = match Private::decode(&planned.private) {
            Ok(private) => private,
            Err(fault) => {
                report.push(fault);
                return unchanged(planned.private);
            }
        };
        let attempt = async {
            private.check_planner(self)?;
            if (private.state_only && planned.state.is_known()) || planned.state == prior {
                let mut private = private.clone().lasting();
                private.adopted = false;
                return Ok(Object { state: planned.state, private: private.encode() });
            }
            let ((prior, prior_timeouts), (planned, timeouts)) = (self.split(prior.clone()), self.split(planned.state));
            if planned.is_null() {
                return self.delete(&prior, &prior_timeouts, &private, report).await.map(|()| Object::default());
            }
            // In a replacement, the plan's private bytes are the old object's.
            let private = if prior.is_null() { Private::default() } else { private.clone() };
            let work = Work { subject: self, prior, planned, config: self.split(config).0, private };
            let (state, private) = self.write(&work, &timeouts, report).await?;
            Ok(Object { state: self.join(state, timeouts), private: private.encode() })
        };
        attempt.await.unwrap_or_else(|fault| {
            report.push(fault);
            unchanged(private.lasting().encode())
        })
    }

    async fn delete(
        &self,
        prior: &Value,
        timeouts: &Value,
        private: &Private,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let mut call = self.begin("delete", Purpose::Changing, Some(self.timeout("delete", timeouts)), &[prior])?;
        call.guest.effects().private = private.data();
        let deleted =
            call.guest.delete(self.name(), &self.key_of(prior).to_json(&self.key_type), &self.json(prior)).await;
        call.finish(deleted, report)
    }

    /// Creates or updates. It fails only if there is nothing new to store.
    async fn write(
        &self,
        work: &Work<'_>,
        timeouts: &Value,
        report: &mut Report,
    ) -> Result<(Value, Private), Diagnostic> {
        let Work { prior, planned, config, private, .. } = work;
        let verb = if prior.is_null() { "create" } else { "update" };
        let mut call =
            self.begin(verb, Purpose::Changing, Some(self.timeout(verb, timeouts)), &[prior, planned, config])?;
        call.guest.effects().private = private.data();
        let (plan, config) = (self.json(&with_write_only(planned, config, &self.root.ty)), self.json(config));
        let result = if prior.is_null() {
            call.guest.create(self.name(), &plan, &config).await
        } else {
            let key = self.key_of(prior).to_json(&self.key_type);
            let change = Change { key, prior: self.json(prior), plan, config, changed: private.changed.clone() };
            call.guest.update(self.name(), change).await
        };
        let result = call.finish(result, report);
        let returned = result.as_ref().map_err(Diagnostic::clone).and_then(|text| work.decode(&call, text));
        let mut private = private.clone().lasting();
        let state = match returned {
            Ok(returned) => {
                private.adopted = false;
                self.settle(work, &returned, report).await
            }
            Err(fault) => {
                // Even an invalid result may say which object was made.
                let salvaged = result.ok().filter(|_| prior.is_null()).and_then(|text| work.partial_state(&text));
                let known = salvaged.or_else(|| work.partial_state(call.guest.effects().checkpoint.as_ref()?));
                let Some(state) = known else { return Err(work.untracked(&call, fault)) };
                report.push(match prior.is_null() {
                    true => fault.with(Remedy::Tainted),
                    false => fault,
                });
                state
            }
        };
        Ok((state, private.with_data(&call.guest.effects().private, self.secrets())))
    }

    async fn settle(&self, work: &Work<'_>, returned: &Value, report: &mut Report) -> Value {
        // The object exists, so it must be stored even if the plugin cannot compare now.
        let forms = self.forms([&work.planned, returned], report).await;
        let forms = forms.map_err(|fault| report.push(fault)).unwrap_or_default();
        let (state, mismatches) = reconcile::after_apply(&self.root, &forms, &work.planned, returned);
        for Mismatch { path, planned, returned } in mismatches {
            let plugin = &self.plugin.manifest().name;
            let [planned, returned] = [planned, returned].map(|value| self.secrets().excerpt(&value, MAX_SHOWN_BYTES));
            let detail = format!(
                "{path} was planned as {planned}, but the plugin {plugin} returned {returned}, which is what the state now holds. \
                 Change the configuration to match. If the two mean the same, the plugin's author can declare them equal."
            );
            let summary = format!("The result for {} differs from the plan", self.type_name);
            report.push(Diagnostic::error(summary, detail).at(in_source(&path, &self.root.ty)));
        }
        state
    }
}

impl Work<'_> {
    fn complete_key(&self, state: &mut Value) {
        self.subject.complete_key(state, &self.subject.key_of(&self.planned));
        self.subject.complete_key(state, &self.subject.key_of(&self.prior));
    }

    fn decode(&self, call: &Invocation<'_>, text: &str) -> Result<Value, Diagnostic> {
        let mut returned = call.decode_object(text)?;
        self.complete_key(&mut returned);
        match self.subject.is_identified(&returned) {
            true => Ok(returned),
            false => {
                Err(call
                    .invalid(&[Problem::new(Path::default(), "has no key, so the object could not be found again")]))
            }
        }
    }

    /// As much of a state as `text` gives, over what was planned or stored, if it identifies an object.
    fn partial_state(&self, text: &str) -> Option<Value> {
        let (subject, ty) = (self.subject, &self.subject.root.ty);
        let json = parse_result(text).ok().filter(serde_json::Value::is_object)?;
        let (given, _) = Value::salvage_json(&json, ty, Undeclared::Drop);
        subject.secrets().conceal_sensitive(&given, ty);
        let base = storable(if self.prior.is_null() { &self.planned } else { &self.prior }, ty);
        let field = |(index, attribute): (usize, &tfwasm_model::Attribute)| {
            let is_given = json.get(&attribute.name).is_some() && !(attribute.unreturned && given.at(index).is_empty());
            if is_given { given.at(index) } else { base.at(index) }.clone()
        };
        let mut state = storable(&Value::Object(subject.attributes().iter().enumerate().map(field).collect()), ty);
        subject.complete_key(&mut state, &subject.key_of(&base));
        subject.is_identified(&state).then_some(state)
    }

    /// Warns, if a failed create may have left an object behind.
    fn untracked(&self, call: &Invocation<'_>, fault: Diagnostic) -> Diagnostic {
        match call.guest.findings().ledger.iter().rfind(|exchange| exchange.may_have_landed()) {
            Some(request) if self.prior.is_null() => fault.with(Remedy::MayExist(request.to_string())),
            _ => fault,
        }
    }
}
