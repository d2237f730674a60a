use tfwasm_sdk::{http::Route, prelude::*};

use crate::{api, root, unless_hidden};

/// A Git repository. No change replaces it. Import it as `OWNER/NAME`.
#[derive(Model)]
pub struct Repository {
    /// Gitea's number for the repository, which survives renames and transfers.
    #[tf(computed)]
    id: u64,
    /// An organization, or the signed-in user. A change transfers the repository.
    #[tf(equal = "case")]
    #[api(receive = "owner.login", skip_send)]
    owner: String,
    /// The name in its URL. A change renames it in place.
    #[tf(pattern = "^[A-Za-z0-9._-]+$", length = 1..=100)]
    name: String,
    /// What the repository is for.
    #[tf(optional)]
    description: String,
    /// The URL of its home page.
    #[tf(optional)]
    website: String,
    /// Whether only those who were given access can see it.
    #[tf(default = true)]
    private: bool,
    /// The branch that clones check out. Unless the repository is empty, it must exist.
    #[tf(optional, computed, stable)]
    default_branch: Option<String>,
    /// Whether to begin with a commit that holds a README. It matters only at creation.
    #[tf(unreturned)]
    auto_init: Option<bool>,
    /// Whether it has an issue tracker.
    #[tf(default = true)]
    has_issues: bool,
    /// Whether it takes pull requests.
    #[tf(default = true)]
    has_pull_requests: bool,
    /// Whether it has a wiki.
    #[tf(default = true)]
    has_wiki: bool,
    /// Whether it is read-only.
    #[tf(default = false)]
    archived: bool,
    /// `OWNER/NAME`.
    #[tf(computed, stable)]
    full_name: String,
    /// The URL of its page.
    #[tf(computed, stable)]
    html_url: String,
    /// The URL to clone it from over HTTP.
    #[tf(computed, stable)]
    clone_url: String,
    /// The URL to clone it from over SSH.
    #[tf(computed, stable)]
    ssh_url: String,
}

impl Repository {
    /// A client for the repository with this id, whatever it is called now, unless it is gone.
    pub fn find<'a>(id: u64, cx: &'a Context) -> Result<Option<Client<'a>>> {
        Self::read(&id, cx)?.map(|now| now.client(cx)).transpose()
    }

    /// As [`Self::find`], for a repository that must exist.
    pub fn require<'a>(id: u64, cx: &'a Context) -> Result<Client<'a>> {
        Self::existing(id, cx)?.client(cx)
    }

    /// Reads an import id of the form `OWNER/NAME/PART`: the repository's id, and the part.
    pub fn split_import<'a>(id: &'a str, part: &str, cx: &Context) -> Result<(u64, &'a str)> {
        match id.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, name, rest] => Ok((Self::named(owner, name, cx)?.id, rest)),
            _ => bail!("{id:?} does not have the form OWNER/REPOSITORY/{part}"),
        }
    }

    fn existing(id: u64, cx: &Context) -> Result<Self> {
        Self::read(&id, cx)?.ok_or_else(|| Error::new(format!("no repository has the id {id}")))
    }

    fn named(owner: &str, name: &str, cx: &Context) -> Result<Self> {
        api(cx).get(["repos", owner, name]).fetch()
    }

    fn client<'a>(&self, cx: &'a Context) -> Result<Client<'a>> {
        Ok(cx.client(&["repos", &self.owner, &self.name].under(root(cx))?))
    }

    fn belongs_to(&self, owner: &str) -> bool {
        self.owner.eq_ignore_ascii_case(owner)
    }
}

impl Resource for Repository {
    type Key = u64;

    fn create(self, cx: &Context) -> Result<Self> {
        let (api, owner) = (api(cx), &self.owner);
        let user = || api.get(["user"]).reply_at("login").fetch::<String>();
        let request = match api.get(["orgs", owner]).send_optional()? {
            Some(_) => api.post(["orgs", owner, "repos"]),
            None if self.belongs_to(&user()?) => api.post(["user", "repos"]),
            None => {
                bail!(Self::OWNER => "{owner} is neither an organization nor the signed-in user")
            }
        };
        let made: Self = request.json(&self).fetch()?;
        // Creating ignores `has_wiki` and the other fields that only an edit can set.
        made.client(cx)?.patch(path![]).json(&self).fetch()
    }

    fn read(id: &u64, cx: &Context) -> Result<Option<Self>> {
        unless_hidden(api(cx).get(path!["repositories", id]).fetch_optional()?, cx)
    }

    fn delete(id: &u64, cx: &Context) -> Result<()> {
        Self::find(*id, cx)?.map_or(Ok(()), |repository| repository.delete(path![]).run())
    }
}

impl Update for Repository {
    fn update(self, id: &u64, cx: &Context) -> Result<Self> {
        let (mut now, owner) = (Self::existing(*id, cx)?, &self.owner);
        // After its organization is renamed, a repository has its new owner already.
        if !now.belongs_to(owner) {
            let transfer = now.client(cx)?.post(["transfer"]);
            now = transfer.json(&json!({"new_owner": owner})).fetch()?;
            if !now.belongs_to(owner) {
                bail!(Self::OWNER => "{owner} must accept the transfer in Gitea; then apply again");
            }
        }
        let edit = now.client(cx)?.patch(path![]);
        edit.json(&cx.merge_patch()).fetch()
    }
}

impl Plan for Repository {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        if plan.changes(Self::OWNER) || plan.changes(Self::NAME) {
            for address in [
                Self::FULL_NAME,
                Self::HTML_URL,
                Self::CLONE_URL,
                Self::SSH_URL,
            ] {
                plan.set_unknown(address);
            }
        }
        Ok(())
    }
}

impl Import for Repository {
    fn import(id: &str, cx: &Context) -> Result<u64> {
        let Some((owner, name)) = id.split_once('/') else {
            bail!("{id:?} does not have the form OWNER/NAME");
        };
        Ok(Self::named(owner, name, cx)?.id)
    }
}

/// Finds a repository by its owner and name.
#[derive(Model)]
pub struct Query {
    /// The organization or user that owns it.
    owner: String,
    /// The name in its URL.
    name: String,
}

impl DataSource for Repository {
    type Query = Query;

    fn lookup(query: Query, cx: &Context) -> Result<Self> {
        Self::named(&query.owner, &query.name, cx)
    }
}

/// Lists the repositories of one owner.
#[derive(Model)]
pub struct Filter {
    /// An organization or a user.
    owner: String,
}

impl List for Repository {
    type Filter = Filter;

    fn list(filter: Filter, cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        let request = api(cx).get(["users", &filter.owner, "repos"]);
        Ok(request.query("limit", 50).pages(Paging::Link))
    }

    fn display_name(&self) -> Option<String> {
        Some(self.full_name.clone())
    }
}
