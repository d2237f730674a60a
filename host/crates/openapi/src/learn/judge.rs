//! What the writes to one resource's objects, and the reads after them, prove.

use serde_json::{Value as Json, json};
use tfwasm_description::{Sighting, Write, contains, is_blank, is_withheld, is_zero};
use tfwasm_model::same_form;

use crate::{
    document::items,
    model::{Field, Shape},
    resource::Resource,
};

/// What was seen, and the correction if one is certain.
pub type Finding = (String, Option<(Vec<String>, Json)>);

/// One value, as it was written and then read.
#[derive(Clone, Copy)]
struct Seen<'a> {
    write: Write,
    sent: &'a Json,
    read: &'a Json,
}

/// For each object, what was seen of one value in turn.
type Lives<'a> = Vec<Vec<Seen<'a>>>;

fn narrowed<'a>(lives: &Lives<'a>, step: impl Fn(&'a Json) -> &'a Json) -> Lives<'a> {
    let narrow = |seen: &Seen<'a>| Seen { write: seen.write, sent: step(seen.sent), read: step(seen.read) };
    lives.iter().map(|life| life.iter().map(narrow).collect()).collect()
}

pub fn dotted(pointer: &str) -> String {
    if pointer.contains(['.', '~']) { pointer.into() } else { pointer.trim_start_matches('/').replace('/', ".") }
}

pub fn lives(resource: &Resource, sightings: &[Vec<Sighting>]) -> Vec<Finding> {
    fn seen(Sighting { write, sent, read }: &Sighting) -> Seen<'_> {
        Seen { write: *write, sent, read }
    }
    let mut lives: Lives<'_> = sightings.iter().map(|life| life.iter().map(seen).collect()).collect();
    let mut found = Vec::from_iter(blanked(resource, &lives));
    lives.iter_mut().for_each(|life| life.retain(|seen| seen.write != Write::Partial));
    object(resource.fields(), &lives, "", &mut found);
    found
}

fn blanked(resource: &Resource, lives: &Lives<'_>) -> Option<Finding> {
    let is_blanked = |field: &&Field| {
        let is_lost = |pair: &[Seen<'_>]| {
            let is_left_out = pair[1].sent.is_null() && (pair[1].write == Write::Partial || pair[0].sent.is_null());
            is_left_out && !is_zero(pair[0].read) && is_zero(pair[1].read)
        };
        field.in_update
            && !field.withheld
            && narrowed(lives, |all| &all[&field.name]).iter().any(|life| life.windows(2).any(is_lost))
    };
    let field = resource.fields().iter().find(is_blanked)?;
    let is_merged = resource.description.api["update"]["send"] == "merged";
    let correction = (!is_merged).then(|| (vec!["update".into(), "send".into()], json!("merged")));
    Some((format!("an update that leaves out {} blanks it", field.name), correction))
}

fn object(fields: &[Field], lives: &Lives<'_>, path: &str, found: &mut Vec<Finding>) {
    for field in fields {
        let (own, path) = (narrowed(lives, |all| &all[&field.name]), format!("{path}{}", field.name));
        let attribute = &field.extra.attribute;
        let mut say = |seen: &str, correction: Option<(&str, Json)>| {
            let keys = |word: &str| ["attributes", &path, word].map(String::from).into();
            found.push((format!("{path} {seen}"), correction.map(|(word, value)| (keys(word), value))));
        };
        if field.stable
            && attribute.key
            && own.iter().any(|life| life.windows(2).any(|pair| pair[0].read != pair[1].read))
        {
            say("changes in an update", Some(("stable", json!(false))));
        }
        let written: Vec<_> = own.iter().flatten().filter(|seen| !is_blank(seen.sent)).collect();
        let is_ours = attribute.configurable() && !attribute.write_only;
        if written.is_empty() || !is_ours || (field.parameter.is_some() && field.receive.is_none()) {
            continue;
        }
        let is_hidden = |seen: &&Seen<'_>| is_withheld(seen.read) && !contains(seen.read, seen.sent);
        if written.iter().all(is_hidden) {
            match twin(field, fields, lives) {
                Some(place) => say("is returned under another name", Some(("receive", json!(dotted(place))))),
                None if attribute.unreturned => {}
                None => say("is never returned", Some(("unreturned", json!(true)))),
            }
            continue;
        }
        let has_same_count = |seen: &&Seen<'_>| items(seen.sent).len() == items(seen.read).len();
        let is_in_order = || !written.iter().any(|seen| is_reordered(seen.sent, seen.read));
        match &field.shape {
            _ if attribute.unreturned => {}
            Shape::Object(inner) => object(inner, &own, &format!("{path}."), found),
            Shape::List(element)
                if matches!(**element, Shape::Object(_)) && written.iter().all(has_same_count) && is_in_order() =>
            {
                let count = written.iter().map(|seen| items(seen.sent).len()).max().unwrap_or(0);
                let elements = (0..count).flat_map(|index| narrowed(&own, move |list| &list[index])).collect();
                object(element.fields(), &elements, &format!("{path}."), found);
            }
            _ => value(field, &own, &mut say),
        }
    }
}

/// The place of a computed field that has held each of several values that were sent for this one.
fn twin<'f>(field: &Field, beside: &'f [Field], lives: &Lives<'_>) -> Option<&'f String> {
    let all = || lives.iter().flatten().filter(|seen| !is_blank(&seen.sent[&field.name]));
    let first = &all().next()?.sent[&field.name];
    let is_varied = all().any(|seen| seen.sent[&field.name] != *first);
    let echoes =
        |other: &&Field| other.send.is_none() && all().all(|seen| seen.read[&other.name] == seen.sent[&field.name]);
    beside.iter().find(echoes).filter(|_| is_varied)?.receive.as_ref()
}

/// Whether a read shows what was sent. An object may have more, but a map's keys are all the user's.
fn agrees(shape: &Shape, sent: &Json, read: &Json) -> bool {
    let parsed = |text: &Json| serde_json::from_str::<Json>(text.as_str().unwrap_or_default()).unwrap_or_default();
    let count = |map: &Json| map.as_object().map_or(0, |entries| entries.len());
    match shape {
        _ if sent.is_null() => true,
        Shape::Json => contains(&parsed(read), &parsed(sent)),
        Shape::Map(_) => count(sent) == count(read) && contains(read, sent),
        _ => contains(read, sent),
    }
}

fn is_reordered(sent: &Json, read: &Json) -> bool {
    let mut rest: Vec<_> = items(read).iter().collect();
    let mut take = |item| rest.iter().position(|held| contains(held, item)).map(|at| rest.swap_remove(at)).is_some();
    sent.is_array()
        && !contains(read, sent)
        && items(sent).len() == items(read).len()
        && items(sent).iter().all(&mut take)
}

/// The value with its lists sorted, since a server that rewrites a list may also shuffle it.
fn unordered(value: &Json) -> Json {
    let mut sorted = value.clone();
    sorted.as_array_mut().into_iter().for_each(|items| items.sort_by_key(Json::to_string));
    sorted
}

fn value(field: &Field, lives: &Lives<'_>, say: &mut impl FnMut(&str, Option<(&str, Json)>)) {
    let is_alike = |one: &Json, other: &Json| same_form(&unordered(one), &unordered(other));
    let is_taken = |seen: &Seen<'_>| {
        agrees(&field.shape, seen.sent, seen.read)
            || is_reordered(seen.sent, seen.read)
            || same_form(seen.sent, seen.read)
    };
    let is_ignored = |pair: &&[Seen<'_>]| {
        !is_taken(&pair[1]) && !is_alike(pair[0].sent, pair[1].sent) && is_alike(pair[0].read, pair[1].read)
    };
    let ignored: Vec<_> = lives.iter().flat_map(|life| life.windows(2)).filter(is_ignored).collect();
    let creates = || lives.iter().filter_map(|life| life.first());
    let is_fixed =
        !ignored.is_empty() && field.in_create && creates().all(is_taken) && creates().any(|seen| !seen.sent.is_null());
    if is_fixed {
        say("is ignored in an update", Some(("replace", json!(true))));
    } else if !ignored.is_empty() {
        let remedy = "Leave it out, or if the server only hides it, write unreturned: true";
        return say(&format!("reads the same whatever is written. {remedy}"), None);
    }

    let counted = lives.iter().flat_map(|life| if is_fixed { &life[..life.len().min(1)] } else { life });
    let counted: Vec<_> = counted.filter(|seen| !seen.sent.is_null()).collect();
    let differing: Vec<_> = counted.iter().filter(|seen| !agrees(&field.shape, seen.sent, seen.read)).collect();
    let rules = serde_json::to_value(&field.extra.attribute.equal).expect("plain data");
    let all = |test: &dyn Fn(&Json, &Json) -> bool| differing.iter().all(|seen| test(seen.sent, seen.read));
    let as_text = |test: fn(&str) -> String| {
        all(&|sent, read| sent.as_str().zip(read.as_str()).is_some_and(|(a, b)| test(a) == test(b)))
    };
    let (seen, rule) = match () {
        _ if differing.is_empty() => return,
        _ if all(&is_reordered) => ("is returned in another order", "order"),
        _ if as_text(str::to_lowercase) => ("is returned in another case", "case"),
        _ if as_text(|text| text.trim().into()) => ("is returned with other spaces", "trim"),
        _ if !field.shape.fields().is_empty() => {
            return say("reads with other elements than were written. Write them as the server has them", None);
        }
        _ if all(&same_form) || is_rewritten(&counted) => ("is rewritten", "server"),
        _ if items(&rules).contains(&json!("server")) => return,
        _ => {
            let remedy = "Give it a second value in an update, which shows whether it is rewritten or ignored";
            return say(&format!("reads differently than it was written. {remedy}"), None);
        }
    };
    let is_shuffled =
        |one: &&Seen<'_>| counted.iter().any(|other| one.sent == other.sent && is_reordered(one.read, other.read));
    let wanted = [rule].into_iter().chain((rule == "server" && counted.iter().any(is_shuffled)).then_some("order"));
    let wanted: Vec<_> = wanted.map(Json::from).filter(|rule| !items(&rules).contains(rule)).collect();
    match &[items(&rules), &wanted].concat()[..] {
        _ if wanted.is_empty() || (rule != "order" && items(&rules).contains(&json!("server"))) => {}
        [only] => say(seen, Some(("equal", only.clone()))),
        several => say(seen, Some(("equal", json!(several)))),
    }
}

/// Whether the answer depends on what is sent, and on nothing else. An ignored write has one answer
/// for all values, and a value that the server changes by itself never repeats its answer.
fn is_rewritten(all: &[&Seen<'_>]) -> bool {
    let pairs = || all.iter().enumerate().flat_map(|(index, one)| all[..index].iter().map(move |other| (one, other)));
    let same = pairs().map(|(one, other)| (one.sent == other.sent, unordered(one.read) == unordered(other.read)));
    let same: Vec<_> = same.collect();
    same.contains(&(true, true)) && same.contains(&(false, false)) && !same.contains(&(true, false))
}
