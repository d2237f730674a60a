//! Values in Terraform's msgpack encoding.

use std::collections::{HashMap, HashSet};

use rmp::encode::{self, ByteBuf};
use rmpv::ValueRef as Packed;
use tfwasm_model::{Attribute, MAX_DEPTH, Number, Type, Value, parse_json};

/// Any extension means unknown. This one makes no promise about the value.
const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, String> {
    unpack(&read(bytes)?, ty, 0)
}

/// Decoding these needs no knowledge of their types.
pub fn null_members(object: &[u8]) -> HashSet<String> {
    let Ok(Packed::Map(entries)) = read(object) else { return HashSet::new() };
    let nulls = entries.iter().filter(|(_, member)| *member == Packed::Nil);
    nulls.filter_map(|(name, _)| text(name).ok().map(str::to_owned)).collect()
}

fn read(mut bytes: &[u8]) -> Result<Packed<'_>, String> {
    // The reader counts each level twice, and a dynamic value's wrapper is a level of its own.
    rmpv::decode::read_value_ref_with_max_depth(&mut bytes, 4 * MAX_DEPTH + 20).map_err(|cause| match cause {
        rmpv::decode::Error::DepthLimitExceeded => too_deep(),
        other => other.to_string(),
    })
}

fn too_deep() -> String {
    format!("it nests deeper than the limit of {MAX_DEPTH} levels")
}

fn text<'a>(packed: &'a Packed<'_>) -> Result<&'a str, String> {
    match packed {
        Packed::String(text) => text.as_str().ok_or_else(|| "a string is not UTF-8".into()),
        _ => Err("a key is not a string".into()),
    }
}

fn unpack(packed: &Packed<'_>, ty: &Type, depth: usize) -> Result<Value, String> {
    Ok(match (packed, ty) {
        (Packed::Nil, _) => Value::Null,
        (Packed::Ext(..), _) => Value::Unknown,
        (Packed::Array(parts), Type::Dynamic) => {
            let [Packed::Binary(described), inner] = &parts[..] else {
                return Err("a dynamic value has no type".into());
            };
            let described = parse_json(described).map_err(|cause| format!("it {cause}"))?;
            let ty = Type::from_cty(&described).ok_or("a dynamic value has an invalid type")?;
            let value = unpack(inner, &ty, depth)?;
            Value::dynamic(ty, value)
        }
        (Packed::Array(_) | Packed::Map(_), _) if depth > MAX_DEPTH => return Err(too_deep()),
        (Packed::Boolean(flag), Type::Bool) => Value::Bool(*flag),
        (Packed::String(_), Type::String) => Value::string(text(packed)?),
        (_, Type::Number | Type::Integer) => Value::Number(number(packed)?),
        (Packed::Array(items), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
            let item = |(index, item)| unpack(item, ty.item(index).ok_or("a tuple is too long")?, depth + 1);
            Value::sequence(ty, items.iter().enumerate().map(item).collect::<Result<_, _>>()?)
        }
        (Packed::Map(entries), Type::Map(element)) => {
            let entry = |(key, item): &(_, _)| Ok((text(key)?.to_owned(), unpack(item, element, depth + 1)?));
            Value::Map(entries.iter().map(entry).collect::<Result<_, String>>()?)
        }
        (Packed::Map(entries), Type::Object(attributes)) => {
            let members: HashMap<_, _> =
                entries.iter().map(|(name, item)| Ok((text(name)?, item))).collect::<Result<_, String>>()?;
            let field = |a: &Attribute| {
                unpack(members.get(&*a.name).ok_or_else(|| format!("it lacks {}", a.name))?, &a.ty, depth + 1)
            };
            if members.len() > attributes.len() {
                return Err("it has attributes that the plugin does not declare".into());
            }
            Value::Object(attributes.iter().map(field).collect::<Result<_, _>>()?)
        }
        _ => return Err(format!("a value is not {}", ty.noun())),
    })
}

fn number(packed: &Packed<'_>) -> Result<Number, String> {
    match *packed {
        Packed::Integer(integer) => {
            integer.as_i64().map_or_else(|| integer.to_string().parse(), |small| Ok(small.into()))
        }
        Packed::F32(float) => number(&Packed::F64(float.into())),
        // Terraform compares whole numbers exactly, and fractions by their shortest text.
        Packed::F64(float) if float.fract() == 0.0 => format!("{float:.0}").parse(),
        Packed::F64(float) => float.to_string().parse(),
        Packed::String(_) => text(packed)?.parse(),
        _ => Err("a value is not a number".into()),
    }
}

pub fn encode(value: &Value, ty: &Type) -> Vec<u8> {
    let mut out = ByteBuf::new();
    pack(value, ty, &mut out).expect("memory takes any write");
    out.into_vec()
}

fn pack(value: &Value, ty: &Type, out: &mut ByteBuf) -> Result<(), encode::ValueWriteError<std::convert::Infallible>> {
    match (value, ty) {
        (Value::Unknown, _) => out.as_mut_vec().extend(UNKNOWN),
        (Value::Bool(flag), _) => {
            out.as_mut_vec().push(if *flag { rmp::Marker::True } else { rmp::Marker::False }.to_u8())
        }
        (Value::String(text), _) => encode::write_str(out, text)?,
        (Value::Number(number), _) => match number.as_i64() {
            Some(small) => drop(encode::write_sint(out, small)?),
            None => encode::write_str(out, &number.to_string())?,
        },
        (Value::Dynamic(typed), _) => {
            encode::write_array_len(out, 2)?;
            encode::write_bin(out, typed.ty.to_cty().to_string().as_bytes())?;
            pack(&typed.value, &typed.ty, out)?;
        }
        (Value::List(items), _) => {
            encode::write_array_len(out, items.len() as u32)?;
            for (index, item) in items.iter().enumerate() {
                pack(item, ty.item(index).unwrap_or(&Type::Dynamic), out)?;
            }
        }
        (Value::Map(entries), Type::Map(element)) => {
            encode::write_map_len(out, entries.len() as u32)?;
            for (key, item) in entries {
                encode::write_str(out, key)?;
                pack(item, element, out)?;
            }
        }
        (Value::Object(_), Type::Object(attributes)) => {
            encode::write_map_len(out, attributes.len() as u32)?;
            for (index, attribute) in attributes.iter().enumerate() {
                encode::write_str(out, &attribute.name)?;
                pack(value.at(index), &attribute.ty, out)?;
            }
        }
        _ => out.as_mut_vec().push(rmp::Marker::Null.to_u8()),
    }
    Ok(())
}
