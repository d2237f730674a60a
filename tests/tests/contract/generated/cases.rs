//! Schemas, and series of configurations for them, generated from a seed.

use fastrand::Rng;
use tfwasm_model::{Attribute, Block, Equal, Type, Undeclared, Value};

use super::service::respelled;

const STEPS: usize = 4;
const TEXTS: &[&str] = &["", "a", "A", " a ", "b", "é", r#"{"k":1,"j":2}"#, r#"{"j":2, "k":1}"#];
const NUMBERS: &[&str] = &["0", "1", "0.1", "-2.5", "9007199254740993", "18446744073709551617"];
const DYNAMICS: &[&str] = &[r#""x""#, "7", "[]", r#"[1, "a", null]"#, r#"{"a": {"b": true}}"#];

/// Elements whose order means nothing differ in this attribute, as they would in a name or a port.
pub const TAG: &str = "tag";

pub struct Case {
    /// The first is the key, `id`.
    pub attributes: Vec<Attribute>,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub config: Value,
    /// The configuration as the first plan sees it. Its sets are in the order of `config`.
    pub hidden: Value,
    /// Whether it means the same as the step before.
    pub is_respelling: bool,
}

pub fn case(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let id = Attribute { computed: true, ..Attribute::new("id", Type::String) };
    let attributes: Vec<_> = [id].into_iter().chain(attributes(rng, Place::default())).collect();
    let ty = Type::Object(attributes.clone());
    let mut steps: Vec<Step> = Vec::new();
    for _ in 0..STEPS {
        let (config, is_respelling) = match steps.last() {
            None => (value(rng, &ty), false),
            Some(last) if rng.u8(..4) == 0 => (rewritten(rng, &last.config, &ty), true),
            Some(last) => (edited(rng, &last.config, &ty), false),
        };
        let hidden = if is_respelling || rng.bool() { config.clone() } else { hide_inside(rng, &config, &ty, false) };
        steps.push(Step { config, hidden, is_respelling });
    }
    Case { attributes, steps }
}

#[derive(Clone, Copy, Default)]
struct Place {
    depth: u8,
    in_attribute: bool,
    in_collection: bool,
    bars_write_only: bool,
}

fn one_in(rng: &mut Rng, odds: u8) -> bool {
    rng.u8(..odds) == 0
}

fn attributes(rng: &mut Rng, place: Place) -> Vec<Attribute> {
    let count = if place.depth == 0 { rng.u8(2..6) } else { rng.u8(1..4) };
    let attribute = |index| {
        let name = format!("{}{index}", ["a", "b", "c"][usize::from(place.depth)]);
        let mut a = Attribute { keep_empty: one_in(rng, 6), ..Attribute::new(name, Type::String) };
        let mode = rng.u8(..8);
        (a.required, a.optional, a.computed) = (mode == 0, mode > 0 && mode < 7, mode >= 6);
        let has_default = mode == 4 || mode == 5;
        if place.depth < 2 && rng.u8(..5) < 2 {
            nest(rng, &mut a, place, has_default);
        } else {
            leaf(rng, &mut a, place, mode == 3);
        }
        a.sensitive = a.block.is_none() && one_in(rng, 10);
        a.replace = a.configurable() && !a.write_only && one_in(rng, 10);
        a.stable = a.computed.then(|| rng.bool());
        if has_default {
            a.default = Some(value(rng, &a.ty).to_json(&a.ty).parse().unwrap());
        }
        a
    };
    (0..count).map(attribute).collect()
}

fn leaf(rng: &mut Rng, a: &mut Attribute, place: Place, write_only: bool) {
    a.ty = match rng.u8(..12) {
        0 => Type::Number,
        1 => Type::Bool,
        2 | 3 => Type::list(Type::String),
        4 => Type::set(Type::String),
        5 => Type::map(Type::String),
        6 => Type::Tuple(vec![Type::Number, Type::list(Type::Bool)]),
        7 if !place.in_collection => Type::Dynamic,
        _ => Type::String,
    };
    a.write_only = write_only && !place.bars_write_only && !matches!(a.ty, Type::Set(_));
    a.unreturned = !a.write_only && one_in(rng, 8);
    if *a.ty.innermost() == Type::String {
        a.equal.extend([Equal::Case, Equal::Trim, Equal::Json].into_iter().filter(|_| one_in(rng, 3)));
    }
    if matches!(a.ty, Type::List(_)) && rng.bool() {
        a.equal.push(Equal::Order);
    }
}

fn nest(rng: &mut Rng, a: &mut Attribute, place: Place, has_default: bool) {
    let shape = rng.u8(..5);
    let (is_set, is_shuffled) = (shape == 1, shape == 2);
    let is_filled_in = a.computed || has_default;
    if !place.in_attribute && !is_filled_in && !a.required && !one_in(rng, 3) {
        a.block = Some(if shape == 0 && rng.bool() { Block::Group } else { Block::Nested });
    }
    let inner = Place {
        depth: place.depth + 1,
        in_attribute: place.in_attribute || a.block.is_none(),
        in_collection: place.in_collection || shape > 0,
        bars_write_only: place.bars_write_only || is_set || is_filled_in,
    };
    let mut fields = attributes(rng, inner);
    if is_set || is_shuffled {
        fields.push(Attribute { required: true, ..Attribute::new(TAG, Type::Integer) });
    }
    a.equal.extend(is_shuffled.then_some(Equal::Order));
    a.ty = [|object| object, Type::set, Type::list, Type::list, Type::map][usize::from(shape)](Type::Object(fields));
}

/// What a user might write for an attribute.
fn setting(rng: &mut Rng, a: &Attribute) -> Value {
    match a.required || a.block == Some(Block::Group) || (a.configurable() && !one_in(rng, 3)) {
        true => value(rng, &a.ty),
        false => Value::absent(a),
    }
}

pub fn value(rng: &mut Rng, ty: &Type) -> Value {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    match ty {
        Type::String => Value::string(pick(TEXTS)),
        Type::Number => Value::parse(pick(NUMBERS), ty).unwrap(),
        Type::Dynamic => Value::from_json(&pick(DYNAMICS).parse().unwrap(), ty, Undeclared::Refuse).unwrap(),
        Type::Integer => Value::Number(rng.i64(0..5).into()),
        Type::Bool => Value::Bool(rng.bool()),
        Type::Tuple(types) => Value::List(types.iter().map(|ty| value(rng, ty)).collect()),
        Type::Object(attributes) => Value::Object(attributes.iter().map(|a| setting(rng, a)).collect()),
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            let elements = (0..rng.u8(..4)).map(|_| value(rng, element)).collect();
            collection(ty, elements)
        }
    }
}

fn collection(ty: &Type, mut elements: Vec<Value>) -> Value {
    if let Some(tag) = ty.nested().and_then(|attributes| attributes.iter().position(|a| a.name == TAG)) {
        let mut seen = std::collections::HashSet::new();
        elements.retain(|element| seen.insert(element.at(tag).clone()));
    }
    match ty {
        Type::Map(_) => Value::Map((0..).map(|index| format!("k{index}")).zip(elements).collect()),
        _ => Value::sequence(ty, elements),
    }
}

fn edited(rng: &mut Rng, config: &Value, ty: &Type) -> Value {
    match (ty, ty.element()) {
        _ if config.is_null() || ty.nested().is_none() => config.clone(),
        (_, None) => config.map_fields(ty, &mut |a, field| match one_in(rng, 5) {
            true => setting(rng, a),
            false => edited(rng, field, &a.ty),
        }),
        (_, Some(element)) => {
            let mut elements: Vec<_> = config.children().map(|item| edited(rng, item, element)).collect();
            match rng.u8(..6) {
                0 => elements.insert(0, value(rng, element)),
                1 => drop(elements.pop()),
                2 => elements.reverse(),
                _ => {}
            }
            collection(ty, elements)
        }
    }
}

/// The same configuration in other words.
fn rewritten(rng: &mut Rng, config: &Value, ty: &Type) -> Value {
    config.map_fields(ty, &mut |a, field| {
        let inside = rewritten(rng, field, &a.ty);
        respelled(rng, a, &inside, a.is_omissible() && a.ty.nested().is_none())
    })
}

fn hide_inside(rng: &mut Rng, value: &Value, ty: &Type, are_blocks: bool) -> Value {
    let mut hide = |value: &Value, ty: &Type, can_hide: bool, are_blocks: bool| match can_hide && one_in(rng, 7) {
        true => Value::Unknown,
        false => hide_inside(rng, value, ty, are_blocks),
    };
    match (value, ty) {
        (Value::Object(fields), Type::Object(attributes)) => {
            let field = |(a, field): (&Attribute, &Value)| {
                // Only a `dynamic` block makes blocks unknown.
                let can_be_dynamic = matches!(field, Value::List(blocks) if !blocks.is_empty());
                hide(field, &a.ty, a.configurable() && (a.block.is_none() || can_be_dynamic), a.block.is_some())
            };
            Value::Object(attributes.iter().zip(fields).map(field).collect())
        }
        (Value::List(items), _) => {
            let item = |(index, item)| hide(item, ty.item(index).unwrap(), !are_blocks, false);
            Value::List(items.iter().enumerate().map(item).collect())
        }
        (Value::Map(entries), Type::Map(element)) => Value::Map(
            entries.iter().map(|(key, item)| (key.clone(), hide(item, element, !are_blocks, false))).collect(),
        ),
        _ => value.clone(),
    }
}
