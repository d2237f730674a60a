//! The request for an operation.

use tfwasm_sdk::{
    http::{Route, Segment},
    merge_patch,
    prelude::*,
};

use crate::{Engine, Key, Operation, Send, Write, fields, read::Seen, url};

const ETAG: &str = "etag";
const OBJECT: &str = "object.";

/// How often a write is made again from a fresh read, when someone else's came in between.
const CONFLICTS: usize = 4;

/// A URL that the host puts under the endpoint, unless it is absolute.
pub struct Address(pub String);

impl Route for Address {
    fn under(&self, _: &str) -> Result<String> {
        Ok(self.0.clone())
    }
}

impl Operation {
    fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let (_, value) = headers.find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// Whether `{name}` is a part of its URL.
    pub fn is_addressed_by(&self, name: &str) -> bool {
        let mark = format!("{{{name}}}");
        self.path.contains(&mark) || self.query.values().any(|value| value.contains(&mark))
    }

    fn needs_current(&self) -> bool {
        let body = self.body.to_string();
        let mut texts = self
            .query
            .values()
            .chain(self.headers.values())
            .chain([&body]);
        self.send == Send::Merged
            || !self.echo.is_empty()
            || texts.any(|text| text.contains("{etag}") || text.contains("{object."))
    }
}

/// What the marks in an operation stand for.
struct Marks<'a> {
    key: &'a Key,
    current: Option<&'a Seen>,
}

impl Marks<'_> {
    fn value(&self, name: &str) -> Result<Option<String>> {
        let value = match (self.current, name.strip_prefix(OBJECT)) {
            (Some(current), Some(field)) => fields::text(&current.object, field),
            (Some(current), None) if name == ETAG => current.etag.clone(),
            _ => return url::parameter(self.key, name),
        };
        match value {
            None => bail!("the object's read gave nothing for {{{name}}}"),
            value => Ok(value),
        }
    }

    fn text(&self, template: &str) -> Result<String> {
        url::fill(template, str::to_owned, &|name| self.value(name))
    }

    /// A string that is one `{object.FIELD}` takes that field's type.
    fn json(&self, template: &Json) -> Result<Json> {
        let whole_field = |text: &str| {
            let field = text.strip_prefix("{object.")?.strip_suffix('}')?;
            fields::get(&self.current?.object, field).cloned()
        };
        match template {
            Json::String(text) => whole_field(text).map_or_else(|| Ok(self.text(text)?.into()), Ok),
            Json::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Json::Object(members) => members
                .iter()
                .map(|(name, member)| Ok((name.clone(), self.json(member)?)))
                .collect(),
            other => Ok(other.clone()),
        }
    }
}

impl<'a> Engine<'a> {
    /// A request that sends none of our fields.
    pub(crate) fn request(&self, operation: &Operation, key: &Key) -> Result<Request<'a>> {
        self.build(operation, &Marks { key, current: None }, None)
    }

    /// A GET of a URL that the API gave out, with the operation's headers.
    pub(crate) fn follow(&self, link: &str, key: &Key) -> Result<Request<'a>> {
        let request = self.cx.get(Address(link.into()));
        with_headers(request, &self.api.read, &Marks { key, current: None })
    }

    /// Sends a write, after any read that it needs. `None` means that the read found no object.
    pub(crate) fn send(
        &self,
        operation: &Operation,
        key: &Key,
        write: &Write,
    ) -> Result<Option<Response>> {
        let is_delete = Some(operation) == self.api.delete.as_ref() && write.body.is_null();
        let is_create = std::ptr::eq(operation, &self.api.create);
        let shares = !self.api.shared_lists.is_empty()
            && !(is_delete && operation.body.is_null())
            && !(is_create && self.api.id.is_some());
        let mut conflicts = 0..CONFLICTS;
        loop {
            let current = match shares || operation.needs_current() {
                true => match self.fetch(key, &write.before)? {
                    None if !is_create => return Ok(None),
                    current => current,
                },
                false => None,
            };
            let current = current.as_ref();
            let request = self.build(operation, &Marks { key, current }, Some(write))?;
            let response = request.exchange()?;
            let is_outdated = current.is_some() && matches!(response.status(), 409 | 412);
            if !is_outdated || conflicts.next().is_none() {
                return Ok(Some(response));
            }
        }
    }

    fn build(
        &self,
        operation: &Operation,
        marks: &Marks,
        write: Option<&Write>,
    ) -> Result<Request<'a>> {
        let url = url::build_with(&operation.path, &operation.query, &|name| marks.value(name))?;
        let request = self.cx.request(&operation.method, Address(url));
        let request = with_headers(request, operation, marks)?;
        let body = match write {
            Some(write) => self.body(operation, marks, write)?,
            None => marks.json(&operation.body)?,
        };
        Ok(with_body(request, operation, body))
    }

    fn body(&self, operation: &Operation, marks: &Marks, write: &Write) -> Result<Json> {
        let current = marks.current.map(|current| &current.object);
        let mut body = match (operation.send, current) {
            (Send::Changed, _) => merge_patch(&write.before, &write.body),
            (Send::Merged, Some(current)) => {
                let mut merged = current.clone();
                forget(&mut merged, &write.before, &write.body);
                fields::lay_over(&mut merged, &write.body);
                merged
            }
            _ => write.body.clone(),
        };
        fields::lay_over(&mut body, &marks.json(&operation.body)?);
        fields::lay_over(&mut body, &write.write_only);
        if let Some(current) = current {
            self.keep_others(&mut body, write, current);
            for field in &operation.echo {
                match fields::get(current, field) {
                    Some(value) => fields::put(&mut body, field, value.clone()),
                    None => bail!("the object has no field {field} to echo"),
                }
            }
        }
        for field in &operation.omit {
            fields::remove(&mut body, field);
        }
        Ok(body)
    }

    /// Puts others' members back into the shared lists that a body would replace.
    fn keep_others(&self, body: &mut Json, write: &Write, current: &Json) {
        for (list, id_field) in &self.api.shared_lists {
            let items = |json| fields::get(json, list).and_then(Json::as_array);
            let ours = [&write.before, &write.body].into_iter().filter_map(items);
            let id = |item| fields::text(item, id_field);
            let ours: std::collections::BTreeSet<_> = ours.flatten().filter_map(id).collect();
            let is_ours = |item| id(item).is_some_and(|id| ours.contains(&id));
            let others = items(current).into_iter().flatten();
            let others: Vec<_> = others.filter(|item| !is_ours(item)).cloned().collect();
            if let Some(Json::Array(sent)) = body.pointer_mut(&fields::pointer(list)) {
                // A merged body holds the list even if we declare none.
                if items(&write.body).is_some() || write.body.is_null() {
                    sent.splice(0..0, others);
                }
            }
        }
    }
}

/// Removes the members that `before` has and `after` lacks.
fn forget(json: &mut Json, before: &Json, after: &Json) {
    let (Json::Object(members), Json::Object(before)) = (json, before) else {
        return;
    };
    for (name, earlier) in before {
        match (after.get(name), members.get_mut(name)) {
            (Some(later), Some(member)) => forget(member, earlier, later),
            _ => drop(members.remove(name)),
        }
    }
}

fn with_headers<'a>(
    request: Request<'a>,
    operation: &Operation,
    marks: &Marks,
) -> Result<Request<'a>> {
    let mut request = request.header("Accept", "application/json");
    for (name, value) in &operation.headers {
        request = request.header(name, marks.text(value)?);
    }
    Ok(request)
}

fn with_body<'a>(request: Request<'a>, operation: &Operation, body: Json) -> Request<'a> {
    let content_type = operation.header("content-type").unwrap_or("json");
    let members = body.as_object().into_iter().flatten();
    let members = members.flat_map(|(name, member)| {
        let values = member
            .as_array()
            .map_or(std::slice::from_ref(member), Vec::as_slice);
        values
            .iter()
            .filter_map(move |value| Some((&**name, value.text()?)))
    });
    match &body {
        Json::Null => request,
        Json::String(text) if !content_type.contains("json") => {
            request.bytes(content_type, &**text)
        }
        _ if content_type.starts_with("application/x-www-form-urlencoded") => request.form(members),
        _ if content_type.starts_with("multipart/form-data") => {
            let add = |form: Multipart, (name, value): (&str, String)| form.text(name, &value);
            request.multipart(members.fold(Multipart::new(), add))
        }
        _ => request.envelope(&operation.request_envelope).json(&body),
    }
}
