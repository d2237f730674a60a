//! Validating a configuration: the declared validators, then the plugin's hook.

use tfwasm_call::{Diagnostic, Purpose, Report, text};
use tfwasm_model::{Attribute, Hook, Path, Problem, Step, Type, Value, with_defaults};

use crate::{
    Category, Subject,
    invocation::{in_source, partial},
    subject::TIMED,
};

/// A long list that is wrong throughout needs no error for each element.
const MAX_PROBLEMS: usize = 50;

fn invalid(problem: &Problem, ty: &Type) -> Diagnostic {
    Diagnostic::error("Invalid value", format!("{problem}.")).at(in_source(&problem.path, ty))
}

/// The declared validators' errors, and warnings for what is deprecated.
pub fn problems(config: &Value, ty: &Type) -> Report {
    let mut report: Report =
        tfwasm_model::validate(config, ty).iter().take(MAX_PROBLEMS).map(|problem| invalid(problem, ty)).collect();
    for (outer, value) in ty.nested().unwrap_or_default().iter().zip(config.items()) {
        let mut used = Vec::new();
        let mut note = |attribute: &Attribute, value: &Value| {
            if let Some(reason) =
                attribute.deprecated.as_ref().filter(|_| !value.is_unknown() && *value != Value::absent(attribute))
            {
                used.push((attribute.name.clone(), reason.clone()));
            }
        };
        note(outer, value);
        value.each_field(&outer.ty, &mut note);
        used.sort_unstable();
        used.dedup();
        let warn = |(name, reason)| {
            Diagnostic::warning(format!("{name} is deprecated"), reason).at(Path::attribute(&outer.name))
        };
        report.extend(used.into_iter().map(warn));
    }
    report
}

/// What Terraform accepts in a configuration, but could then accept no plan for.
fn unplannable(config: &Value, ty: &Type) -> Report {
    let mut report = Report::new();
    for (outer, value) in ty.nested().unwrap_or_default().iter().zip(config.items()) {
        let mut check = |attribute: &Attribute, value: &Value| {
            let (name, ty) = (&attribute.name, &attribute.ty);
            let detail = match ty {
                _ if ty.element().is_none() || ty.nested().is_none() => return,
                // Terraform crashes on such an element once the plan differs from the configuration.
                _ if value.children().any(Value::is_null) => format!("An element of {name} is null. Remove it."),
                Type::Set(_) if with_defaults(value, ty).items().len() < value.items().len() => {
                    format!(
                        "Two elements of {name} are the same once their defaults are filled in. Remove one of them."
                    )
                }
                _ => return,
            };
            report.push(Diagnostic::error("Invalid value", detail).at(Path::attribute(&outer.name)));
        };
        check(outer, value);
        value.each_field(&outer.ty, &mut check);
    }
    report.truncate(MAX_PROBLEMS);
    report
}

impl Subject {
    /// `write_only_allowed` says whether this Terraform knows to keep such values out of its plan.
    pub async fn validate(
        &self,
        config: Value,
        write_only_allowed: bool,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let (config, timeouts) = self.split(config);
        let config = self.or_blank(&config);
        let ty = &self.root.ty;
        report.extend(problems(&config, ty));
        if matches!(self.category, Category::Managed | Category::Ephemeral) {
            report.extend(unplannable(&config, ty));
        }
        if let Some(reason) = &self.declared.deprecated {
            report.push(Diagnostic::warning(format!("{} is deprecated", self.type_name), reason));
        }
        for (verb, written) in TIMED.iter().zip(timeouts.items()) {
            if let Some(Err(cause)) = written.as_str().map(text::duration) {
                let path = Path::attribute("timeouts").with(Step::Attribute((*verb).into()));
                report.push(Diagnostic::error("Invalid timeout", format!("{cause}.")).at(path));
            }
        }
        config.each_field(ty, &mut |attribute, value| {
            if attribute.write_only && !write_only_allowed && !value.is_null() {
                let detail =
                    format!("{} is write-only, which needs Terraform 1.11 or OpenTofu 1.11, or later.", attribute.name);
                report.push(Diagnostic::error("Write-only attribute not supported", detail));
            }
        });
        // The hook may count on what the validators promise.
        if !self.declared.hooks.contains(&Hook::Validate) || report.iter().any(|diagnostic| diagnostic.is_error) {
            return Ok(());
        }
        let mut call = self.begin("validate", Purpose::Pure, None, &[&config])?;
        let errors = call.guest.validate(self.category, self.name(), partial(&with_defaults(&config, ty), ty)).await;
        for error in call.finish(errors, report)?.into_iter().take(MAX_PROBLEMS) {
            report
                .push(Diagnostic::error("Invalid configuration", error.message).at(call.locate(error.path.as_deref())));
        }
        Ok(())
    }
}
