//! The `attributes` of an entry: corrections to what was inferred, or whole declarations.

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value as Json};
use tfwasm_description::Variant;
use tfwasm_model::{Attribute, Equal};

use crate::{
    document::members,
    infer::declarations::{self, make_computed, make_required},
    model::{Field, Shape, new_field, place_of, pointer},
    names,
    source::At,
};

const TYPES: &str =
    "string, number, integer, bool, json, file, object, union, { list: TYPE }, { set: TYPE } or { map: TYPE }";

/// `is_open` lets an attribute be new without giving its type, as where no document could have dropped it.
pub fn apply(fields: &mut Vec<Field>, written: &Map<String, Json>, is_open: bool, at: &At<'_>) -> Result<()> {
    for (path, correction) in written {
        let at = at.key(path);
        let (mut fields, mut steps) = (&mut *fields, path.split('.'));
        let name = steps.next_back().unwrap_or_default();
        for step in steps {
            let index = position(fields, step, &at)?;
            let inner = fields[index].shape.fields_mut();
            fields = inner.ok_or_else(|| at.error(format!("{step} has no attributes inside it")))?;
        }
        let is_new = !fields.iter().any(|field| field.name == name) && (is_open || correction.get("type").is_some());
        if is_new {
            fields.push(declared(name));
        }
        let index = position(fields, name, &at)?;
        match correction {
            Json::Bool(false) if fields[index].parameter.is_some() => bail!(at.error("a request needs this attribute")),
            Json::Bool(false) => drop(fields.remove(index)),
            Json::Null => {}
            Json::Object(words) => correct(&mut fields[index], words.clone(), is_open || is_new, &at)?,
            _ => bail!(at.error("write a mapping such as { type: string }, or false to leave the attribute out")),
        }
    }
    Ok(())
}

fn position(fields: &[Field], name: &str, at: &At<'_>) -> Result<usize> {
    fields.iter().position(|field| field.name == name).ok_or_else(|| {
        let hint = names::suggestion(name, fields.iter().map(|field| &*field.name));
        at.error(format!("there is no attribute {name}.{hint} Remove the correction, or declare it by giving its type"))
    })
}

fn declared(name: &str) -> Field {
    let mut field = new_field(name, Shape::String);
    (field.send, field.receive) = (Some(place_of(name)), Some(place_of(name)));
    (field.in_create, field.in_update) = (true, true);
    (field.extra.attribute.optional, field.extra.attribute.computed) = (true, true);
    field.cleared = declarations::blank(&field);
    field
}

fn shape_of(written: &Json) -> Option<Shape> {
    Some(match (written.as_str(), &members(written).collect::<Vec<_>>()[..]) {
        (Some("string"), _) => Shape::String,
        (Some("number"), _) => Shape::Number,
        (Some("integer"), _) => Shape::Integer,
        (Some("bool"), _) => Shape::Bool,
        (Some("json"), _) => Shape::Json,
        (Some("file"), _) => declarations::file(),
        (Some("object" | "union"), _) => Shape::Object(Vec::new()),
        (_, [("list" | "set", element)]) => Shape::List(shape_of(element)?.into()),
        (_, [("map", element)]) => Shape::Map(shape_of(element)?.into()),
        _ => return None,
    })
}

fn correct(field: &mut Field, mut words: Map<String, Json>, is_open: bool, at: &At<'_>) -> Result<()> {
    let written_type = words.remove("type");
    if let Some(written) = &written_type {
        retype(field, written).ok_or_else(|| at.key("type").error(format!("write {TYPES}")))?;
    }
    if let Some(inner) = words.remove("attributes") {
        let at = at.key("attributes");
        let fields = field.shape.fields_mut().ok_or_else(|| at.error("only an object has them; write type: object"))?;
        let is_open = is_open || fields.is_empty();
        apply(fields, &at.read(&inner)?, is_open, &at)?;
    }
    let innermost = std::iter::successors(written_type.as_ref(), |ty| members(ty).next().map(|(_, element)| element));
    if innermost.last().is_some_and(|ty| ty == "union") {
        field.shape.fields_mut().into_iter().flatten().for_each(make_variant);
    }
    place(field, &mut words, at)?;
    if let Some(name) = words.remove("name") {
        field.name = at.key("name").read(&name)?;
    }

    declare(field, words, at)?;
    if written_type.is_some() {
        field.cleared = declarations::blank(field);
    }
    Ok(())
}

fn retype(field: &mut Field, written: &Json) -> Option<()> {
    let mut shape = shape_of(written)?;
    if let (Some(new), Some(old)) = (shape.fields_mut().filter(|new| new.is_empty()), field.shape.fields_mut()) {
        new.append(old);
    }
    let attribute = &mut field.extra.attribute;
    if shape.innermost() != field.shape.innermost() {
        (attribute.one_of, attribute.range, attribute.pattern, attribute.length) = Default::default();
    }
    attribute.equal = Vec::from_iter((*shape.innermost() == Shape::Json).then_some(Equal::Json));
    (field.shape, field.extra.is_set) = (shape, written.get("set").is_some());
    Some(())
}

/// A declared variant is marked by its attributes that have a default and no other choice.
fn make_variant(field: &mut Field) {
    let tag = |inner: &Field| {
        let Attribute { default, one_of, .. } = &inner.extra.attribute;
        let member = inner.receive.as_ref()?.strip_prefix('/')?;
        (default.is_some() && one_of.len() == 1).then(|| (member.to_owned(), one_of.clone()))
    };
    field.variant = Some(Variant { tags: field.shape.fields().iter().filter_map(tag).collect() });
    (field.send, field.receive) = (Some(String::new()), Some(String::new()));
    (field.extra.attribute.computed, field.extra.attribute.keep_empty) = (false, true);
}

/// The words about the API's side.
fn place(field: &mut Field, words: &mut Map<String, Json>, at: &At<'_>) -> Result<()> {
    let mut take = |word: &str| words.remove(word).map(|value| at.key(word).read::<String>(&value)).transpose();
    let (both, send, receive) = (take("api")?, take("send")?, take("receive")?);
    if let Some(place) = send.or(both.clone().filter(|_| field.send.is_some())) {
        field.in_create |= field.send.is_none();
        field.in_update |= field.send.is_none();
        field.send = Some(pointer(&place));
    }
    if let Some(place) = receive.or(both) {
        let attribute = &mut field.extra.attribute;
        attribute.computed |= field.receive.is_none() && attribute.is_omissible();
        (field.receive, attribute.unreturned) = (Some(pointer(&place)), false);
    }
    let mut says = |word: &str| words.remove(word).map_or(Ok(false), |value| at.key(word).read::<bool>(&value));
    let (skip, skip_send, skip_receive) = (says("skip")?, says("skip_send")?, says("skip_receive")?);
    field.send.take_if(|_| skip || skip_send);
    if field.receive.take_if(|_| skip || skip_receive).is_some() && field.parameter.is_none() {
        field.extra.attribute.unreturned = true;
    }
    Ok(())
}

/// The words of the manifest. Each first clears what was inferred and would contradict it.
fn declare(field: &mut Field, mut words: Map<String, Json>, at: &At<'_>) -> Result<()> {
    for word in ["key", "block", "env"] {
        ensure!(
            !words.contains_key(word),
            at.key(word).error("this word has no use here. The key is the path's parameters")
        );
    }
    let says = |word: &str| words.get(word).is_some_and(|value| *value == true);
    let was_configurable = field.extra.attribute.configurable();
    if says("required") {
        make_required(field);
    } else if says("optional") || words.contains_key("default") || words.get("required") == Some(&false.into()) {
        let attribute = &mut field.extra.attribute;
        attribute.computed = field.receive.is_some() && !attribute.unreturned && !words.contains_key("default");
        (attribute.required, attribute.optional) = (false, true);
    } else if says("computed") {
        make_computed(field);
    }
    let attribute = &mut field.extra.attribute;
    if says("write_only") {
        (attribute.computed, attribute.replace, attribute.unreturned, field.receive) = (false, false, false, None);
    }
    if attribute.configurable() && !was_configurable && field.send.is_none() {
        (field.send, field.in_create, field.in_update) = (field.receive.clone(), true, true);
    }
    // What the document took for fixed can then be sent in an update.
    field.in_update |= attribute.replace && words.get("replace") == Some(&false.into());
    attribute.stable.take_if(|_| !attribute.computed);

    for list in ["equal", "one_of", "conflicts_with", "requires", "exactly_one_of"] {
        words
            .entry(list)
            .and_modify(|value| *value = value.as_array().cloned().unwrap_or_else(|| vec![value.take()]).into());
    }
    let Ok(Json::Object(mut all)) = serde_json::to_value(&*attribute) else {
        unreachable!("an attribute is an object")
    };
    for (word, value) in words {
        all.insert(word.clone(), value);
        *attribute = serde_json::from_value(all.clone().into()).map_err(|cause| at.key(&word).error(wording(cause)))?;
    }
    ensure!(!attribute.equal.contains(&Equal::Plugin), at.key("equal").error("plugin needs code; write server"));
    Ok(())
}

fn wording(cause: serde_json::Error) -> String {
    let words = "`type`, `attributes`, `api`, `send`, `receive`, `skip`, `skip_send`, `skip_receive`,  ";
    cause.to_string().replace("`type`, ", words).replace("`block`, `key`, ", "").replace(", `env`", "")
}
