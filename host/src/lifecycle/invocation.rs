//! Entering a guest, and turning what comes back into values and diagnostics.

use std::time::Duration;

use serde_json::Value as Json;
use tfwasm_model::{Attribute, Equal, Path, Problem, Step, Type, Undeclared, Value, parse_json};

use super::{Category, Forms, Provider, Subject};
use crate::{
    catalog::Plugin,
    diagnostic::{Diagnostic, Report},
    locked,
    operation::{DEFAULT_TIMEOUT, Operation},
    runtime::{
        Guest, Scope,
        wit::types::{Error, Partial},
    },
    sandbox::Policy,
    secrets,
};

const MAX_RESULT_BYTES: usize = 64 << 20;

/// What a call is for, which decides what it may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A hook that needs nothing but its arguments.
    Pure,
    /// A hook that can do without settings that are not known yet.
    Planning,
    Reading,
    /// Changes something at the API, but no file.
    Leasing,
    Changing,
}

pub(super) struct Invocation<'a> {
    provider: &'a Provider,
    subject: &'a Subject,
    verb: &'static str,
    pub guest: Guest,
}

/// Starts a message with a capital, unless its first word is a name, and ends it with a full stop.
pub(super) fn sentence(mut text: String) -> String {
    if ["the ", "a ", "an ", "no ", "this ", "there ", "login "].iter().any(|word| text.starts_with(word)) {
        text[..1].make_ascii_uppercase();
    }
    if !text.contains('\n')
        && text.ends_with(|c: char| c.is_alphanumeric())
        && !text.rsplit(' ').next().is_some_and(|word| word.contains('/'))
    {
        text.push('.');
    }
    text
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

pub(super) fn invalid_result(plugin: &Plugin, problems: &[Problem]) -> String {
    let problems: Vec<_> = problems.iter().map(Problem::to_string).collect();
    format!(
        "The plugin {} returned an invalid result: {}. This is a fault in the plugin; tell its author.",
        plugin.manifest.name,
        problems.join("; ")
    )
}

impl Provider {
    pub(super) fn operation(&self, label: String, timeout: Duration, mutating: bool) -> Operation {
        let ceiling = self.catalog.around.policy.as_ref().map_or(Duration::MAX, Policy::max_timeout);
        Operation::new(label, locked(&self.stop).clone(), timeout.min(ceiling), mutating)
    }

    /// Prepares a call. `inputs` are the values that the guest will see.
    pub(super) fn begin<'a>(
        &'a self,
        subject: &'a Subject,
        verb: &'static str,
        purpose: Purpose,
        timeout: Option<Duration>,
        inputs: &[&Value],
    ) -> Result<Invocation<'a>, Diagnostic> {
        inputs.iter().for_each(|input| secrets::conceal_sensitive(input, &subject.root.ty));
        let access = if purpose == Purpose::Pure { None } else { self.access(subject.position)? };
        let limits = access.as_ref().map_or_else(|| self.catalog.around.default_limits(), |access| access.limits);
        let scope = match (access, purpose) {
            (Some(access), _) => Scope::Granted {
                access,
                logs_in: subject.plugin.manifest.login,
                writes_files: purpose == Purpose::Changing,
            },
            (None, Purpose::Pure) => Scope::Pure,
            (None, Purpose::Planning) => Scope::Unknown,
            (None, _) => return Err(unknown_settings(subject, verb)),
        };
        let mutating = matches!(purpose, Purpose::Changing | Purpose::Leasing);
        let operation =
            self.operation(format!("{} {verb}", subject.type_name), timeout.unwrap_or(DEFAULT_TIMEOUT), mutating);
        operation.take.tag(inputs, &subject.root.ty);
        // Until the result is in, a secret that the API made up cannot be recognised.
        let has_secrets = subject.root.ty.any_attribute(&|a| a.sensitive);
        if has_secrets || matches!(subject.category, Category::Ephemeral | Category::List) {
            operation.hold_log();
        }
        Ok(Invocation {
            provider: self,
            subject,
            verb,
            guest: Guest::new(subject.plugin.code.clone(), operation, scope, limits),
        })
    }

    /// Asks the plugin for the canonical forms that comparing two values could need.
    pub(super) async fn forms(
        &self,
        subject: &Subject,
        values: [&Value; 2],
        report: &mut Report,
    ) -> Result<Forms, Diagnostic> {
        let mut forms = Forms::default();
        if !subject.root.ty.any_attribute(&|a| a.equal.contains(&Equal::Plugin)) {
            return Ok(forms);
        }
        let wanted = Forms::wanted(&subject.root, values);
        if wanted.is_empty() {
            return Ok(forms);
        }
        let question = |(pointer, attribute, value): &(String, &Attribute, &Value)| {
            (pointer.clone(), value.to_json(&attribute.ty))
        };
        let mut call = self.begin(subject, "compare", Purpose::Pure, None, &values)?;
        let answers = call.guest.canonical(subject.name(), &wanted.iter().map(question).collect::<Vec<_>>()).await;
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
    let plugin = &subject.plugin.manifest.name;
    Diagnostic::error(
        format!("Cannot {verb} {} yet", subject.type_name),
        format!(
            "The settings of the plugin {plugin} depend on values that are not known until apply, so no request can be made. \
             Apply what they depend on first, with -target, or for a data source, list it in depends_on."
        ),
    )
}

impl Invocation<'_> {
    pub fn failure(&self, detail: impl Into<String>) -> Diagnostic {
        Diagnostic::error(format!("Cannot {} {}", self.verb, self.subject.type_name), detail)
    }

    pub fn invalid(&self, problems: &[Problem]) -> Diagnostic {
        self.failure(invalid_result(&self.subject.plugin, problems))
    }

    /// As much of a guest's pointer as Terraform can follow.
    pub fn locate(&self, pointer: Option<&str>) -> Path {
        let ty = &self.subject.root.ty;
        in_source(&Path::from_pointer(pointer.unwrap_or_default(), ty).unwrap_or_else(|part| part), ty)
    }

    /// Reports the call's warnings, and explains its error.
    pub fn finish<T>(&mut self, result: Result<T, Error>, report: &mut Report) -> Result<T, Diagnostic> {
        for warning in std::mem::take(&mut self.guest.effects.warnings) {
            let summary = format!("Warning from {}", self.subject.type_name);
            report.push(Diagnostic::warning(summary, warning.message).at(self.locate(warning.path.as_deref())));
        }
        result.map_err(|error| {
            let failure = self.failure(sentence(error.message)).at(self.locate(error.path.as_deref()));
            let refused = &self.guest.operation.notes().refused;
            match &self.guest.scope {
                Scope::Granted { access, .. } if !refused.is_empty() => {
                    let block = access.advice(refused, &self.subject.plugin.manifest, &self.provider.catalog.around);
                    // Terraform leaves indented lines unwrapped.
                    let indented: Vec<_> = block.lines().map(|line| format!("  {line}")).collect();
                    failure.and("To allow it, add this to the configuration:").and(&indented.join("\n"))
                }
                _ => failure,
            }
        })
    }

    /// Reads a result, all of which must fit `ty`.
    pub fn decode(&self, text: &str, ty: &Type) -> Result<Value, Diagnostic> {
        let json = parse_result(text).map_err(|problem| self.invalid(&[problem]))?;
        let (value, problems) = Value::salvage_json(&json, ty, Undeclared::Refuse);
        secrets::conceal_sensitive(&value, ty);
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
