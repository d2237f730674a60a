//! Rust types as Terraform values.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::Hash,
    str::FromStr,
};

use crate::{
    Error, Json, Number, Result, api,
    schema::{Choice, Field, Object, Type, object},
};

/// A Rust type that Terraform can hold: strings, numbers, `bool`, [`Json`], `Option`, `Vec`, sets,
/// maps with string keys, tuples, IP addresses, [`Parsed`](crate::Parsed), and whatever derives
/// [`Model`](derive@crate::Model).
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no Terraform type",
    note = "add `#[derive(Model)]` to a struct or enum of your own",
    note = "wrap a type that parses from a string in `Parsed<…>`; `Uuid` needs the SDK's feature `uuid`"
)]
pub trait Value: Sized {
    #[doc(hidden)]
    const TYPE: &'static Type;

    /// The value under Terraform's names.
    fn to_json(&self) -> Json;

    /// Reads a value that has Terraform's names.
    fn from_json(json: &Json) -> Result<Self>;

    /// The value as a request's body: under the API's names, with no computed or null fields.
    fn to_api(&self) -> Json {
        api::to_api(self.to_json(), Self::TYPE)
    }

    /// Reads a value as the API spells it, ignoring members that are not declared.
    fn from_api(json: &Json) -> Result<Self> {
        let fitted = api::from_api(json, Self::TYPE, &Json::Null);
        let value = fitted.and_then(|json| Self::from_json(&json));
        value.map_err(|misfit| misfit.about("the reply"))
    }
}

/// A struct whose fields are attributes. Implement it with [`derive@crate::Model`].
#[diagnostic::on_unimplemented(note = "add `#[derive(Model)]` to a struct with named fields")]
pub trait Model: Value {
    #[doc(hidden)]
    const OBJECT: &'static Object;
}

/// Never quotes the value, which may be a secret.
pub(crate) fn misfit(expected: &str, json: &Json) -> Error {
    let found = match json {
        Json::Null => return Error::new(format!("must be {expected}, but is missing or null")),
        Json::Bool(_) => "a bool",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "an array",
        Json::Object(_) => "an object",
    };
    Error::new(format!("must be {expected}, not {found}"))
}

pub(crate) fn items(json: &Json) -> Result<&[Json]> {
    Ok(json.as_array().ok_or_else(|| misfit("an array", json))?)
}

pub(crate) fn members(json: &Json) -> Result<&serde_json::Map<String, Json>> {
    json.as_object().ok_or_else(|| misfit("an object", json))
}

#[doc(hidden)]
pub fn read_field<T: Value>(json: &Json, field: &Field) -> Result<T> {
    let value = match members(json)?.get(field.name).unwrap_or(&Json::Null) {
        Json::Null if !field.required || field.is_hidden() => T::from_json(&field.unset()),
        member => T::from_json(member),
    };
    value.map_err(|error| error.within(field.name))
}

#[doc(hidden)]
pub fn write_object(model: &Object, values: &mut [Json]) -> Json {
    let names = model.fields.iter().map(|field| field.name);
    object(names.zip(values.iter_mut().map(Json::take)))
}

#[doc(hidden)]
pub fn read_choice(json: &Json, choices: &[Choice]) -> Result<usize> {
    find_choice(json, choices, |choice| choice.name)
}

pub(crate) fn find_choice(
    json: &Json,
    choices: &[Choice],
    spelling: fn(&Choice) -> &'static str,
) -> Result<usize> {
    let text = json.as_str().ok_or_else(|| misfit("a string", json))?;
    let position = choices.iter().position(|choice| spelling(choice) == text);
    position.ok_or_else(|| {
        let known = Json::Array(choices.iter().map(|c| spelling(c).into()).collect());
        Error::new(format!("must be one of {known}, not {json}"))
    })
}

#[doc(hidden)]
pub fn canonical<T: Value, U: Value>(json: &Json, rule: fn(T) -> U) -> Result<Json> {
    T::from_json(json).map(|value| rule(value).to_json())
}

impl Value for String {
    const TYPE: &'static Type = &Type::String;

    fn to_json(&self) -> Json {
        self.as_str().into()
    }

    fn from_json(json: &Json) -> Result<Self> {
        let text = json.as_str().ok_or_else(|| misfit("a string", json));
        text.map(str::to_owned)
    }
}

impl Value for bool {
    const TYPE: &'static Type = &Type::Bool;

    fn to_json(&self) -> Json {
        Json::Bool(*self)
    }

    fn from_json(json: &Json) -> Result<Self> {
        json.as_bool().ok_or_else(|| misfit("a bool", json))
    }
}

impl Value for Json {
    const TYPE: &'static Type = &Type::Dynamic;

    fn to_json(&self) -> Json {
        self.clone()
    }

    fn from_json(json: &Json) -> Result<Self> {
        Ok(json.clone())
    }
}

fn number(json: &Json) -> Result<&Number> {
    json.as_number().ok_or_else(|| misfit("a number", json))
}

impl Value for Number {
    const TYPE: &'static Type = &Type::Number;

    fn to_json(&self) -> Json {
        Json::Number(self.clone())
    }

    fn from_json(json: &Json) -> Result<Self> {
        number(json).cloned()
    }
}

/// What is no JSON number, such as NaN, stays text, so that it is refused and not taken for null.
fn write_number(text: String) -> Json {
    Number::from_str(&text).map_or(Json::String(text), Json::Number)
}

/// The digits of a number, without a fraction of zero.
pub(crate) fn whole_digits(json: &Json) -> Result<&str> {
    let text = number(json)?.as_str();
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    match fraction.bytes().all(|digit| digit == b'0') {
        true => Ok(whole),
        false => Err(Error::new("must be a whole number")),
    }
}

macro_rules! integers {
    ($($ty:ty: $min:literal ..= $max:literal,)*) => {$(
        impl Value for $ty {
            const TYPE: &'static Type = &Type::Integer { min: $min, max: $max };

            fn to_json(&self) -> Json {
                write_number(self.to_string())
            }

            fn from_json(json: &Json) -> Result<Self> {
                let expected = concat!("must be a whole number from ", $min, " to ", $max);
                whole_digits(json)?.parse().map_err(|_| Error::new(expected))
            }
        }
    )*};
}

integers! {
    u8: "0"..="255",
    u16: "0"..="65535",
    u32: "0"..="4294967295",
    u64: "0"..="18446744073709551615",
    u128: "0"..="340282366920938463463374607431768211455",
    i8: "-128"..="127",
    i16: "-32768"..="32767",
    i32: "-2147483648"..="2147483647",
    i64: "-9223372036854775808"..="9223372036854775807",
    i128: "-170141183460469231731687303715884105728"..="170141183460469231731687303715884105727",
    // Plugins run as 32-bit programs.
    usize: "0"..="4294967295",
    isize: "-2147483648"..="2147483647",
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Value for $ty {
            const TYPE: &'static Type = &Type::Number;

            fn to_json(&self) -> Json {
                write_number(self.to_string())
            }

            fn from_json(json: &Json) -> Result<Self> {
                let float = number(json)?.as_str().parse().ok().filter(|float: &Self| float.is_finite());
                float.ok_or_else(|| Error::new("is too large a number"))
            }
        }
    )*};
}

floats!(f32, f64);

impl<T: Value> Value for Option<T> {
    const TYPE: &'static Type = &Type::Nullable(T::TYPE);

    fn to_json(&self) -> Json {
        self.as_ref().map_or(Json::Null, T::to_json)
    }

    fn from_json(json: &Json) -> Result<Self> {
        (!json.is_null()).then(|| T::from_json(json)).transpose()
    }
}

fn read_item<T: Value>(index: usize, item: &Json) -> Result<T> {
    T::from_json(item).map_err(|error| error.within(&index.to_string()))
}

macro_rules! sequences {
    ($($collection:ident<T $(: $first:ident $(+ $bound:ident)*)?> is $kind:ident by $add:ident;)*) => {$(
        impl<T: Value $(+ $first $(+ $bound)*)?> Value for $collection<T> {
            const TYPE: &'static Type = &Type::$kind(T::TYPE);

            fn to_json(&self) -> Json {
                Json::Array(self.iter().map(T::to_json).collect())
            }

            fn from_json(json: &Json) -> Result<Self> {
                let mut collection = Self::new();
                for (index, item) in items(json)?.iter().enumerate() {
                    collection.$add(read_item(index, item)?);
                }
                Ok(collection)
            }
        }
    )*};
}

sequences! {
    Vec<T> is List by push;
    BTreeSet<T: Ord> is Set by insert;
    HashSet<T: Eq + Hash> is Set by insert;
}

macro_rules! maps {
    ($($map:ident),*) => {$(
        impl<T: Value> Value for $map<String, T> {
            const TYPE: &'static Type = &Type::Map(T::TYPE);

            fn to_json(&self) -> Json {
                object(self.iter().map(|(key, item)| (key.as_str(), item.to_json())))
            }

            fn from_json(json: &Json) -> Result<Self> {
                let mut map = Self::new();
                for (key, item) in members(json)? {
                    map.insert(key.clone(), T::from_json(item).map_err(|error| error.within(key))?);
                }
                Ok(map)
            }
        }
    )*};
}

maps!(BTreeMap, HashMap);

pub(crate) fn tuple_items(json: &Json, length: usize) -> Result<&[Json]> {
    let found = Some(items(json)?).filter(|items| items.len() == length);
    found.ok_or_else(|| Error::new(format!("must have {length} elements")))
}

macro_rules! tuples {
    ($(($($ty:ident $index:tt),+))*) => {$(
        impl<$($ty: Value),+> Value for ($($ty,)+) {
            const TYPE: &'static Type = &Type::Tuple(&[$($ty::TYPE),+]);

            fn to_json(&self) -> Json {
                Json::Array(vec![$(self.$index.to_json()),+])
            }

            fn from_json(json: &Json) -> Result<Self> {
                let items = tuple_items(json, [$($index),+].len())?;
                Ok(($(read_item($index, &items[$index])?,)+))
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

impl Value for () {
    const TYPE: &'static Type = &Type::Object(Self::OBJECT);

    fn to_json(&self) -> Json {
        object([])
    }

    fn from_json(_: &Json) -> Result<Self> {
        Ok(())
    }
}

/// No attributes: a list without filters, or a data source without inputs.
impl Model for () {
    const OBJECT: &'static Object = &Object {
        id: "()",
        name: "",
        declared: "{}",
        fields: &[],
        union: None,
    };
}
