//! A resource between its inference and its manifest.

use serde_json::Value as Json;
pub use tfwasm_model::pointer::token as place_of;
use tfwasm_model::{Attribute, Type};

pub type Field = tfwasm_description::Field<Declared>;
pub type Shape = tfwasm_description::Shape<Declared>;

/// What a field has besides its place in the API's JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declared {
    /// All but its name and type, which the field has.
    pub attribute: Attribute,
    /// Its list is a set.
    pub is_set: bool,
    /// The document's example or default for it.
    pub example: Option<Json>,
    pub format: String,
    /// For a parent's parameter, the [`crate::route::Route::outline`] of that parent.
    pub parent: Option<String>,
}

pub fn new_field(name: &str, shape: Shape) -> Field {
    Field { name: name.into(), shape, ..Field::default() }
}

/// The JSON Pointer of a place that is written as `owner.login`, or as a pointer already.
pub fn pointer(place: &str) -> String {
    match place {
        "" | "." => String::new(),
        _ if place.starts_with('/') => place.into(),
        _ => place.split('.').map(place_of).collect(),
    }
}

pub fn is_simple(shape: &Shape) -> bool {
    matches!(shape, Shape::String | Shape::Integer | Shape::Number | Shape::Bool | Shape::Scalar { .. })
}

/// A field as the manifest declares it.
pub fn attribute(field: &Field) -> Attribute {
    let ty = match type_of(&field.shape) {
        Type::List(element) if field.extra.is_set => Type::Set(element),
        other => other,
    };
    Attribute { name: field.name.clone(), ty, ..field.extra.attribute.clone() }
}

pub fn type_of(shape: &Shape) -> Type {
    match shape {
        Shape::String | Shape::Scalar { .. } | Shape::Json => Type::String,
        Shape::Number => Type::Number,
        Shape::Integer => Type::Integer,
        Shape::Bool => Type::Bool,
        Shape::List(element) => Type::list(type_of(element)),
        Shape::Map(element) => Type::map(type_of(element)),
        Shape::Object(fields) => Type::Object(fields.iter().map(attribute).collect()),
    }
}

/// Ties each variant to those beside it.
pub fn join_variants(fields: &mut [Field]) {
    let is_choice = |field: &Field| field.variant.is_some() && field.extra.attribute.configurable();
    let names: Vec<_> = fields.iter().filter(|field| is_choice(field)).map(|field| field.name.clone()).collect();
    // One declaration holds for the whole group.
    if let Some(first) = fields.iter_mut().find(|field| is_choice(field)) {
        first.extra.attribute.exactly_one_of = names;
    }
}
