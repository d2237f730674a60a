//! Headers.

use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use wasmtime::{Result, component::Val, ensure};

use super::{
    Call, Function, misfit,
    values::{DONE, bytes, failure, items, of_bytes, ok, text},
};

/// A call may hold a thousand.
const MAX_BYTES: usize = 64 << 10;

pub type Headers = Arc<Vec<(String, String)>>;

pub struct Fields {
    pub headers: Headers,
    is_mutable: bool,
}

pub const FUNCTIONS: &[Function] = &[
    ("[constructor]fields", |call| call.give(Fields { headers: Headers::default(), is_mutable: true })),
    ("[static]fields.from-list", from_list),
    ("[method]fields.get", |call| Ok(Val::List(named(call)?))),
    ("[method]fields.has", |call| Ok(Val::Bool(!named(call)?.is_empty()))),
    ("[method]fields.set", |call| edit(call, items(call.argument(2)?)?.to_vec(), true)),
    ("[method]fields.delete", |call| edit(call, Vec::new(), true)),
    ("[method]fields.append", |call| edit(call, vec![call.argument(2)?.clone()], false)),
    ("[method]fields.entries", |call| {
        let entry = |(name, value): &(String, String)| Val::Tuple(vec![Val::String(name.clone()), of_bytes(value)]);
        Ok(Val::List(call.this::<Fields>()?.headers.iter().map(entry).collect()))
    }),
    ("[method]fields.clone", |call| {
        let headers = call.this::<Fields>()?.headers.clone();
        call.give(Fields { headers, is_mutable: true })
    }),
];

impl Fields {
    pub fn fixed(headers: &Headers) -> Self {
        Fields { headers: headers.clone(), is_mutable: false }
    }

    /// Returns false if the name or the value is invalid.
    fn append(&mut self, name: &str, value: &Val) -> Result<bool> {
        let value = String::from_utf8(bytes(value)?).ok().filter(|value| HeaderValue::try_from(value).is_ok());
        let Some(value) = value.filter(|_| HeaderName::try_from(name).is_ok()) else { return Ok(false) };
        Arc::make_mut(&mut self.headers).push((name.to_owned(), value));
        let size: usize = self.headers.iter().map(|(name, value)| name.len() + value.len() + 48).sum();
        ensure!(size <= MAX_BYTES, "its headers pass the limit of 64 KiB");
        Ok(true)
    }
}

fn from_list(call: &mut Call<'_>) -> Result<Val> {
    let mut fields = Fields { headers: Headers::default(), is_mutable: true };
    for entry in items(call.argument(0)?)? {
        let [name, value] = items(entry)? else { return Err(misfit()) };
        if !fields.append(text(name)?, value)? {
            return Ok(failure("invalid-syntax", None));
        }
    }
    call.give(fields).map(ok)
}

fn named(call: &mut Call<'_>) -> Result<Vec<Val>> {
    let name = text(call.argument(1)?)?.to_owned();
    let headers = call.this::<Fields>()?.headers.iter();
    Ok(headers.filter(|(other, _)| other.eq_ignore_ascii_case(&name)).map(|(_, value)| of_bytes(value)).collect())
}

fn edit(call: &mut Call<'_>, values: Vec<Val>, replaces: bool) -> Result<Val> {
    let name = text(call.argument(1)?)?.to_owned();
    let fields = call.this::<Fields>()?;
    if !fields.is_mutable {
        return Ok(failure("immutable", None));
    }
    let mut edited = Fields { headers: fields.headers.clone(), is_mutable: true };
    Arc::make_mut(&mut edited.headers).retain(|(other, _)| !(replaces && other.eq_ignore_ascii_case(&name)));
    for value in &values {
        if !edited.append(&name, value)? {
            return Ok(failure("invalid-syntax", None));
        }
    }
    *fields = edited;
    Ok(DONE)
}
