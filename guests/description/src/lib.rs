//! What `tfwasm build` tells the engine about each resource. The two are joined into one file, so
//! this format never meets another version of itself.

pub mod parts;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The attribute in which a plugin that was built for learning stores its [`Sighting`]s, as JSON.
pub const SIGHTINGS: &str = "tfwasm_sightings";

/// Begins the warning by which such a plugin reports an object that outlived its delete. There
/// follow the resource's name and those of the fields that the delete emptied, with spaces between.
pub const OUTLIVED: &str = "tfwasm-outlived ";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(bound = "X: Default")]
pub struct Resource<X = ()> {
    /// The engine library's description.
    pub api: Json,
    pub fields: Vec<Field<X>>,
    /// Report what the server does, and hide it from Terraform.
    pub learning: bool,
}

/// An attribute, and its place in the API's JSON. Places are JSON Pointers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound = "X: Default")]
pub struct Field<X = ()> {
    pub name: String,
    pub shape: Shape<X>,
    /// The `{parameter}` of the requests that it fills.
    #[serde(skip_serializing_if = "is_default")]
    pub parameter: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub send: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub receive: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub in_create: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub in_update: bool,
    /// An update must hold it, whether or not the user sets it.
    #[serde(skip_serializing_if = "is_default")]
    pub needed: bool,
    /// What an update sends once the user no longer sets it.
    #[serde(skip_serializing_if = "is_default")]
    pub cleared: Json,
    /// It has the server's value unless the user sets it.
    #[serde(skip_serializing_if = "is_default")]
    pub computed: bool,
    /// It is computed, and an update can clear it. Only a plan hook can see that the user has removed it.
    #[serde(skip_serializing_if = "is_default")]
    pub removable: bool,
    /// A reply that lacks, blanks or masks it says nothing about it.
    #[serde(skip_serializing_if = "is_default")]
    pub withheld: bool,
    /// It is computed, and a plan promises that an update keeps it.
    #[serde(skip_serializing_if = "is_default")]
    pub stable: bool,
    /// Present if it is one of a union's variants, which all have the place of their parent.
    #[serde(skip_serializing_if = "is_default")]
    pub variant: Option<Variant>,
    /// What only the builder needs.
    #[serde(skip)]
    pub extra: X,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", bound = "X: Default")]
pub enum Shape<X = ()> {
    #[default]
    String,
    Number,
    Integer,
    Bool,
    /// A string to Terraform, which is sent as a number or bool if it reads as one of these.
    Scalar {
        fractions: bool,
        integers: bool,
        bools: bool,
    },
    /// A string to Terraform, which holds any JSON.
    Json,
    List(Box<Shape<X>>),
    Map(Box<Shape<X>>),
    Object(Vec<Field<X>>),
}

/// How to tell that a reply is of this variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    /// Members, each with the values that it has in this variant.
    pub tags: BTreeMap<String, Vec<Json>>,
}

impl<X> Shape<X> {
    /// The shape under any number of lists and maps.
    pub fn innermost(&self) -> &Self {
        match self {
            Shape::List(element) | Shape::Map(element) => element.innermost(),
            other => other,
        }
    }

    /// The fields of an object, or of the objects in a collection.
    pub fn fields(&self) -> &[Field<X>] {
        match self.innermost() {
            Shape::Object(fields) => fields,
            _ => &[],
        }
    }

    pub fn fields_mut(&mut self) -> Option<&mut Vec<Field<X>>> {
        match self {
            Shape::List(element) | Shape::Map(element) => element.fields_mut(),
            Shape::Object(fields) => Some(fields),
            _ => None,
        }
    }
}

/// One write, and the read after it. Both are in the form of the resource's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub write: Write,
    pub sent: Json,
    pub read: Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Write {
    Create,
    Update,
    /// An update that left out all that it could.
    Partial,
}

/// Whether a value is what a server shows in place of none.
pub fn is_blank(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(members) => members.values().all(Json::is_null),
        Json::Bool(_) | Json::Number(_) => false,
    }
}

/// Whether a value is blank, or is what a server shows in place of a secret.
pub fn is_withheld(value: &Json) -> bool {
    let is_mask = |text: &str| {
        let word = text.trim_matches(['<', '>', '[', ']', '(', ')', '_']);
        let words = ["redacted", "hidden", "masked", "filtered"];
        text.contains("***")
            || text.contains('•')
            || words.iter().any(|known| word.eq_ignore_ascii_case(known))
    };
    is_blank(value) || value.as_str().is_some_and(is_mask)
}

/// Whether a value is one that a reply may leave out, since it is its type's zero.
pub fn is_zero(value: &Json) -> bool {
    is_blank(value) || *value == false || value.as_f64() == Some(0.0)
}

/// Whether `whole` has all that `part` sets, and maybe more members.
pub fn contains(whole: &Json, part: &Json) -> bool {
    match (whole, part) {
        (_, Json::Null) => true,
        (Json::Null, _) if is_zero(part) => true,
        (Json::Object(_) | Json::Null, Json::Object(members)) => members
            .iter()
            .all(|(name, member)| contains(&whole[name], member)),
        (Json::Array(all), Json::Array(items)) => {
            all.len() == items.len() && all.iter().zip(items).all(|(a, b)| contains(a, b))
        }
        (Json::Number(one), Json::Number(other)) if one.is_f64() || other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        _ => whole == part,
    }
}
