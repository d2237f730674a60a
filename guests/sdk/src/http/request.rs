//! Building and sending one request.

use super::{
    Client, FromReply, Multipart, Pages, Paging, Response, Segment, Setback, ToBody, escape, route,
    setback,
};
use crate::{
    Context, Error, Json, Result, api,
    bindings::tfwasm::plugin::http::{self, Retry},
    host,
    schema::Type,
};

/// A request that has not been sent yet.
#[must_use = "a request does nothing until it is sent"]
pub struct Request<'a> {
    cx: &'a Context,
    wire: http::Request,
    /// A mistake in the route or the body, reported on sending.
    mistake: Option<Error>,
    json: Option<Json>,
    body_at: String,
    reply_at: String,
    read_only: bool,
    resend_if: Option<fn(&Response) -> Option<Setback>>,
}

/// A place in a body, written as `a.b` or as a JSON Pointer.
pub(super) fn pointer(place: &str) -> String {
    match place.is_empty() || place.starts_with('/') {
        true => place.to_owned(),
        false => place.split('.').map(crate::place::token).collect(),
    }
}

fn pair(name: &str, value: &dyn Segment) -> Option<String> {
    Some(format!("{}={}", escape(name), escape(&value.text()?)))
}

impl<'a> Request<'a> {
    pub(super) fn new(client: &Client<'a>, method: &str, url: Result<String>) -> Self {
        Request {
            cx: client.cx,
            mistake: url.as_ref().err().cloned(),
            wire: http::Request {
                method: method.to_ascii_uppercase(),
                url: url.unwrap_or_default(),
                headers: client.headers.clone(),
                body: Vec::new(),
                retry: Retry::Standard,
                retry_statuses: Vec::new(),
                follow_redirects: true,
                anonymous: false,
            },
            json: None,
            body_at: String::new(),
            reply_at: String::new(),
            read_only: false,
            resend_if: client.resend_if,
        }
    }

    /// Adds a query parameter, unless the value is `None`.
    pub fn query(mut self, name: &str, value: impl Segment) -> Self {
        let pair = pair(name, &value).unwrap_or_default();
        route::append_query(&mut self.wire.url, &pair);
        self
    }

    /// Ends the path with a slash, as some APIs need.
    pub fn trailing_slash(mut self) -> Self {
        let url = &mut self.wire.url;
        url.insert(url.find('?').unwrap_or(url.len()), '/');
        self
    }

    /// Sets a header, unless the value is `None`.
    pub fn header(mut self, name: &str, value: impl Segment) -> Self {
        if let Some(value) = value.text() {
            let headers = &mut self.wire.headers;
            headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
            headers.push((name.to_owned(), value));
        }
        self
    }

    fn default_header(&mut self, name: &str, value: &str) {
        let headers = &mut self.wire.headers;
        if !headers.iter().any(|(n, _)| n.eq_ignore_ascii_case(name)) {
            headers.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Sends JSON: a value in the form of [`to_api`](crate::Value::to_api), or a
    /// [`Serde`](super::Serde).
    pub fn json(mut self, body: &impl ToBody) -> Self {
        match body.to_body() {
            Ok(json) => self.json = Some(json),
            Err(mistake) => self.mistake = Some(mistake),
        }
        self
    }

    /// Sends a URL-encoded form, without the values that are `None`.
    pub fn form<'n>(self, fields: impl IntoIterator<Item = (&'n str, impl Segment)>) -> Self {
        let fields = fields.into_iter();
        let pairs: Vec<_> = fields.filter_map(|(name, v)| pair(name, &v)).collect();
        self.bytes("application/x-www-form-urlencoded", pairs.join("&"))
    }

    /// Sends a multipart form.
    pub fn multipart(self, form: Multipart) -> Self {
        let (content_type, body) = form.finish();
        self.bytes(&content_type, body)
    }

    /// Sends any body.
    pub fn bytes(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.json = None;
        self.wire.body = body.into();
        self.header("Content-Type", content_type)
    }

    /// Wraps the JSON body in this member, and unwraps the reply from it. `a.b` goes deeper.
    pub fn envelope(mut self, place: &str) -> Self {
        self.body_at = pointer(place);
        self.reply_at(place)
    }

    /// Takes the reply, or a page's items, from this member. `a.b` goes deeper.
    pub fn reply_at(mut self, place: &str) -> Self {
        self.reply_at = pointer(place);
        self
    }

    /// Marks a POST as changing nothing, as a GraphQL query is. It is safe to repeat, and is never
    /// taken for the write that made an object.
    pub fn read_only(mut self) -> Self {
        self.read_only = true;
        self
    }

    /// Marks a POST or PATCH as a write that is safe to repeat.
    pub fn idempotent(mut self) -> Self {
        self.wire.retry = Retry::Idempotent;
        self
    }

    /// Sends the request once at most, as a signed nonce needs.
    pub fn no_retry(mut self) -> Self {
        self.wire.retry = Retry::Never;
        self
    }

    /// Also retries on these statuses, such as 409 or 423.
    pub fn retry_on(mut self, statuses: &[u16]) -> Self {
        self.wire.retry_statuses.extend(statuses);
        self
    }

    /// Sends the request again whenever `setback` finds, inside a response, that the API is busy or
    /// the session has ended. The host limits how often.
    pub fn resend_if(mut self, setback: fn(&Response) -> Option<Setback>) -> Self {
        self.resend_if = Some(setback);
        self
    }

    /// Returns a redirect in place of following it.
    pub fn no_redirects(mut self) -> Self {
        self.wire.follow_redirects = false;
        self
    }

    /// Sends no credentials and no session.
    pub fn anonymous(mut self) -> Self {
        self.wire.anonymous = true;
        self
    }

    fn prepare(&mut self) -> Result<&http::Request> {
        if let Some(json) = self.json.take() {
            let mut body = Json::Null;
            api::put(&mut body, &self.body_at, json);
            self.wire.body = body.to_string().into_bytes();
            self.default_header("Content-Type", "application/json");
        }
        self.mistake.take().map_or(Ok(&self.wire), Err)
    }

    fn transmit(&mut self) -> Result<Response> {
        let (resend_if, read_only) = (self.resend_if, self.read_only);
        let wire = self.prepare()?;
        let sent = match read_only {
            true => host::http::query(wire),
            false => host::http::send(wire),
        };
        setback::outlast(wire, sent, resend_if)
    }

    /// Sends the request and returns the response, whatever its status.
    pub fn exchange(mut self) -> Result<Response> {
        self.transmit()
    }

    /// Sends the request. A status outside 200 to 299 is an error.
    pub fn send(self) -> Result<Response> {
        self.exchange()?.success()
    }

    /// As [`send`](Self::send), but 404 and 410 are `None`.
    pub fn send_optional(self) -> Result<Option<Response>> {
        optional(self.send())
    }

    /// As [`send`](Self::send), for when the reply does not matter.
    pub fn run(self) -> Result<()> {
        self.send().map(drop)
    }

    /// As [`run`](Self::run), but 404 and 410 are successes, as a delete needs.
    pub fn run_if_exists(self) -> Result<()> {
        self.send_optional().map(drop)
    }

    /// Sends the request and reads the JSON reply with [`Context::decode`]. An empty or garbled
    /// reply is an error.
    ///
    /// In a create, the first write that is fetched as the resource itself is
    /// [checkpointed](Context::checkpoint), as far as the reply can be read.
    pub fn fetch<T: FromReply>(mut self) -> Result<T> {
        let (reply, subject) = self.fetch_json(T::READ_AS)?;
        self.cx.decode_as(&reply, &subject)
    }

    /// As [`fetch`](Self::fetch), but 404 and 410 are `None`.
    pub fn fetch_optional<T: FromReply>(self) -> Result<Option<T>> {
        optional(self.fetch())
    }

    /// Fetches the items of a JSON list, a page at a time as they are needed.
    pub fn pages<T: FromReply>(mut self, paging: Paging<'_>) -> Pages<'a, T> {
        self.default_header("Accept", "application/json");
        let first = self.prepare().cloned();
        Pages::new(self.cx, first, self.reply_at, paging, self.resend_if)
    }

    /// Returns the reply, and what to call it in a message.
    fn fetch_json(&mut self, ty: &Type) -> Result<(Json, String)> {
        self.default_header("Accept", "application/json");
        let response = self.transmit()?.success()?;
        let subject = response.subject();
        let reply = response.parse().and_then(|mut body| {
            let reply = body.pointer_mut(&self.reply_at).map(Json::take);
            let missing = || Error::new("is missing").at(&self.reply_at).about(&subject);
            reply.ok_or_else(missing)
        });
        let writes = matches!(&*self.wire.method, "POST" | "PUT" | "PATCH") && !self.read_only;
        if let Some(model) = self.cx.own_model(ty)
            && writes
            && self.cx.unrecorded.get()
        {
            // The host judges whether this shows that the object was made.
            let reply = reply.as_ref().unwrap_or(&Json::Null);
            let state = api::readable(reply, model, &self.cx.known);
            self.cx.record(state, ty);
        }
        Ok((reply?, subject))
    }
}

fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.status(), Some(404 | 410)) => Ok(None),
        other => other.map(Some),
    }
}
