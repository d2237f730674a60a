//! A resource with every hook.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::login::Settings;

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
enum Protocol {
    Tcp,
    Udp,
}

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    #[tf(range = 1..=65535)]
    port: i64,
    #[tf(default = "tcp")]
    protocol: Protocol,
}

/// Has every hook.
#[derive(Model)]
#[tf(version = 1, timeouts(create = "5m"), appears_within = "0s")]
pub struct Batch {
    #[tf(computed)]
    id: String,
    #[tf(canonical = lower_case)]
    #[api(name = "meta.displayName")]
    name: String,
    serial: i128,
    price: Number,
    #[tf(default = json!([]))]
    tags: BTreeSet<String>,
    #[tf(block)]
    rule: BTreeSet<Rule>,
    #[tf(write_only)]
    password: Option<String>,
    #[tf(computed)]
    #[api(skip)]
    label: String,
}

fn lower_case(name: String) -> String {
    name.to_lowercase()
}

impl Resource for Batch {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let zone = cx.settings::<Settings>()?.zone;
        let reply = cx.post(["batches"]).query("zone", zone).json(&self).send()?;
        cx.set_private(reply.header("etag").unwrap_or_default().as_bytes());
        cx.decode(&reply.json()?)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        let etag = Some(String::from_utf8(cx.private())?).filter(|etag| !etag.is_empty());
        let found: Option<Self> = cx.get(["batches", id]).header("If-None-Match", etag).fetch_optional()?;
        Ok(found.map(|batch| Batch { label: format!("batch {}", batch.serial), ..batch }))
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["batches", id]).run_if_exists()
    }
}

impl List for Batch {
    type Filter = ();

    fn list((): (), cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(cx.get(["batches"]).pages(Paging::Link))
    }
}

impl Validate for Batch {
    fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
        if config.json()["name"] == "root" {
            bail!(Self::NAME => "that name is taken");
        }
        Ok(())
    }
}

impl Plan for Batch {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        let label = format!("batch {}", plan.json()["serial"]);
        plan.set(Self::LABEL, label);
        Ok(())
    }
}

impl Import for Batch {
    fn import(id: &str, _: &Context) -> Result<String> {
        Ok(id.trim_start_matches("batch:").into())
    }
}

impl Upgrade for Batch {
    fn upgrade(_: u64, mut state: Json) -> Result<Json> {
        state["serial"] = state["number"].take();
        Ok(state)
    }
}

impl Move for Batch {
    const FROM: &'static [&'static str] = &["wasm_legacy_task"];

    fn convert(_: &str, _: u64, mut state: Json) -> Result<Json> {
        state["name"] = state["title"].take();
        Ok(state)
    }
}
