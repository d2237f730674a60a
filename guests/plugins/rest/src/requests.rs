//! The request for each operation, and what its reply holds.

use tfwasm_sdk::prelude::*;

use crate::{Object, Operation, Texts, fields, url};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Create,
    Read,
    Update,
    Delete,
}

pub fn client<'a>(headers: &Texts, cx: &'a Context) -> Client<'a> {
    let names_accept = headers
        .keys()
        .any(|name| name.eq_ignore_ascii_case("accept"));
    let usual = (!names_accept).then_some(("Accept", "application/json"));
    let headers = headers
        .iter()
        .map(|(name, value)| (&**name, &**value))
        .chain(usual);
    headers.fold(cx.client(""), |client, (name, value)| {
        client.header(name, value)
    })
}

/// What a reply holds within its envelope.
pub fn contents(response: &Response, envelope: &str) -> Result<Json> {
    match fields::get(&response.json()?, envelope) {
        Some(contents) => Ok(contents.clone()),
        None => bail!("the reply has no field {envelope}; check response_envelope"),
    }
}

impl Object {
    /// The user's choices for an operation, and its usual method.
    fn operation(&self, verb: Verb) -> (Option<&Operation>, &'static str) {
        match verb {
            Verb::Create => (self.create.as_ref(), "POST"),
            Verb::Read => (self.read.as_ref(), "GET"),
            Verb::Update => (self.update.as_ref(), "PUT"),
            Verb::Delete => (self.delete.as_ref(), "DELETE"),
        }
    }

    /// An operation's path, with `{id}` still in it.
    pub(crate) fn template(&self, verb: Verb) -> String {
        let own = self.operation(verb).0.and_then(|own| own.path.as_ref());
        match (own, &self.object_path) {
            (Some(path), _) => path.clone(),
            _ if verb == Verb::Create => self.path.clone(),
            (_, Some(path)) => path.clone(),
            _ if self.path.len() > 1 && self.path.ends_with('/') => format!("{}{{id}}/", self.path),
            _ => format!("{}/{{id}}", self.path.trim_end_matches('/')),
        }
    }

    pub(crate) fn url(&self, verb: Verb, id: &str) -> Result<String> {
        let mut query = self.query.clone();
        query.extend(
            self.operation(verb)
                .0
                .into_iter()
                .flat_map(|own| own.query.clone()),
        );
        url::build(&self.template(verb), &query, id)
    }

    pub(crate) fn identify(&mut self, id: String) -> Result<()> {
        self.location = self.url(Verb::Read, &id)?;
        self.id = id;
        Ok(())
    }

    pub(crate) fn request<'a>(&self, verb: Verb, cx: &'a Context) -> Result<Request<'a>> {
        let (own, usual) = self.operation(verb);
        let method = own.and_then(|own| own.method.as_deref()).unwrap_or(usual);
        // An import knows nothing but the location.
        let url = match verb == Verb::Read || self.path.is_empty() {
            true => self.location.clone(),
            false => self.url(verb, &self.id)?,
        };
        let request =
            client(&self.headers, cx).request(method, RawUrl(url.trim_start_matches('/')));
        Ok(match verb {
            Verb::Read => request.idempotent(),
            Verb::Delete => request,
            Verb::Create | Verb::Update => {
                request.envelope(&self.request_envelope).json(&self.body)
            }
        })
    }

    /// The server's object, unless it is gone.
    pub(crate) fn fetch(&self, cx: &Context) -> Result<Option<Json>> {
        let Some(response) = self.request(Verb::Read, cx)?.send_optional()? else {
            return Ok(None);
        };
        let object = contents(&response, &self.response_envelope)?;
        if !object.is_object() {
            let location = url::bare(&self.location);
            bail!("{location} holds no JSON object; check object_path and response_envelope");
        }
        let is_gone = self
            .poll
            .as_ref()
            .is_some_and(|poll| poll.says(&poll.gone, &object));
        Ok((!is_gone).then_some(object))
    }
}
