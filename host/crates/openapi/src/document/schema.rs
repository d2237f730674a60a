//! One level of a JSON Schema, with its references and `allOf` worked in.

use std::{
    collections::{BTreeMap, BTreeSet},
    ptr,
};

use anyhow::{Result, ensure};
use serde_json::Value as Json;

use super::{Document, Parameter, items, members};

const MAX_PARTS: usize = 500;
const MAX_VARIANTS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    String,
    Integer,
    Number,
    Bool,
    /// Any of several of the above.
    Scalar,
    Array,
    Map,
    Object,
    Union,
    Any,
}

#[derive(Clone)]
pub struct Schema<'a> {
    document: &'a Document,
    /// The schemas that all apply. Where they disagree, the last counts.
    parts: Vec<&'a Json>,
    /// The part of a reference after its last `/`.
    pub name: Option<&'a str>,
    pub properties: BTreeMap<&'a str, Vec<&'a Json>>,
    pub required: BTreeSet<&'a str>,
    /// The alternatives of a `oneOf` or `anyOf` that differ in more than their validators.
    pub variants: Vec<Schema<'a>>,
}

impl Document {
    /// The schema that holds where all of `written` do.
    pub fn schema<'a>(&'a self, written: &[&'a Json]) -> Result<Schema<'a>> {
        let mut schema = Schema::empty(self);
        written.iter().try_for_each(|part| schema.include(part, &mut Vec::new()))?;
        schema.find_variants(&mut schema.parts.clone(), 0)?;
        Ok(schema)
    }
}

fn holds(parts: &[&Json], part: &Json) -> bool {
    parts.iter().any(|other| ptr::eq(*other, part))
}

fn alternatives(part: &Json) -> &[Json] {
    items(part.get("oneOf").unwrap_or(&part["anyOf"]))
}

impl<'a> Schema<'a> {
    fn empty(document: &'a Document) -> Self {
        let (parts, name, properties, required, variants) = Default::default();
        Schema { document, parts, name, properties, required, variants }
    }

    pub(super) fn of_form(document: &'a Document, fields: &[&Parameter<'a>]) -> Self {
        Schema {
            properties: fields.iter().map(|field| (field.name, vec![field.schema])).collect(),
            required: fields.iter().filter(|field| field.required).map(|field| field.name).collect(),
            ..Schema::empty(document)
        }
    }

    /// `entered` holds the parts that are being included, or that belong to the union around this one.
    fn include(&mut self, part: &'a Json, entered: &mut Vec<&'a Json>) -> Result<()> {
        if !part.is_object() || holds(entered, part) || holds(&self.parts, part) {
            return Ok(());
        }
        ensure!(entered.len() + self.parts.len() < MAX_PARTS, "a schema has more than the limit of {MAX_PARTS} parts");
        self.document.spend(1 + members(&part["properties"]).count() + self.parts.len() / 16)?;
        entered.push(part);
        if let Some(reference) = part["$ref"].as_str() {
            self.document.resolve(part)?;
            self.name = self.name.or(reference.rsplit('/').next());
            self.include(self.document.target(reference)?, entered)?;
        }
        items(&part["allOf"]).iter().try_for_each(|inner| self.include(inner, entered))?;
        entered.pop();
        self.parts.push(part);
        members(&part["properties"]).for_each(|(name, schema)| self.properties.entry(name).or_default().push(schema));
        self.required.extend(items(&part["required"]).iter().filter_map(Json::as_str));
        Ok(())
    }

    /// `seen` holds the parts of this union and those around it, which a variant may name as its base.
    fn find_variants(&mut self, seen: &mut Vec<&'a Json>, depth: usize) -> Result<()> {
        let Some(written) = self.parts.iter().rev().map(|part| alternatives(part)).find(|all| !all.is_empty()) else {
            return Ok(());
        };
        ensure!(depth < 4 && written.len() <= MAX_VARIANTS, "a union is too large or nests too deeply");
        let mut variants = Vec::new();
        for alternative in written {
            let mut variant = Schema::empty(self.document);
            variant.include(alternative, seen)?;
            let outer = seen.len();
            seen.extend(&variant.parts);
            variant.find_variants(seen, depth + 1)?;
            seen.truncate(outer);
            match variant.kind() {
                Kind::Union => variants.extend(std::mem::take(&mut variant.variants).iter().map(|v| variant.with(v))),
                _ if variant.types().eq(["null"]) || variant.choices() == [&Json::Null] => {}
                _ => variants.push(variant),
            }
            ensure!(variants.len() <= MAX_VARIANTS, "a union has more than the limit of {MAX_VARIANTS} variants");
        }
        // Beside a schema that says what it holds, these only add rules, or are a vaguer base.
        let is_settled = !self.properties.is_empty() || self.get("items").is_some();
        if is_settled && variants.iter().all(|variant| variant.properties.is_empty()) {
            return Ok(());
        }
        match &variants[..] {
            [only] => *self = Schema { variants: only.variants.clone(), ..only.with(self) },
            _ => self.variants = variants,
        }
        Ok(())
    }

    /// What holds where both do, without their variants.
    pub fn with(&self, other: &Schema<'a>) -> Schema<'a> {
        let mut both = Schema { variants: Vec::new(), name: other.name.or(self.name), ..self.clone() };
        both.parts.extend(&other.parts);
        other.properties.iter().for_each(|(name, parts)| both.properties.entry(name).or_default().extend(parts));
        both.required.extend(&other.required);
        both
    }

    /// One object with the properties of every variant.
    pub fn flattened(&self) -> Schema<'a> {
        let mut all = Schema { variants: Vec::new(), ..self.clone() };
        for (name, parts) in self.variants.iter().flat_map(|variant| &variant.properties) {
            all.properties.entry(name).or_insert_with(|| parts.clone());
        }
        all
    }

    /// A keyword's value.
    pub fn get(&self, keyword: &str) -> Option<&'a Json> {
        self.parts.iter().rev().find_map(|part| part.get(keyword))
    }

    pub fn text(&self, keyword: &str) -> &'a str {
        self.get(keyword).and_then(Json::as_str).unwrap_or_default()
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.get(keyword).is_some_and(|value| *value == true)
    }

    fn types(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let written = self.get("type").unwrap_or(&Json::Null);
        written.as_str().into_iter().chain(items(written).iter().filter_map(Json::as_str))
    }

    pub fn is_nullable(&self) -> bool {
        self.is("nullable") || self.is("x-nullable") || self.types().any(|name| name == "null")
    }

    /// The values that it may have, if it lists them.
    pub fn choices(&self) -> Vec<&'a Json> {
        let listed = || items(self.get("enum").unwrap_or(&Json::Null)).iter().collect();
        self.get("const").map_or_else(listed, |only| vec![only])
    }

    pub fn only_choice(&self) -> Option<&'a Json> {
        if let [only] = self.choices()[..] { Some(only) } else { None }
    }

    /// The simple kinds that it may be.
    pub fn scalars(&self) -> Vec<Kind> {
        let named = self.types().filter(|name| *name != "null").map(kind_named);
        let mut kinds: Vec<_> = named.chain(self.variants.iter().flat_map(Schema::scalars)).collect();
        if self.text("format") == "int-or-string" || self.is("x-kubernetes-int-or-string") {
            kinds = vec![Kind::Integer, Kind::String];
        }
        if kinds.is_empty() {
            kinds.extend(self.choices().into_iter().filter_map(kind_of));
        }
        // Some documents leave the type out, and show it by rules that only a string has.
        if kinds.is_empty() && ["pattern", "maxLength", "minLength"].iter().any(|rule| self.get(rule).is_some()) {
            kinds.push(Kind::String);
        }
        kinds.sort_by_key(|kind| *kind as u8);
        kinds.dedup();
        kinds
    }

    pub fn kind(&self) -> Kind {
        let is_simple = |kind: Kind| (kind as u8) <= Kind::Scalar as u8;
        let (kinds, has_type) = (self.scalars(), self.types().next().is_some());
        let is_plain = has_type && kinds.iter().all(|kind| is_simple(*kind));
        if !is_plain && self.variants.iter().any(|variant| !is_simple(variant.kind())) {
            let has_detail = self.variants.iter().any(|variant| matches!(variant.kind(), Kind::Object | Kind::Array));
            let is_vague = self.variants.iter().all(|variant| variant.properties.is_empty())
                && self.variants.iter().any(|variant| variant.kind() == Kind::Any);
            return if has_detail && !is_vague { Kind::Union } else { Kind::Any };
        }
        match kinds[..] {
            [] | [Kind::Object] if !self.properties.is_empty() => Kind::Object,
            [] | [Kind::Object] if self.get("additionalProperties").is_some_and(|any| members(any).count() > 0) => {
                Kind::Map
            }
            [] if self.get("items").is_some() => Kind::Array,
            [] | [Kind::Object] => Kind::Any,
            [only] => only,
            [Kind::Integer, Kind::Number] => Kind::Number,
            _ if kinds.iter().all(|kind| is_simple(*kind)) => Kind::Scalar,
            _ => Kind::Any,
        }
    }

    pub fn property(&self, name: &str) -> Result<Option<Schema<'a>>> {
        self.properties.get(name).map(|parts| self.document.schema(parts)).transpose()
    }

    /// The properties whose schemas are sound.
    pub fn sound_properties(&self) -> impl Iterator<Item = (&'a str, Schema<'a>)> {
        self.properties.iter().filter_map(|(name, parts)| Some((*name, self.document.schema(parts).ok()?)))
    }

    /// The schema of an array's items or a map's values.
    pub fn element(&self) -> Result<Schema<'a>> {
        let keyword = if self.kind() == Kind::Array { "items" } else { "additionalProperties" };
        self.document.schema(&self.parts.iter().filter_map(|part| part.get(keyword)).collect::<Vec<_>>())
    }

    /// The same for two uses of one schema, however each is wrapped.
    pub fn identity(&self) -> Vec<usize> {
        let keywords = ["properties", "items", "additionalProperties", "oneOf", "anyOf"];
        let structural = self.parts.iter().filter(|part| keywords.iter().any(|keyword| part.get(keyword).is_some()));
        structural.map(|part| ptr::from_ref(*part).addr()).collect()
    }
}

fn kind_named(name: &str) -> Kind {
    match name {
        "string" | "file" => Kind::String,
        "integer" => Kind::Integer,
        "number" => Kind::Number,
        "boolean" => Kind::Bool,
        "array" => Kind::Array,
        "object" => Kind::Object,
        _ => Kind::Any,
    }
}

fn kind_of(value: &Json) -> Option<Kind> {
    match value {
        Json::Null => None,
        Json::String(_) => Some(Kind::String),
        Json::Number(_) => Some(Kind::Number),
        Json::Bool(_) => Some(Kind::Bool),
        _ => Some(Kind::Any),
    }
}
