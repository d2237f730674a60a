//! The request for each step of an object's life.

use anyhow::{Result, ensure};

use super::{candidates, fields::is_object};
use crate::{
    document::{Document, JSON, Operation, plain},
    route::Route,
    source::{At, Choice, Entry, Request, Send, Text},
};

pub struct Call<'a> {
    pub method: String,
    pub route: Route,
    /// The route with the resource's own names for its parameters.
    pub template: String,
    /// What the entry says, with what the document adds.
    pub request: Request,
    pub documented: Option<Operation<'a>>,
}

pub struct Calls<'a> {
    pub create: Call<'a>,
    pub read: Call<'a>,
    pub update: Option<Call<'a>>,
    pub delete: Option<Call<'a>>,
    pub list: Option<Call<'a>>,
}

impl<'a> Calls<'a> {
    pub fn choose(document: &'a Document, route: &Route, entry: &Entry, at: &At<'_>) -> Result<Calls<'a>> {
        let is_documented = document.has_path(route);
        let call = |request: Request, method: &str, usual: &Route| Call::new(document, request, method, usual);
        let at_item = |method| call(Request::default(), method, route);

        let usual = route.collections().next().map_or(("PUT", route.clone()), |collection| ("POST", collection));
        let found = candidates::maker(document, route);
        let is_given = entry.create.path.is_some() || entry.create.method.is_some();
        let remedy = "the document has no POST or PUT that makes this object. Write create: { method: …, path: … }";
        ensure!(found.is_some() || is_given || !is_documented, at.key("path").error(remedy));
        let (method, place) = match &entry.create.method {
            Some(method) if method.eq_ignore_ascii_case("PUT") => ("PUT", route.clone()),
            _ => found.unwrap_or(usual),
        };
        let create = call(entry.create.clone(), method, &place);

        // A PUT is laid over a fresh read, so it suits every API that has both.
        let creates = |update: &Call<'_>| update.method == "POST" && update.route.outline() == create.route.outline();
        let mut updates = ["PUT", "PATCH", "POST"].map(at_item).into_iter().filter(|update| !creates(update));
        let method = updates.find(Call::can_update).map(|update| update.method);
        let update = entry.update.clone().or_infer(|| (method.is_some() || !is_documented).then(Request::default));
        let update = update.map(|update| call(update, method.as_deref().unwrap_or("PUT"), route));

        let has_delete = !is_documented || at_item("DELETE").documented.is_some();
        let remedy = "the document has no DELETE here. Write delete: { method: …, path: … }, or delete: false";
        ensure!(has_delete || !matches!(entry.delete, Choice::Inferred), at.key("path").error(remedy));
        let delete = entry.delete.clone().or_infer(|| Some(Request::default()));

        let places: Vec<_> = route.collections().chain([create.route.clone()]).collect();
        let is_list = |place: &&Route| !place.ends_in_parameter() && document.operation("GET", place).is_some();
        let listed = places.iter().find(is_list);
        let can_list = route.ends_in_parameter() && (listed.is_some() || !is_documented);
        let list = entry.list.clone().or_infer(|| can_list.then(Request::default));
        let list = list.map(|list| call(list, "GET", listed.unwrap_or(&places[0])));

        let (read, delete) = (call(entry.read.clone(), "GET", route), delete.map(|d| call(d, "DELETE", route)));
        let mut calls = Calls { create, read, update, delete, list };
        for (step, call) in calls.each() {
            let is_path = call.request.path.as_ref().is_none_or(|path| path.starts_with('/'));
            ensure!(is_path, at.key(step).key("path").error("it must begin with /, and lies under the endpoint"));
            call.add_headers(step);
        }
        Ok(calls)
    }

    pub fn each(&mut self) -> impl Iterator<Item = (&'static str, &mut Call<'a>)> {
        let others = [("update", &mut self.update), ("delete", &mut self.delete), ("list", &mut self.list)];
        let others = others.into_iter().filter_map(|(step, call)| Some((step, call.as_mut()?)));
        [("read", &mut self.read), ("create", &mut self.create)].into_iter().chain(others)
    }
}

impl<'a> Call<'a> {
    fn new(document: &'a Document, request: Request, method: &str, usual: &Route) -> Call<'a> {
        let method = request.method.as_deref().unwrap_or(method).to_ascii_uppercase();
        let route = request.path.as_deref().map_or_else(|| usual.clone(), Route::new);
        let documented = document.operation(&method, &route);
        Call { method, template: route.template(&[]), route, request, documented }
    }

    pub fn idempotency_header(&self) -> Option<String> {
        let is_it = |name: &str| name.to_lowercase().ends_with("idempotency-key");
        let parameters = self.documented.as_ref()?.parameters();
        parameters.iter().find(|own| own.place == "header" && is_it(own.name)).map(|own| own.name.into())
    }

    /// A JSON Patch, being a list of edits, says nothing about the fields.
    fn can_update(&self) -> bool {
        let takes_fields = |body: &crate::document::Body<'_>| self.method == "PUT" || is_object(&body.schema);
        self.documented.as_ref().is_some_and(|own| own.body().map_or(true, |body| body.iter().any(takes_fields)))
    }

    /// Adds the headers and parameters whose values the document fixes.
    fn add_headers(&mut self, step: &str) {
        let Some(operation) = &self.documented else { return };
        let request = &mut self.request;
        let mut header = |name: &str, value: &str| {
            if !request.headers.keys().any(|other| other.eq_ignore_ascii_case(name)) {
                request.headers.insert(name.into(), Text(value.into()));
            }
        };
        let body = operation.body().ok().flatten().filter(|_| ["create", "update"].contains(&step));
        if let Some(body) = body.as_ref().filter(|body| body.media_type != JSON) {
            header("Content-Type", body.media_type);
        }
        if let Some(reply) = operation.reply().ok().flatten().filter(|reply| reply.media_type != JSON) {
            header("Accept", &format!("{}, {JSON}", reply.media_type));
        }
        for parameter in operation.parameters().iter().filter(|parameter| parameter.required) {
            match (parameter.place, operation.fixed_value(parameter).map(plain)) {
                ("header", _) if parameter.name.eq_ignore_ascii_case("If-Match") && step != "create" => {
                    header(parameter.name, "{etag}");
                }
                ("header", Some(value)) => header(parameter.name, &value),
                ("query", Some(value)) => {
                    request.query.entry(parameter.name.into()).or_insert(Text(value));
                }
                _ => {}
            }
        }
        if step == "update" && body.is_some_and(|body| body.media_type.contains("merge-patch")) {
            request.send.get_or_insert(Send::Changed);
        }
    }
}
