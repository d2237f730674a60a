//! From attributes to a request's body.

use tfwasm_description::{Field, Shape};
use tfwasm_engine::{Gather, fields};
use tfwasm_sdk::{Error, Json, Number, Result, json, serde_json};

/// Which fields a body holds.
pub type Wanted = fn(&Field) -> bool;

/// The body for `values`, which is null if the resource sends none.
pub fn body(all: &[Field], values: &Json, wanted: Wanted) -> Result<Json> {
    let mut body = Json::Null;
    for field in all.iter().filter(|field| wanted(field)) {
        let Some(place) = &field.send else { continue };
        if body.is_null() && !place.is_empty() {
            body = json!({});
        }
        let value = value(&field.shape, &values[&field.name], wanted);
        let value = value.map_err(|error| error.context(format!("in {}", field.name)))?;
        if !value.is_null() {
            put(&mut body, place, value);
        }
    }
    Ok(body)
}

/// A variant, or a key that was lifted out of an object, shares its place with other fields.
fn put(body: &mut Json, place: &str, value: Json) {
    match body.pointer_mut(place) {
        Some(shared) if shared.is_object() && value.is_object() => fields::lay_over(shared, &value),
        _ => fields::put(body, place, value),
    }
}

fn value(shape: &Shape, given: &Json, wanted: Wanted) -> Result<Json> {
    match (shape, given) {
        (_, Json::Null) => Ok(Json::Null),
        (Shape::Object(all), _) => body(all, given, wanted),
        (Shape::List(element), Json::Array(items)) => items
            .iter()
            .map(|item| value(element, item, wanted))
            .collect(),
        (Shape::Map(element), Json::Object(entries)) => {
            fields::try_map_members(entries, |item| value(element, item, wanted))
        }
        (Shape::Json, Json::String(text)) => serde_json::from_str(text)
            .map_err(|_| Error::new("this attribute takes JSON text; write it with jsonencode()")),
        (
            &Shape::Scalar {
                fractions,
                integers,
                bools,
            },
            Json::String(text),
        ) => {
            let number = text
                .parse::<Number>()
                .ok()
                .filter(|number| number.to_string() == *text);
            let number = number.filter(|number| fractions || (integers && !number.is_f64()));
            let flag = text.parse::<bool>().ok().filter(|_| bools);
            Ok(number
                .map(Json::Number)
                .or(flag.map(Json::Bool))
                .unwrap_or_else(|| given.clone()))
        }
        _ => Ok(given.clone()),
    }
}

/// The two sides of an update.
pub struct Change<'a> {
    /// The removable attributes that the user had set.
    pub configured: &'a [String],
    /// Whether a value with no blank is cleared by sending null. Otherwise it is left out.
    pub sends_null: bool,
}

impl Change<'_> {
    /// The prior values that are the user's, now or until now. The rest are the server's to keep.
    pub fn ours(&self, all: &[Field], prior: &Json, plan: &Json, path: &str) -> Json {
        let own = |field: &Field| {
            let (was, now, path) = (
                &prior[&field.name],
                &plan[&field.name],
                fields::member(path, &field.name),
            );
            let value = match &field.shape {
                Shape::Object(inner) if !was.is_null() && !now.is_null() => {
                    self.ours(inner, was, now, &path)
                }
                _ if !now.is_null() || self.was_set(field, &path) => was.clone(),
                _ => Json::Null,
            };
            (field.name.clone(), value)
        };
        Json::Object(all.iter().map(own).gather())
    }

    fn was_set(&self, field: &Field, path: &String) -> bool {
        !field.computed || self.configured.contains(path)
    }

    /// Adds to `body` what clears each removed value, and the prior value of each that an update needs.
    pub fn complete(
        &self,
        body: &mut Json,
        all: &[Field],
        [prior, plan]: [&Json; 2],
        path: &str,
    ) -> Result<()> {
        for field in all
            .iter()
            .filter(|field| field.in_update && !prior[&field.name].is_null())
        {
            let (was, now, path) = (
                &prior[&field.name],
                &plan[&field.name],
                fields::member(path, &field.name),
            );
            let Some(place) = &field.send else { continue };
            let is_removed = self.was_set(field, &path)
                && field.variant.is_none()
                && body.pointer(place).is_none();
            match (&field.shape, body.pointer_mut(place)) {
                (Shape::Object(inner), Some(part)) if !now.is_null() => {
                    self.complete(part, inner, [was, now], &path)?
                }
                _ if !now.is_null() => {}
                _ if is_removed && (!field.cleared.is_null() || self.sends_null) => {
                    put(body, place, field.cleared.clone())
                }
                _ if field.needed => put(
                    body,
                    place,
                    value(&field.shape, was, |field| field.in_update)?,
                ),
                _ => {}
            }
        }
        Ok(())
    }
}
