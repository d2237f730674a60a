//! Enums with data. Terraform sees an object of which exactly one attribute is set.

use std::cmp::Reverse;

use crate::{
    Error, Json, Result, api,
    schema::{Field, Object, Tagging, Type, object},
    value::members,
};

fn spelling(variant: &Field) -> &'static str {
    variant.send.unwrap_or(variant.name)
}

fn listed(model: &Object, name: fn(&Field) -> &'static str) -> Json {
    Json::Array(model.fields.iter().map(|it| name(it).into()).collect())
}

/// The position of the variant that is set, in Terraform's form.
#[doc(hidden)]
pub fn read_variant(json: &Json, model: &Object) -> Result<usize> {
    members(json)?;
    let mut set = (0..model.fields.len()).filter(|&at| !json[model.fields[at].name].is_null());
    match (set.next(), set.next()) {
        (Some(position), None) => Ok(position),
        _ => {
            let names = listed(model, |variant| variant.name);
            Err(Error::new(format!("must set exactly one of {names}")))
        }
    }
}

#[doc(hidden)]
pub fn write_variant(model: &Object, position: usize, data: Json) -> Json {
    let mut json = object(model.fields.iter().map(|it| (it.name, Json::Null)));
    json[model.fields[position].name] = data;
    json
}

pub(crate) fn to_api(mut json: Json, model: &Object, tagging: Tagging) -> Json {
    let Ok(position) = read_variant(&json, model) else {
        return Json::Null;
    };
    let variant = &model.fields[position];
    let (name, data) = (spelling(variant), json[variant.name].take());
    let data = (!variant.unit).then(|| api::to_api(data, variant.ty));
    match (tagging, data) {
        (Tagging::Tag { tag, content }, data) => {
            let mut body = object([]);
            if let Some(data) = data {
                api::put(&mut body, content.unwrap_or(""), data);
            }
            api::put(&mut body, tag, name.into());
            body
        }
        (_, None) => name.into(),
        (Tagging::External, Some(data)) => object([(name, data)]),
        (Tagging::Untagged, Some(data)) => data,
    }
}

/// Reads a reply, which is null if it holds no variant.
pub(crate) fn from_api(
    json: &Json,
    model: &Object,
    tagging: Tagging,
    known: &Json,
) -> Result<Json> {
    let read = |position: usize, data: &Json| {
        let variant = &model.fields[position];
        let data = match variant.unit {
            true => true.into(),
            false => api::from_api(data, variant.ty.non_null(), &known[variant.name])?,
        };
        Ok(write_variant(model, position, data))
    };
    let mut variants = model.fields.iter();
    match tagging {
        Tagging::External => {
            let is_named =
                |it: &Field| !json[spelling(it)].is_null() || (it.unit && json == spelling(it));
            variants.position(is_named).map_or(Ok(Json::Null), |at| {
                let name = spelling(&model.fields[at]);
                read(at, &json[name]).map_err(|error: Error| error.within(name))
            })
        }
        Tagging::Tag { tag, content } => {
            members(json)?;
            let Some(name) = json.pointer(tag).filter(|name| !name.is_null()) else {
                return Ok(Json::Null);
            };
            let Some(position) = variants.position(|it| name == spelling(it)) else {
                let known = listed(model, spelling);
                return Err(Error::new(format!("must be one of {known}, not {name}")).at(tag));
            };
            let (content, empty) = (content.unwrap_or(""), object([]));
            let data = json.pointer(content).filter(|data| !data.is_null());
            read(position, data.unwrap_or(&empty)).map_err(|error| error.under(content))
        }
        Tagging::Untagged => {
            let likely = variants.enumerate();
            let mut likely: Vec<_> = likely
                .filter_map(|(at, variant)| Some((Reverse(likeness(json, variant)?), at)))
                .collect();
            likely.sort_unstable();
            let mut attempts = likely.iter().map(|&(_, at)| read(at, json));
            match attempts.next().unwrap_or(Ok(Json::Null)) {
                Err(first) => attempts.find(Result::is_ok).unwrap_or(Err(first)),
                read => read,
            }
        }
    }
}

/// How much untagged JSON looks like a variant: for a struct, how many of its members it has.
fn likeness(json: &Json, variant: &Field) -> Option<usize> {
    match (variant.ty.non_null(), json) {
        _ if variant.unit => (json == spelling(variant)).then_some(1),
        (Type::Object(model), Json::Object(members)) if model.union.is_none() => {
            let places = model.fields.iter().filter_map(|field| field.receive);
            let count = places.filter_map(|place| json.pointer(place)).count();
            (count > 0 || members.is_empty()).then_some(count)
        }
        (ty, _) if ty.is_union() => api::from_api(json, ty, &Json::Null).is_ok().then_some(0),
        (Type::String | Type::Text(_) | Type::Choice(_), Json::String(_))
        | (Type::Number | Type::Integer { .. }, Json::Number(_))
        | (Type::Bool, Json::Bool(_))
        | (Type::List(_) | Type::Set(_) | Type::Tuple(_), Json::Array(_))
        | (Type::Map(_), Json::Object(_))
        | (Type::Dynamic, _) => Some(0),
        _ => None,
    }
}

/// The error for a reply that must hold a variant, and does not.
pub(crate) fn absent(model: &Object) -> Error {
    Error::new(format!(
        "is none of the variants {}",
        listed(model, spelling)
    ))
}

/// A merge patch that also names the variant, without which an API cannot read it.
pub(crate) fn merge_patch(old: &Json, new: &Json, tagging: Tagging) -> Json {
    let mut patch = crate::merge_patch(old, new);
    if let Tagging::Tag { tag, .. } = tagging
        && let Some(name) = new.pointer(tag)
    {
        api::put(&mut patch, tag, name.clone());
    }
    patch
}
