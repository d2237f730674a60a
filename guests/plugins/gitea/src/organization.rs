use tfwasm_sdk::prelude::*;

use crate::{api, unless_hidden};

/// An organization. It must own no repositories when it is destroyed. Import it by its name.
#[derive(Model)]
pub struct Organization {
    /// Gitea's number for the organization.
    #[tf(computed)]
    id: u64,
    /// The name in its URL. A change renames it in place.
    #[tf(key, pattern = "^[A-Za-z0-9][A-Za-z0-9._-]*$", length = 1..=40)]
    #[api(name = "username")]
    name: String,
    /// The name that pages show.
    #[tf(optional)]
    full_name: String,
    /// What the organization is for.
    #[tf(optional)]
    description: String,
    /// The URL of its home page.
    #[tf(optional)]
    website: String,
    /// Where it is based.
    #[tf(optional)]
    location: String,
    /// Who can see it: its members (`private`), any signed-in user (`limited`) or anyone (`public`).
    #[tf(default = "private", one_of = ["private", "limited", "public"])]
    visibility: String,
}

impl Resource for Organization {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        api(cx).post(["orgs"]).json(&self).fetch()
    }

    fn read(name: &str, cx: &Context) -> Result<Option<Self>> {
        let all = api(cx).get(["orgs"]).query("limit", 50);
        all.pages(Paging::Number("page")).hold("username", name);
        unless_hidden(api(cx).get(["orgs", name]).fetch_optional()?, cx)
    }

    fn delete(name: &str, cx: &Context) -> Result<()> {
        unless_hidden(api(cx).delete(["orgs", name]).send_optional()?, cx).map(drop)
    }
}

impl Update for Organization {
    fn update(self, name: &str, cx: &Context) -> Result<Self> {
        let api = api(cx);
        if cx.changed(Self::NAME) {
            let rename = json!({"new_name": self.name});
            api.post(["orgs", name, "rename"]).json(&rename).run()?;
        }
        // This PATCH clears what it is not sent.
        api.patch(["orgs", &self.name]).json(&self).fetch()
    }
}
