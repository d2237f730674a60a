//! Between Terraform's form of a value and the API's.

use crate::{
    Error, Json, Result,
    place::steps,
    schema::{Field, Object, Type, object},
    union,
    value::{find_choice, items, members, misfit, tuple_items, whole_digits},
};

/// Sets the member at `pointer`, making the objects on the way.
pub(crate) fn put(mut json: &mut Json, pointer: &str, value: Json) {
    for step in steps(pointer) {
        if !json.is_object() {
            *json = object([]);
        }
        json = &mut json[step.as_str()];
    }
    *json = value;
}

/// Sets a field's member of a body. A flattened union, whose place is `""`, adds its own members.
pub(crate) fn put_field(body: &mut Json, place: &str, value: Json) {
    match value {
        Json::Object(members) if place.is_empty() => {
            for (name, member) in members {
                body[name] = member;
            }
        }
        Json::String(variant) if place.is_empty() => body[variant] = object([]),
        _ => put(body, place, value),
    }
}

/// Calls `visit` with each element of a collection or tuple.
fn each_item(json: &mut Json, ty: &Type, visit: &dyn Fn(&mut Json, &Type)) {
    let visit = |(index, item): (usize, &mut Json)| {
        if let Some(ty) = ty.item(index) {
            visit(item, ty);
        }
    };
    match json {
        Json::Array(items) => items.iter_mut().enumerate().for_each(visit),
        Json::Object(entries) => entries.values_mut().enumerate().for_each(visit),
        _ => {}
    }
}

/// Removes the fields, at any depth, that are `unwanted`. To the host, they are then null.
pub(crate) fn remove_fields(json: &mut Json, ty: &Type, unwanted: fn(&Field, &Json) -> bool) {
    let (Some(model), Json::Object(members)) = (ty.object(), &mut *json) else {
        return each_item(json, ty, &|item, ty| remove_fields(item, ty, unwanted));
    };
    for field in model.fields {
        match members.get_mut(field.name) {
            Some(member) if unwanted(field, member) => drop(members.remove(field.name)),
            Some(member) => remove_fields(member, field.ty, unwanted),
            None => {}
        }
    }
}

pub(crate) fn to_api(mut json: Json, ty: &Type) -> Json {
    match ty.non_null() {
        _ if json.is_null() => {}
        Type::Choice(choices) => {
            if let Some(choice) = choices.iter().find(|choice| json == choice.name) {
                return choice.api.into();
            }
        }
        Type::Object(model) => {
            if let Some(tagging) = model.union {
                return union::to_api(json, model, tagging);
            }
            let mut body = object([]);
            for field in model.fields {
                let value = json[field.name].take();
                if let Some(place) = field.send.filter(|_| !value.is_null()) {
                    put_field(&mut body, place, to_api(value, field.ty));
                }
            }
            return body;
        }
        ty => each_item(&mut json, ty, &|item, ty| *item = to_api(item.take(), ty)),
    }
    json
}

/// Reads a reply. Fields that it does not carry come from `known`, which has Terraform's form.
pub(crate) fn from_api(json: &Json, ty: &Type, known: &Json) -> Result<Json> {
    Ok(match (ty, json) {
        (Type::Nullable(_), Json::Null) => Json::Null,
        _ if let Some(model) = ty.object()
            && let Some(tagging) = model.union =>
        {
            match union::from_api(json, model, tagging, known)? {
                Json::Null if !ty.is_nullable() => return Err(union::absent(model)),
                variant => variant,
            }
        }
        // Some APIs write an absent number or address as "".
        (Type::Nullable(Type::Number | Type::Integer { .. } | Type::Text(_)), _) if json == "" => {
            Json::Null
        }
        (Type::Nullable(inner), _) => return from_api(json, inner, known),
        (Type::Text(spelling), _) => (spelling.usual)(json)?,
        (Type::String, Json::Number(number)) => number.as_str().into(),
        (Type::Number | Type::Integer { .. }, Json::String(text)) => {
            let number = text.parse().map_err(|_| misfit("a number", json))?;
            return from_api(&Json::Number(number), ty, known);
        }
        (Type::Integer { .. }, _) => Json::Number(whole_digits(json)?.parse()?),
        (Type::String, Json::String(_))
        | (Type::Number, Json::Number(_))
        | (Type::Bool, Json::Bool(_))
        | (Type::Dynamic, _) => json.clone(),
        (Type::String, _) => return Err(misfit("a string", json)),
        (Type::Number, _) => return Err(misfit("a number", json)),
        (Type::Bool, _) => return Err(misfit("a bool", json)),
        (Type::Choice(choices), _) => {
            let position = find_choice(json, choices, |choice| choice.api)?;
            choices[position].name.into()
        }
        (Type::List(_) | Type::Set(_), _) => read_items(items(json)?, ty)?,
        (Type::Tuple(types), _) => read_items(tuple_items(json, types.len())?, ty)?,
        (Type::Map(element), _) => {
            let mut map = object([]);
            for (key, item) in members(json)? {
                let item = from_api(item, element, &Json::Null);
                map[key.as_str()] = item.map_err(|error| error.within(key))?;
            }
            map
        }
        (Type::Object(model), _) => {
            members(json)?;
            let mut fields = object([]);
            for field in model.fields {
                fields[field.name] = read_member(json, field, &known[field.name])?;
            }
            fields
        }
    })
}

fn read_items(items: &[Json], ty: &Type) -> Result<Json> {
    let mut read = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let item = from_api(item, ty.item(index).unwrap_or(&Type::Dynamic), &Json::Null);
        read.push(item.map_err(|error| error.within(&index.to_string()))?);
    }
    Ok(Json::Array(read))
}

fn read_member(reply: &Json, field: &Field, known: &Json) -> Result<Json> {
    let Some(place) = field.receive else {
        return Ok(known.clone());
    };
    match reply.pointer(place).unwrap_or(&Json::Null) {
        Json::Null if field.is_hidden() => Ok(known.clone()),
        Json::Null if field.ty.is_nullable() => Ok(Json::Null),
        // Many APIs leave out what is empty.
        Json::Null if field.omissible || field.ty.element().is_some() => Ok(field.ty.blank()),
        member => from_api(member, field.ty, known).map_err(|error| error.under(place)),
    }
}

/// Refuses a reply that would fit only because every field is optional.
pub(crate) fn check_recognised(reply: &Json, model: &Object, needs_key: bool) -> Result<()> {
    members(reply)?;
    let keys = model.key().filter(|field| needs_key && !field.is_hidden());
    for place in keys.filter_map(|field| field.receive) {
        if reply.pointer(place).is_none_or(Json::is_null) {
            return Err(Error::new("is missing or null").at(place));
        }
    }
    let places = || model.fields.iter().filter_map(|field| field.receive);
    if places().next().is_some() && places().all(|place| reply.pointer(place).is_none()) {
        return Err(Error::new("has none of the expected members"));
    }
    Ok(())
}

/// The fields of a reply that fit, even if the reply as a whole does not.
pub(crate) fn readable(reply: &Json, model: &Object, plan: &Json) -> Json {
    object(model.fields.iter().filter_map(|field| {
        let member = reply.pointer(field.receive?)?;
        let value = from_api(member, field.ty, &plan[field.name]).ok()?;
        (!value.is_null() && value != "").then_some((field.name, value))
    }))
}
