//! Calls that leave no state: data sources, lists and actions.

use tfwasm_call::{Diagnostic, Purpose, Report};
use tfwasm_model::{Forms, Path, Planner, Problem, Value, reconcile, with_defaults};
use tokio::sync::mpsc;

use crate::{Category, Subject};

/// An object that a list found.
pub struct Listed {
    pub name: String,
    /// As an import would give it.
    pub state: Value,
}

/// What a data source or an ephemeral resource gave, under what was configured.
pub(super) fn overlay(subject: &Subject, config: &Value, returned: &Value) -> Value {
    let forms = Forms::default();
    let planned = Planner::new(&subject.root, &forms, false).planned(config, &Value::Null, true);
    let field = |(index, attribute): (usize, &tfwasm_model::Attribute)| {
        let (configured, planned, returned) = (config.at(index), planned.at(index), returned.at(index));
        // Terraform lets a data source, but no ephemeral resource, fill in what is merely optional.
        let is_free = subject.category == Category::DataSource && *configured == Value::absent(attribute);
        if is_free || planned.is_unknown() {
            return returned.clone();
        }
        match reconcile::after_apply(attribute, &forms, planned, returned) {
            (settled, mismatches) if !planned.is_known() && mismatches.is_empty() => settled,
            _ => configured.clone(),
        }
    };
    let result = Value::Object(subject.attributes().iter().enumerate().map(field).collect());
    reconcile::with_write_only(&result, config, &subject.root.ty)
}

impl Subject {
    pub async fn read_data(&self, config: &Value, report: &mut Report) -> Result<Value, Diagnostic> {
        let config = with_defaults(config, &self.root.ty);
        let mut call = self.begin("read", Purpose::Reading, None, &[&config])?;
        let result = call.guest.read_data(self.name(), &self.json(&config)).await;
        let text = call.finish(result, report)?;
        Ok(reconcile::storable(&overlay(self, &config, &call.decode_object(&text)?), &self.root.ty))
    }

    /// `managed` is the subject of the list's objects.
    pub async fn list(
        &self,
        managed: &Subject,
        config: &Value,
        limit: u64,
        report: &mut Report,
    ) -> Result<Vec<Listed>, Diagnostic> {
        let config = with_defaults(&self.or_blank(config), &self.root.ty);
        let mut call = self.begin("list", Purpose::Reading, None, &[&config])?;
        if let Some(problem) = tfwasm_model::validate(&config, &self.root.ty).first() {
            return Err(call.failure(format!("In the config block, {problem}.")));
        }
        let result = call.guest.find(self.name(), &self.json(&config), limit).await;
        let found = call.finish(result, report)?.into_iter().take(usize::try_from(limit).unwrap_or(usize::MAX));
        let blank = Value::blank(managed.attributes());
        let listed = found.map(|found| {
            let returned = call.decode(&found.state, &managed.root.ty)?;
            if !managed.is_identified(&returned) {
                return Err(call.invalid(&[Problem::new(Path::default(), "lists an object without its key")]));
            }
            let state = reconcile::after_read(&managed.root, &Forms::default(), &blank, &returned);
            Ok(Listed { name: found.name, state: managed.join(state, Value::Null) })
        });
        listed.collect()
    }

    pub async fn act(
        &self,
        config: &Value,
        progress: mpsc::Sender<String>,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let config = with_defaults(&self.or_blank(config), &self.root.ty);
        let mut call = self.begin("run", Purpose::Changing, None, &[&config])?;
        call.guest.effects().progress = Some(progress);
        let result = call.guest.act(self.name(), &self.json(&config)).await;
        call.finish(result, report)
    }
}
