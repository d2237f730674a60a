//! A union is an object with one attribute for each variant, of which exactly one is set.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value as Json;
use tfwasm_description::Variant;

use super::fields::{Sides, Walk};
use crate::{
    document::{Kind, Schema, members, plain},
    model::{Field, Shape, place_of},
    names,
};

type Tags = BTreeMap<String, Vec<Json>>;

/// One alternative, with all that its union says.
struct Alternative<'a> {
    schema: Schema<'a>,
    name: String,
    tags: Tags,
}

impl<'a> Alternative<'a> {
    fn new(union: &Schema<'a>, variant: &Schema<'a>) -> Self {
        let schema = if variant.kind() == Kind::Object { union.with(variant) } else { variant.clone() };
        let fixed = schema.sound_properties().filter_map(|(name, inner)| Some((name, inner.only_choice()?)));
        let mut tags: Tags = fixed.map(|(name, value)| (name.into(), vec![value.clone()])).collect();
        let discriminator = union.get("discriminator").unwrap_or(&Json::Null);
        if let Some((property, own)) = discriminator["propertyName"].as_str().zip(variant.name) {
            let mapped = members(&discriminator["mapping"]).filter(|(_, to)| plain(to).rsplit('/').next() == Some(own));
            let mut values: Vec<Json> = mapped.map(|(value, _)| value.into()).collect();
            let is_open = schema.property(property).ok().flatten().is_none_or(|tag| tag.choices().is_empty());
            values.extend((values.is_empty() && is_open).then(|| own.into()));
            tags.extend((!values.is_empty()).then(|| (property.into(), values)));
        }
        let title = Some(variant.text("title")).filter(|title| (1..40).contains(&title.len()));
        Alternative { name: names::snake(title.or(variant.name).unwrap_or(unnamed(variant))), schema, tags }
    }

    /// The variant of another side's union that stands for this one.
    fn counterpart(&self, others: &[Alternative<'a>]) -> Option<Schema<'a>> {
        let agrees = |other: &&Alternative<'a>| {
            let is_same = |(tag, values): (&String, _)| other.tags.get(tag).is_none_or(|theirs| theirs == values);
            other.schema.kind() == self.schema.kind() && self.tags.iter().all(is_same)
        };
        let likeness = |other: &&Alternative<'a>| {
            let (ours, theirs) = (&self.schema.properties, &other.schema.properties);
            let shared = theirs.keys().filter(|name| ours.contains_key(*name)).count();
            (other.schema.identity() == self.schema.identity(), other.name == self.name, shared)
        };
        others.iter().rev().filter(agrees).max_by_key(likeness).map(|other| other.schema.clone())
    }
}

fn alternatives<'a>(union: &Schema<'a>) -> Vec<Alternative<'a>> {
    let mut all: Vec<_> = union.variants.iter().map(|variant| Alternative::new(union, variant)).collect();
    // The best names are the values of a member that tells every object apart.
    let objects: Vec<_> = all.iter().filter(|one| one.schema.kind() == Kind::Object).collect();
    let values = |tag: &str| objects.iter().filter_map(|one| one.tags.get(tag)?[0].as_str()).collect::<BTreeSet<_>>();
    let mut tags = objects.first().into_iter().flat_map(|first| first.tags.keys());
    if let Some(tag) = tags.find(|tag| values(tag).len() == objects.len()).cloned() {
        for one in &mut all {
            one.name = one.tags.get(&tag).map_or(one.name.clone(), |values| names::snake(&plain(&values[0])));
        }
    }
    all
}

fn unnamed<'a>(variant: &Schema<'a>) -> &'a str {
    match variant.kind() {
        Kind::Object => variant.required.iter().chain(variant.properties.keys()).next().map_or("object", |name| name),
        Kind::Array => "list",
        Kind::Map => "map",
        Kind::Bool => "bool",
        Kind::Integer | Kind::Number => "number",
        Kind::String | Kind::Scalar => "string",
        Kind::Union | Kind::Any => "json",
    }
}

impl Walk<'_> {
    pub fn union<'a>(&mut self, sides: &Sides<'a>, depth: usize) -> Result<Vec<Field>> {
        let all = [&sides.create, &sides.update, &sides.read, &sides.made];
        let all = all.map(|side| side.as_ref().map(|whole| (whole, alternatives(whole))));
        let mut fields = Vec::<Field>::new();
        for ours in all.iter().flatten().take(1).flat_map(|(_, main)| main) {
            let [create, update, read, made] = all.each_ref().map(|side| match side.as_ref()? {
                (whole, others) if others.is_empty() => (whole.kind() == ours.schema.kind()).then(|| (*whole).clone()),
                (_, others) if others.iter().any(|other| std::ptr::eq(other, ours)) => Some(ours.schema.clone()),
                (_, others) => ours.counterpart(others),
            });
            let name = names::free(&ours.name, |name| fields.iter().any(|field| field.name == name));
            let own = Sides { create, update, read, made };
            let mut field = self.field(&name, "", &own, sides.update.is_some(), depth + 1)?;
            field.extra.attribute.computed &= !sides.is_sent();
            field.extra.attribute.keep_empty = true;
            field.variant = Some(Variant { tags: ours.tags.clone() });
            fill_tags(&mut field, &ours.tags);
            fields.push(field);
        }
        Ok(fields)
    }

    /// At the top, what all variants have in common stands beside them, since a key must.
    pub fn top_union(&mut self, sides: &Sides<'_>, depth: usize) -> Result<Vec<Field>> {
        let mut variants = self.union(sides, depth)?;
        variants.retain(|variant| matches!(variant.shape, Shape::Object(_)));
        let is_alike = |one: &Field, other: &Field| {
            let (ours, theirs) = (&one.extra.attribute, &other.extra.attribute);
            (&one.name, &one.shape, &one.send, &one.receive) == (&other.name, &other.shape, &other.send, &other.receive)
                && (ours.required, &ours.one_of, &ours.default) == (theirs.required, &theirs.one_of, &theirs.default)
        };
        let is_common =
            |field: &&Field| variants.iter().all(|v| v.shape.fields().iter().any(|own| is_alike(field, own)));
        let first = variants.iter().take(1).flat_map(|first| first.shape.fields());
        let mut common: Vec<_> = first.filter(is_common).cloned().collect();
        for fields in variants.iter_mut().filter_map(|variant| variant.shape.fields_mut()) {
            fields.retain(|field| common.iter().all(|other| other.name != field.name));
        }
        // A variant with nothing of its own cannot be written, so then none has to be.
        let is_own = |variant: &Field| variant.shape.fields().iter().any(|field| field.send.is_some());
        if variants.is_empty() || !variants.iter().all(is_own) {
            return self.object(sides, depth);
        }
        for mut variant in variants {
            variant.name = names::free(&variant.name, |name| common.iter().any(|field| field.name == name));
            common.push(variant);
        }
        Ok(common)
    }
}

/// Choosing a variant sets the members that mark it.
fn fill_tags(variant: &mut Field, tags: &Tags) {
    let Shape::Object(fields) = &mut variant.shape else { return };
    for (member, values) in tags.iter().filter(|(_, values)| values.iter().all(Json::is_string)) {
        let is_tag = |field: &&mut Field| field.send == Some(place_of(member)) && field.shape == Shape::String;
        if let Some(attribute) = fields.iter_mut().find(is_tag).map(|field| &mut field.extra.attribute) {
            (attribute.required, attribute.optional, attribute.computed) = (false, true, false);
            (attribute.default, attribute.one_of) = (Some(values[0].clone()), values.clone());
            (attribute.pattern, attribute.length, attribute.stable) = (None, None, None);
        }
    }
}
