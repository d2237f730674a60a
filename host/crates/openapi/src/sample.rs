//! A value that a simple attribute accepts.

use serde_json::{Value as Json, json};
use tfwasm_model::{Attribute, Equal, Type, Undeclared, Value, validate};

use crate::model::{self, Field, Shape};

/// Marks what a test made, should it be left behind.
const TEXT: &str = "tfwasm-example";
const MAX_BYTES: usize = 200;

pub fn is_valid(field: &Field, value: &Json) -> bool {
    suits(&model::attribute(field), value)
}

fn suits(attribute: &Attribute, value: &Json) -> bool {
    let Attribute { ty, one_of, range, pattern, length, .. } = attribute.clone();
    let alone = Type::Object(vec![Attribute { one_of, range, pattern, length, ..Attribute::new("it", ty) }]);
    let typed = Value::from_json(&json!({"it": value}), &alone, Undeclared::Refuse);
    !value.is_null() && typed.is_ok_and(|typed| validate(&typed, &alone).is_empty())
}

/// A value for a field that holds no object, if any of the usual ones passes its validators.
pub fn of(field: &Field) -> Option<Json> {
    match field.shape.innermost() {
        Shape::Json => first_suiting(&model::attribute(field), None, &["{}"]),
        _ => {
            let text = formatted(&field.name, &field.extra.format).unwrap_or(TEXT);
            first_suiting(&model::attribute(field), field.extra.example.clone(), &[text, "example"])
        }
    }
}

/// As [`of`], from the declarations alone.
pub fn of_attribute(attribute: &Attribute) -> Option<Json> {
    let text = if attribute.equal.contains(&Equal::Json) { Some("{}") } else { formatted(&attribute.name, "") };
    first_suiting(attribute, None, &[text.unwrap_or("example"), "example"])
}

fn first_suiting(attribute: &Attribute, documented: Option<Json>, texts: &[&str]) -> Option<Json> {
    let bounds = attribute.range.iter().flat_map(|range| [&range.min, &range.max]).flatten().cloned().map(Json::Number);
    let usual: Vec<Json> = match attribute.ty.innermost() {
        Type::String => texts.iter().copied().map(Json::from).collect(),
        Type::Bool => vec![json!(false)],
        Type::Dynamic => vec![json!({})],
        _ => [json!(1)].into_iter().chain(bounds).collect(),
    };
    let elements = attribute.one_of.iter().cloned().chain(usual).map(|element| wrapped(&attribute.ty, element));
    let is_tidy = |value: &Json| {
        let text = value.to_string();
        text.len() <= MAX_BYTES && !text.contains(['\\', '\u{7f}']) && text != "\"\""
    };
    documented.into_iter().chain(elements).find(|value| is_tidy(value) && suits(attribute, value))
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

fn wrapped(ty: &Type, element: Json) -> Json {
    match ty {
        Type::List(inner) | Type::Set(inner) => json!([wrapped(inner, element)]),
        Type::Map(inner) => json!({"example": wrapped(inner, element)}),
        _ => element,
    }
}

fn formatted(name: &str, format: &str) -> Option<&'static str> {
    let is_named = |word: &str| name.split('_').any(|own| own.trim_end_matches('s') == word);
    Some(match format {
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
        _ => return None,
    })
}
