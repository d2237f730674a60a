//! An API for any schema, which takes every liberty that the declarations allow.

use fastrand::Rng;
use serde_json::Value as Json;
use tfwasm_model::{Attribute, Equal, Type, Value};

use super::cases::{TAG, value};

/// The object that the API keeps for a plan: what is left to it gets a value.
pub fn completed(rng: &mut Rng, plan: &Value, ty: &Type) -> Value {
    // A computed value in the plan may have been kept as stable, nulls included.
    plan.map_fields(ty, &mut |a, field| match a.computed {
        true if field.is_null() => chosen(rng, a, field),
        true => field.clone(),
        false => completed(rng, field, &a.ty),
    })
}

/// A value of the API's own choosing, unless `given` is one, with nothing inside it left open.
fn chosen(rng: &mut Rng, a: &Attribute, given: &Value) -> Value {
    let chosen = match given {
        Value::Null if a.computed => {
            std::iter::repeat_with(|| value(rng, &a.ty)).take(20).find(|value| !is_blank(value))
        }
        Value::Null => a.default_value(),
        _ => Some(given.clone()),
    };
    chosen.unwrap_or_default().map_fields(&a.ty, &mut |inner, field| self::chosen(rng, inner, field))
}

fn is_blank(value: &Value) -> bool {
    value.is_empty() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// The object in a reply. Only a write shows what was computed and is otherwise never returned.
pub fn shown(rng: &mut Rng, held: &Value, ty: &Type, after_write: bool) -> Value {
    held.map_fields(ty, &mut |a, field| match a.unreturned && !(after_write && a.computed) {
        true => Value::Null,
        false => {
            let inside = shown(rng, field, &a.ty, after_write);
            respelled(rng, a, &inside, a.block.is_none())
        }
    })
}

/// Another spelling of a value. `blurs` lets null and empty stand for each other.
pub fn respelled(rng: &mut Rng, a: &Attribute, value: &Value, blurs: bool) -> Value {
    let has = |rule| a.equal.contains(&rule);
    let text = |value: &Value| {
        let Value::String(text) = value else { return value.clone() };
        let text = if has(Equal::Case) { text.to_uppercase() } else { text.to_string() };
        let text = if has(Equal::Trim) { format!("{text}\n") } else { text };
        let json = text.parse::<Json>().ok().filter(|_| has(Equal::Json));
        Value::string(&json.map_or(text, |json| format!("{json:#}")))
    };
    let blurs = blurs && !a.keep_empty;
    match (value, &a.ty) {
        _ if rng.bool() => value.clone(),
        (Value::Null, Type::String) if blurs => Value::string(""),
        (Value::Null, Type::List(_) | Type::Set(_)) if blurs => Value::List(Vec::new()),
        (Value::Object(fields), _) if blurs && fields.iter().all(Value::is_null) => Value::Null,
        (Value::Object(_), _) => value.clone(),
        _ if blurs && value.is_empty() => Value::Null,
        (Value::List(items), _) if has(Equal::Order) => Value::List(items.iter().rev().map(text).collect()),
        (Value::List(items), ty) => Value::sequence(ty, items.iter().map(text).collect()),
        (Value::Map(entries), _) => Value::Map(entries.iter().map(|(key, item)| (key.clone(), text(item))).collect()),
        _ => text(value),
    }
}

/// Whether the API holds what a configuration asks for. This shares no code with the planner.
pub fn satisfies(attributes: &[Attribute], config: &Value, held: &Value) -> bool {
    attributes.iter().enumerate().all(|(index, a)| {
        let default = a.default_value().filter(|_| !config.is_null() && config.at(index).is_null());
        let (wanted, held) = (default.as_ref().unwrap_or(config.at(index)), held.at(index));
        match a.ty.nested() {
            _ if a.write_only || (a.computed && wanted.is_null()) => true,
            None => meaning(a, wanted) == meaning(a, held),
            Some(inner) if a.ty.element().is_none() => satisfies(inner, wanted, held),
            Some(inner) => {
                let [wanted, held] = [wanted, held].map(|collection| {
                    let mut elements: Vec<_> = collection.children().collect();
                    elements.sort_by_key(|element| inner.iter().position(|a| a.name == TAG).map(|tag| element.at(tag)));
                    elements
                });
                wanted.len() == held.len()
                    && wanted.iter().zip(held).all(|(wanted, held)| satisfies(inner, wanted, held))
            }
        }
    })
}

fn meaning(a: &Attribute, value: &Value) -> String {
    let has = |rule| a.equal.contains(&rule);
    let plain = |json: &mut Json| {
        let Json::String(text) = json else { return };
        *text = if has(Equal::Case) { text.to_lowercase() } else { text.clone() };
        *text = if has(Equal::Trim) { text.trim().to_owned() } else { text.clone() };
        *text = text.parse::<Json>().ok().filter(|_| has(Equal::Json)).map_or(text.clone(), |json| json.to_string());
    };
    let mut json: Json = value.to_json(&a.ty).parse().unwrap();
    match &mut json {
        Json::Object(entries) => entries.values_mut().for_each(plain),
        Json::Array(items) => {
            items.iter_mut().for_each(plain);
            let is_set = matches!(a.ty, Type::Set(_));
            if is_set || has(Equal::Order) {
                items.sort_by_key(Json::to_string);
                items.dedup_by(|left, right| is_set && left == right);
            }
        }
        other => plain(other),
    }
    let text = json.to_string();
    if !a.keep_empty && ["\"\"", "[]", "{}"].contains(&&*text) { "null".to_owned() } else { text }
}
