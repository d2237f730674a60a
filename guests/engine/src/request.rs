//! The request for an operation.

use tfwasm_sdk::{http::Route, prelude::*};

use crate::{
    Description, Engine, Key, Operation, Send, Write, body::with_body, fields, read::Seen, url,
};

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

impl Description {
    /// The create, the read, and any update and delete.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        [&self.create, &self.read]
            .into_iter()
            .chain(&self.update)
            .chain(&self.delete)
    }
}

impl Operation {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let (_, value) = headers.find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// Whether `{name}` is a part of its URL.
    pub fn is_addressed_by(&self, name: &str) -> bool {
        let mark = format!("{{{name}}}");
        self.path.contains(&mark) || self.query.values().any(|value| value.contains(&mark))
    }

    /// Whether `{name}` is anywhere in its request.
    pub fn mentions(&self, name: &str) -> bool {
        self.has_mark(&format!("{{{name}}}"))
    }

    /// What stands for `{name}` in a URL that ends as this operation's would.
    pub fn parameter_in(&self, link: &str, name: &str, key: &Key) -> Option<String> {
        let mark = format!("{{{name}}}");
        let mut parameters = self.query.iter().filter(|(_, value)| **value == mark);
        let in_query = parameters.find_map(|(name, _)| url::query_of(link).remove(name));
        in_query.or_else(|| url::parameter_within(link, &self.path, name, key))
    }

    fn has_mark(&self, mark: &str) -> bool {
        let body = self.body.to_string();
        let texts = self.query.values().chain(self.headers.values());
        texts
            .chain([&self.path, &body])
            .any(|text| text.contains(mark))
    }

    fn needs_current(&self) -> bool {
        self.send == Send::Merged
            || !self.echo.is_empty()
            || self.has_mark("{etag}")
            || self.has_mark("{object.")
    }
}

/// What the marks in an operation stand for.
pub struct Marks<'a> {
    key: &'a Key,
    pub current: Option<&'a Seen>,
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
    pub fn json(&self, template: &Json) -> Result<Json> {
        let whole_field = |text: &str| {
            let field = text.strip_prefix("{object.")?.strip_suffix('}')?;
            fields::get(&self.current?.object, field).cloned()
        };
        match template {
            Json::String(text) => whole_field(text).map_or_else(|| Ok(self.text(text)?.into()), Ok),
            Json::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Json::Object(members) => fields::try_map_members(members, |member| self.json(member)),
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
        let is_create = std::ptr::eq(operation, &self.api.create);
        let has_body = !write.body.is_null() || !operation.body.is_null();
        let is_there = !is_create || self.api.id.is_none();
        let shares = has_body && is_there && !self.api.shared_lists.is_empty();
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
        with_body(request, operation, body)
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
