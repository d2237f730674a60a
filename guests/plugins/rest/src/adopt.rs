//! Taking over an existing object. An import or a move leaves `body` null, since only a
//! configuration says which fields are the user's. The first apply then adopts the object.

use tfwasm_sdk::prelude::*;

use crate::{Object, Operation, Texts, requests::Verb, url};

impl Object {
    pub(crate) fn awaits_adoption(&self) -> bool {
        self.body.is_null()
    }

    pub(crate) fn imported(location: &str) -> Result<Self> {
        Self::from_json(&json!({"location": location, "id": url::last_segment(location)}))
    }

    /// Whether the object is there. The method, headers and query that a read needs are not known
    /// yet, so a complaint about those is left for the adoption to settle.
    pub(crate) fn exists(&self, cx: &Context) -> Result<bool> {
        match self.request(Verb::Read, cx)?.send_optional() {
            Err(error) if matches!(error.status(), Some(400 | 405 | 406 | 415 | 422)) => Ok(true),
            response => Ok(response?.is_some()),
        }
    }

    /// The id with which these options lead to the object that was imported or moved.
    pub(crate) fn adopted_id(&self, prior: &Self) -> Result<String> {
        let id_for = |verb| {
            let leads_there = |url: String| url::bare(&url) == url::bare(&prior.location);
            match self.url(verb, &prior.id).is_ok_and(leads_there) {
                true => Some(prior.id.clone()),
                false => url::id_within(&prior.location, &self.template(verb)),
            }
        };
        match [Verb::Read, Verb::Update, Verb::Delete]
            .into_iter()
            .find_map(id_for)
        {
            Some(id) => Ok(id),
            None => bail!(Self::PATH =>
                "the object is at {}, but this configuration would look for it at {}; \
                 correct path or object_path",
                url::bare(&prior.location),
                self.template(Verb::Read),
            ),
        }
    }
}

impl Import for Object {
    fn import(path: &str, _: &Context) -> Result<String> {
        if !path.starts_with('/') {
            bail!("the id must be the object's path under the endpoint, such as /items/7");
        }
        url::build(path, &Texts::new(), "")
    }
}

impl Move for Object {
    const FROM: &'static [&'static str] = &["restapi_object"];

    fn convert(_: &str, _: u64, state: Json) -> Result<Json> {
        let text = |name: &str| state[name].as_str().filter(|text| !text.is_empty());
        let (Some(path), Some(id)) = (text("path"), text("id")) else {
            bail!("the restapi_object has no path or no id; import the object instead");
        };
        if !state["read_search"].is_null() {
            bail!("an object found by read_search may have no path of its own; import it instead");
        }
        // restapi puts an id into a URL as it is, slashes and all.
        let operation = |verb: &str| {
            let usual = format!("{}/{id}", path.trim_end_matches('/'));
            let url = text(&format!("{verb}_path")).map_or(usual, |own| own.replace(url::ID, id));
            let (path, query) = url.split_once('?').unwrap_or((&url, ""));
            let query = format!("{query}&{}", text("query_string").unwrap_or_default());
            Operation {
                method: text(&format!("{verb}_method")).map(str::to_ascii_uppercase),
                path: Some(format!("/{}", path.trim_start_matches('/'))),
                query: form_urlencoded::parse(query.as_bytes())
                    .into_owned()
                    .collect(),
            }
        };
        let mut object = Self {
            read: Some(operation("read")),
            delete: Some(operation("destroy")),
            ..Self::from_json(&json!({"path": path}))?
        };
        object.identify(id.into())?;
        Ok(object.to_json())
    }
}
