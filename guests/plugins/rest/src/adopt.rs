//! Taking over an existing object. An import or a move leaves `body` null, since only a
//! configuration says which fields are the user's. The first apply then adopts the object.

use tfwasm_engine::{Description, Engine, Key, Operation, Texts, url};
use tfwasm_sdk::prelude::*;

use crate::{
    Object,
    describe::{ID, key},
};

impl Object {
    pub(crate) fn awaits_adoption(&self) -> bool {
        self.body.is_null()
    }

    /// An imported object is read and deleted at its location. Its `path` is a guess, for
    /// `-generate-config-out`.
    pub(crate) fn imported(location: &str) -> Result<Self> {
        let collection = url::bare(location)
            .rsplit_once('/')
            .map_or("", |(collection, _)| collection);
        let slash = if collection.is_empty() || location.ends_with('/') {
            "/"
        } else {
            ""
        };
        let id = location.split_once('#').map_or(location, |(_, id)| id);
        Self::from_json(&json!({
            "location": location, "id": url::last_segment(id), "path": format!("{collection}{slash}"),
        }))
    }

    /// What can be done with an object that awaits adoption. A move brings its own requests.
    pub(crate) fn describe_unadopted(&self) -> Description {
        let mut api = self.describe_options();
        if self.read.is_none() {
            let path = self.location.split(['?', '#']).next().unwrap_or_default();
            api.read = Operation {
                path: path.into(),
                query: url::query_of(&self.location),
                ..api.read
            };
            api.delete = Some(Operation {
                method: "DELETE".into(),
                ..api.read.clone()
            });
        }
        Description {
            id: None,
            bare_reads: true,
            ..api
        }
    }

    /// Whether the object is there. The method, headers and query that a read needs are not known
    /// yet, so a complaint about those is left for the adoption to settle.
    pub(crate) fn exists(&self, cx: &Context) -> Result<bool> {
        match Engine::new(&self.describe(), cx).read(&Key::new(), &Json::Null) {
            Err(error) if matches!(error.status(), Some(400 | 405 | 406 | 415 | 422)) => Ok(true),
            found => Ok(found?.is_some()),
        }
    }

    /// The id with which these options lead to the object that was imported or moved.
    pub(crate) fn adopted_id(&self, prior: &Self) -> Result<String> {
        let api = self.describe_options();
        let id_for = |operation: &Operation| {
            let leads_there = |id: &String| {
                let url = url::build(&operation.path, &Texts::new(), &key(id));
                url.is_ok_and(|url| url::bare(&url) == url::bare(&prior.location))
            };
            let within = operation.parameter_in(&prior.location, ID, &Key::new());
            within
                .into_iter()
                .chain([prior.id.clone()])
                .find(leads_there)
        };
        let mut operations = [&api.read]
            .into_iter()
            .chain(&api.update)
            .chain(&api.delete);
        match operations.find_map(id_for) {
            Some(id) => Ok(id),
            None => bail!(Self::PATH =>
                "the object is at {}, but this configuration would look for it at {}; \
                 correct path or object_path",
                url::bare(&prior.location),
                api.read.path,
            ),
        }
    }
}

impl Import for Object {
    fn import(path: &str, _: &Context) -> Result<String> {
        if !path.starts_with('/') {
            bail!("the id must be the object's path under the endpoint, such as /items/7");
        }
        url::build(path, &Texts::new(), &Key::new())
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
            let url = text(&format!("{verb}_path")).map_or(usual, |own| own.replace("{id}", id));
            let (path, query) = url.split_once('?').unwrap_or((&url, ""));
            let query = format!("?{query}&{}", text("query_string").unwrap_or_default());
            json!({
                "method": text(&format!("{verb}_method")).map(str::to_ascii_uppercase),
                "path": format!("/{}", path.trim_start_matches('/')),
                "query": url::query_of(&query),
            })
        };
        let options =
            json!({"path": path, "read": operation("read"), "delete": operation("destroy")});
        let mut object = Self::from_json(&options)?;
        object.identify(id)?;
        Ok(object.to_json())
    }
}
