//! Bitbucket Cloud, through version 2.0 of its API.

mod project;
mod repository;
#[cfg(test)]
mod tests;

use tfwasm_sdk::{http::Route, prelude::*};

plugin!(
    name = "bitbucket",
    endpoint(default = "https://api.bitbucket.org/2.0"),
    // To a stranger, all that is private answers 404.
    witness = "user",
    settings = Settings,
    resources = [repository::Repository, project::Project],
    data_sources = [repository::Repository, project::Project],
);

#[derive(Model)]
struct Settings {
    /// The workspace that holds the projects and repositories: its slug, or its UUID in braces.
    #[tf(env = "BITBUCKET_WORKSPACE")]
    workspace: String,
}

/// The workspace of the call. An object remembers its own, since in another it would look deleted.
fn workspace(cx: &Context) -> Result<String> {
    let workspace = cx.settings::<Settings>()?.workspace;
    let own = cx.recall::<Option<String>>()?;
    if let Some(own) = own.filter(|own| !own.eq_ignore_ascii_case(&workspace)) {
        bail!(
            "it is in the workspace {own}, but the provider's is now {workspace}. \
             Set that back, or remove the object from the state and import it"
        );
    }
    cx.remember(&workspace);
    Ok(workspace)
}

/// Updates an object. Bitbucket's PUT creates what it does not find, so this looks first, and takes
/// back what the PUT made if the object was deleted in between.
fn put_existing(route: impl Route, body: &impl Value, cx: &Context) -> Result<Json> {
    const DELETED: &str = "it has been deleted since the plan was made; plan again";
    if cx.get(&route).send_optional()?.is_none() {
        bail!("{DELETED}");
    }
    let response = cx.put(&route).json(body).send()?;
    if response.status() != 201 {
        return response.json();
    }
    let undo = match response.header("location") {
        Some(location) => cx.delete(RawUrl(response.link(location))),
        None => cx.delete(&route),
    };
    let left_over = "the update made a new object in place of a deleted one; delete or import it";
    undo.run().map_err(|error| error.context(left_over))?;
    bail!("{DELETED}")
}

/// The items of a list, from all its pages.
fn items<T: Value>(request: Request<'_>) -> impl Iterator<Item = Result<T>> {
    let request = request.query("pagelen", 100).reply_at("values");
    request.pages(Paging::Url("next"))
}
