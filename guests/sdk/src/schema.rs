//! Static descriptions of types. Conversions walk these tables, so that little code is generated
//! for each model and components stay small.

#![allow(missing_docs)]

use crate::{Json, Result};

pub enum Type {
    String,
    Text(&'static Spelling),
    Number,
    Integer {
        min: &'static str,
        max: &'static str,
    },
    Bool,
    Dynamic,
    Choice(&'static [Choice]),
    Nullable(&'static Type),
    List(&'static Type),
    Set(&'static Type),
    Map(&'static Type),
    Tuple(&'static [&'static Type]),
    Object(&'static Object),
}

/// How a parsed type is written as a string.
pub struct Spelling {
    /// See [`Type::blank`].
    pub blank: Option<&'static str>,
    /// Parses a string, and writes it again.
    pub usual: fn(&Json) -> Result<Json>,
}

/// A variant of a unit enum, as Terraform and the API spell it.
pub struct Choice {
    pub name: &'static str,
    pub api: &'static str,
}

pub struct Object {
    /// The Rust path, which tells one model from another.
    pub id: &'static str,
    pub name: &'static str,
    /// The manifest's members for the struct as a whole, as JSON.
    pub declared: &'static str,
    pub fields: &'static [Field],
    /// Set for an enum with data. Each field is then a variant, and its `send` the API's name for it.
    pub union: Option<Tagging>,
}

/// How an API tells a union's variants apart. The places are JSON Pointers.
#[derive(Clone, Copy, PartialEq)]
pub enum Tagging {
    /// `{"http": {…}}`
    External,
    /// `{"type": "http", …}`, or with `content`, `{"type": "http", "config": {…}}`
    Tag {
        tag: &'static str,
        content: Option<&'static str>,
    },
    /// By the data alone.
    Untagged,
}

pub struct Field {
    pub name: &'static str,
    pub ty: &'static Type,
    /// The manifest's members other than the type, as JSON.
    pub declared: &'static str,
    /// JSON Pointers into a request's body and into a reply.
    pub send: Option<&'static str>,
    pub receive: Option<&'static str>,
    pub key: bool,
    pub required: bool,
    /// The user may leave it out, and it then has no value.
    pub omissible: bool,
    pub write_only: bool,
    pub unreturned: bool,
    /// A variant with no data, which is `true` when chosen.
    pub unit: bool,
    pub canonical: Option<fn(&Json) -> Result<Json>>,
}

impl Type {
    pub const fn is_nullable(&self) -> bool {
        matches!(self, Type::Nullable(_))
    }

    pub const fn non_null(&self) -> &Type {
        match self {
            Type::Nullable(inner) => inner.non_null(),
            other => other,
        }
    }

    pub const fn element(&self) -> Option<&Type> {
        match self.non_null() {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    pub const fn innermost(&self) -> &Type {
        match self.element() {
            Some(element) => element.innermost(),
            None => self.non_null(),
        }
    }

    pub const fn is_string(&self) -> bool {
        matches!(
            self.non_null(),
            Type::String | Type::Text(_) | Type::Choice(_)
        )
    }

    pub const fn is_number(&self) -> bool {
        matches!(self.non_null(), Type::Number | Type::Integer { .. })
    }

    pub const fn is_primitive(&self) -> bool {
        self.is_string() || self.is_number() || matches!(self.non_null(), Type::Bool)
    }

    pub const fn takes_string(&self) -> bool {
        self.is_string() || matches!(self.non_null(), Type::Dynamic)
    }

    pub const fn takes_number(&self) -> bool {
        self.is_number() || matches!(self.non_null(), Type::Dynamic)
    }

    pub const fn is_list(&self) -> bool {
        matches!(self.non_null(), Type::List(_))
    }

    pub const fn has_length(&self) -> bool {
        self.is_string() || self.element().is_some()
    }

    pub const fn can_be_block(&self) -> bool {
        let held = match self.element() {
            Some(element) => element,
            None => self,
        };
        matches!(held.non_null(), Type::Object(_))
    }

    /// Whether its JSON is an object, which can share a tag's.
    pub const fn has_members(&self) -> bool {
        matches!(self.non_null(), Type::Object(_) | Type::Map(_))
    }

    pub const fn is_union(&self) -> bool {
        matches!(self.non_null(), Type::Object(Object { union: Some(_), .. }))
    }

    /// Whether a value of the type can stand for "not set".
    pub const fn can_be_empty(&self) -> bool {
        matches!(self, Type::Nullable(_) | Type::String | Type::Dynamic) || self.element().is_some()
    }

    /// Whether there is anything for [`blank`](Self::blank) to give.
    pub const fn has_blank(&self) -> bool {
        match self {
            Type::Text(spelling) => spelling.blank.is_some(),
            Type::Object(model) if model.union.is_some() => {
                model.fields[0].ty.non_null().has_blank()
            }
            Type::Object(model) => {
                let mut index = 0;
                while index < model.fields.len() && model.fields[index].ty.has_blank() {
                    index += 1;
                }
                index == model.fields.len()
            }
            _ => true,
        }
    }

    pub(crate) fn object(&self) -> Option<&'static Object> {
        match self.non_null() {
            Type::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The type of the item at `index` of a collection or tuple.
    pub(crate) fn item(&self, index: usize) -> Option<&Type> {
        match self.non_null() {
            Type::Tuple(types) => types.get(index).copied(),
            other => other.element(),
        }
    }

    /// What a field that is not an `Option` holds until its value exists.
    pub(crate) fn blank(&self) -> Json {
        match self {
            Type::String => "".into(),
            Type::Text(spelling) => spelling.blank.into(),
            Type::Number | Type::Integer { .. } => 0.into(),
            Type::Bool => false.into(),
            Type::Dynamic | Type::Nullable(_) => Json::Null,
            Type::Choice(choices) => choices[0].name.into(),
            Type::List(_) | Type::Set(_) => Json::Array(Vec::new()),
            Type::Map(_) => object([]),
            Type::Tuple(types) => Json::Array(types.iter().map(|ty| ty.blank()).collect()),
            Type::Object(model) if model.union.is_some() => {
                let first = &model.fields[0];
                object([(first.name, first.ty.non_null().blank())])
            }
            Type::Object(model) => object(model.fields.iter().map(|f| (f.name, f.unset()))),
        }
    }
}

impl Field {
    pub const fn is_key(&self) -> bool {
        self.key && self.ty.is_primitive()
    }

    pub(crate) fn declarations(&self) -> Json {
        parse_static(self.declared)
    }

    /// The value that Rust code sees in place of null.
    pub(crate) fn unset(&self) -> Json {
        if self.ty.is_nullable() {
            return Json::Null;
        }
        match self.declarations()["default"].take() {
            Json::Null => self.ty.blank(),
            default => default,
        }
    }

    /// Whether the API's replies may lack it.
    pub(crate) fn is_hidden(&self) -> bool {
        self.write_only || self.unreturned || self.receive.is_none()
    }
}

impl Object {
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub(crate) fn key(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.is_key())
    }

    /// Whether `key` is the type of the one key attribute, or a tuple of those of several.
    pub const fn has_key(&self, key: &Type) -> bool {
        let parts: &[&Type] = match key {
            Type::Tuple(parts) => parts,
            Type::Object(_) => &[],
            _ => &[key],
        };
        let (mut index, mut found) = (0, 0);
        while index < self.fields.len() {
            let field = &self.fields[index];
            index += 1;
            if !field.is_key() {
                continue;
            }
            if found == parts.len()
                || parts[found].is_string() != field.ty.is_string()
                || parts[found].is_number() != field.ty.is_number()
            {
                return false;
            }
            found += 1;
        }
        found == parts.len()
    }
}

pub(crate) fn parse(text: &[u8]) -> Result<Json> {
    Ok(serde_json::from_slice(text)?)
}

pub(crate) fn parse_static(text: &'static str) -> Json {
    parse(text.as_bytes()).expect("the macros write valid JSON")
}

/// Inserts one by one: collecting into a map would link a sort.
pub(crate) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let mut object = serde_json::Map::new();
    for (name, member) in members {
        object.insert(name.to_owned(), member);
    }
    Json::Object(object)
}
