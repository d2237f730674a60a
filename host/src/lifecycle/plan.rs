//! Planning one object's change: the declarations, then the plugin's hook.

use tfwasm_model::{Hook, Path, Problem, Step, Type, Value};

use super::{
    Object, Provider, Subject,
    invocation::{Invocation, Purpose, partial},
    planner::{Planner, merged_set},
    private::{Private, digest},
    reconcile::with_write_only,
    with_defaults,
};
use crate::{
    diagnostic::{Diagnostic, Report},
    runtime::wit::hooks,
};

pub struct PlanRequest {
    pub prior: Object,
    /// Null to destroy the object.
    pub config: Value,
    /// The private bytes of the saved plan, if this is the plan made while applying it.
    pub saved_private: Vec<u8>,
}

pub struct Planned {
    pub object: Object,
    pub replace: Vec<Path>,
}

/// A hook's changes to a plan, checked.
#[derive(Default)]
struct Edits {
    values: Vec<(Path, Value)>,
    replace: Vec<Path>,
}

impl Provider {
    pub async fn plan(
        &self,
        subject: &Subject,
        request: PlanRequest,
        report: &mut Report,
    ) -> Result<Planned, Diagnostic> {
        Private::decode(&request.saved_private)?.check_planner(subject)?;
        let mut private = Private::decode(&request.prior.private)?.lasting();
        let ((written, timeouts), (prior, prior_timeouts)) =
            (subject.split(request.config), subject.split(request.prior.state));
        let (mut state, mut replace) = (Value::Null, Vec::new());
        if !written.is_null() {
            let changing;
            (state, replace, changing) = self.plan_state(subject, &written, &prior, &private, report).await?;
            private.state_only = !changing;
        }
        if state != prior || timeouts != prior_timeouts {
            private.planned_by = Some(digest(subject)?);
        } else {
            private = private.lasting();
        }
        Ok(Planned { object: Object { state: subject.join(state, timeouts), private: private.encode() }, replace })
    }

    /// Returns the planned state, what forces replacement, and whether the plugin must be called.
    async fn plan_state(
        &self,
        subject: &Subject,
        written: &Value,
        prior: &Value,
        private: &Private,
        report: &mut Report,
    ) -> Result<(Value, Vec<Path>, bool), Diagnostic> {
        let ty = &subject.root.ty;
        if let Some(name) = merged_set(written, ty) {
            let detail =
                format!("Two elements of {name} are the same once their defaults are filled in. Remove one of them.");
            return Err(Diagnostic::error("Invalid value", detail));
        }
        let config = with_defaults(written, ty);
        let forms = self.forms(subject, [&config, prior], report).await?;
        let planner = Planner::new(&subject.root, &forms, private.adopted);
        let mut changed = if prior.is_null() { Vec::new() } else { planner.changes(&config, prior) };
        let changing = prior.is_null() || !changed.is_empty();
        let mut state = planner.planned(&config, prior, changing);

        let edits = self.plan_hook(subject, [prior, &state, &config], private, report).await?;
        let edited = edits
            .values
            .iter()
            .filter(|(path, value)| place(&mut state, ty, path).is_some_and(|(old, _)| old != value));
        changed.extend(edited.map(|(path, _)| path.clone()));
        if !changing && changed.is_empty() {
            let stands = self.is_first_plan() && planner.prior_can_stand(written, &config, prior);
            return Ok((if stands { prior.clone() } else { state }, Vec::new(), false));
        }
        if !changing {
            state = planner.planned(&config, prior, true);
        }
        for (path, value) in edits.values {
            if let Some((old, _)) = place(&mut state, ty, &path) {
                *old = value;
            }
        }
        let replace = match subject.declared.update {
            _ if prior.is_null() => Vec::new(),
            true => [planner.replacements(&config, prior), edits.replace].concat(),
            false => changed,
        };
        Ok((state, replace, true))
    }

    async fn plan_hook(
        &self,
        subject: &Subject,
        [prior, planned, config]: [&Value; 3],
        private: &Private,
        report: &mut Report,
    ) -> Result<Edits, Diagnostic> {
        if !subject.declared.hooks.contains(&Hook::Plan) {
            return Ok(Edits::default());
        }
        let ty = &subject.root.ty;
        let mut call = self.begin(subject, "plan", Purpose::Planning, None, &[prior, config])?;
        call.guest.effects.private = private.data();
        let prior_json = (!prior.is_null()).then(|| subject.json(prior));
        let plan = partial(&with_write_only(planned, config, ty), ty);
        let edits = call.guest.plan(subject.name(), prior_json.as_deref(), &plan, &partial(config, ty)).await;
        // It runs again during apply, when the settings are known.
        if edits.is_err() && call.guest.operation.notes().needed_unknown_settings {
            return Ok(Edits::default());
        }
        let edits = call.finish(edits, report)?;
        check_edits(&call, edits, ty, [prior, config])
    }
}

fn check_edits(
    call: &Invocation<'_>,
    edits: hooks::Edits,
    ty: &Type,
    values: [&Value; 2],
) -> Result<Edits, Diagnostic> {
    let [mut prior, mut config] = values.map(Value::clone);
    let invalid = |pointer: &str, message: &str| call.invalid(&[Problem::new(Path::attribute(pointer), message)]);
    let locate = |pointer: &str| {
        let path = Path::from_pointer(pointer, ty).ok().filter(|path| !path.0.is_empty());
        path.ok_or_else(|| invalid(pointer, "is not a path to an attribute"))
    };
    let mut checked = Edits::default();
    let unknown = edits.unknown.into_iter().map(|pointer| (pointer, None));
    for (pointer, json) in edits.set.into_iter().map(|(pointer, json)| (pointer, Some(json))).chain(unknown) {
        let path = locate(&pointer)?;
        let attribute = match place(&mut config, ty, &path) {
            Some((written, Some(attribute))) if attribute.computed && written.is_null() => attribute,
            _ => {
                return Err(invalid(
                    &pointer,
                    "cannot be planned: it is not a computed attribute that the configuration leaves out, or it is in a set",
                ));
            }
        };
        checked.values.push((path, json.map_or(Ok(Value::Unknown), |json| call.decode(&json, &attribute.ty))?));
    }
    for pointer in edits.replace {
        // Terraform insists on a path that exists.
        let mut path = locate(&pointer)?.addressable(ty);
        while path.0.len() > 1 && (place(&mut prior, ty, &path).is_none() || place(&mut config, ty, &path).is_none()) {
            path.0.pop();
        }
        checked.replace.push(path);
    }
    Ok(checked)
}

/// The value at `path`, and its attribute if the last step names one. No path leads into a set.
fn place<'v, 't>(
    mut value: &'v mut Value,
    mut ty: &'t Type,
    path: &Path,
) -> Option<(&'v mut Value, Option<&'t tfwasm_model::Attribute>)> {
    let mut attribute = None;
    for step in &path.0 {
        (value, ty, attribute) = match (value, ty, step) {
            (Value::Object(fields), Type::Object(attributes), Step::Attribute(name)) => {
                let index = attributes.iter().position(|attribute| attribute.name == *name)?;
                (fields.get_mut(index)?, &attributes[index].ty, Some(&attributes[index]))
            }
            (Value::Map(entries), Type::Map(element), Step::Key(key)) => (entries.get_mut(key)?, &**element, None),
            (Value::List(items), Type::List(element), Step::Index(index)) => (items.get_mut(*index)?, &**element, None),
            _ => return None,
        };
    }
    Some((value, attribute))
}
