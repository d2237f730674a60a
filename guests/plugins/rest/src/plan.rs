//! Checks a configuration, and plans the id and the location.

use tfwasm_sdk::{Place, prelude::*};

use crate::{Object, fields, requests::Verb, url};

impl Object {
    /// The configuration, if all of it but `body` is known.
    fn options(config: &Partial<Self>) -> Result<Option<Self>> {
        let mut names = config.json().as_object().into_iter().flatten();
        let is_known = names.all(|(name, _)| name == "body" || config.is_known(name));
        is_known.then(|| Self::from_json(config.json())).transpose()
    }
}

impl Validate for Object {
    fn validate(config: &Partial<Self>, cx: &Context) -> Result<()> {
        if matches!(config.get(Self::BODY)?, Known(body) if !body.is_object()) {
            bail!(Self::BODY => "must be an object, such as {{ name = \"a\" }}, with no jsonencode");
        }
        let Some(options) = Self::options(config)? else {
            return Ok(());
        };
        if options.path.contains(url::ID) {
            bail!(Self::PATH => "cannot hold {{id}}; that goes in object_path or create.path");
        }
        let verbs = [Verb::Create, Verb::Read, Verb::Update, Verb::Delete];
        if verbs
            .iter()
            .any(|verb| options.template(*verb).contains('?'))
        {
            cx.warn("a ? in a path is sent as part of a name; parameters go in query");
        }
        verbs
            .into_iter()
            .try_for_each(|verb| options.url(verb, "ID").map(drop))
    }
}

impl Plan for Object {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        let Some(prior) = plan.prior() else {
            return Ok(());
        };
        if !prior.awaits_adoption() && plan.changes(Self::PATH) {
            plan.replace(Self::PATH);
            return Ok(());
        }
        // Other objects' paths hold this id, and they would be replaced if it were unknown.
        let options = Self::options(plan.config())?;
        let id = match &options {
            Some(options) if prior.awaits_adoption() => Some(options.adopted_id(prior)?),
            _ if prior.awaits_adoption() || plan.changes(Self::ID_FIELD) => None,
            _ => Some(prior.id.clone()),
        };
        let id_field = options
            .as_ref()
            .map_or(&prior.id_field, |options| &options.id_field);
        let id = id.filter(|id| !may_rename(plan, prior, id_field, id));
        match (&id, options) {
            (Some(id), Some(options)) => plan.set(Self::LOCATION, options.url(Verb::Read, id)?),
            _ => plan.set_unknown(Self::LOCATION),
        }
        match id {
            Some(id) => plan.set(Self::ID, id),
            None => plan.set_unknown(Self::ID),
        }
        Ok(())
    }
}

/// Whether `body` may give the object another id.
fn may_rename(plan: &Partial<Object>, prior: &Object, id_field: &str, id: &str) -> bool {
    let pointer = Object::BODY.pointer() + &fields::pointer(id_field);
    let before = fields::text(&prior.body, id_field);
    match fields::text(plan.json(), &pointer) {
        Some(after) => after != id && Some(after) != before,
        None => !plan.is_known(&pointer) && (before.is_some() || prior.awaits_adoption()),
    }
}
