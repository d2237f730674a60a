//! A resource in a JSON API that takes the benchmark's large inputs.

use std::collections::{BTreeMap, BTreeSet};
use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Blob {
    #[tf(computed, key)]
    id: Option<String>,
    text: Option<String>,
    rules: Option<BTreeSet<Rule>>,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    name: String,
    port: u32,
    #[tf(default = "tcp")]
    protocol: String,
}

impl Resource for Blob {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["blobs"]).json(&self).fetch()
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(["blobs"]).pages(Paging::Link).hold("id", id);
        cx.get(["blobs", id]).fetch_optional()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["blobs", id]).run_if_exists()
    }
}

impl List for Blob {
    type Filter = ();

    fn list((): (), cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(cx.get(["blobs"]).pages(Paging::Number("page")))
    }
}

#[derive(Model)]
struct Search {
    text: String,
    /// Sent as a parameter that the API ignores.
    tag: Option<String>,
}

impl DataSource for Blob {
    type Query = Search;

    fn lookup(search: Search, cx: &Context) -> Result<Self> {
        let request = cx.get(["blobs"]).query("tag", &search.tag);
        let mut blobs: Vec<Self> = request.pages(Paging::Number("page")).all()?;
        blobs.retain(|blob| blob.text.as_ref() == Some(&search.text));
        match blobs.len() {
            1 => Ok(blobs.remove(0)),
            count => bail!("{count} blobs have that text"),
        }
    }
}

/// A blob that lasts for one command.
#[derive(Model)]
struct Loan {
    text: String,
    #[tf(computed)]
    id: Option<String>,
}

impl Ephemeral for Loan {
    fn open(self, cx: &Context) -> Result<Self> {
        let loan: Self = cx.post(["blobs"]).json(&self).fetch()?;
        cx.remember(&loan.id);
        Ok(loan)
    }

    fn close(cx: &Context) -> Result<()> {
        let id: String = cx.recall().unwrap_or_default();
        cx.delete(["blobs", &id]).run()
    }
}

#[derive(Model)]
struct Post {
    text: String,
}

impl Action for Post {
    fn invoke(self, cx: &Context) -> Result<()> {
        cx.post(["blobs"]).json(&self).run()
    }
}

plugin!(name = "wide", resources = [Blob], data_sources = [Blob], ephemeral_resources = [Loan], actions = [Post]);
