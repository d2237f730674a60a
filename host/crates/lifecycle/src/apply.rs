//! Applying a plan, with a state that tells the truth however it ends.

use std::time::Duration;

use tfwasm_call::{Diagnostic, Report};
use tfwasm_model::{
    Path, Problem, Undeclared, Value,
    reconcile::{storable, with_write_only},
};

use crate::{
    Object, Subject,
    evidence::Sought,
    invocation::{Invocation, parse_result},
    private::Private,
};

/// The values of one create or update, without `timeouts`.
pub(crate) struct Work<'a> {
    pub subject: &'a Subject,
    pub prior: Value,
    pub planned: Value,
    pub config: Value,
    pub private: Private,
    pub timeout: Duration,
}

/// What a create or update leaves to store.
pub(crate) struct Written {
    pub state: Value,
    pub private: Private,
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
                let private = Private { adopted: false, ..private.clone().lasting() };
                return Ok(Object { state: planned.state, private: private.encode() });
            }
            let ((prior, prior_timeouts), (planned, timeouts)) = (self.split(prior.clone()), self.split(planned.state));
            if planned.is_null() {
                let timeout = self.timeout("delete", &prior_timeouts);
                return self.delete(&prior, private.clone(), timeout, report).await.map(|()| Object::default());
            }
            let is_new = prior.is_null();
            let work = Work {
                subject: self,
                prior,
                planned,
                config: self.split(config).0,
                // In a replacement, the plan's private bytes are the old object's.
                private: if is_new { Private::default() } else { private.clone() },
                timeout: self.timeout(if is_new { "create" } else { "update" }, &timeouts),
            };
            let written = if is_new { work.create(report).await? } else { work.update(report).await? };
            let private = self.noting_irreplaceable(written.private.lasting(), &written.state);
            Ok(Object { state: self.join(written.state, timeouts), private: private.encode() })
        };
        attempt.await.unwrap_or_else(|fault| {
            report.push(fault);
            unchanged(private.lasting().encode())
        })
    }
}

impl Work<'_> {
    /// The plan and the configuration, as the guest gets them.
    pub fn arguments(&self) -> (String, String) {
        let Work { subject, planned, config, .. } = self;
        (subject.json(&with_write_only(planned, config, &subject.root.ty)), subject.json(config))
    }

    /// A read of the host's own, to check this write.
    pub fn check<'s>(&self, state: &'s Value, private: &'s Private) -> Sought<'s> {
        Sought { state, private, timeout: self.timeout, is_check: true, may_use_lists: false }
    }

    fn complete_key(&self, state: &mut Value) {
        self.subject.complete_key(state, &self.subject.key_of(&self.planned));
        self.subject.complete_key(state, &self.subject.key_of(&self.prior));
    }

    pub fn decode(&self, call: &Invocation<'_>, text: &str) -> Result<Value, Diagnostic> {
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
    pub fn partial_state(&self, text: &str) -> Option<Value> {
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
}
