//! Types that Terraform and APIs hold as strings.

use std::{
    any::type_name,
    fmt::{self, Display},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    ops::Deref,
    str::FromStr,
};

use crate::{
    Error, Json, Key, Result, Value,
    http::Segment,
    schema::{Object, Spelling, Type},
    value::misfit,
};

/// Any type that parses from a string and displays as one, such as a URL or a date.
///
/// A configuration that does not parse is refused before the plan, and spellings that parse to
/// the same are no change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parsed<T>(pub T);

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Display> Display for Parsed<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl<T: FromStr> FromStr for Parsed<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.parse().map(Parsed)
    }
}

/// The parser's own words are left out, since they may quote a secret.
fn parse<T: FromStr>(json: &Json) -> Result<T> {
    let text = json.as_str().ok_or_else(|| misfit("a string", json))?;
    text.parse().map_err(|_| {
        let name = type_name::<T>().trim_start_matches(concat!(module_path!(), "::Parsed<"));
        let name = name.split(['<', '>']).next().unwrap_or(name);
        let name = name.rsplit("::").next().unwrap_or(name);
        Error::new(format!("is not a valid {name}"))
    })
}

macro_rules! texts {
    ($([$($generics:tt)*] $ty:ty, $blank:expr;)*) => {$(
        impl<$($generics)*> Value for $ty {
            const TYPE: &'static Type = &Type::Text(&Spelling {
                blank: $blank,
                usual: |json| Ok(Self::from_json(json)?.to_json()),
            });

            fn to_json(&self) -> Json {
                self.to_string().into()
            }

            fn from_json(json: &Json) -> Result<Self> {
                parse(json)
            }
        }

        impl<$($generics)*> Key for $ty {
            type Borrowed = Self;
        }

        impl<$($generics)*> Segment for $ty {
            fn text(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )*};
}

texts! {
    [T: FromStr + Display] Parsed<T>, None;
    [] IpAddr, Some("0.0.0.0");
    [] Ipv4Addr, Some("0.0.0.0");
    [] Ipv6Addr, Some("::");
    [] SocketAddr, Some("0.0.0.0:0");
}

#[cfg(feature = "uuid")]
texts! {
    [] uuid::Uuid, Some("00000000-0000-0000-0000-000000000000");
}

/// Gives each such string in a value its usual spelling, or fails at the first that has none.
pub(crate) fn respell(json: &mut Json, ty: &Type) -> Result<()> {
    let within = |item, ty: Option<&Type>, step: &str| {
        respell(item, ty.unwrap_or(&Type::Dynamic)).map_err(|error| error.within(step))
    };
    match (ty.non_null(), &mut *json) {
        (Type::Text(spelling), Json::String(_)) => *json = (spelling.usual)(json)?,
        (Type::Dynamic, _) => {}
        (ty, Json::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                within(item, ty.item(index), &index.to_string())?;
            }
        }
        (ty, Json::Object(members)) => {
            for (name, member) in members {
                let field = ty.object().and_then(|model| model.field(name));
                within(member, field.map(|field| field.ty).or(ty.element()), name)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Whether users can write such a string anywhere in a model.
pub(crate) fn is_configurable_in(model: &Object) -> bool {
    model.fields.iter().any(|field| {
        let holds_one = match field.ty.innermost() {
            Type::Object(inner) => is_configurable_in(inner),
            other => matches!(other, Type::Text(_)),
        };
        holds_one && (field.required || field.declarations()["optional"] == true)
    })
}
