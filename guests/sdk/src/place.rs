//! Naming an attribute in errors, warnings and hooks.

use std::{borrow::Cow, fmt::Display, marker::PhantomData};

/// An attribute whose value is a `V`. `#[derive(Model)]` gives each field one, as a constant with
/// the field's name in capitals.
///
/// ```
/// # use tfwasm_sdk::{Place, prelude::*};
/// # #[derive(Model)] struct Rule { port: u16 }
/// # #[derive(Model)] struct Firewall { rules: Vec<Rule> }
/// assert_eq!(Firewall::RULES.item(0).field(Rule::PORT).pointer(), "/rules/0/port");
/// ```
pub struct Attr<V> {
    pointer: Cow<'static, str>,
    value: PhantomData<fn() -> V>,
}

/// Something that names an attribute: an [`Attr`], a top-level name, or a JSON Pointer.
pub trait Place {
    /// The attribute's JSON Pointer.
    fn pointer(&self) -> String;
}

impl<V> Attr<V> {
    /// The attribute at a JSON Pointer.
    pub const fn new(pointer: &'static str) -> Self {
        Attr {
            pointer: Cow::Borrowed(pointer),
            value: PhantomData,
        }
    }

    /// An attribute of the object here.
    pub fn field<W>(&self, inner: Attr<W>) -> Attr<W> {
        self.extended(&inner.pointer)
    }

    /// The element at an index of the list here, or at a key of the map.
    pub fn item(&self, index: impl Display) -> Attr<crate::Json> {
        self.extended(&token(&index.to_string()))
    }

    fn extended<W>(&self, rest: &str) -> Attr<W> {
        Attr {
            pointer: format!("{}{rest}", self.pointer).into(),
            value: PhantomData,
        }
    }
}

impl<V> Place for Attr<V> {
    fn pointer(&self) -> String {
        self.pointer.to_string()
    }
}

impl Place for str {
    fn pointer(&self) -> String {
        match self.is_empty() || self.starts_with('/') {
            true => self.to_owned(),
            false => token(self),
        }
    }
}

impl Place for String {
    fn pointer(&self) -> String {
        str::pointer(self)
    }
}

impl<P: Place + ?Sized> Place for &P {
    fn pointer(&self) -> String {
        P::pointer(self)
    }
}

/// One step of a JSON Pointer.
pub(crate) fn token(step: &str) -> String {
    format!("/{}", step.replace('~', "~0").replace('/', "~1"))
}

pub(crate) fn steps(pointer: &str) -> impl Iterator<Item = String> {
    let tokens = pointer.split('/').skip(1);
    tokens.map(|token| token.replace("~1", "/").replace("~0", "~"))
}

/// Whether any of `paths` is at, inside or around `pointer`.
pub(crate) fn touches(paths: &[String], pointer: &str) -> bool {
    let holds = |outer: &str, inner: &str| {
        let rest = inner.strip_prefix(outer);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    paths
        .iter()
        .any(|path| holds(path, pointer) || holds(pointer, path))
}
