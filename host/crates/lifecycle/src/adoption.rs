//! Planning an object that was imported or moved, of which the host knows only what a read gives.

use tfwasm_call::{Diagnostic, Report};
use tfwasm_model::{Forms, Path, Planner, Step, Value};

use crate::{Subject, invocation::in_source, private::Private, spelling::respellings};

impl Subject {
    /// With no write to learn the server's spelling from, a difference of form alone never replaces.
    pub(crate) fn pardon_forms(&self, config: &Value, prior: &Value, forms: &mut Forms, private: &mut Private) {
        let forcing = Planner::new(&self.root, forms, true).replacements(config, prior);
        for (index, attribute) in self.attributes().iter().enumerate() {
            if self.declared.update && !forcing.iter().any(|path| path.0[0] == Step::Attribute(attribute.name.clone()))
            {
                continue;
            }
            let alone = |state: &Value| {
                let field = |at| if at == index { state.at(at).clone() } else { Value::Null };
                Value::Object((0..self.attributes().len()).map(field).collect())
            };
            for respelling in respellings(&self.root, [&alone(config), &alone(prior)], |_, _| false) {
                respelling.equate(forms);
                private.spellings.remember(&respelling);
            }
        }
    }

    /// The `unreturned` values that the state lacks and an update can send. `changed` is all else that differs.
    pub(crate) fn first_values(
        &self,
        [config, prior]: [&Value; 2],
        forms: &Forms,
        changed: &[Path],
        report: &mut Report,
    ) -> Vec<Path> {
        let strict = Planner::new(&self.root, forms, false);
        let forcing = strict.replacements(config, prior);
        let can_send = |path: &Path| self.declared.update && !forcing.iter().any(|outer| path.0.starts_with(&outer.0));
        let first = strict.changes(config, prior).into_iter().filter(|path| !changed.contains(path));
        let (sent, stored): (Vec<_>, Vec<_>) = first.partition(can_send);

        // A read that could not even give what is required left all to the configuration, which needs no warning.
        let mut fields = self.attributes().iter().zip(prior.items());
        if fields.any(|(attribute, value)| {
            attribute.required && !attribute.unreturned && !attribute.write_only && value.is_null()
        }) {
            return sent;
        }
        let mut warn = |paths: &[Path], summary: &str, consequence: &str| {
            let Some(first) = paths.first() else { return };
            let names = paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            let detail = format!("The API never returns {names}, so the object may hold something else. {consequence}");
            report.push(
                Diagnostic::warning(format!("{summary} {}", self.type_name), detail)
                    .at(in_source(first, &self.root.ty)),
            );
        };
        warn(
            &sent,
            "A value will be sent to the imported",
            "Applying sends the configured value. To leave the object as it is, list it in `ignore_changes`.",
        );
        let is_written = |path: &Path| {
            let mut fields = self.attributes().iter().zip(config.items());
            !fields.any(|(attribute, value)| {
                *path == Path::attribute(&attribute.name) && attribute.default_value().as_ref() == Some(value)
            })
        };
        warn(
            &stored.into_iter().filter(is_written).collect::<Vec<_>>(),
            "A value will not be sent to the imported",
            "Only a replacement could send the configured value, so it goes into the state alone. To send it, apply with -replace.",
        );
        sent
    }
}
