//! Calls that leave no state: data sources, lists, actions and functions.

use tfwasm_model::{Function, Path, Planner, Problem, Undeclared, Value};
use tokio::sync::mpsc;

use super::{
    Category, Forms, Provider, Subject,
    invocation::{Purpose, invalid_result, parse_result},
    reconcile, with_defaults,
};
use crate::{
    catalog::Plugin,
    diagnostic::{Diagnostic, Report},
    operation::DEFAULT_TIMEOUT,
    runtime::{Guest, Scope, wit::types::Error},
    secrets,
};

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

impl Provider {
    pub async fn read_data(&self, subject: &Subject, config: &Value, report: &mut Report) -> Result<Value, Diagnostic> {
        let config = with_defaults(config, &subject.root.ty);
        let mut call = self.begin(subject, "read", Purpose::Reading, None, &[&config])?;
        let result = call.guest.read_data(subject.name(), &subject.json(&config)).await;
        let text = call.finish(result, report)?;
        Ok(reconcile::storable(&overlay(subject, &config, &call.decode_object(&text)?), &subject.root.ty))
    }

    /// `filters` is the subject of the list, and `managed` that of its objects.
    pub async fn list(
        &self,
        filters: &Subject,
        managed: &Subject,
        config: &Value,
        limit: u64,
        report: &mut Report,
    ) -> Result<Vec<Listed>, Diagnostic> {
        let config = with_defaults(&filters.or_blank(config), &filters.root.ty);
        let mut call = self.begin(filters, "list", Purpose::Reading, None, &[&config])?;
        if let Some(problem) = tfwasm_model::validate(&config, &filters.root.ty).first() {
            return Err(call.failure(format!("In the config block, {problem}.")));
        }
        let result = call.guest.find(filters.name(), &filters.json(&config), limit).await;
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
        subject: &Subject,
        config: &Value,
        progress: mpsc::Sender<String>,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let config = with_defaults(&subject.or_blank(config), &subject.root.ty);
        let mut call = self.begin(subject, "run", Purpose::Changing, None, &[&config])?;
        call.guest.progress = Some(progress);
        let result = call.guest.act(subject.name(), &subject.json(&config)).await;
        call.finish(result, report)
    }

    /// Finds a function by the name that Terraform knows.
    pub fn function(&self, full_name: &str) -> Option<(&Plugin, &Function)> {
        let (position, name) = self.catalog.split_function(full_name)?;
        let plugin = &self.catalog.plugins[position];
        Some((plugin, plugin.manifest.functions.iter().find(|function| function.name == name)?))
    }

    /// An error comes with the position of the argument that it blames, if any.
    pub async fn call_function(
        &self,
        plugin: &Plugin,
        function: &Function,
        arguments: &[Value],
    ) -> Result<Value, (String, Option<usize>)> {
        let mut texts = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            let parameter =
                function.parameter(position).ok_or_else(|| ("there are too many arguments".to_owned(), None))?;
            if let Some(problem) = tfwasm_model::validate(argument, &parameter.ty).first() {
                return Err((problem.to_string(), Some(position)));
            }
            secrets::conceal_sensitive(argument, &parameter.ty);
            texts.push(with_defaults(argument, &parameter.ty).to_json(&parameter.ty));
        }
        let operation = self.operation(format!("{} {}", plugin.manifest.name, function.name), DEFAULT_TIMEOUT, false);
        let mut guest = Guest::new(plugin.code.clone(), operation, Scope::Pure, self.catalog.around.default_limits());
        let text = guest.call_function(&function.name, &texts).await.map_err(|Error { message, path }| {
            let position = path.and_then(|pointer| pointer.split('/').nth(1)?.parse().ok());
            (message, position.filter(|position| *position < arguments.len()))
        })?;
        let result =
            parse_result(&text).and_then(|json| Value::from_json(&json, &function.returns, Undeclared::Refuse));
        result.map_err(|problem| (invalid_result(plugin, &[problem]), None))
    }
}
