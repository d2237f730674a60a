//! From a reply to attributes. Nothing in a reply is an error: what does not fit is null.

use tfwasm_description::{Field, Shape, contains, is_withheld, is_zero};
use tfwasm_engine::{Gather, fields};
use tfwasm_sdk::{Json, Number, serde_json};

/// The attributes of an object. `expected` is the plan or the prior state, and stands where the reply is silent.
pub fn object(all: &[Field], reply: &Json, expected: &Json) -> Json {
    let chosen = choose_variant(all, reply, expected);
    let attribute = |field: &Field| {
        let expected = &expected[&field.name];
        let found = field
            .receive
            .as_ref()
            .map(|place| reply.pointer(place).unwrap_or(&Json::Null));
        let value = match found {
            None => expected.clone(),
            Some(_) if field.variant.is_some() && chosen != Some(&field.name) => Json::Null,
            Some(found) if field.withheld => withheld(&field.shape, found, expected),
            Some(found) => value(&field.shape, found, expected),
        };
        (field.name.clone(), value)
    };
    Json::Object(all.iter().map(attribute).gather())
}

fn withheld(shape: &Shape, found: &Json, expected: &Json) -> Json {
    if is_withheld(found) {
        expected.clone()
    } else {
        value(shape, found, expected)
    }
}

pub fn value(shape: &Shape, found: &Json, expected: &Json) -> Json {
    match (shape, found) {
        (Shape::Object(all), Json::Null) if !expected.is_null() => {
            Some(object(all, found, expected))
                .filter(|kept| contains(kept, expected))
                .unwrap_or_default()
        }
        (_, Json::Null) if is_zero(expected) => expected.clone(),
        (Shape::Json, _) => json(found, expected),
        (_, Json::Null) => Json::Null,
        (Shape::Object(all), _)
            if found.is_object() || all.iter().any(|field| field.variant.is_some()) =>
        {
            object(all, found, expected)
        }
        (Shape::List(element), Json::Array(items)) => {
            let items = items
                .iter()
                .enumerate()
                .map(|(index, item)| value(element, item, &expected[index]));
            items.filter(|item| !item.is_null()).collect()
        }
        (Shape::Map(element), Json::Object(entries)) => {
            let entries = entries
                .iter()
                .map(|(key, item)| (key.clone(), value(element, item, &expected[key])));
            Json::Object(entries.filter(|(_, item)| !item.is_null()).gather())
        }
        (Shape::String | Shape::Scalar { .. }, Json::String(_)) => found.clone(),
        (Shape::String | Shape::Scalar { .. }, _) => found.to_string().into(),
        (Shape::Bool, _) => fields::text(found, "")
            .and_then(|text| text.parse::<bool>().ok())
            .into(),
        (Shape::Number | Shape::Integer, _) => {
            let number = fields::text(found, "").and_then(|text| text.parse::<Number>().ok());
            let fits = |number: &Number| {
                *shape == Shape::Number || number.as_f64().is_some_and(|own| own.fract() == 0.0)
            };
            number.filter(fits).map_or(Json::Null, Json::Number)
        }
        _ => Json::Null,
    }
}

/// JSON text has no schema to say which members are the server's, so those that it adds are no change.
fn json(found: &Json, expected: &Json) -> Json {
    let wanted = expected
        .as_str()
        .and_then(|text| serde_json::from_str::<Json>(text).ok());
    match wanted {
        Some(wanted) if contains(found, &wanted) => expected.clone(),
        _ if found.is_null() => Json::Null,
        _ => found.to_string().into(),
    }
}

/// The variant that a reply is of. One that the document does not know is of none.
fn choose_variant<'a>(all: &'a [Field], reply: &Json, expected: &Json) -> Option<&'a String> {
    let score = |field: &'a Field| {
        let tags = field.variant.as_ref()?.tags.iter();
        let tags: Vec<_> = tags
            .filter_map(|(tag, values)| Some(values.contains(reply.get(tag)?)))
            .collect();
        let places = field
            .shape
            .fields()
            .iter()
            .filter_map(|inner| inner.receive.as_ref());
        let known = places
            .filter(|place| reply.pointer(place).is_some_and(|held| !held.is_null()))
            .count();
        let is_expected = !expected[&field.name].is_null();
        let is_as_expected = is_expected
            && contains(
                &value(&field.shape, reply, &expected[&field.name]),
                &expected[&field.name],
            );
        let is_possible = has_form(&field.shape, reply) && !tags.contains(&false);
        is_possible.then_some((
            (
                is_as_expected,
                tags.len(),
                known,
                is_expected,
                field.shape != Shape::Json,
            ),
            &field.name,
        ))
    };
    all.iter()
        .rev()
        .filter_map(score)
        .max_by_key(|(score, _)| *score)
        .map(|(_, name)| name)
}

fn has_form(shape: &Shape, reply: &Json) -> bool {
    match shape {
        Shape::String => reply.is_string(),
        Shape::Number | Shape::Integer => reply.is_number(),
        Shape::Bool => reply.is_boolean(),
        Shape::Scalar { .. } => reply.is_string() || reply.is_number() || reply.is_boolean(),
        Shape::Json => !reply.is_null(),
        Shape::List(_) => reply.is_array(),
        Shape::Map(_) | Shape::Object(_) => reply.is_object(),
    }
}

/// `plan`, with each computed attribute that it leaves open taken from `state`.
pub fn filled(all: &[Field], plan: &Json, state: &Json) -> Json {
    let attribute = |field: &Field| {
        let (planned, held) = (&plan[&field.name], &state[&field.name]);
        let value = match &field.shape {
            _ if planned.is_null() && field.computed => held.clone(),
            Shape::Object(inner) if !planned.is_null() => filled(inner, planned, held),
            _ => planned.clone(),
        };
        (field.name.clone(), value)
    };
    Json::Object(all.iter().map(attribute).gather())
}

/// Keeps what the plan promised of computed values. If the server has changed one, the next refresh shows it.
pub fn keep_stable(all: &[Field], state: &mut Json, plan: &Json, config: &Json) {
    for field in all
        .iter()
        .filter(|field| field.parameter.is_none() && !plan[&field.name].is_null())
    {
        let (planned, written) = (&plan[&field.name], &config[&field.name]);
        match (&field.shape, state.get_mut(&field.name)) {
            (_, Some(held)) if field.stable && written.is_null() => held.clone_from(planned),
            (Shape::Object(inner), Some(held)) => keep_stable(inner, held, planned, written),
            _ => {}
        }
    }
}
