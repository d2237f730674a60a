//! Terraform values. A value is read together with its [`Type`].

use std::{
    cmp::Ordering,
    collections::BTreeMap,
    hash::{Hash, Hasher},
    sync::Arc,
};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::{Attribute, Number, Path, Step, Type};

/// How deeply values may nest.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    /// In Unicode's NFC, as Terraform keeps it.
    String(Arc<str>),
    /// A list, a tuple, or a set in sorted order.
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
    /// One value for each attribute of the type, in its order.
    Object(Vec<Value>),
    Dynamic(Arc<Typed>),
}

/// The value of a dynamic attribute, with the type that it has this time.
#[derive(Debug, PartialEq)]
pub struct Typed {
    pub ty: Type,
    pub value: Value,
}

// Sets never hold dynamic values, so order and hash need not look at the type.
impl Eq for Typed {}

impl Ord for Typed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }
}

impl PartialOrd for Typed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Typed {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.value.hash(hasher);
    }
}

/// Normalises text as Terraform does.
pub fn nfc(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

impl Value {
    pub fn string(text: &str) -> Value {
        Value::String(nfc(text).into())
    }

    /// Reads a string, number or bool from its plain text, as in a variable or an import id.
    pub fn parse(text: &str, ty: &Type) -> Option<Value> {
        match ty {
            Type::String => Some(Value::string(text)),
            Type::Bool => text.parse().ok().map(Value::Bool),
            Type::Number => text.parse().ok().map(Value::Number),
            Type::Integer => text.parse().ok().filter(Number::is_integer).map(Value::Number),
            _ => None,
        }
    }

    pub fn dynamic(ty: Type, value: Value) -> Value {
        match ty {
            Type::Dynamic => value,
            ty => Value::Dynamic(Arc::new(Typed { ty, value })),
        }
    }

    /// A list, set or tuple, as `ty` says. Elements of a set with unknown parts may yet differ, so
    /// they are never merged.
    pub fn sequence(ty: &Type, mut items: Vec<Value>) -> Value {
        if let Type::Set(_) = ty {
            items.sort_unstable();
            items.dedup_by(|left, right| left == right && left.is_known());
        }
        Value::List(items)
    }

    /// An object in which nothing is set.
    pub fn blank(attributes: &[Attribute]) -> Value {
        Value::Object(attributes.iter().map(Value::absent).collect())
    }

    /// What Terraform holds for an attribute that is not set. Repeated and group blocks are never
    /// null.
    pub fn absent(attribute: &Attribute) -> Value {
        match (attribute.block, &attribute.ty) {
            (Some(crate::Block::Group), Type::Object(attributes)) => Value::blank(attributes),
            (Some(_), Type::List(_) | Type::Set(_)) => Value::List(Vec::new()),
            (Some(_), Type::Map(_)) => Value::Map(BTreeMap::new()),
            _ => Value::Null,
        }
    }

    /// The value without a dynamic wrapper.
    pub fn plain(&self) -> &Value {
        match self {
            Value::Dynamic(typed) => &typed.value,
            other => other,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Value::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.plain(), Value::Unknown)
    }

    /// Whether no part of the value is unknown.
    pub fn is_known(&self) -> bool {
        !self.is_unknown() && self.children().all(Value::is_known)
    }

    /// Whether the value is null, `""`, a collection with no elements, or an object of such values.
    pub fn is_empty(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            Value::Object(fields) => fields.iter().all(Value::is_empty),
            // Here the names of an object's attributes are data, like the keys of a map.
            Value::Dynamic(typed) => match &typed.value {
                Value::Object(fields) => fields.is_empty(),
                other => other.is_empty(),
            },
            Value::Unknown | Value::Bool(_) | Value::Number(_) => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self.plain() {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list, set or tuple, or the fields of an object; else none.
    pub fn items(&self) -> &[Value] {
        match self.plain() {
            Value::List(items) | Value::Object(items) => items,
            _ => &[],
        }
    }

    /// The item or field at `index`, or null if there is none.
    pub fn at(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(&Value::Null)
    }

    /// The entry of a map, or null if there is none.
    pub fn entry(&self, key: &str) -> &Value {
        match self {
            Value::Map(entries) => entries.get(key).unwrap_or(&Value::Null),
            _ => &Value::Null,
        }
    }

    /// The part at `path`, if there is one.
    pub fn get(&self, path: &Path, ty: &Type) -> Option<&Value> {
        let found = path.0.iter().try_fold((self, ty), |(value, ty), step| match (step, ty) {
            (Step::Attribute(name), Type::Object(attributes)) => {
                let index = attributes.iter().position(|attribute| attribute.name == *name)?;
                Some((value.at(index), &attributes[index].ty))
            }
            (Step::Key(key), _) => Some((value.entry(key), ty.element()?)),
            (Step::Index(index), _) => Some((value.at(*index), ty.element()?)),
            _ => None,
        });
        found.map(|(value, _)| value)
    }

    /// The values directly inside this one.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let entries = match self.plain() {
            Value::Map(entries) => Some(entries.values()),
            _ => None,
        };
        self.items().iter().chain(entries.into_iter().flatten())
    }

    /// Rebuilds each object of a [`Type::nested`] value, field by field. `rebuild` gets an attribute
    /// and its value.
    pub fn map_fields(&self, ty: &Type, rebuild: &mut impl FnMut(&Attribute, &Value) -> Value) -> Value {
        match (ty, self) {
            (Type::Object(attributes), Value::Object(fields)) => {
                Value::Object(attributes.iter().zip(fields).map(|(a, field)| rebuild(a, field)).collect())
            }
            (Type::List(element) | Type::Set(element), Value::List(items)) if ty.nested().is_some() => {
                Value::sequence(ty, items.iter().map(|item| item.map_fields(element, rebuild)).collect())
            }
            (Type::Map(element), Value::Map(entries)) if ty.nested().is_some() => {
                Value::Map(entries.iter().map(|(key, item)| (key.clone(), item.map_fields(element, rebuild))).collect())
            }
            _ => self.clone(),
        }
    }

    /// Calls `visit` with each attribute that has a value in this one, at any depth.
    pub fn each_field<'a>(&'a self, ty: &'a Type, visit: &mut impl FnMut(&'a Attribute, &'a Value)) {
        match (ty, self) {
            (Type::Object(attributes), Value::Object(fields)) => {
                for (attribute, field) in attributes.iter().zip(fields) {
                    visit(attribute, field);
                    field.each_field(&attribute.ty, visit);
                }
            }
            _ if matches!(ty.innermost(), Type::Object(_) | Type::Tuple(_)) => {
                for (index, child) in self.children().enumerate() {
                    child.each_field(ty.item(index).unwrap_or(&Type::Dynamic), visit);
                }
            }
            _ => {}
        }
    }

    /// The paths of the unknown parts.
    pub fn unknown_paths(&self, ty: &Type) -> Vec<Path> {
        let mut found = Vec::new();
        self.find_unknown(ty, &Path::default(), &mut found);
        found
    }

    fn find_unknown(&self, ty: &Type, path: &Path, found: &mut Vec<Path>) {
        let mut descend = |step: &dyn Fn() -> Step, child: &Value, ty: &Type| {
            if !child.is_known() {
                child.find_unknown(ty, &path.with(step()), found);
            }
        };
        match (self, ty) {
            (Value::Unknown, _) => found.push(path.clone()),
            (Value::Dynamic(typed), _) => typed.value.find_unknown(&typed.ty, path, found),
            (Value::Object(fields), Type::Object(attributes)) => {
                for (attribute, field) in attributes.iter().zip(fields) {
                    descend(&|| Step::Attribute(attribute.name.clone()), field, &attribute.ty);
                }
            }
            (Value::Map(entries), Type::Map(element)) => {
                for (key, item) in entries {
                    descend(&|| Step::Key(key.clone()), item, element);
                }
            }
            (Value::List(items), _) => {
                for (index, item) in items.iter().enumerate() {
                    descend(&|| Step::Index(index), item, ty.item(index).unwrap_or(&Type::Dynamic));
                }
            }
            _ => {}
        }
    }
}
