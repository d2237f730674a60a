//! Reading an object.

use tfwasm_call::{Diagnostic, Purpose, Report};
use tfwasm_model::{Path, Problem, Type, Value, reconcile};

use crate::{Object, Subject, private::Private};

impl Subject {
    /// Returns the object as it is now, with a null state if the plugin says that it is gone.
    pub async fn refresh(&self, stored: Object, report: &mut Report) -> Result<Object, Diagnostic> {
        let private = Private::decode(&stored.private)?;
        if stored.state.is_null() || (self.plugin.awaits_settings() && !private.stub) {
            return Ok(stored);
        }
        let (prior, timeouts) = self.split(stored.state);
        let prior = if private.is_ours() { prior } else { without_blanks(&prior, &self.root.ty) };
        let mut call = self.begin("read", Purpose::Reading, Some(self.timeout("read", &timeouts)), &[&prior])?;
        call.guest.effects().private = private.data();
        let key = self.key_of(&prior);
        let prior_json = (!private.stub).then(|| self.json(&prior));
        let result = call.guest.read(self.name(), &key.to_json(&self.key_type), prior_json.as_deref()).await;
        let Some(text) = call.finish(result, report)? else { return Ok(Object::default()) };

        let mut returned = call.decode_object(&text)?;
        if self.has_key() && returned == Value::blank(self.attributes()) {
            return Err(call.invalid(&[Problem::new(
                Path::default(),
                "is empty, where an object that is gone must be reported as gone",
            )]));
        }
        self.complete_key(&mut returned, &key);
        let forms = self.forms([&prior, &returned], report).await?;
        let state = reconcile::after_read(&self.root, &forms, &prior, &returned);
        Ok(Object {
            state: self.join(state, timeouts),
            private: private.lasting().with_data(&call.guest.effects().private, self.secrets()).encode(),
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
