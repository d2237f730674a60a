//! Values that are the same but for their form: case, surrounding space, JSON layout, number or time format.

use serde_json::Value as Json;

use super::compare::untyped;
use crate::{Gather, Number, Type, Undeclared, Value, parse_json};

/// Whether two JSON values differ in form at most.
pub fn same_form(left: &Json, right: &Json) -> bool {
    let [left, right] = [left, right].map(|json| Value::from_json(json, &Type::Dynamic, Undeclared::Refuse).ok());
    left.zip(right).is_some_and(|(left, right)| formless(&left, &Type::Dynamic) == formless(&right, &Type::Dynamic))
}

/// One value for all the forms of this one. Order counts, but in a set.
pub fn formless(value: &Value, ty: &Type) -> Value {
    match value {
        Value::Dynamic(_) => formless(&untyped(value, ty), &Type::Dynamic),
        Value::String(text) => formless_text(text.trim()),
        Value::Map(entries) => {
            let element = ty.element().unwrap_or(&Type::Dynamic);
            Value::Map(entries.iter().map(|(key, item)| (key.clone(), formless(item, element))).gather())
        }
        Value::List(items) => {
            let item = |(index, item)| formless(item, ty.item(index).unwrap_or(&Type::Dynamic));
            Value::sequence(ty, items.iter().enumerate().map(item).collect())
        }
        other => other.clone(),
    }
}

fn formless_text(text: &str) -> Value {
    let text = text.to_lowercase();
    let as_json = || {
        let json = parse_json(text.as_bytes()).ok().filter(|json: &Json| !json.is_string() && !json.is_null())?;
        Some(untyped(&Value::from_json(&json, &Type::Dynamic, Undeclared::Refuse).ok()?, &Type::Dynamic))
    };
    let as_number = || text.parse::<Number>().ok().map(Value::Number);
    as_number().or_else(as_json).or_else(|| as_time(&text)).unwrap_or_else(|| Value::string(&text))
}

/// An RFC 3339 time, one without its zone, or a date, as an instant in UTC.
fn as_time(text: &str) -> Option<Value> {
    let completed = ["", "z", "t00:00:00z"].iter().map(|end| format!("{text}{end}"));
    let time = completed
        .take_while(|text| text.len() < 64)
        .find_map(|text| chrono::DateTime::parse_from_rfc3339(&text).ok())?;
    Some(Value::string(&format!("@{}.{}", time.timestamp(), time.timestamp_subsec_nanos())))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_form_may_differ() {
        for (left, right) in [
            (json!(" Ann\n"), json!("ann")),
            (json!("{\"a\": 1, \"b\": 2}"), json!("{\"b\":2,\"a\":1.0}")),
            (json!("1.50"), json!(1.5)),
            (json!({"on": ["True"]}), json!({"on": [true]})),
            (json!("2030-01-01T02:00:00+02:00"), json!("2030-01-01 00:00:00.000Z")),
            (json!("2030-01-01"), json!("2030-01-01T00:00:00Z")),
        ] {
            assert!(same_form(&left, &right), "{left} and {right}");
        }
        for (left, right) in [
            (json!("#F00"), json!("ff0000")),
            (json!(["a", "b"]), json!(["b", "a"])),
            (json!("2030-01-01T02:00:00Z"), json!("2030-01-01T02:00:00+02:00")),
            (json!("null"), json!(null)),
        ] {
            assert!(!same_form(&left, &right), "{left} and {right}");
        }
    }
}
