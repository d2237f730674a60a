use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::repository::Repository;

/// A webhook that posts a repository's events to a URL. Import it as `OWNER/REPOSITORY/ID`.
#[derive(Model)]
pub struct Webhook {
    /// The `id` of the repository.
    #[tf(key, replace)]
    #[api(skip)]
    repository_id: u64,
    /// Gitea's number for the webhook, which ends the URL of its settings page.
    #[tf(computed, key)]
    id: u64,
    /// Where events are posted.
    #[tf(pattern = "^https?://")]
    #[api(name = "config.url")]
    url: String,
    /// How events are encoded.
    #[tf(default = "json", one_of = ["json", "form"])]
    #[api(name = "config.content_type")]
    content_type: String,
    /// The events to post. `issues` includes the `issue_*` events and `pull_request` the
    /// `pull_request_*` ones; `issues_only` and `pull_request_only` do not.
    #[tf(default = ["push"], length = 1.., canonical = grouped, one_of = [
        "create", "delete", "fork", "package", "push", "release", "repository", "status", "wiki",
        "workflow_job", "workflow_run",
        "issues", "issues_only", "issue_assign", "issue_comment", "issue_label", "issue_milestone",
        "pull_request", "pull_request_only", "pull_request_assign", "pull_request_comment",
        "pull_request_label", "pull_request_milestone", "pull_request_review",
        "pull_request_review_request", "pull_request_sync",
    ])]
    events: BTreeSet<String>,
    /// A glob, such as `release/*`, for the branches whose events are posted.
    #[tf(optional)]
    branch_filter: String,
    /// Whether events are posted at all.
    #[tf(default = true)]
    active: bool,
    /// The `Authorization` header of each delivery. Gitea 1.27 and later do not show it, so there a
    /// change outside Terraform goes unseen.
    #[tf(optional, sensitive)]
    authorization_header: String,
    /// The key that signs each delivery. It is never stored, so Terraform cannot see it change.
    #[tf(write_only, sensitive, requires = "secret_version")]
    #[api(name = "config.secret")]
    secret: Option<String>,
    /// Change this along with `secret`. That replaces the webhook, since Gitea takes a secret only
    /// at creation.
    #[tf(replace, unreturned)]
    #[api(skip)]
    secret_version: Option<u64>,
}

/// The events that stand for several. In replies, such a name means only the first of them.
const GROUPS: [(&str, &[&str]); 2] = [
    (
        "issues",
        &[
            "issues_only",
            "issue_assign",
            "issue_comment",
            "issue_label",
            "issue_milestone",
        ],
    ),
    (
        "pull_request",
        &[
            "pull_request_only",
            "pull_request_assign",
            "pull_request_comment",
            "pull_request_label",
            "pull_request_milestone",
            "pull_request_review",
            "pull_request_review_request",
            "pull_request_sync",
        ],
    ),
];

/// The shortest way to write these events.
fn grouped(mut events: BTreeSet<String>) -> BTreeSet<String> {
    for (group, members) in GROUPS {
        if events.contains(group) || members.iter().all(|member| events.contains(*member)) {
            events.retain(|event| !members.contains(&event.as_str()));
            events.insert(group.into());
        }
    }
    events
}

impl Webhook {
    /// Spells a reply's events as a configuration does, and keeps the `known` header if it is hidden.
    fn received(mut self, known: Option<Self>) -> Self {
        if let Some(known) = known.filter(|_| self.authorization_header.is_empty()) {
            self.authorization_header = known.authorization_header;
        }
        for (group, members) in GROUPS {
            if self.events.remove(group) {
                self.events.insert(members[0].into());
            }
        }
        self.events = grouped(self.events);
        self
    }
}

impl Resource for Webhook {
    type Key = (u64, u64);

    fn create(self, cx: &Context) -> Result<Self> {
        let mut body = self.to_api();
        body["type"] = "gitea".into();
        let request = Repository::require(self.repository_id, cx)?.post(["hooks"]);
        Ok(request.json(&body).fetch::<Self>()?.received(Some(self)))
    }

    fn read(&(repository_id, id): &(u64, u64), cx: &Context) -> Result<Option<Self>> {
        let Some(repository) = Repository::find(repository_id, cx)? else {
            return Ok(None);
        };
        let found: Option<Self> = repository.get(path!["hooks", id]).fetch_optional()?;
        let prior = cx.prior()?;
        Ok(found.map(|found| found.received(prior)))
    }

    fn delete(&(repository_id, id): &(u64, u64), cx: &Context) -> Result<()> {
        match Repository::find(repository_id, cx)? {
            Some(repository) => repository.delete(path!["hooks", id]).run_if_exists(),
            None => Ok(()),
        }
    }
}

impl Update for Webhook {
    fn update(self, &(repository_id, id): &(u64, u64), cx: &Context) -> Result<Self> {
        // This PATCH clears what it is not sent.
        let request = Repository::require(repository_id, cx)?.patch(path!["hooks", id]);
        Ok(request.json(&self).fetch::<Self>()?.received(Some(self)))
    }
}

impl Import for Webhook {
    fn import(id: &str, cx: &Context) -> Result<(u64, u64)> {
        let (repository_id, number) = Repository::split_import(id, "ID", cx)?;
        match number.parse() {
            Ok(number) => Ok((repository_id, number)),
            Err(_) => bail!("{number:?} is not a webhook's number; see the URL of its settings"),
        }
    }
}

/// Posts a webhook a push event for the latest commit. The repository must not be empty.
#[derive(Model)]
pub struct TestWebhook {
    /// The `id` of the repository.
    repository_id: u64,
    /// The `id` of the webhook.
    webhook_id: u64,
}

impl Action for TestWebhook {
    fn invoke(self, cx: &Context) -> Result<()> {
        let repository = Repository::require(self.repository_id, cx)?;
        repository
            .post(path!["hooks", self.webhook_id, "tests"])
            .run()?;
        cx.progress("Gitea has queued the delivery");
        Ok(())
    }
}
