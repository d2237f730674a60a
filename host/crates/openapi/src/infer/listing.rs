//! Where a page holds its objects, and how the next page is found.

use anyhow::{Result, bail};

use super::Call;
use crate::{
    document::{Kind, Operation, Schema},
    model::{place_of, pointer},
    names::{self, snake},
    source::Paging,
};

const ARRAYS: &[&str] = &["items", "data", "result", "results", "values", "value", "content", "records", "elements"];
const NOT_ITEMS: &[&str] = &["errors", "messages", "links", "included", "warnings"];

// Names in snake case, best first.
const CURSOR_PARAMETERS: &str =
    "cursor page_token next_token next_page_token continue continuation_token after page_after page_cursor marker";
const CURSORS: &str =
    "next_cursor next_page_token next_token continue continuation_token end_cursor next_marker after cursor";
const LINKS: &str = "next next_url next_link next_page_url odata_next_link";
const NUMBERS: &str = "page page_number page_no page_num";
const OFFSETS: &str = "offset first skip start_at page_offset";

/// Returns the list with its envelope and paging, unless its reply has no array.
pub fn complete(mut list: Call<'_>, is_given: bool) -> Option<Call<'_>> {
    let Some(operation) = &list.documented else { return Some(list) };
    let Some(reply) = operation.reply().ok().flatten().map(|reply| reply.schema.flattened()) else {
        return is_given.then_some(list);
    };
    if list.request.response_envelope.is_none() {
        list.request.response_envelope = Some(items_in(&reply, &names::noun(&list.route), 2)?);
    }
    list.request.paging = list.request.paging.take().or_else(|| paging(operation, &reply));
    Some(list)
}

/// A wrong name would end every list after its first page, with no error.
pub fn check_paging(list: &Call<'_>) -> Result<()> {
    let Some(Paging::Url(field) | Paging::Cursor { at: field, .. }) = &list.request.paging else { return Ok(()) };
    let Some(reply) = list.documented.as_ref().and_then(|operation| operation.reply().ok()?) else { return Ok(()) };
    let mut schema = reply.schema.flattened();
    for step in tfwasm_model::pointer::steps(&pointer(field)) {
        let inner: Vec<_> = schema.sound_properties().collect();
        match inner.iter().find(|(name, _)| *name == step) {
            Some((_, found)) => schema = found.flattened(),
            // The document does not say what is here.
            None if inner.is_empty() => break,
            None => bail!(
                "the list's reply has no field {field}. Name it from the reply's root, or add it to the document with \
                 an overlay.{}",
                names::suggestion(&step, inner.iter().map(|(name, _)| *name))
            ),
        }
    }
    Ok(())
}

fn items_in(schema: &Schema<'_>, noun: &str, depth: usize) -> Option<String> {
    if schema.kind() == Kind::Array {
        let is_simple = |item: Schema<'_>| !matches!(item.kind(), Kind::Object | Kind::Union | Kind::Map | Kind::Any);
        return (!schema.element().is_ok_and(is_simple)).then(String::new);
    }
    let mut inner: Vec<_> =
        schema.sound_properties().filter(|(name, _)| depth > 0 && !NOT_ITEMS.contains(name)).collect();
    inner.sort_by_key(|(name, inner)| {
        (inner.kind() != Kind::Array, names::singular(&snake(name)) != noun, !ARRAYS.contains(name))
    });
    inner.iter().find_map(|(name, inner)| Some(place_of(name) + &items_in(inner, noun, depth - 1)?))
}

/// The place of a string with one of these names, near the top of a reply.
fn string_in(schema: &Schema<'_>, wanted: &str, depth: usize) -> Option<String> {
    let inner: Vec<_> = schema.sound_properties().collect();
    let named = |wanted| inner.iter().find(|(name, inner)| inner.kind() == Kind::String && snake(name) == wanted);
    wanted.split(' ').find_map(named).map(|(name, _)| place_of(name)).or_else(|| {
        let mut objects = inner.iter().filter(|(_, inner)| depth > 0 && inner.kind() == Kind::Object);
        objects.find_map(|(name, inner)| Some(place_of(name) + &string_in(inner, wanted, depth - 1)?))
    })
}

fn paging(operation: &Operation<'_>, reply: &Schema<'_>) -> Option<Paging> {
    let parameters = operation.parameters();
    let parameter = |wanted: &str| {
        let named = |wanted| parameters.iter().find(|own| own.place == "query" && snake(own.name) == wanted);
        wanted.split(' ').find_map(named).map(|own| own.name.to_owned())
    };
    let cursor =
        || Some(Paging::Cursor { parameter: parameter(CURSOR_PARAMETERS)?, at: string_in(reply, CURSORS, 2)? });
    let described_cursor = || {
        let words = ["cursor", "next page", "continuation"];
        let is_cursor = |description: &str| words.iter().any(|word| description.to_lowercase().contains(word));
        parameters.iter().filter(|own| own.place == "query" && is_cursor(own.description)).find_map(|own| {
            let at = string_in(reply, &format!("next_{0} {0} {CURSORS}", snake(own.name)), 2)?;
            Some(Paging::Cursor { parameter: own.name.into(), at })
        })
    };
    let matching_cursor = || {
        parameters.iter().filter(|own| own.place == "query").find_map(|own| {
            let at = string_in(reply, &format!("next_{}", snake(own.name)), 2)?;
            Some(Paging::Cursor { parameter: own.name.into(), at })
        })
    };
    let has_link = operation.reply_headers("200").iter().any(|name| name.eq_ignore_ascii_case("link"));
    cursor()
        .or_else(|| string_in(reply, LINKS, 2).map(Paging::Url))
        .or(has_link.then_some(Paging::Link))
        .or_else(|| parameter(NUMBERS).map(Paging::Number))
        .or_else(|| parameter(OFFSETS).map(Paging::Offset))
        .or_else(described_cursor)
        .or_else(matching_cursor)
}
