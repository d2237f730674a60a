use tfwasm_sdk::{http::Route, prelude::*};

use crate::{items, put_existing, workspace};

/// A project, which groups repositories. It must be empty when it is destroyed. Import it by its
/// key.
#[derive(Model)]
pub struct Project {
    /// The short name in its URL, such as `WEB`. It can change in place.
    #[tf(key, equal = "case", pattern = "^[A-Za-z][A-Za-z0-9_]*$")]
    key: String,
    /// The name that pages show.
    #[tf(length = 1..)]
    name: String,
    /// What the project is for.
    #[tf(optional)]
    description: String,
    /// Whether only the workspace's members can see it. A private project holds no public
    /// repository.
    #[tf(default = true)]
    is_private: bool,
    /// Its permanent id, in braces.
    #[tf(computed, stable)]
    uuid: String,
}

fn route(key: &str, cx: &Context) -> Result<impl Route> {
    Ok(path!["workspaces", workspace(cx)?, "projects", key])
}

impl Resource for Project {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["workspaces", &workspace(cx)?, "projects"])
            .json(&self)
            .fetch()
    }

    fn read(key: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(route(key, cx)?).fetch_optional()
    }

    fn delete(key: &str, cx: &Context) -> Result<()> {
        cx.delete(route(key, cx)?).run_if_exists()
    }
}

impl Update for Project {
    fn update(self, key: &str, cx: &Context) -> Result<Self> {
        cx.decode(&put_existing(route(key, cx)?, &self, cx)?)
    }
}

/// Finds a project by its key.
#[derive(Model)]
pub struct Query {
    /// The short name in its URL, such as `WEB`.
    key: String,
}

impl DataSource for Project {
    type Query = Query;

    fn lookup(query: Query, cx: &Context) -> Result<Self> {
        cx.get(route(&query.key, cx)?).fetch()
    }
}

impl List for Project {
    type Filter = ();

    fn list((): (), cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(items(cx.get(["workspaces", &workspace(cx)?, "projects"])))
    }
}
