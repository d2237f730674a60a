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

plugin!(name = "wide", resources = [Blob]);
