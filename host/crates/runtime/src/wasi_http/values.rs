//! Reading and making the interface's untyped values.

use wasmtime::{Result, component::Val};

use super::misfit;

pub const DONE: Val = Val::Result(Ok(None));
pub const REFUSED: Val = Val::Result(Err(None));

pub fn option(value: Option<Val>) -> Val {
    Val::Option(value.map(Box::new))
}

pub fn ok(value: Val) -> Val {
    Val::Result(Ok(Some(Box::new(value))))
}

/// A failure with this case of `error-code` or `header-error`.
pub fn failure(case: &str, payload: Option<Val>) -> Val {
    Val::Result(Err(Some(Box::new(variant(case, payload)))))
}

pub fn variant(case: &str, payload: Option<Val>) -> Val {
    Val::Variant(case.into(), payload.map(Box::new))
}

pub fn of_bytes(text: &str) -> Val {
    Val::List(text.bytes().map(Val::U8).collect())
}

/// What an option holds, or any other value itself.
pub fn present(value: &Val) -> Option<&Val> {
    match value {
        Val::Option(inner) => inner.as_deref(),
        other => Some(other),
    }
}

pub fn text(value: &Val) -> Result<&str> {
    match value {
        Val::String(text) => Ok(text),
        _ => Err(misfit()),
    }
}

pub fn items(value: &Val) -> Result<&[Val]> {
    match value {
        Val::List(items) | Val::Tuple(items) => Ok(items),
        _ => Err(misfit()),
    }
}

pub fn bytes(value: &Val) -> Result<Vec<u8>> {
    items(value)?.iter().map(|item| if let Val::U8(byte) = item { Ok(*byte) } else { Err(misfit()) }).collect()
}

/// A method or a scheme, as text.
pub fn spelling(value: &Val) -> Result<&str> {
    match value {
        Val::Variant(_, Some(other)) => text(other),
        Val::Variant(case, None) => Ok(case),
        _ => Err(misfit()),
    }
}
