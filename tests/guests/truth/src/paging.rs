//! Data sources that page in every way.

use std::time::Duration;

use tfwasm_sdk::prelude::*;

#[derive(Model)]
pub struct Names {
    folder: String,
    #[tf(default = "link")]
    paging: String,
    #[tf(computed)]
    names: Vec<String>,
}

impl DataSource for Names {
    type Query = Self;

    fn lookup(query: Self, cx: &Context) -> Result<Self> {
        cx.lock("folders")?;
        if query.folder == "old" {
            cx.warn_at(Self::FOLDER, "that folder is going away");
        }
        let paging = match &*query.paging {
            "url" => Paging::Url("next"),
            "number" => Paging::Number("page"),
            "offset" => Paging::Offset("skip"),
            "cursor" => Paging::Cursor { at: "next", parameter: "after" },
            _ => Paging::Link,
        };
        let again = cx.is_noted(&query.folder).then_some("true");
        cx.note(&query.folder);
        let request = cx.get(["folders", &query.folder]).query("again", again);
        let names = request.reply_at("names").pages(paging).all()?;
        Ok(Names { names, ..query })
    }
}

impl Validate for Names {
    fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
        if config.json()["folder"] == "root" {
            bail!(Self::FOLDER => "that folder is private");
        }
        Ok(())
    }
}

/// Pages as GraphQL does.
#[derive(Model)]
pub struct Search {
    #[tf(computed)]
    names: Vec<String>,
}

fn told_wait(reply: &Response) -> Option<Setback> {
    let seconds = reply.json::<Json>().ok()?["wait"].as_u64()?;
    Some(Setback::BusyFor(Duration::from_secs(seconds)))
}

impl DataSource for Search {
    type Query = Self;

    fn lookup(_: Self, cx: &Context) -> Result<Self> {
        let request = cx.post(["graphql"]).json(&json!({"query": "names"})).resend_if(told_wait);
        let pages =
            request.reply_at("data.names").pages(Paging::Cursor { at: "data.end", parameter: "variables.after" });
        Ok(Search { names: pages.in_body().more_at("data.more").all()? })
    }
}
