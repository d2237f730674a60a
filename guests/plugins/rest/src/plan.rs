//! Checks a configuration, and plans the id, the location and replacements.

use tfwasm_engine::{fields, url};
use tfwasm_sdk::{Place, prelude::*};

use crate::{Object, describe::key};

/// Parts of the name of a parameter that holds a credential.
const SECRET_WORDS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "apikey",
    "accesskey",
    "authkey",
    "signature",
];

/// Whole names of such parameters.
const SECRET_NAMES: &[&str] = &["key", "auth", "sig", "pwd"];

impl Object {
    /// The configuration, if all of it but the bodies is known.
    fn options(config: &Partial<Self>) -> Result<Option<Self>> {
        let mut names = config.json().as_object().into_iter().flatten();
        let is_known = names.all(|(name, _)| name.starts_with("body") || config.is_known(name));
        is_known.then(|| Self::from_json(config.json())).transpose()
    }
}

/// Warns of each parameter, in the query at `pointer`, whose name looks like a secret's.
pub fn warn_of_secrets(config: &Json, pointer: &str, cx: &Context) {
    let query = config.pointer(pointer).and_then(Json::as_object);
    for name in query.into_iter().flat_map(|query| query.keys()) {
        let letters = name.to_lowercase().replace(['_', '-', '.'], "");
        if SECRET_NAMES.contains(&&*letters)
            || SECRET_WORDS.iter().any(|word| letters.ends_with(word))
        {
            let message = format!(
                "{name} looks like a secret, and here it is shown in plans and stored in state; \
                 move it to the provider's block, as auth {{ query = {{ {name} = … }} }}"
            );
            cx.warn_at(pointer, message);
        }
    }
}

impl Validate for Object {
    fn validate(config: &Partial<Self>, cx: &Context) -> Result<()> {
        for name in ["body", "body_wo"] {
            if !matches!(
                config.json()[name],
                Json::Null | Json::Object(_) | Json::Array(_)
            ) {
                bail!(name => "must be an object or a list, such as {{ name = \"a\" }}, with no jsonencode");
            }
        }
        for pointer in ["/body_wo", "/create/body", "/update/body"] {
            let over = config.json().pointer(pointer).unwrap_or(&Json::Null);
            if !over.is_null() && (!over.is_object() || config.json()["body"].is_array()) {
                bail!(pointer => "is laid over body, so both must be objects");
            }
        }
        for options in ["", "/create", "/read", "/update", "/delete"] {
            warn_of_secrets(config.json(), &format!("{options}/query"), cx);
        }
        let Some(options) = Self::options(config)? else {
            return Ok(());
        };
        if options.path.contains("{id}") {
            bail!(Self::PATH => "cannot hold {{id}}; that goes in object_path or create.path");
        }
        let api = options.describe_options();
        if api
            .operations()
            .any(|operation| operation.path.contains('?'))
        {
            cx.warn("a ? in a path is sent as part of a name; parameters go in query");
        }
        let mut operations = api.operations();
        operations.try_for_each(|operation| {
            url::build(&operation.path, &operation.query, &key("ID")).map(drop)
        })
    }
}

impl Plan for Object {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        let is_open =
            |prior: &&Self| prior.awaits_adoption() || prior.awaits_job() || plan.changes("");
        let Some(prior) = plan.prior().filter(is_open) else {
            return Ok(());
        };
        if !prior.awaits_adoption() && plan.changes(Self::PATH) {
            plan.replace(Self::PATH);
            return Ok(());
        }
        if !prior.awaits_adoption() && changes_fixed_field(plan, prior) {
            plan.replace(Self::BODY);
            return Ok(());
        }
        // Other objects' paths hold this id, and they would be replaced if it were unknown.
        let options = Self::options(plan.config())?;
        let id = match &options {
            Some(options) if prior.awaits_adoption() => Some(options.adopted_id(prior)?),
            _ if prior.awaits_adoption() || prior.awaits_job() || plan.changes(Self::ID_FIELD) => {
                None
            }
            _ => Some(prior.id.clone()),
        };
        let id_field = options
            .as_ref()
            .map_or(&prior.id_field, |options| &options.id_field);
        let id = id.filter(|id| !may_rename(plan, prior, id_field, id));
        match (&id, options) {
            (Some(id), Some(options)) => plan.set(Self::LOCATION, options.location_of(id)?),
            _ => plan.set_unknown(Self::LOCATION),
        }
        match id {
            Some(id) => plan.set(Self::ID, id),
            None => plan.set_unknown(Self::ID),
        }
        Ok(())
    }
}

/// Whether a field in `replace_on` changes, or the id at which the object is created.
fn changes_fixed_field(plan: &Partial<Object>, prior: &Object) -> bool {
    let (api, body) = (prior.describe(), &plan.json()["body"]);
    let changes =
        |field: &str| match plan.is_known(Object::BODY.pointer() + &fields::pointer(field)) {
            true => api.changes(field, &prior.body, body),
            false => fields::get(&prior.body, field).is_some(),
        };
    let replace_on = plan.json()["update"]["replace_on"].as_array();
    let is_chosen = plan.json()["create"]["path"]
        .as_str()
        .is_some_and(|path| path.contains("{id}"));
    let new_id = prior.id_of(body);
    replace_on
        .into_iter()
        .flatten()
        .filter_map(Json::as_str)
        .any(changes)
        || (is_chosen
            && may_rename(plan, prior, &prior.id_field, &prior.id)
            && !new_id.is_some_and(|id| id.eq_ignore_ascii_case(&prior.id)))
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
