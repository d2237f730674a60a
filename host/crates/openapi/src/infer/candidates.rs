//! The paths that are resources, and the operations that make their objects.

use crate::{
    document::{Body, Document, Kind, Operation},
    route::Route,
};

pub struct Survey {
    pub resources: Vec<Route>,
    /// Paths of single objects that are no resources, each with the reason.
    pub others: Vec<(Route, &'static str)>,
}

pub fn survey(document: &Document) -> Survey {
    let (mut resources, mut others) = (Vec::new(), Vec::new());
    for route in document.routes() {
        document.start_afresh();
        let has = |method| document.operation(method, &route).is_some();
        let lack = match (has("GET"), has("DELETE")) {
            _ if !route.ends_in_parameter() && !is_singleton(document, &route) => continue,
            (false, _) => "no GET reads it",
            (true, false) => "no DELETE removes it",
            _ if maker(document, &route).is_none() => "no POST or PUT makes it",
            _ => {
                resources.push(route);
                continue;
            }
        };
        others.push((route, lack));
    }
    Survey { resources, others }
}

/// Whether a path with no id of its own is written and read as one object, like a page of settings.
fn is_singleton(document: &Document, route: &Route) -> bool {
    let has_members = |body: Body<'_>| !body.schema.flattened().properties.is_empty();
    let reply = document.operation("GET", route).and_then(|read| read.reply().ok()?);
    let body = ["PUT", "POST"].iter().find_map(|method| document.operation(method, route)?.body().ok()?);
    let is_plural = route.words().next_back().is_some_and(|word| word.ends_with('s'));
    let is_collection =
        document.has_path(&route.child("{}")) || (is_plural && document.operation("PUT", route).is_none());
    !is_collection && reply.is_some_and(has_members) && body.is_some_and(has_members)
}

/// The method and the route that create the object at `route`.
pub fn maker(document: &Document, route: &Route) -> Option<(&'static str, Route)> {
    let places = route.collections().map(|collection| ("POST", collection));
    let mut places = places.chain([("POST", route.clone()), ("PUT", route.clone())]);
    let found = places.find_map(|(method, place)| Some((method, document.operation(method, &place)?.route)));
    found.or_else(|| Some(("POST", maker_elsewhere(document, route)?)))
}

/// A collection of the same name under another parent, whose POST answers with the same schema.
fn maker_elsewhere(document: &Document, route: &Route) -> Option<Route> {
    let identity = |operation: &Operation<'_>| {
        let schema = operation.reply().ok()??.schema;
        (schema.kind() == Kind::Object).then(|| schema.identity())
    };
    let wanted = identity(&document.operation("GET", route)?)?;
    let namesakes = document.routes_ending_in(route.words().next_back()?);
    let makers = namesakes.filter_map(|other| document.operation("POST", &other));
    let makers = makers.filter(|maker| !maker.is_deprecated() && identity(maker).as_ref() == Some(&wanted));
    // Every parent of the object must come from the create's path.
    let parents = route.parameters().len().checked_sub(1)?;
    let has_parents = |other: &Route| (parents..=parents + 1).contains(&other.parameters().len());
    makers.map(|maker| maker.route).filter(has_parents).min_by_key(|other| {
        (other.parameters().len(), document.operation("GET", other).is_none(), other.words().count())
    })
}
