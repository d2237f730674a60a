//! Planning one object's change: the declarations, then the plugin's hook.

use tfwasm_call::{Diagnostic, Purpose, Report, guest};
use tfwasm_model::{
    Attribute, Hook, Path, Planner, Problem, Step, Type, Value, reconcile::with_write_only, with_defaults,
};

use crate::{
    Object, Subject,
    invocation::{Invocation, partial},
    private::Private,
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

impl Subject {
    pub async fn plan(&self, request: PlanRequest, report: &mut Report) -> Result<Planned, Diagnostic> {
        Private::decode(&request.saved_private)?.check_planner(self)?;
        let ((written, timeouts), (prior, prior_timeouts)) =
            (self.split(request.config), self.split(request.prior.state));
        let stored = Private::decode(&request.prior.private)?;
        if !prior.is_null() && !written.is_null() {
            self.warn_of_stripped(&stored, report);
        }
        let mut private = Private { withheld: !stored.is_ours() && prior.is_null(), ..stored.lasting() };
        let (state, replace) = match written {
            Value::Null => (Value::Null, Vec::new()),
            _ => self.plan_state(&written, &prior, &mut private, report).await?,
        };
        if state != prior || timeouts != prior_timeouts {
            private.planned_by = Some(self.plugin.digest()?.to_owned());
        } else {
            private = private.lasting();
        }
        Ok(Planned { object: Object { state: self.join(state, timeouts), private: private.encode() }, replace })
    }

    /// Returns the planned state and what forces replacement, and notes in `private` what to apply.
    async fn plan_state(
        &self,
        written: &Value,
        prior: &Value,
        private: &mut Private,
        report: &mut Report,
    ) -> Result<(Value, Vec<Path>), Diagnostic> {
        let ty = &self.root.ty;
        let config = with_defaults(written, ty);
        let mut forms = self.forms([&config, prior], private, report).await?;
        let is_adopted = private.adopted && !prior.is_null();
        if is_adopted {
            self.pardon_forms(&config, prior, &mut forms, private);
        }
        let planner = Planner::new(&self.root, &forms, private.adopted);
        let mut changed = if prior.is_null() { Vec::new() } else { planner.changes(&config, prior) };
        if is_adopted {
            changed.extend(self.first_values([&config, prior], &forms, &changed, report));
        }
        let changing = prior.is_null() || !changed.is_empty();
        let mut state = planner.planned(&config, prior, changing);

        // A hook cannot tell another spelling from a change, so with no change it sees none.
        let proposed = if changing { &state } else { prior };
        let edits = match self.plan_hook([prior, proposed, &config], private, report).await? {
            Some(edits) => edits,
            None if changing => postponed(self, &config),
            None => Edits::default(),
        };
        let mut before = prior.clone();
        let mut is_new =
            |(path, value): &&(Path, Value)| place(&mut before, ty, path).is_none_or(|(old, _)| old != value);
        let edited: Vec<_> = edits.values.iter().filter(&mut is_new).collect();
        if !changing && edited.is_empty() {
            private.state_only = true;
            return Ok((state, Vec::new()));
        }
        if !changing {
            state = planner.planned(&config, prior, true);
        }
        for (path, value) in &edits.values {
            if let Some((old, _)) = place(&mut state, ty, path) {
                old.clone_from(value);
            }
        }
        if prior.is_null() {
            return Ok((state, Vec::new()));
        }
        let decided = edited.iter().filter(|(_, value)| value.is_known()).map(|(path, _)| path);
        private.changed = changed.iter().chain(decided).map(Path::pointer).collect();
        if self.declared.update {
            return Ok((state, [planner.replacements(&config, prior), edits.replace].concat()));
        }
        changed.extend(edited.into_iter().map(|(path, _)| path.clone()));
        Ok((state, changed))
    }

    /// Returns none if the hook needs settings that are not known yet. It runs again during apply.
    async fn plan_hook(
        &self,
        [prior, planned, config]: [&Value; 3],
        private: &Private,
        report: &mut Report,
    ) -> Result<Option<Edits>, Diagnostic> {
        if !self.declared.hooks.contains(&Hook::Plan) {
            return Ok(Some(Edits::default()));
        }
        let ty = &self.root.ty;
        let mut call = self.begin("plan", Purpose::Planning, None, &[prior, config])?;
        // In a replacement, the bytes are the old object's, on their way to its delete.
        if !prior.is_null() {
            call.guest.effects().private = private.data();
        }
        let prior_json = (!prior.is_null()).then(|| self.json(prior));
        let plan = partial(&with_write_only(planned, config, ty), ty);
        let edits = call.guest.plan(self.name(), prior_json.as_deref(), plan, partial(config, ty)).await;
        if edits.is_err() && call.guest.findings().needed_unknown_settings {
            return Ok(None);
        }
        let edits = call.finish(edits, report)?;
        check_edits(&call, edits, ty, [prior, config]).map(Some)
    }
}

/// Leaves room for what a hook that could not run may set during apply. Others refer to the key and
/// the id, which therefore stay.
fn postponed(subject: &Subject, config: &Value) -> Edits {
    let is_open = |(a, written): &(&Attribute, &Value)| {
        a.computed && written.is_null() && !a.key && a.name != "id" && !a.unreturned
    };
    let open = subject.attributes().iter().zip(config.items()).filter(is_open);
    Edits { values: open.map(|(a, _)| (Path::attribute(&a.name), Value::Unknown)).collect(), replace: Vec::new() }
}

fn check_edits(
    call: &Invocation<'_>,
    edits: guest::Edits,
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
) -> Option<(&'v mut Value, Option<&'t Attribute>)> {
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
