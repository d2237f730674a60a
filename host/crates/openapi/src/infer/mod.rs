//! What a document implies about a resource, wherever its entry in `plugin.yaml` does not say.

pub mod access;
pub mod candidates;
pub mod declarations;
mod envelopes;
mod fields;
mod keys;
mod listing;
mod requests;
mod unions;
mod waiting;

use anyhow::{Result, ensure};
use declarations::prose;
use fields::{Sides, is_object};
pub use requests::{Call, Calls};

use crate::{
    document::{Document, Schema},
    model::{Field, place_of},
    names,
    route::Route,
    source::{At, Choice, Entry, Status},
};

/// A resource before its attributes are corrected.
pub struct Inferred<'a> {
    pub calls: Calls<'a>,
    pub fields: Vec<Field>,
    /// The parameter that names the object itself.
    pub id: Option<String>,
    pub poll: Option<Status>,
    pub description: String,
    pub is_documented: bool,
    /// A read's reply need not be an object.
    pub has_bare_reads: bool,
    /// The places in a read's reply that the document does not let an update hold.
    pub not_updated: Vec<String>,
}

pub fn resource<'a>(document: &'a Document, entry: &Entry, at: &At<'_>) -> Result<Inferred<'a>> {
    document.start_afresh();
    let route = Route::new(&entry.path);
    let mut calls = Calls::choose(document, &route, entry, at)?;
    let noun = names::noun(&route);
    let blame = |cause| at.error(format!("{cause:#}"));
    let sides = envelopes::open_all(&mut calls, &noun, route.ends_in_parameter()).map_err(blame)?;
    let mut fields = fields::of_resource(&sides, &noun).map_err(blame)?;

    let is_given = matches!(entry.list, Choice::Given(_));
    let wrong_paging = |cause| at.key("list").key("paging").error(format!("{cause}"));
    calls.list.iter().try_for_each(listing::check_paging).map_err(wrong_paging)?;
    calls.list = calls.list.take().and_then(|list| listing::complete(list, is_given));
    ensure!(!is_given || calls.list.is_some(), at.key("list").error("name the page's array in response_envelope"));
    let shares_schema = sides.update.as_ref().map(Schema::identity) == sides.read.as_ref().map(Schema::identity);
    let id = keys::bind(document, &route, &mut calls, &mut fields, shares_schema);
    waiting::find_jobs(document, &mut calls);
    // Past the limit, the steps that pass over a flawed schema have passed over sound ones too.
    document.spend(0).map_err(blame)?;

    let is_documented = calls.read.documented.is_some();
    Ok(Inferred {
        poll: entry.poll.clone().or_infer(|| waiting::own_status(sides.read.as_ref()?)),
        description: describe(&calls, &sides),
        has_bare_reads: is_documented && !sides.read.as_ref().is_some_and(is_object),
        not_updated: not_updated(&sides),
        is_documented,
        calls,
        fields,
        id,
    })
}

fn describe(calls: &Calls<'_>, sides: &Sides<'_>) -> String {
    let of_schema = sides.read.iter().map(|schema| schema.text("description"));
    let of_create = calls.create.documented.iter().filter_map(|create| create.own["summary"].as_str());
    of_schema.chain(of_create).map(prose).find(|text| !text.is_empty()).unwrap_or_default()
}

fn not_updated(sides: &Sides<'_>) -> Vec<String> {
    let (Some(read), Some(update)) = (&sides.read, &sides.update) else { return Vec::new() };
    let (read, update) = (read.flattened(), update.flattened());
    let is_refused = |name: &str| update.property(name).is_ok_and(|taken| taken.is_none_or(|p| p.is("readOnly")));
    read.properties.keys().filter(|name| is_refused(name)).map(|name| place_of(name)).collect()
}
