//! Values as the JSON that plugins see.

use std::io::Write;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::{Attribute, Gather, MAX_DEPTH, Number, Path, Problem, Step, Type, Value, nfc, path::within};

/// Bounds the work and the message when every element of a long result is wrong.
const MAX_PROBLEMS: usize = 10;

const MAX_VALUES: usize = 5_000_000;

/// What to do with a member that the type does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undeclared {
    Refuse,
    Drop,
}

/// Parses JSON that may describe a type, and so take three levels for each level of a value.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T, String> {
    check_extent(text)?;
    let mut reader = serde_json::Deserializer::from_slice(text);
    reader.disable_recursion_limit();
    let parsed = T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value));
    parsed.map_err(|cause| format!("is not the expected JSON: {cause}"))
}

fn too_deep() -> String {
    format!("nests deeper than the limit of {MAX_DEPTH} levels")
}

/// Refuses, before any tree is built, text that would exhaust the stack or the memory.
fn check_extent(text: &[u8]) -> Result<(), String> {
    let (mut depth, mut values, mut quoted) = (0usize, 0usize, false);
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' => drop(bytes.next()),
            _ if quoted => {}
            b'[' | b'{' | b',' if values == MAX_VALUES => return Err(format!("holds more than {MAX_VALUES} values")),
            b'[' | b'{' if depth > 3 * MAX_DEPTH + 10 => return Err(too_deep()),
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
    }
    Ok(())
}

impl Value {
    /// Reads as much of `json` as fits `ty`. What does not fit is null, and is among the problems.
    pub fn salvage_json(json: &Json, ty: &Type, undeclared: Undeclared) -> (Value, Vec<Problem>) {
        let mut problems = Vec::new();
        let value = Reader { undeclared, stored: false }.value(json, ty, 0, &mut problems);
        (value, problems)
    }

    /// Reads `json`, all of which must fit `ty`.
    pub fn from_json(json: &Json, ty: &Type, undeclared: Undeclared) -> Result<Value, Problem> {
        let (value, problems) = Value::salvage_json(json, ty, undeclared);
        problems.into_iter().next().map_or(Ok(value), Err)
    }

    /// Reads the JSON of a state file. There a dynamic value carries its type, and as in Terraform,
    /// strings, numbers and bools convert into each other.
    pub fn from_stored(json: &Json, ty: &Type) -> Result<Value, Problem> {
        let mut problems = Vec::new();
        let value = Reader { undeclared: Undeclared::Drop, stored: true }.value(json, ty, 0, &mut problems);
        problems.into_iter().next().map_or(Ok(value), Err)
    }

    /// Writes JSON text, with null for what is unknown.
    pub fn to_json(&self, ty: &Type) -> String {
        let mut out = Vec::new();
        self.write_json(ty, &mut out);
        String::from_utf8(out).expect("JSON is UTF-8")
    }

    fn write_json(&self, ty: &Type, out: &mut Vec<u8>) {
        let written = match (self, ty) {
            (Value::Bool(flag), _) => write!(out, "{flag}"),
            (Value::Number(number), _) => write!(out, "{number}"),
            (Value::String(text), _) => serde_json::to_writer(out, &**text).map_err(Into::into),
            (Value::Dynamic(typed), _) => return typed.value.write_json(&typed.ty, out),
            (Value::List(items), _) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(b','));
                    item.write_json(ty.item(index).unwrap_or(&Type::Dynamic), out);
                }
                out.write_all(b"]")
            }
            (Value::Map(entries), Type::Map(element)) => {
                return write_members(entries.iter().map(|(key, item)| (&**key, &**element, item)), out);
            }
            (Value::Object(fields), Type::Object(attributes)) => {
                return write_members(attributes.iter().zip(fields).map(|(a, field)| (&*a.name, &a.ty, field)), out);
            }
            _ => out.write_all(b"null"),
        };
        written.expect("memory takes any write");
    }
}

fn write_members<'a>(members: impl Iterator<Item = (&'a str, &'a Type, &'a Value)>, out: &mut Vec<u8>) {
    out.push(b'{');
    for (index, (name, ty, value)) in members.enumerate() {
        out.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut *out, name).expect("memory takes any write");
        out.push(b':');
        value.write_json(ty, out);
    }
    out.push(b'}');
}

struct Reader {
    undeclared: Undeclared,
    stored: bool,
}

impl Reader {
    fn value(&self, json: &Json, ty: &Type, depth: usize, problems: &mut Vec<Problem>) -> Value {
        self.convert(json, ty, depth, problems).unwrap_or_else(|message| {
            report(problems, Path::default(), message);
            Value::Null
        })
    }

    fn convert(&self, json: &Json, ty: &Type, depth: usize, problems: &mut Vec<Problem>) -> Result<Value, String> {
        Ok(match (json, ty) {
            (Json::Null, _) => Value::Null,
            (_, Type::Dynamic) if self.stored => {
                let ty = Type::from_cty(&json["type"]).filter(|ty| *ty != Type::Dynamic).ok_or("has no valid type")?;
                let value = self.convert(&json["value"], &ty, depth, problems)?;
                Value::dynamic(ty, value)
            }
            (Json::Number(_) | Json::Bool(_), Type::String) if self.stored => Value::string(&json.to_string()),
            (Json::String(text), Type::Number | Type::Integer | Type::Bool) if self.stored => {
                Value::parse(text, ty).ok_or_else(|| format!("must be {}, not a string", ty.noun()))?
            }
            (_, Type::Dynamic) => {
                let (ty, value) = infer(json, depth)?;
                Value::dynamic(ty, value)
            }
            (Json::Array(_) | Json::Object(_), _) if depth > MAX_DEPTH => return Err(too_deep()),
            (Json::Bool(flag), Type::Bool) => Value::Bool(*flag),
            (Json::String(text), Type::String) => Value::string(text),
            (Json::Number(number), Type::Number | Type::Integer) => {
                let number = exact(number)?;
                if *ty == Type::Integer && !number.is_integer() {
                    return Err("must be a whole number, not a fraction".into());
                }
                Value::Number(number)
            }
            (Json::Array(items), Type::Tuple(types)) if items.len() != types.len() => {
                return Err(format!("must have {} elements, not {}", types.len(), items.len()));
            }
            (Json::Array(items), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                let read = |(index, item)| {
                    let ty = ty.item(index).expect("the length was checked");
                    within(problems, || Step::Index(index), |problems| self.value(item, ty, depth + 1, problems))
                };
                Value::sequence(ty, items.iter().enumerate().map(read).collect())
            }
            (Json::Object(members), Type::Map(element)) => {
                let read = |(key, item): (&String, _)| {
                    let step = || Step::Key(key.clone());
                    (nfc(key).into(), within(problems, step, |problems| self.value(item, element, depth + 1, problems)))
                };
                Value::Map(members.iter().map(read).gather())
            }
            (Json::Object(members), Type::Object(attributes)) => self.object(members, attributes, depth, problems),
            _ => return Err(format!("must be {}, not {}", ty.noun(), noun(json))),
        })
    }

    fn object(
        &self,
        members: &serde_json::Map<String, Json>,
        attributes: &[Attribute],
        depth: usize,
        problems: &mut Vec<Problem>,
    ) -> Value {
        let mut declared = 0;
        let read = |attribute: &Attribute| {
            let member = members.get(&attribute.name).inspect(|_| declared += 1);
            // An attribute that is newer than the state has had its default all along.
            if member.is_none()
                && self.stored
                && let Some(default) = attribute.default_value()
            {
                return default;
            }
            let member = member.unwrap_or(&Json::Null);
            let step = || Step::Attribute(attribute.name.clone());
            within(problems, step, |problems| match self.value(member, &attribute.ty, depth + 1, problems) {
                Value::Null => Value::absent(attribute),
                blocks
                    if attribute.block.is_some()
                        && attribute.ty.element().is_some()
                        && blocks.children().any(Value::is_null) =>
                {
                    report(problems, Path::default(), "is made of blocks, so no element may be null".into());
                    Value::absent(attribute)
                }
                value => value,
            })
        };
        let fields = attributes.iter().map(read).collect();
        if self.undeclared == Undeclared::Refuse && declared < members.len() {
            for name in members.keys().filter(|name| attributes.iter().all(|a| a.name != **name)) {
                report(problems, Path::attribute(name), "is not declared in the schema".into());
            }
        }
        Value::Object(fields)
    }
}

fn report(problems: &mut Vec<Problem>, path: Path, message: String) {
    if problems.len() < MAX_PROBLEMS {
        problems.push(Problem { path, message });
    }
}

fn exact(number: &serde_json::Number) -> Result<Number, String> {
    number.as_str().parse().map_err(|cause| format!("is out of range: {cause}"))
}

/// Gives JSON the type that `jsondecode` would.
fn infer(json: &Json, depth: usize) -> Result<(Type, Value), String> {
    Ok(match json {
        Json::Null => (Type::Dynamic, Value::Null),
        Json::Bool(flag) => (Type::Bool, Value::Bool(*flag)),
        Json::Number(number) => (Type::Number, Value::Number(exact(number)?)),
        Json::String(text) => (Type::String, Value::string(text)),
        _ if depth > MAX_DEPTH => return Err(too_deep()),
        Json::Array(items) => {
            let (types, items) = items.iter().map(|item| infer(item, depth + 1)).collect::<Result<_, _>>()?;
            (Type::Tuple(types), Value::List(items))
        }
        Json::Object(members) => {
            // Names that differ only in their Unicode form are one name to Terraform.
            let members: std::collections::BTreeMap<_, _> =
                members.iter().map(|(name, item)| (nfc(name), item)).gather();
            let field = |(name, item)| infer(item, depth + 1).map(|(ty, value)| (Attribute::new(name, ty), value));
            let (attributes, fields) = members.into_iter().map(field).collect::<Result<_, _>>()?;
            (Type::Object(attributes), Value::Object(fields))
        }
    })
}

fn noun(json: &Json) -> &'static str {
    match json {
        Json::Null => "null",
        Json::Bool(_) => "a bool",
        Json::Number(_) => "a number",
        Json::String(_) => "a string",
        Json::Array(_) => "an array",
        Json::Object(_) => "an object",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shelf() -> Type {
        Type::Object(vec![Attribute::new("id", Type::String), Attribute::new("sizes", Type::set(Type::Integer))])
    }

    #[test]
    fn what_fits_is_salvaged_and_the_rest_is_named() {
        let json = json!({"id": "7", "sizes": [2, "x"], "colour": 1});
        let (value, problems) = Value::salvage_json(&json, &shelf(), Undeclared::Refuse);
        assert_eq!(value.to_json(&shelf()), r#"{"id":"7","sizes":[null,2]}"#);
        let messages: Vec<_> = problems.iter().map(Problem::to_string).collect();
        assert_eq!(messages, ["sizes[1] must be a whole number, not a string", "colour is not declared in the schema"]);
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |levels| format!("{}{}", "[".repeat(levels), "]".repeat(levels));
        let read = |levels| {
            let json = parse_json(nested(levels).as_bytes())?;
            Value::from_json(&json, &Type::Dynamic, Undeclared::Refuse).map_err(|problem| problem.message)
        };
        assert_eq!(read(MAX_DEPTH).unwrap().to_json(&Type::Dynamic), nested(MAX_DEPTH));
        assert_eq!(read(MAX_DEPTH + 2), Err(too_deep()));
        assert_eq!(read(1_000_000), Err(too_deep()));
    }
}
