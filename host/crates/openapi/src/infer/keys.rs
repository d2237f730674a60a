//! The parameters of a resource's requests, as attributes. Those of its own path are its key.

use super::{
    Call, Calls, access,
    declarations::{make_computed, make_required, prose},
};
use crate::{
    document::{Document, Kind, Operation, Parameter},
    model::{Field, Shape, is_simple, new_field, place_of},
    names,
    route::Route,
    source::Text,
};

/// Parameters whose names do not say what they identify.
const VAGUE: &[&str] =
    &["id", "identifier", "uuid", "uid", "name", "index", "number", "key", "slug", "alias", "id_or_name"];
const IDS: &[&str] = &["id", "uuid", "uid", "identifier"];
const NAMES: &[&str] = &["name", "slug", "username", "login", "key"];

/// Headers that are the host's or the engine's to set.
const OWN_HEADERS: &[&str] =
    &["accept", "authorization", "content-type", "content-length", "if-match", "idempotency-key"];

struct Binder<'b> {
    fields: &'b mut Vec<Field>,
    noun: String,
    /// The attributes that fill parameters, which go first and in the path's order.
    bound: Vec<Field>,
    /// The update's schema is the reply's, so a field's being in it does not show that it can change.
    shares_schema: bool,
}

/// Returns the parameter that names the object itself.
pub fn bind(
    document: &Document,
    route: &Route,
    calls: &mut Calls<'_>,
    fields: &mut Vec<Field>,
    shares_schema: bool,
) -> Option<String> {
    // An id whose type the document leaves open is text.
    for id in fields.iter_mut().filter(|field| IDS.contains(&&*field.name) && field.shape == Shape::Json) {
        (id.shape, id.extra.attribute.equal) = (Shape::String, Vec::new());
    }
    let mut binder = Binder { fields, noun: names::noun(route), bound: Vec::new(), shares_schema };
    let (written, prefixes) = (route.parameters(), route.prefixes());
    let in_create = positions(&calls.create.route, route);
    let mut key = Vec::new();
    for (index, parameter) in written.iter().enumerate() {
        let blank = blank(document, calls.read.documented.as_ref(), index, parameter);
        let is_own = index + 1 == written.len() && route.ends_in_parameter();
        let mut field = match in_create.contains(&Some(index)) {
            true if is_own => binder.chosen(blank),
            true => binder.supplied(named_for(blank, &prefixes[index])),
            false if calls.read.documented.is_some() => binder.assigned(blank, "id"),
            false => binder.assigned(blank, parameter),
        };
        let attribute = &mut field.extra.attribute;
        (attribute.key, attribute.sensitive, attribute.unreturned) = (true, false, false);
        attribute.stable = attribute.computed.then_some(true);
        key.push(binder.add(field));
    }
    for (step, call) in calls.each() {
        let name = |(index, (position, own)): (usize, (Option<usize>, String))| match position {
            Some(position) => key[position].clone(),
            None => {
                let blank = blank(document, call.documented.as_ref(), index, &own);
                binder.extra(named_for(blank, &call.route.prefixes()[index]), step)
            }
        };
        let named = positions(&call.route, route).into_iter().zip(call.route.parameters());
        call.template = call.route.template(&named.enumerate().map(name).collect::<Vec<_>>());
        binder.required_parameters(document, call, step);
    }
    let bound = binder.bound;
    fields.splice(0..0, bound);
    key.pop().filter(|_| route.ends_in_parameter())
}

/// For each parameter of `other`, the position of the one in the object's route that it stands for.
fn positions(other: &Route, route: &Route) -> Vec<Option<usize>> {
    let (ours, written) = (route.prefixes(), route.parameters());
    let parents = written.len() - usize::from(route.ends_in_parameter());
    let position = |(index, (name, prefix)): (usize, (String, Route))| {
        // In `/teams/{id}/notes`, the `id` is not that of `/notes/{id}`.
        let is_parents = VAGUE.contains(&&*name) && other.words().next_back() == route.words().next_back();
        let is_parents = is_parents && names::noun(&prefix) != names::noun(route);
        match ours.get(index).is_some_and(|own| own.outline() == prefix.outline()) {
            true => Some(index),
            false => written.iter().position(|own| *own == name).filter(|at| *at < parents || !is_parents),
        }
    };
    let found: Vec<_> = other.parameters().into_iter().zip(other.prefixes()).enumerate().map(position).collect();
    let mut spare = (0..parents).filter(|parent| !found.contains(&Some(*parent)));
    found.iter().map(|place| place.or_else(|| spare.next())).collect()
}

/// An attribute for the parameter at `index` of an operation's path, with no declarations yet.
fn blank(document: &Document, operation: Option<&Operation<'_>>, index: usize, name: &str) -> Field {
    let documented = operation.and_then(|operation| {
        let own = operation.route.parameters().into_iter().nth(index)?;
        operation.parameters().into_iter().find(|parameter| parameter.place == "path" && parameter.name == own)
    });
    documented.map_or_else(|| new_field(&names::snake(name), Shape::String), |own| typed(document, name, &own))
}

fn typed(document: &Document, name: &str, parameter: &Parameter<'_>) -> Field {
    let is_integer = document.schema(&[parameter.schema]).is_ok_and(|schema| schema.kind() == Kind::Integer);
    let mut field = new_field(&names::snake(name), if is_integer { Shape::Integer } else { Shape::String });
    field.extra.attribute.description = prose(parameter.description);
    field
}

/// Names a parent's parameter after that parent, if it does not say whose it is.
fn named_for(mut field: Field, prefix: &Route) -> Field {
    if VAGUE.contains(&&*field.name) {
        field.name = format!("{}_{}", names::noun(prefix), field.name);
    }
    field.extra.parent = Some(prefix.outline());
    field
}

fn is_id(name: &str) -> bool {
    name.rsplit('_').next().is_some_and(|word| IDS.contains(&word))
}

fn fixed(mut field: Field) -> Field {
    make_required(&mut field);
    field.extra.attribute.replace = true;
    field
}

impl Binder<'_> {
    fn take(&mut self, name: &str) -> Option<Field> {
        let index = self.fields.iter().position(|field| field.name == name && is_simple(&field.shape))?;
        Some(self.fields.remove(index))
    }

    fn add(&mut self, mut field: Field) -> String {
        let name =
            names::free(&names::unreserved(field.name), |name| self.bound.iter().any(|other| other.name == name));
        let details =
            names::free(&format!("{name}_details"), |name| self.fields.iter().any(|other| other.name == name));
        self.fields.iter_mut().filter(|other| other.name == name).for_each(|other| other.name.clone_from(&details));
        (field.name, field.parameter) = (name.clone(), Some(name.clone()));
        self.bound.push(field);
        name
    }

    /// The user supplies it. A body's field of the same name is the same thing.
    fn supplied(&mut self, blank: Field) -> Field {
        fixed(match self.take(&blank.name) {
            Some(twin) => Field { receive: None, extra: blank.extra, ..twin },
            None => blank,
        })
    }

    /// The user chooses the id, and the create's path holds it.
    fn chosen(&mut self, blank: Field) -> Field {
        // In `/members/{user_id}`, the object's own `id` is another.
        let is_own = blank.name.starts_with(&self.noun) || VAGUE.contains(&&*blank.name);
        let spellings = if is_own { self.spellings(&blank.name) } else { vec![blank.name.clone()] };
        fixed(spellings.iter().find_map(|name| self.take(name)).unwrap_or(blank))
    }

    /// The names that the field of a parameter may have: `zone_id` may be `id`, and `id` may be `zone_id`.
    fn spellings(&self, name: &str) -> Vec<String> {
        let endings = name.match_indices('_').map(|(at, _)| &name[at + 1..]);
        let glued = name.strip_prefix(&self.noun).filter(|rest| VAGUE.contains(rest));
        let all = [name].into_iter().chain(endings).chain(glued).map(str::to_owned);
        all.chain([format!("{}_{name}", self.noun)]).collect()
    }

    /// The id is in the create's body or in its reply, and there at `member` if no field fits.
    fn assigned(&mut self, blank: Field, member: &str) -> Field {
        let found = self.spellings(&blank.name).iter().find_map(|name| self.take(name));
        let found = found.or_else(|| self.take_nested(&blank.name)).or_else(|| self.take(&self.likeliest(&blank)?));
        let mut field = found.unwrap_or(blank);

        field.receive = field.receive.take().or(field.send.clone()).or(Some(place_of(member)));
        match field.extra.attribute.required {
            false if IDS.contains(&&*field.name) || !field.in_create => make_computed(&mut field),
            false if !is_id(&field.name) => make_required(&mut field),
            _ => {}
        }
        field.extra.attribute.replace |= field.in_create && self.shares_schema;
        field
    }

    /// Lifts a field such as `metadata.name` to the top, where a key must be.
    fn take_nested(&mut self, name: &str) -> Option<Field> {
        let outer = self.fields.iter_mut().find(|field| ["metadata", "meta"].contains(&&*field.name))?;
        let Shape::Object(fields) = &mut outer.shape else { return None };
        let index = fields.iter().position(|field| field.name == name && is_simple(&field.shape))?;
        let mut field = fields.remove(index);
        let join = |outer: &Option<String>, inner: Option<String>| Some(outer.clone()? + &inner?);
        (field.send, field.receive) = (join(&outer.send, field.send), join(&outer.receive, field.receive));
        outer.extra.attribute.optional |= std::mem::take(&mut outer.extra.attribute.required);
        outer.extra.attribute.computed = outer.receive.is_some();
        self.fields.retain(|field| field.shape != Shape::Object(Vec::new()));
        Some(field)
    }

    /// The field for a parameter that is named like none.
    fn likeliest(&self, blank: &Field) -> Option<String> {
        let simple = || self.fields.iter().filter(|field| is_simple(&field.shape) && !field.extra.attribute.sensitive);
        let usable = || simple().filter(|field| (field.shape == Shape::Integer) == (blank.shape == Shape::Integer));
        let among = |wanted: &[&str]| {
            let named = wanted.iter().filter_map(|name| usable().find(|field| field.name == *name));
            named.min_by_key(|field| !field.extra.attribute.required)
        };
        let any_name = || {
            let named = usable().filter(|field| field.name.ends_with("_name") && field.receive.is_some());
            named.min_by_key(|field| (field.extra.attribute.deprecated.is_some(), !field.in_create))
        };
        let own_id = || among(IDS).or_else(|| among(&[&format!("{}_id", self.noun)]));
        let found = match &*blank.name {
            "index" | "iid" | "number" => among(&["number", "index", "iid"]).or_else(own_id),
            name if name.ends_with("name") || name.ends_with("slug") => among(NAMES).or_else(any_name),
            name if self.noun.starts_with(name) => among(NAMES).or_else(own_id),
            name if is_id(name) => own_id().or_else(|| simple().find(|field| IDS.contains(&&*field.name))),
            _ => own_id().or_else(|| among(NAMES)).or_else(|| simple().find(|field| field.name == "id")),
        };
        found.map(|field| field.name.clone())
    }

    /// A parameter outside the object's own path. It is part of the key if a read needs it.
    fn extra(&mut self, blank: Field, step: &str) -> String {
        if let Some(known) = self.bound.iter().find(|field| field.name == blank.name) {
            return known.name.clone();
        }
        let twin = self.fields.iter().find(|field| field.name == blank.name && is_simple(&field.shape));
        let receive = twin.and_then(|field| field.receive.clone());
        let mut field = Field { receive, ..self.supplied(blank) };
        let attribute = &mut field.extra.attribute;
        (attribute.key, attribute.replace) = (step == "read", ["create", "read"].contains(&step));
        attribute.unreturned = !attribute.key && field.receive.is_none();
        (attribute.required, attribute.optional) = (step != "list", step == "list");
        attribute.computed = attribute.optional && field.receive.is_some();
        self.add(field)
    }

    fn required_parameters(&mut self, document: &Document, call: &mut Call<'_>, step: &str) {
        for parameter in call.documented.iter().flat_map(Operation::parameters).filter(|own| own.required) {
            let is_header = parameter.place == "header" && !OWN_HEADERS.contains(&&*parameter.name.to_lowercase());
            let values = if is_header { &mut call.request.headers } else { &mut call.request.query };
            let is_open = (is_header || parameter.place == "query") && !values.contains_key(parameter.name);
            if is_open && !access::is_credential(document, parameter.name) {
                let mut blank = typed(document, parameter.name, &parameter);
                blank.extra.attribute.sensitive = step != "read" && names::is_secret(&blank.name, "");
                values.insert(parameter.name.into(), Text(format!("{{{}}}", self.extra(blank, step))));
            }
        }
    }
}
