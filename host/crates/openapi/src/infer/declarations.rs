//! Descriptions, validators and secrecy, from a schema's keywords.

use std::collections::{HashMap, HashSet};

use serde_json::{Number, Value as Json, json};
use tfwasm_model::{Attribute, Bounds, Equal, Undeclared, Value, check_attribute};

use super::fields::Sides;
use crate::{
    document::{Kind, Schema, items},
    model::{self, Field, Shape, is_simple, new_field, place_of},
    names, sample,
};

const MAX_DESCRIPTION_BYTES: usize = 500;
const MAX_PATTERN_BYTES: usize = 1000;

/// What the server sets once.
const FIXED: &[&str] = &["uid", "uuid", "created", "created_at", "created_on", "create_time", "creation_timestamp"];

/// A document's description as one line of bounded length.
pub fn prose(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(2 * MAX_DESCRIPTION_BYTES)];
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut line = words.collect::<Vec<_>>().join(" ");
    if line.len() > MAX_DESCRIPTION_BYTES {
        line.truncate(line.floor_char_boundary(MAX_DESCRIPTION_BYTES));
        match line.rfind(". ") {
            Some(end) => line.truncate(end + 1),
            None => line.push('…'),
        }
    }
    line
}

/// For each schema's identity, whether it has a secret at any depth.
pub(super) type Secrets = HashMap<Vec<usize>, bool>;

/// `noun` names the resource, for a field at its top level.
pub(super) fn add(field: &mut Field, sides: &Sides<'_>, noun: &str, secrets: &mut Secrets) {
    let Some(main) = sides.main() else { return };
    let leaf = innermost(main, &field.shape);
    let description = sides.all().map(|schema| schema.text("description")).find(|text| !text.is_empty());
    let description = prose(description.unwrap_or_default());
    let says_secret = field.name == "key" && ["secret key", "private key"].iter().any(|own| description.contains(own));
    let is_marked = sides.all().chain([&leaf]).any(|schema| {
        schema.text("format") == "password"
            || ["x-sensitive", "x-secret", "x-ms-secret"].iter().any(|key| schema.is(key))
    });
    let is_text = matches!(field.shape.innermost(), Shape::String | Shape::Scalar { .. } | Shape::Json);
    let hides_secret = *field.shape.innermost() == Shape::Json
        && *secrets.entry(leaf.identity()).or_insert_with(|| holds_secret(&leaf));
    let is_named_so = leaf.choices().is_empty() && (names::is_secret(&field.name, noun) || says_secret);

    let attribute = &mut field.extra.attribute;
    attribute.sensitive = is_marked || hides_secret || (is_text && is_named_so);
    let is_deprecated = main.is("deprecated") || description.starts_with("Deprecated");
    attribute.deprecated = (is_deprecated && sides.is_sent()).then(|| "The API's document marks it deprecated.".into());
    attribute.description = description;
    attribute.stable = (attribute.computed && FIXED.contains(&&*field.name)).then_some(true);
    let is_unordered = main.is("uniqueItems") || main.text("x-kubernetes-list-type") == "set";
    attribute.equal.extend((is_unordered && matches!(field.shape, Shape::List(_))).then_some(Equal::Order));
    if sides.is_sent() {
        let listed = main.get("examples").and_then(|examples| items(examples).first());
        field.extra.example = main.get("example").or(listed).or(main.get("default")).cloned();
        field.extra.format = leaf.text("format").into();
        add_validators(field, main, &leaf);
        field.cleared = match sides.update.as_ref().unwrap_or(main) {
            schema if schema.is_nullable() => schema.get("default").cloned().unwrap_or_default(),
            schema => schema.get("default").cloned().unwrap_or_else(|| blank(field)),
        };
    }
}

fn innermost<'a>(schema: &Schema<'a>, shape: &Shape) -> Schema<'a> {
    match shape {
        Shape::List(shape) | Shape::Map(shape) => schema.element().map_or(schema.clone(), |own| innermost(&own, shape)),
        _ => schema.clone(),
    }
}

fn holds_secret(schema: &Schema<'_>) -> bool {
    let (mut seen, mut waiting) = (HashSet::new(), vec![schema.clone()]);
    while let Some(schema) = waiting.pop().filter(|_| seen.len() < 200) {
        if !seen.insert(schema.identity()) {
            continue;
        }
        for (name, inner) in schema.sound_properties() {
            let is_named_so = || inner.choices().is_empty() && names::is_secret(&names::snake(name), "");
            match inner.kind() {
                Kind::String if inner.text("format") == "password" || is_named_so() => return true,
                Kind::Array | Kind::Map | Kind::Object | Kind::Union => waiting.push(inner),
                _ => {}
            }
        }
        waiting.extend(schema.element().into_iter().chain(schema.variants));
    }
    false
}

fn add_validators(field: &mut Field, whole: &Schema<'_>, leaf: &Schema<'_>) {
    let (shape, own) = (field.shape.innermost(), &mut field.extra.attribute);
    // A rule that the host cannot check is left to the server.
    let sound = |rule: Attribute| {
        let rule = Attribute { name: "rule".into(), optional: true, ..rule };
        if check_attribute(&rule).is_ok() { rule } else { Attribute::default() }
    };
    if matches!(shape, Shape::String | Shape::Integer | Shape::Number) {
        let fits = |choice: &&Json| Value::from_json(choice, &model::type_of(shape), Undeclared::Refuse).is_ok();
        own.one_of = leaf.choices().into_iter().filter(|choice| !choice.is_null()).filter(fits).cloned().collect();
    }
    let pattern = leaf.text("pattern");
    // Some documents write a pattern between slashes, which would match no value.
    let is_usable =
        (1..MAX_PATTERN_BYTES).contains(&pattern.len()) && !pattern.starts_with("/^") && !pattern.ends_with("$/");
    match shape {
        _ if !own.one_of.is_empty() => {}
        Shape::Integer | Shape::Number => {
            let step = |inward| (*shape == Shape::Integer).then_some(inward);
            let min = bound(leaf, "minimum", "exclusiveMinimum", step(1));
            let range = bounds(min, bound(leaf, "maximum", "exclusiveMaximum", step(-1)));
            own.range = sound(Attribute { range, ..Attribute::default() }).range;
        }
        Shape::String if is_usable => {
            own.pattern = sound(Attribute { pattern: Some(pattern.into()), ..Attribute::default() }).pattern;
        }
        _ => {}
    }
    let unit = match field.shape {
        Shape::String if own.one_of.is_empty() => "Length",
        Shape::List(_) => "Items",
        Shape::Map(_) => "Properties",
        _ => return,
    };
    let limit = |end: &str| usize::try_from(whole.get(&format!("{end}{unit}"))?.as_u64()?).ok();
    let length = bounds(limit("min").filter(|min| *min > 0), limit("max"));
    own.length = sound(Attribute { length, ..Attribute::default() }).length;
}

fn bounds<T>(min: Option<T>, max: Option<T>) -> Option<Bounds<T>> {
    (min.is_some() || max.is_some()).then_some(Bounds { min, max })
}

/// `inward` is the step from a bound that is excluded to the nearest whole number that is not.
fn bound(schema: &Schema<'_>, inclusive: &str, exclusive: &str, inward: Option<i64>) -> Option<Number> {
    let number = |keyword| schema.get(keyword).and_then(Json::as_number);
    let excluded = number(exclusive).or(number(inclusive).filter(|_| schema.is(exclusive)));
    let stepped = excluded.and_then(|bound| bound.as_i64()?.checked_add(inward?)).map(Number::from);
    stepped.or(excluded.or(number(inclusive)).cloned())
}

/// Many servers take null for "no change", so a value is cleared with a blank where one is allowed.
pub fn blank(field: &Field) -> Json {
    let attribute = &field.extra.attribute;
    let is_free_text = attribute.one_of.is_empty() && attribute.pattern.is_none() && field.extra.format.is_empty();
    match field.shape {
        _ if attribute.length.as_ref().is_some_and(|length| length.min.is_some()) => Json::Null,
        Shape::String if is_free_text => json!(""),
        Shape::Bool => json!(false),
        Shape::List(_) => json!([]),
        Shape::Map(_) => json!({}),
        _ => Json::Null,
    }
}

/// Makes a field required if there is a schema for that. One with a fixed value or a default fills itself.
pub(super) fn require(field: &mut Field, schema: Option<&Schema<'_>>) {
    let Some(schema) = schema else { return };
    let fixed = schema.only_choice().or(schema.get("default")).filter(|_| is_simple(&field.shape));
    let default = fixed.filter(|value| sample::is_valid(field, value)).cloned();
    make_required(field);
    let attribute = &mut field.extra.attribute;
    (attribute.required, attribute.optional, attribute.default) = (default.is_none(), default.is_some(), default);
}

pub fn make_required(field: &mut Field) {
    let attribute = &mut field.extra.attribute;
    (attribute.required, attribute.optional, attribute.computed) = (true, false, false);
    (attribute.default, attribute.stable, attribute.deprecated) = (None, None, None);
}

/// Inside a value that no read returns, there is nothing to compute or to keep.
pub fn make_plain(field: &mut Field) {
    if field.send.is_some() {
        let attribute = &mut field.extra.attribute;
        (attribute.computed, attribute.unreturned, attribute.stable) = (false, false, None);
    }
}

/// Takes a field out of the user's hands.
pub fn make_computed(field: &mut Field) {
    (field.send, field.in_create, field.in_update, field.needed) = (None, false, false, false);
    let Attribute { description, sensitive, key, unreturned, stable, equal, .. } =
        std::mem::take(&mut field.extra.attribute);
    field.extra.attribute =
        Attribute { computed: true, description, sensitive, key, unreturned, stable, equal, ..Attribute::default() };
    field.shape.fields_mut().into_iter().flatten().for_each(make_computed);
}

pub(super) fn is_file(schema: &Schema<'_>) -> bool {
    schema.text("type") == "file" || schema.text("format") == "binary"
}

/// An upload in a form.
pub fn file() -> Shape {
    let part = |(name, format): (&str, &str)| {
        let mut field = new_field(name, Shape::String);
        (field.send, field.in_create, field.in_update) = (Some(place_of(name)), true, true);
        (field.extra.attribute.required, field.extra.format) = (true, format.into());
        field
    };
    Shape::Object([("content_base64", "byte"), ("file_name", "")].map(part).into())
}
