use tfwasm_sdk::{http::Route, prelude::*};

use crate::{items, put_existing, workspace};

/// A Git repository. No change replaces it. Import it by its slug, as `WORKSPACE/SLUG`, or by its
/// UUID.
#[derive(Model)]
pub struct Repository {
    /// The name that pages show. A change renames it in place, and so changes its slug and URLs.
    #[tf(pattern = "[A-Za-z0-9]")]
    name: String,
    /// The project's key, or its UUID in braces. By default, the workspace's oldest project.
    #[tf(optional, computed, stable, equal = "case")]
    #[api(name = "project.key")]
    project: Option<String>,
    /// What the repository is for.
    #[tf(optional)]
    description: String,
    /// Whether only those who were given access can see it.
    #[tf(default = true)]
    is_private: bool,
    /// Its permanent id, in braces.
    #[tf(computed, key, stable)]
    uuid: String,
    /// The form of its name in URLs.
    #[tf(computed, stable)]
    slug: String,
    /// The URL to clone it from over HTTPS, with no user name in it.
    #[tf(computed, stable)]
    #[api(skip)]
    clone_https: Option<String>,
    /// The URL to clone it from over SSH.
    #[tf(computed, stable)]
    #[api(skip)]
    clone_ssh: Option<String>,
}

/// Bitbucket takes a repository's UUID wherever it takes its slug.
fn route(slug: &str, cx: &Context) -> Result<impl Route> {
    Ok(path!["repositories", workspace(cx)?, slug])
}

fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

/// Bitbucket puts the caller's name into the URL, which would then differ from user to user.
fn without_user(url: &str) -> String {
    let rest = url.split_once('@').map(|(_, rest)| rest);
    rest.map_or_else(|| url.into(), |rest| format!("https://{rest}"))
}

impl Repository {
    /// Reads a reply. If the user's `project` is the UUID of the reply's project, it stands.
    fn received(reply: &Json, project: Option<String>, cx: &Context) -> Result<Self> {
        let clone_url = |protocol: &str| {
            let links = reply["links"]["clone"].as_array()?;
            links.iter().find(|link| link["name"] == protocol)?["href"].as_str()
        };
        let project_uuid = reply["project"]["uuid"].as_str().unwrap_or_default();
        let by_uuid = project.filter(|project| project.eq_ignore_ascii_case(project_uuid));
        let found: Self = cx.decode(reply)?;
        Ok(Self {
            project: by_uuid.or(found.project),
            clone_https: clone_url("https").map(without_user),
            clone_ssh: clone_url("ssh").map(Into::into),
            ..found
        })
    }

    fn named(slug: &str, cx: &Context) -> Result<Self> {
        Self::received(&cx.get(route(slug, cx)?).fetch()?, None, cx)
    }
}

impl Resource for Repository {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let mut body = self.to_api();
        body["scm"] = "git".into();
        let reply = cx.post(route(&slug(&self.name), cx)?).json(&body).fetch()?;
        Self::received(&reply, self.project, cx)
    }

    fn read(uuid: &str, cx: &Context) -> Result<Option<Self>> {
        let project = cx.prior::<Self>()?.and_then(|prior| prior.project);
        let reply = cx.get(route(uuid, cx)?).fetch_optional()?;
        reply
            .map(|reply| Self::received(&reply, project, cx))
            .transpose()
    }

    fn delete(uuid: &str, cx: &Context) -> Result<()> {
        cx.delete(route(uuid, cx)?).run_if_exists()
    }
}

impl Update for Repository {
    fn update(self, uuid: &str, cx: &Context) -> Result<Self> {
        let reply = put_existing(route(uuid, cx)?, &self, cx)?;
        Self::received(&reply, self.project, cx)
    }
}

impl Plan for Repository {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        if plan.changes(Self::NAME) {
            plan.set_unknown(Self::SLUG);
            plan.set_unknown(Self::CLONE_HTTPS);
            plan.set_unknown(Self::CLONE_SSH);
        }
        Ok(())
    }
}

impl Import for Repository {
    fn import(id: &str, cx: &Context) -> Result<String> {
        let workspace = workspace(cx)?;
        match id.split_once('/').unwrap_or((&workspace, id)) {
            (named, slug) if named == workspace => Ok(Self::named(slug, cx)?.uuid),
            (other, _) => bail!("the provider's workspace is {workspace}, not {other}"),
        }
    }
}

/// Finds a repository by its slug.
#[derive(Model)]
pub struct Query {
    /// The form of its name in URLs.
    slug: String,
}

impl DataSource for Repository {
    type Query = Query;

    fn lookup(query: Query, cx: &Context) -> Result<Self> {
        Self::named(&query.slug, cx)
    }
}

/// Lists the workspace's repositories.
#[derive(Model)]
pub struct Filter {
    /// Only those in the project with this key.
    #[tf(pattern = "^[A-Za-z][A-Za-z0-9_]*$")]
    project: Option<String>,
}

impl List for Repository {
    type Filter = Filter;

    fn list(filter: Filter, cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        let condition = filter.project.map(|key| format!("project.key=\"{key}\""));
        let request = cx
            .get(["repositories", &workspace(cx)?])
            .query("q", condition);
        Ok(items(request).map(|reply| Self::received(&reply?, None, cx)))
    }

    fn display_name(&self) -> Option<String> {
        Some(self.slug.clone())
    }
}
