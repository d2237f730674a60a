//! The requests and waits that OpenStack's APIs have in common.

use tfwasm_sdk::prelude::*;

use crate::Service;

/// The objects at one path of a service. Each is read with its `region` added.
pub struct Collection {
    service: Service,
    path: &'static str,
    member: &'static str,
    busy: &'static [&'static str],
}

/// Enough to find an object again.
#[derive(Model)]
pub struct Handle {
    pub id: String,
    pub region: String,
}

impl Collection {
    /// The objects at `path`, such as `servers`, whose bodies are wrapped in `member`.
    pub const fn new(service: Service, path: &'static str, member: &'static str) -> Self {
        Collection {
            service,
            path,
            member,
            busy: &[],
        }
    }

    /// Makes every change wait while the object has one of these statuses.
    pub const fn busy_while(self, busy: &'static [&'static str]) -> Self {
        Collection { busy, ..self }
    }

    /// The region that this call works in.
    pub fn region(&self, cx: &Context) -> Result<String> {
        Ok(self.service.locate(cx)?.0)
    }

    /// Starts a request to a path below the collection.
    pub fn request<'a>(&self, method: &str, path: &[&str], cx: &'a Context) -> Result<Request<'a>> {
        let (_, url) = self.service.locate(cx)?;
        Ok(cx
            .client(&url)
            .request(method, [&[self.path], path].concat()))
    }

    /// Makes an object, and returns it once it is ready. If that fails, it is saved as tainted.
    pub fn create<T: Value>(&self, body: &impl Value, cx: &Context) -> Result<T> {
        let request = self.request("POST", &[], cx)?.envelope(self.member);
        let reply: Json = request.json(body).fetch()?;
        if self.busy.is_empty() {
            return self.decode(reply, cx);
        }
        let made: Handle = self.decode(reply, cx)?;
        cx.checkpoint(&made);
        self.wait(&made.id, cx)
    }

    /// Returns an object, or `None` if it is gone.
    pub fn read<T: Value>(&self, id: &str, cx: &Context) -> Result<Option<T>> {
        // The other services' lists are summaries.
        if self.service == Service::NETWORK {
            let links = format!("{}_links", self.path);
            let all = self.request("GET", &[], cx)?.query("limit", 200);
            let pages = all.reply_at(self.path).pages(Paging::Url(&links));
            pages.hold("id", id);
        }
        let reply = self.fetch(id, cx)?;
        reply.map(|reply| self.decode(reply, cx)).transpose()
    }

    /// Returns an object that must exist.
    pub fn get<T: Value>(&self, id: &str, cx: &Context) -> Result<T> {
        self.read(id, cx)?.ok_or_else(|| self.missing(id))
    }

    /// Returns an object's name, or `None` if it is gone.
    pub fn name_of(&self, id: &str, cx: &Context) -> Result<Option<String>> {
        let reply = self.fetch(id, cx)?.unwrap_or_default();
        Value::from_api(&reply["name"])
    }

    /// Changes the members in `body`, and returns the object once it is ready.
    pub fn update<T: Value>(&self, id: &str, body: &Json, cx: &Context) -> Result<T> {
        if *body == json!({}) {
            return self.get(id, cx);
        }
        let request = self.request("PUT", &[id], cx)?.envelope(self.member);
        let reply: Json = request.json(body).fetch()?;
        match self.busy.contains(&status(&reply)) {
            true => self.wait(id, cx),
            false => self.decode(reply, cx),
        }
    }

    /// Deletes an object, and returns once it is gone.
    pub fn delete(&self, id: &str, cx: &Context) -> Result<()> {
        // Neutron refuses while a port is left, as that of a server being deleted beside it is.
        let in_use =
            |error: &Error| self.service == Service::NETWORK && error.status() == Some(409);
        let delete = || self.request("DELETE", &[id], cx)?.send_optional();
        if persist(delete, in_use, cx)?.is_none() || self.busy.is_empty() {
            return Ok(());
        }
        cx.wait_until(|| Ok(self.fetch_sound(id, cx)?.is_none()))
    }

    /// Returns an object once it is not busy.
    pub fn wait<T: Value>(&self, id: &str, cx: &Context) -> Result<T> {
        self.wait_while(self.busy, id, cx)
    }

    /// Returns an object once it has none of these statuses.
    pub fn wait_while<T: Value>(&self, statuses: &[&str], id: &str, cx: &Context) -> Result<T> {
        let reply = cx.poll(|| {
            let reply = self.fetch_sound(id, cx)?.ok_or_else(|| self.missing(id))?;
            Ok(Some(reply).filter(|reply| !statuses.contains(&status(reply)) && !is_broken(reply)))
        })?;
        self.decode(reply, cx)
    }

    /// Returns the one object that passes the server's filters, which are the members of `query`.
    pub fn find<T: Value>(&self, query: &impl Value, cx: &Context) -> Result<T> {
        let (mut request, query) = (self.request("GET", &[], cx)?, query.to_api());
        for (name, value) in query.as_object().into_iter().flatten() {
            request = request.query(name, value);
        }
        self.only(self.list(request, cx)?, &query)
    }

    /// Returns the objects on all pages of a list.
    pub fn list<T: Value>(&self, request: Request, cx: &Context) -> Result<Vec<T>> {
        let links = format!("{}_links", self.path);
        let pages = request.reply_at(self.path).pages(Paging::Url(&links));
        pages.map(|reply| self.decode(reply?, cx)).collect()
    }

    pub(crate) fn only<T>(&self, mut found: Vec<T>, query: &Json) -> Result<T> {
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => bail!("no {} match {query}", self.path),
            count => bail!("{count} {} match {query}; use the id of one", self.path),
        }
    }

    fn fetch(&self, id: &str, cx: &Context) -> Result<Option<Json>> {
        let request = self.request("GET", &[id], cx)?.reply_at(self.member);
        let reply = request.fetch_optional()?;
        Ok(reply.filter(|reply| !matches!(status(reply), "DELETED" | "SOFT_DELETED")))
    }

    /// As `fetch`, but an object whose last task failed is an error.
    fn fetch_sound(&self, id: &str, cx: &Context) -> Result<Option<Json>> {
        let reply = self.fetch(id, cx)?;
        // A broken server keeps its status while a task, such as its deletion, is under way.
        if let Some(reply) = &reply
            && is_broken(reply)
            && reply["OS-EXT-STS:task_state"].is_null()
        {
            let reason = reply["fault"]["message"].as_str();
            let reason = reason.unwrap_or("the cloud's operator can tell why");
            let (member, status) = (self.member, status(reply));
            bail!("the {member} {id} has the status {status}: {reason}");
        }
        Ok(reply)
    }

    fn decode<T: Value>(&self, mut reply: Json, cx: &Context) -> Result<T> {
        if let Some(members) = reply.as_object_mut() {
            members.insert("region".into(), self.region(cx)?.into());
        }
        cx.decode(&reply)
    }

    fn missing(&self, id: &str) -> Error {
        Error::new(format!("there is no {} {id:?}", self.member))
    }
}

fn status(reply: &Json) -> &str {
    reply["status"].as_str().unwrap_or_default()
}

fn is_broken(reply: &Json) -> bool {
    status(reply).to_lowercase().starts_with("error")
}

/// Repeats `attempt` while its failure may pass. If time runs out, the error still tells of it.
pub fn persist<T>(
    attempt: impl Fn() -> Result<T>,
    mut may_pass: impl FnMut(&Error) -> bool,
    cx: &Context,
) -> Result<T> {
    let mut last = None;
    let outcome = cx.poll(|| match attempt() {
        Err(error) if may_pass(&error) => {
            last = Some(error);
            Ok(None)
        }
        outcome => outcome.map(Some),
    });
    outcome.map_err(|error| match last {
        Some(last) if error.status().is_none() => last.context(error),
        _ => error,
    })
}
