use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::api;

/// An access token that is revoked when Terraform has finished with it. Gitea issues tokens only
/// for a password, so the provider's `auth` must hold `username` and `password`.
#[derive(Model)]
pub struct AccessToken {
    /// Whom the token acts as: the signed-in user or, for an administrator, anyone.
    #[api(skip)]
    user: String,
    /// A name that none of that user's other tokens has.
    name: String,
    /// What the token may do, such as `read:repository` or `write:issue`.
    #[tf(length = 1..)]
    #[api(skip_receive)]
    scopes: BTreeSet<String>,
    /// Gitea's number for the token.
    #[tf(computed)]
    id: u64,
    /// The token.
    #[tf(computed, sensitive)]
    #[api(name = "sha1")]
    token: String,
}

impl Ephemeral for AccessToken {
    fn open(self, cx: &Context) -> Result<Self> {
        let request = api(cx).post(["users", &self.user, "tokens"]).json(&self);
        let issued: Self = request.fetch().map_err(|error| match error.status() {
            Some(401) => error.context("issuing a token needs `username` and `password` in `auth`"),
            _ => error,
        })?;
        cx.remember(&(self.user, issued.id));
        Ok(issued)
    }

    fn close(cx: &Context) -> Result<()> {
        let (user, id): (String, u64) = cx.recall()?;
        api(cx)
            .delete(path!["users", user, "tokens", id])
            .run_if_exists()
    }
}
