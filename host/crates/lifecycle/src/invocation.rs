//! Entering a guest, and turning what comes back into values and diagnostics.

use std::time::Duration;

use serde_json::Value as Json;
use tfwasm_call::{
    Brief, DEFAULT_TIMEOUT, Diagnostic, Guest, Ledger, Plugin, Purpose, Remedy, Report,
    guest::{Error, Partial},
    text::sentence,
};
use tfwasm_model::{Attribute, Equal, Forms, Path, Problem, Step, Type, Undeclared, Value, parse_json};

use crate::{Category, Subject, private::Private};

const MAX_RESULT_BYTES: usize = 64 << 20;

pub(super) struct Invocation<'a> {
    pub subject: &'a Subject,
    verb: &'static str,
    pub guest: Box<dyn Guest>,
}

/// As much of a path as leads to a line: through blocks, to an attribute or one of its elements.
/// Given more, OpenTofu points at the whole resource.
pub(super) fn in_source(path: &Path, mut ty: &Type) -> Path {
    let mut path = path.addressable(ty);
    for (position, step) in path.0.iter().enumerate() {
        let Step::Attribute(name) = step else { continue };
        match ty.nested().unwrap_or_default().iter().find(|attribute| attribute.name == *name) {
            Some(attribute) if attribute.block.is_some() => ty = &attribute.ty,
            _ => {
                let has_element = matches!(path.0.get(position + 1), Some(Step::Index(_) | Step::Key(_)));
                path.0.truncate(position + 1 + usize::from(has_element));
                break;
            }
        }
    }
    path
}

pub(super) fn partial(value: &Value, ty: &Type) -> Partial {
    Partial { value: value.to_json(ty), unknown: value.unknown_paths(ty).iter().map(Path::pointer).collect() }
}

/// Parses what a plugin returned.
pub(super) fn parse_result(text: &str) -> Result<Json, Problem> {
    let parsed = if text.len() > MAX_RESULT_BYTES {
        Err("is larger than the limit of 64 MiB".into())
    } else {
        parse_json(text.as_bytes())
    };
    parsed.map_err(|message| Problem::new(Path::default(), message))
}

pub(super) fn invalid_result(plugin: &dyn Plugin, problems: &[Problem]) -> String {
    let problems: Vec<_> = problems.iter().map(Problem::to_string).collect();
    format!(
        "The plugin {} returned an invalid result: {}. This is a fault in the plugin; tell its author.",
        plugin.manifest().name,
        problems.join("; ")
    )
}

impl Subject {
    /// Prepares a call. `inputs` are the values that the guest will see.
    pub(super) fn begin<'a>(
        &'a self,
        verb: &'static str,
        purpose: Purpose,
        timeout: Option<Duration>,
        inputs: &[&Value],
    ) -> Result<Invocation<'a>, Diagnostic> {
        self.enter(verb, Brief { timeout: timeout.unwrap_or(DEFAULT_TIMEOUT), ..self.brief(verb, purpose, inputs) })
    }

    pub(super) fn brief<'a>(&'a self, verb: &str, purpose: Purpose, inputs: &'a [&'a Value]) -> Brief<'a> {
        inputs.iter().for_each(|input| self.secrets().conceal_sensitive(input, &self.root.ty));
        Brief {
            inputs: Some((inputs, &self.root.ty)),
            may_return_secrets: self.root.ty.any_attribute(&|a| a.sensitive)
                || matches!(self.category, Category::Ephemeral | Category::List),
            ..Brief::new(format!("{} {verb}", self.type_name), purpose)
        }
    }

    pub(super) fn enter(&self, verb: &'static str, brief: Brief<'_>) -> Result<Invocation<'_>, Diagnostic> {
        if !matches!(brief.purpose, Purpose::Pure | Purpose::Planning) && self.plugin.awaits_settings() {
            return Err(unknown_settings(self, verb));
        }
        Ok(Invocation { subject: self, verb, guest: self.plugin.guest(brief)? })
    }

    /// All that is known to make two of these values equal, besides the declarations.
    pub(super) async fn forms(
        &self,
        values: [&Value; 2],
        private: &Private,
        report: &mut Report,
    ) -> Result<Forms, Diagnostic> {
        let mut forms = self.own_forms(values, report).await?;
        private.spellings.recall(&self.root, values, &mut forms);
        Ok(forms)
    }

    /// Asks the plugin for the canonical forms that comparing two values could need.
    async fn own_forms(&self, values: [&Value; 2], report: &mut Report) -> Result<Forms, Diagnostic> {
        let mut forms = Forms::default();
        if !self.root.ty.any_attribute(&|a| a.equal.contains(&Equal::Plugin)) {
            return Ok(forms);
        }
        let wanted = Forms::wanted(&self.root, values);
        if wanted.is_empty() {
            return Ok(forms);
        }
        let question = |(pointer, attribute, value): &(String, &Attribute, &Value)| {
            (pointer.clone(), value.to_json(&attribute.ty))
        };
        let mut call = self.begin("compare", Purpose::Pure, None, &values)?;
        let answers = call.guest.canonical(self.name(), &wanted.iter().map(question).collect::<Vec<_>>()).await;
        let answers = call.finish(answers, report)?;
        if answers.len() != wanted.len() {
            return Err(call.invalid(&[Problem::new(Path::default(), "must hold one canonical form for each value")]));
        }
        for ((_, attribute, value), answer) in wanted.into_iter().zip(answers) {
            forms.insert(attribute, value.clone(), call.decode(&answer, &attribute.ty)?);
        }
        Ok(forms)
    }
}

fn unknown_settings(subject: &Subject, verb: &str) -> Diagnostic {
    let plugin = &subject.plugin.manifest().name;
    Diagnostic::error(
        format!("Cannot {verb} {} yet", subject.type_name),
        format!(
            "The settings of the plugin {plugin} depend on values that are not known until apply, so no request can be made. \
             Apply what they depend on first, with -target, or for a data source, list it in depends_on."
        ),
    )
}

impl Invocation<'_> {
    pub fn ledger(&self) -> &Ledger {
        &self.guest.findings().ledger
    }

    pub fn failure(&self, detail: impl Into<String>) -> Diagnostic {
        Diagnostic::error(format!("Cannot {} {}", self.verb, self.subject.type_name), detail)
    }

    pub fn invalid(&self, problems: &[Problem]) -> Diagnostic {
        self.failure(invalid_result(&*self.subject.plugin, problems))
    }

    /// As much of a guest's pointer as Terraform can follow.
    pub fn locate(&self, pointer: Option<&str>) -> Path {
        let ty = &self.subject.root.ty;
        in_source(&Path::from_pointer(pointer.unwrap_or_default(), ty).unwrap_or_else(|part| part), ty)
    }

    /// Reports the call's warnings, and explains its error.
    pub fn finish<T>(&mut self, result: Result<T, Error>, report: &mut Report) -> Result<T, Diagnostic> {
        for warning in std::mem::take(&mut self.guest.effects().warnings) {
            let summary = format!("Warning from {}", self.subject.type_name);
            report.push(Diagnostic::warning(summary, warning.message).at(self.locate(warning.path.as_deref())));
        }
        result.map_err(|error| {
            let failure = self.failure(sentence(error.message)).at(self.locate(error.path.as_deref()));
            // A create has more to say, once it has looked for its object.
            let doubted = self.ledger().iter().rfind(|exchange| exchange.in_doubt && exchange.success().is_none());
            let failure = match doubted.filter(|_| matches!(self.verb, "update" | "delete" | "run" | "open")) {
                Some(write) => failure.and(&format!("The server may have carried out {write} all the same.")),
                None => failure,
            };
            self.guest.advice().map(Remedy::Grant).into_iter().fold(failure, Diagnostic::with)
        })
    }

    /// Reads a result, all of which must fit `ty`.
    pub fn decode(&self, text: &str, ty: &Type) -> Result<Value, Diagnostic> {
        let json = parse_result(text).map_err(|problem| self.invalid(&[problem]))?;
        let (value, problems) = Value::salvage_json(&json, ty, Undeclared::Refuse);
        self.subject.secrets().conceal_sensitive(&value, ty);
        if problems.is_empty() { Ok(value) } else { Err(self.invalid(&problems)) }
    }

    /// Reads a result that must be an object of the subject's attributes.
    pub fn decode_object(&self, text: &str) -> Result<Value, Diagnostic> {
        match self.decode(text, &self.subject.root.ty)? {
            Value::Null => Err(self.invalid(&[Problem::new(Path::default(), "must be an object, not null")])),
            object => Ok(object),
        }
    }
}
