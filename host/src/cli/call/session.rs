//! The steps that Terraform would take for each operation.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value as Json, json};
use tfwasm::{Provider, catalog::Plugin};
use tfwasm_call::{Diagnostic, Report, text};
use tfwasm_lifecycle::{Category, ImportBy, Object, PlanRequest, Subject};
use tfwasm_model::{Attribute, Type, Value};
use tokio::sync::mpsc;

use super::{
    Configured, Existing, Operation,
    json::{self, Input},
};
use crate::offers::{self, Kind, Offer, offers, signature};

pub struct Session<'a> {
    pub provider: &'a Provider,
    pub settings: Option<Input>,
    pub show_sensitive: bool,
    pub report: Report,
}

impl<'a> Session<'a> {
    /// Returns what to print. With that, there may be errors in the report.
    pub async fn perform(&mut self, operation: &Operation) -> Result<Option<Json>> {
        let provider = self.provider;
        match operation {
            Operation::Function { name, arguments } => self.function(name, arguments).await.map(Some),
            Operation::Create(configured) => {
                let (subject, config) = self.configured(&offers::RESOURCE, configured).await?;
                self.change(&subject, Object::default(), config).await
            }
            Operation::Read(Existing { name, object }) => {
                let subject = self.subject(&offers::RESOURCE, name)?;
                let object = self.current(&subject, object).await?;
                self.shown(&subject, &object.state).map(Some)
            }
            Operation::Update { object: Existing { name, object }, config } => {
                let subject = self.subject(&offers::RESOURCE, name)?;
                let config = self.validated(&subject, config).await?;
                let prior = self.current(&subject, object).await?;
                ensure!(!prior.state.is_null(), "there is no such object. Check its id, or create it");
                self.change(&subject, prior, config).await
            }
            Operation::Delete(Existing { name, object }) => {
                let subject = self.subject(&offers::RESOURCE, name)?;
                let prior = self.current(&subject, object).await?;
                self.change(&subject, prior, Value::Null).await
            }
            Operation::List { filters, limit } => {
                let (filters, config) = self.configured(&offers::LIST, filters).await?;
                let managed = provider.subject(Category::Managed, &filters.type_name)?;
                let found = filters.list(&managed, &config, *limit, &mut self.report).await?;
                found.iter().map(|listed| self.shown(&managed, &listed.state)).collect::<Result<_>>().map(Some)
            }
            Operation::Data(configured) => {
                let (subject, config) = self.configured(&offers::DATA_SOURCE, configured).await?;
                let value = subject.read_data(&config, &mut self.report).await?;
                self.shown(&subject, &value).map(Some)
            }
            Operation::Ephemeral(configured) => {
                let (subject, config) = self.configured(&offers::EPHEMERAL, configured).await?;
                let lease = provider.leases.open(&subject, &config, &mut self.report).await?;
                let closed = provider.leases.close(&subject, &lease.handle, &mut self.report).await;
                self.report.extend(closed.err());
                self.shown(&subject, &lease.value).map(Some)
            }
            Operation::Action(configured) => {
                let (subject, config) = self.configured(&offers::ACTION, configured).await?;
                let (progress, mut messages) = mpsc::channel::<String>(16);
                let tell = async {
                    while let Some(message) = messages.recv().await {
                        eprintln!("{}", text::printable(&provider.secrets().redact(&message)));
                    }
                };
                tokio::join!(subject.act(&config, progress, &mut self.report), tell).0?;
                Ok(None)
            }
        }
    }

    /// Finds an offer by its full name, or else by a shorter one that no other plugin has.
    fn find(&self, kind: &Kind, name: &str) -> Result<(&'a Plugin, Offer<'a>)> {
        let catalog = &self.provider.catalog;
        let of_plugin = |plugin: &'a Arc<Plugin>| offers(catalog, plugin).into_iter().map(|offer| (&**plugin, offer));
        let all = catalog.plugins.iter().flat_map(of_plugin).filter(|(_, offer)| offer.kind == kind);
        let (mut matching, others): (Vec<_>, Vec<_>) =
            all.partition(|(_, offer)| [&offer.full_name, &offer.local_name, offer.name].contains(&name));
        if matching.iter().any(|(_, offer)| offer.full_name == name) {
            matching.retain(|(_, offer)| offer.full_name == name);
        }
        let listed = |found: &[(_, Offer<'_>)]| found.iter().map(|(_, o)| &*o.full_name).collect::<Vec<_>>().join(", ");
        let noun = kind.noun.to_lowercase();
        match matching.len() {
            1 => Ok(matching.remove(0)),
            0 if others.is_empty() => bail!("no plugin here has any {noun}. `tfwasm inspect` shows what they have"),
            0 => bail!("there is no {noun} {name:?}. Choose from {}", listed(&others)),
            _ => bail!("several plugins have the {noun} {name:?}. Choose from {}", listed(&matching)),
        }
    }

    /// Finds a type, and gives its plugin the settings.
    fn subject(&mut self, kind: &Kind, name: &str) -> Result<Arc<Subject>> {
        let (plugin, offer) = self.find(kind, name)?;
        let block = self.settings.as_ref().map(|settings| settings.json("--settings")).transpose()?;
        let config = json::typed(
            &json!({ &plugin.manifest.name: block }),
            &self.provider.config_type(|_, _| true),
            "--settings",
        )?;
        self.report.extend(self.provider.validate_config(&config));
        self.stop_on_error()?;
        self.report.extend(self.provider.configure(config));
        self.stop_on_error()?;
        Ok(self.provider.subject(kind.category.context("a function is not a type")?, &offer.full_name)?)
    }

    /// Fails with the report's last error, if it has any.
    fn stop_on_error(&mut self) -> Result<()> {
        let last = self.report.iter().rposition(|diagnostic| diagnostic.is_error);
        last.map_or(Ok(()), |position| Err(self.report.remove(position).into()))
    }

    async fn configured(&mut self, kind: &Kind, given: &Configured) -> Result<(Arc<Subject>, Value)> {
        let subject = self.subject(kind, &given.name)?;
        let config = self.validated(&subject, &given.config).await?;
        Ok((subject, config))
    }

    async fn validated(&mut self, subject: &Subject, input: &Input) -> Result<Value> {
        let config = input.value(&subject.outer, "the configuration")?;
        ensure!(!config.is_null(), "the configuration must be an object, not null");
        // Terraform makes this check itself, so the host does not.
        let mut read_only = Vec::new();
        config.each_field(&subject.outer, &mut |attribute, value| {
            read_only.extend((!attribute.configurable() && !value.is_null()).then_some(&*attribute.name));
        });
        ensure!(
            read_only.is_empty(),
            "the plugin computes {}. Leave that out of the configuration",
            read_only.join(", ")
        );
        subject.validate(config.clone(), true, &mut self.report).await?;
        self.stop_on_error().map(|()| config)
    }

    /// Reads the object that an import id, a key or an earlier state stands for.
    async fn current(&mut self, subject: &Subject, input: &Input) -> Result<Object> {
        let stored = if input.text.starts_with('{') {
            let given = input.json("the object")?;
            match json::typed(&given, &subject.key_type, "the key") {
                Ok(key) if subject.has_key() => subject.import(ImportBy::Key(key), &mut self.report).await?,
                _ => {
                    let state = json::typed(&given, &subject.outer, "the state")?;
                    ensure!(
                        subject.is_identified(&state),
                        "the state lacks the object's key. Give all that an earlier call printed"
                    );
                    Object { state, private: Vec::new() }
                }
            }
        } else {
            subject.import(ImportBy::Id(input.text.clone()), &mut self.report).await?
        };
        Ok(subject.refresh(stored, &mut self.report).await?)
    }

    /// Plans and applies. Returns the state of the object, if there is one afterwards.
    async fn change(&mut self, subject: &Subject, prior: Object, config: Value) -> Result<Option<Json>> {
        let request = PlanRequest { prior: prior.clone(), config: config.clone(), saved_private: Vec::new() };
        let planned = subject.plan(request, &mut self.report).await?;
        let forcing: Vec<_> = planned.replace.iter().map(ToString::to_string).collect();
        ensure!(
            forcing.is_empty(),
            "changing {} replaces the object, so nothing was done. Call delete and then create",
            forcing.join(", ")
        );
        let state = if planned.object.state == prior.state {
            eprintln!(
                "{}",
                if config.is_null() { "The object is already gone." } else { "There is nothing to change." }
            );
            prior.state
        } else {
            subject.apply(prior.state, planned.object, config, &mut self.report).await.state
        };
        (!state.is_null()).then(|| self.shown(subject, &state)).transpose()
    }

    async fn function(&mut self, name: &str, inputs: &[Input]) -> Result<Json> {
        let (_, offer) = self.find(&offers::FUNCTION, name)?;
        let callable = self.provider.function(&offer.local_name).context("the function is not served")?;
        let function = callable.function;
        ensure!(self.settings.is_none(), "functions run with no settings. Leave out --settings");
        let miscounted = || anyhow!("wrong number of arguments for {}{}", offer.full_name, signature(function));
        ensure!(inputs.len() >= function.parameters.len(), miscounted());
        let mut arguments = Vec::new();
        for (position, input) in inputs.iter().enumerate() {
            let parameter = function.parameter(position).ok_or_else(miscounted)?;
            let what = format!("the argument {}", parameter.name);
            let argument = input.value(&parameter.ty, &what)?;
            ensure!(parameter.nullable || !argument.is_null(), "{what} must not be null");
            arguments.push(argument);
        }
        let result = callable.call(&arguments).await.map_err(|(message, position)| {
            let blamed = position.and_then(|position| function.parameter(position));
            let place = blamed.map_or(String::new(), |parameter| format!(" ({})", parameter.name));
            Diagnostic::error(format!("Cannot call {}{place}", offer.full_name), message)
        })?;
        self.masked(&result, &function.returns, is_sensitive)
    }

    fn shown(&self, subject: &Subject, value: &Value) -> Result<Json> {
        let secret: fn(&Attribute) -> bool = match subject.category {
            Category::Ephemeral => |attribute| attribute.computed || is_sensitive(attribute),
            _ => is_sensitive,
        };
        let mut shown = self.masked(value, &subject.outer, secret)?;
        if let Some(members) = shown.as_object_mut().filter(|_| subject.category == Category::Managed) {
            members.remove("timeouts");
        }
        Ok(shown)
    }

    fn masked(&self, value: &Value, ty: &Type, secret: fn(&Attribute) -> bool) -> Result<Json> {
        let mut shown = json::plain(value, ty)?;
        if !self.show_sensitive {
            json::mask(&mut shown, ty, secret, self.provider.secrets());
        }
        Ok(shown)
    }
}

fn is_sensitive(attribute: &Attribute) -> bool {
    attribute.sensitive || attribute.write_only
}
