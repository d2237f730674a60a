//! A value that a simple attribute accepts.

use serde_json::{Value as Json, json};
use tfwasm_model::{Attribute, Type, Undeclared, Value, validate};

use crate::model::{self, Field, Shape};

/// Marks what a test made, should it be left behind.
const TEXT: &str = "tfwasm-example";
const MAX_BYTES: usize = 200;

pub fn is_valid(field: &Field, value: &Json) -> bool {
    let Attribute { ty, one_of, range, pattern, length, .. } = model::attribute(field);
    let alone = Type::Object(vec![Attribute { one_of, range, pattern, length, ..Attribute::new("it", ty) }]);
    let typed = Value::from_json(&json!({"it": value}), &alone, Undeclared::Refuse);
    !value.is_null() && typed.is_ok_and(|typed| validate(&typed, &alone).is_empty())
}

/// A value for a field that holds no object, if any of the usual ones passes its validators.
pub fn of(field: &Field) -> Option<Json> {
    let attribute = &field.extra.attribute;
    let bounds = attribute.range.iter().flat_map(|range| [&range.min, &range.max]).flatten().cloned().map(Json::Number);
    let usual: Vec<Json> = match field.shape.innermost() {
        Shape::String | Shape::Scalar { .. } => vec![formatted(field).into(), "example".into()],
        Shape::Json => vec![json!("{}")],
        Shape::Bool => vec![json!(false)],
        _ => [json!(1)].into_iter().chain(bounds).collect(),
    };
    let elements = attribute.one_of.iter().cloned().chain(usual).map(|element| wrapped(&field.shape, element));
    let is_json = *field.shape.innermost() == Shape::Json;
    let is_tidy = |value: &Json| {
        let text = value.to_string();
        text.len() <= MAX_BYTES && !text.contains(['\\', '\u{7f}']) && text != "\"\""
    };
    let documented = field.extra.example.clone().filter(|_| !is_json);
    documented.into_iter().chain(elements).find(|value| is_tidy(value) && is_valid(field, value))
}

/// Another value for an update to set, if `first` is of a kind in which one is as good as the next.
pub fn second(field: &Field, first: &Json) -> Option<Json> {
    let is_colour = |text: &str| text.strip_prefix('#').is_some_and(|digits| u32::from_str_radix(digits, 16).is_ok());
    let other = match first.as_str()? {
        text if is_colour(text) => "#cc6600",
        _ if field.extra.format == "date-time" => "2031-02-03T04:05:06Z",
        _ => return None,
    };
    Some(json!(other)).filter(|other| other != first && is_valid(field, other))
}

fn wrapped(shape: &Shape, element: Json) -> Json {
    match shape {
        Shape::List(inner) => json!([wrapped(inner, element)]),
        Shape::Map(inner) => json!({"example": wrapped(inner, element)}),
        _ => element,
    }
}

fn formatted(field: &Field) -> &'static str {
    let is_named = |word: &str| field.name.split('_').any(|own| own.trim_end_matches('s') == word);
    match &*field.extra.format {
        "date-time" => "2030-01-02T03:04:05Z",
        "date" => "2030-01-02",
        "uuid" => "00000000-0000-4000-8000-000000000000",
        "byte" => "ZXhhbXBsZQ==",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "hostname" => "www.example.com",
        format if format == "email" || is_named("email") => "someone@example.com",
        format if format.starts_with("ur") || is_named("url") || is_named("uri") => "https://example.com/",
        _ if is_named("color") || is_named("colour") => "#0066cc",
        _ => TEXT,
    }
}
