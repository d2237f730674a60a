//! Gitea, through version 1 of its API.

mod access_token;
mod label;
mod organization;
mod repository;
#[cfg(test)]
mod tests;
mod webhook;

use tfwasm_sdk::prelude::*;

plugin!(
    name = "gitea",
    resources = [
        organization::Organization,
        repository::Repository,
        label::Label,
        webhook::Webhook,
    ],
    data_sources = [repository::Repository],
    ephemeral_resources = [access_token::AccessToken],
    actions = [webhook::TestWebhook],
);

/// Where the API lies under the endpoint, which may be the server's URL or the API's.
fn root(cx: &Context) -> &'static str {
    let endpoint = cx.endpoint().unwrap_or_default();
    match endpoint.trim_end_matches('/').ends_with("/api/v1") {
        true => "",
        false => "api/v1",
    }
}

fn api(cx: &Context) -> Client<'_> {
    cx.client(root(cx))
}

/// Gitea answers 404 to a stranger who asks for something private, so an object is gone only if the
/// caller is signed in.
fn unless_hidden<T>(found: Option<T>, cx: &Context) -> Result<Option<T>> {
    if found.is_none() {
        match api(cx).get(["user"]).run() {
            // A 403 is for a good token that may not read its user's profile.
            Err(error) if error.status() != Some(403) => {
                return Err(error.context("check the endpoint and the credentials"));
            }
            _ => {}
        }
    }
    Ok(found)
}
