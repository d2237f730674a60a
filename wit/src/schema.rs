//! Types, and the declarations on an attribute.

use serde::{Deserialize, Serialize};

use crate::{Undeclared, Value};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    #[default]
    String,
    Number,
    /// A number with no fraction.
    Integer,
    Bool,
    Dynamic,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Attribute>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deprecated: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub computed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<serde_json::Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub block: Option<Block>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub replace: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stable: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sensitive: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub write_only: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unreturned: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep_empty: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub equal: Vec<Equal>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub one_of: Vec<serde_json::Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub range: Option<Bounds<serde_json::Number>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pattern: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub length: Option<Bounds<usize>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub conflicts_with: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub requires: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exactly_one_of: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub env: Vec<String>,
    /// Tells it from every other attribute under one [`root`](crate::root), which numbers them.
    #[serde(skip)]
    pub ordinal: usize,
}

/// Block syntax for an attribute that holds objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    /// One block, or a list, set or map of them, as the type says.
    Nested,
    /// One block that is never null.
    Group,
}

/// A way in which two spellings mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Equal {
    Case,
    Json,
    Trim,
    Order,
    /// Whatever the server answered a write with.
    Server,
    Plugin,
}

/// Inclusive limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<T>,
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Box::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Box::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Box::new(element))
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The type of the item at `index` of a list, set or tuple.
    pub fn item(&self, index: usize) -> Option<&Type> {
        match self {
            Type::Tuple(types) => types.get(index),
            _ => self.element(),
        }
    }

    /// The type under any number of lists, sets and maps.
    pub fn innermost(&self) -> &Type {
        self.element().map_or(self, Type::innermost)
    }

    /// The attributes of an object, or of the objects directly in a list, set or map. These are the
    /// shapes in which Terraform honours declarations on inner attributes.
    pub fn nested(&self) -> Option<&[Attribute]> {
        match self.element().unwrap_or(self) {
            Type::Object(attributes) => Some(attributes),
            _ => None,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::String | Type::Number | Type::Integer | Type::Bool)
    }

    /// Whether `test` holds for an attribute at any depth.
    pub fn any_attribute(&self, test: &impl Fn(&Attribute) -> bool) -> bool {
        match self.innermost() {
            Type::Object(attributes) => attributes.iter().any(|a| test(a) || a.ty.any_attribute(test)),
            Type::Tuple(types) => types.iter().any(|ty| ty.any_attribute(test)),
            _ => false,
        }
    }

    pub fn has_dynamic(&self) -> bool {
        match self.innermost() {
            Type::Dynamic => true,
            Type::Object(attributes) => attributes.iter().any(|a| a.ty.has_dynamic()),
            Type::Tuple(types) => types.iter().any(Type::has_dynamic),
            _ => false,
        }
    }

    /// The type in a few words, with its article.
    pub fn noun(&self) -> &'static str {
        match self {
            Type::String => "a string",
            Type::Number => "a number",
            Type::Integer => "a whole number",
            Type::Bool => "a bool",
            Type::Dynamic => "any value",
            Type::List(_) => "a list",
            Type::Set(_) => "a set",
            Type::Map(_) => "a map",
            Type::Tuple(_) => "a tuple",
            Type::Object(_) => "an object",
        }
    }
}

impl Attribute {
    /// An attribute with no declarations yet.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Attribute { name: name.into(), ty, ..Attribute::default() }
    }

    pub fn optional(name: &str, ty: Type, description: &str) -> Self {
        Attribute { optional: true, description: description.into(), ..Attribute::new(name, ty) }
    }

    /// A single block that may be left out.
    pub fn block(name: &str, attributes: Vec<Attribute>, description: &str) -> Self {
        Attribute { block: Some(Block::Nested), ..Attribute::optional(name, Type::Object(attributes), description) }
    }

    /// Whether the user may write it.
    pub fn configurable(&self) -> bool {
        !self.computed || self.optional
    }

    /// Whether it has no value when the user leaves it out.
    pub fn is_omissible(&self) -> bool {
        self.optional && !self.computed && self.default.is_none()
    }

    pub fn default_value(&self) -> Option<Value> {
        Value::from_json(self.default.as_ref()?, &self.ty, Undeclared::Refuse).ok()
    }

    pub(crate) fn can_be_key(&self) -> bool {
        self.ty.is_primitive() && !self.sensitive && !self.write_only
    }
}
