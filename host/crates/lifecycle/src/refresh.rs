//! Reading an object.

use tfwasm_call::{Diagnostic, Report};
use tfwasm_model::{Type, Value, reconcile};

use crate::{
    Object, Subject,
    evidence::Sought,
    private::Private,
    spelling::{respellings, short_hash},
};

impl Subject {
    /// Returns the object as it is now, with a null state if it is gone.
    pub async fn refresh(&self, stored: Object, report: &mut Report) -> Result<Object, Diagnostic> {
        let private = Private::decode(&stored.private)?;
        if stored.state.is_null() || (self.plugin.awaits_settings() && !private.stub) {
            return Ok(stored);
        }
        let (prior, timeouts) = self.split(stored.state);
        let prior = if private.is_ours() { prior } else { without_blanks(&prior, &self.root.ty) };
        let (timeout, may_use_lists) = (self.timeout("read", &timeouts), private.is_settled());
        let sought = Sought { state: &prior, private: &private, timeout, is_check: false, may_use_lists };
        let mut patience = self.patience_until(private.appears_by);
        loop {
            let mut seen = self.observe(sought, report).await?;
            if seen.is_gone() {
                return Ok(Object::default());
            }
            let mut private = private.clone();
            let mut forms = self.forms([&prior, &seen.state], &private, report).await?;
            if private.unanswered {
                for respelling in respellings(&self.root, [&prior, &seen.state], |_, _| true) {
                    respelling.equate(&mut forms);
                    private.spellings.remember(&respelling);
                }
            }
            let state = reconcile::after_read(&self.root, &forms, &prior, &seen.state);
            let is_stale = private.appears_by > 0
                && (private.replaced == self.fingerprint(&state) || self.has_same_id(&prior, &state) == Some(false));
            if !(is_stale && patience.pause(&seen.call).await?) {
                self.warn_of_stripped(&private, report);
                let private = self.noting_irreplaceable(private.lasting().caught_up().after(&mut seen.call), &state);
                return Ok(Object { state: self.join(state, timeouts), private: private.encode() });
            }
        }
    }

    /// Tells apart the states that a read can.
    pub(crate) fn fingerprint(&self, state: &Value) -> String {
        short_hash(&self.json(&self.readable(state)))
    }

    /// What the user sets and the API returns.
    pub(crate) fn readable(&self, state: &Value) -> Value {
        state.map_fields(&self.root.ty, &mut |a, field| {
            if a.configurable() && !a.unreturned { field.clone() } else { Value::Null }
        })
    }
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
