//! The JSON that `call` reads and prints.

use std::{
    fs::File,
    io::{self, Read},
};

use anyhow::{Context, anyhow, ensure};
use serde_json::Value as Json;
use tfwasm_call::{Secrets, secrets::MASK};
use tfwasm_model::{Attribute, Type, Undeclared, Value, parse_json};

/// The same as the limit on a plugin's result.
const MAX_BYTES: u64 = 64 << 20;

/// An argument's text, which `@FILE` and `-` stand for.
#[derive(Clone)]
pub struct Input {
    pub text: String,
}

impl std::str::FromStr for Input {
    type Err = String;

    fn from_str(argument: &str) -> Result<Input, String> {
        let text = match argument.strip_prefix('@') {
            Some(path) => File::open(path).and_then(read_limited),
            None if argument == "-" => read_limited(io::stdin()),
            None => Ok(argument.to_owned()),
        };
        text.map(|text| Input { text }).map_err(|cause| format!("cannot read it: {cause}"))
    }
}

fn read_limited(source: impl Read) -> io::Result<String> {
    let mut limited = source.take(MAX_BYTES + 1);
    let text = io::read_to_string(&mut limited);
    if limited.limit() == 0 {
        return Err(io::Error::other("it is larger than the limit of 64 MiB"));
    }
    Ok(text?.trim_start_matches('\u{feff}').trim().to_owned())
}

impl Input {
    /// `what` names the input in an error, which never quotes it: it may hold a secret.
    pub fn json(&self, what: &str) -> anyhow::Result<Json> {
        ensure!(!self.text.contains(MASK), "{what} holds a hidden value, {MASK}. Print it with --show-sensitive");
        parse_json(self.text.as_bytes()).map_err(|cause| {
            anyhow!("{what} {cause}. Put strings in double quotes and the whole in single ones, or use @FILE")
        })
    }

    pub fn value(&self, ty: &Type, what: &str) -> anyhow::Result<Value> {
        typed(&self.json(what)?, ty, what)
    }
}

pub fn typed(json: &Json, ty: &Type, what: &str) -> anyhow::Result<Value> {
    Value::from_json(json, ty, Undeclared::Refuse)
        .map_err(|problem| anyhow!("{problem}"))
        .with_context(|| format!("in {what}"))
}

pub fn plain(value: &Value, ty: &Type) -> anyhow::Result<Json> {
    parse_json(value.to_json(ty).as_bytes()).map_err(|cause| anyhow!("the result {cause}"))
}

/// Masks the attributes that are `secret`, and known secrets within any other text.
pub fn mask(json: &mut Json, ty: &Type, secret: fn(&Attribute) -> bool, secrets: &Secrets) {
    let element = |index| ty.item(index).unwrap_or(&Type::Dynamic);
    match (json, ty) {
        (Json::Object(members), Type::Object(attributes)) => {
            for attribute in attributes {
                match members.get_mut(&attribute.name) {
                    None | Some(Json::Null) => {}
                    Some(member) if secret(attribute) => *member = MASK.into(),
                    Some(member) => mask(member, &attribute.ty, secret, secrets),
                }
            }
        }
        (Json::Object(members), _) => members.values_mut().for_each(|member| mask(member, element(0), secret, secrets)),
        (Json::Array(items), _) => {
            items.iter_mut().enumerate().for_each(|(index, item)| mask(item, element(index), secret, secrets));
        }
        (Json::String(text), _) => *text = secrets.redact(text),
        _ => {}
    }
}
