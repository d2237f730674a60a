//! Serde's types in requests and replies, and newtypes and parsed strings as attributes.

use std::net::Ipv6Addr;

use serde::{Deserialize, Serialize};
use tfwasm_sdk::{prelude::*, testing::Mock};
use url::Url;

#[test]
fn serde_types_are_bodies_replies_and_items() -> Result<()> {
    #[derive(Serialize)]
    struct Query<'a> {
        #[serde(rename = "q")]
        words: &'a str,
    }
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(tag = "kind")]
    enum Hit {
        Book { score: f64 },
    }
    let mock = Mock::new();
    let cx = mock.context();
    let hits = json!({"hits": [{"kind": "Book", "score": 0.5}]});
    mock.expect("POST", "search")
        .json(json!({"q": "a"}))
        .reply(200, hits.clone());
    let search = cx.post(["search"]).json(&Serde(Query { words: "a" }));
    let Serde::<Vec<Hit>>(found) = search.reply_at("hits").fetch()?;
    assert_eq!(found, [Hit::Book { score: 0.5 }]);

    mock.expect("GET", "hits").reply(200, hits);
    let pages = cx
        .get(["hits"])
        .reply_at("hits")
        .pages::<Serde<Hit>>(Paging::Link);
    assert_eq!(*pages.all()?[0], found[0]);

    mock.expect("GET", "pins").reply(200, json!([1, "hunter2"]));
    let misfit = cx.get(["pins"]).fetch::<Serde<Vec<u8>>>().unwrap_err();
    assert_eq!(
        misfit.to_string(),
        "`1` in the reply from https://api.test/pins must be u8"
    );
    Ok(())
}

#[derive(Model)]
struct HookId(u64);

#[derive(Model)]
struct Retry {
    times: Option<u8>,
    pause: Option<u8>,
}

#[derive(Model)]
struct Hook {
    #[tf(computed)]
    id: HookId,
    target: Parsed<Url>,
    sources: Option<Vec<Ipv6Addr>>,
    #[api(name = "meta.note")]
    note: Option<String>,
    retry: Option<Retry>,
    #[tf(optional, computed)]
    zone: Option<String>,
}

impl Resource for Hook {
    type Key = HookId;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["hooks"]).json(&self).fetch()
    }

    fn read(id: &HookId, cx: &Context) -> Result<Option<Self>> {
        cx.get(path!["hooks", id]).fetch_optional()
    }

    fn delete(id: &HookId, cx: &Context) -> Result<()> {
        cx.delete(path!["hooks", id]).run_if_exists()
    }
}

impl Update for Hook {
    fn update(self, id: &HookId, cx: &Context) -> Result<Self> {
        let request = cx
            .put(path!["hooks", id])
            .header("X-Changed", cx.changed(Self::SOURCES));
        request.json(&cx.with_cleared(&self)).fetch()
    }
}

#[test]
fn a_parsed_string_has_many_spellings_and_an_update_can_say_what_it_clears() -> Result<()> {
    let mock = Mock::new();
    let stored = json!({
        "id": 7, "target": "https://a.test/", "sources": ["::1"], "meta": {"note": "n"},
        "retry": {"times": 3}, "zone": "z",
    });
    let hook = Hook::from_api(&stored)?;
    let sent = json!({
        "target": "https://a.test/", "sources": ["::1"], "meta": {"note": null}, "retry": {"times": null},
    });
    mock.expect("PUT", "hooks/7")
        .header("X-Changed", "false")
        .json(sent)
        .reply(200, stored);
    let config = json!({"target": "HTTPS://A.test", "sources": ["0:0:0:0:0:0:0:1"], "retry": {}});
    assert_eq!(mock.update(&hook, config)?.id.0, 7);

    let misfit = mock
        .create::<Hook>(json!({"target": "nowhere"}))
        .err()
        .unwrap();
    assert_eq!(
        misfit.to_string(),
        "`target` in the configuration is not a valid Url"
    );
    Ok(())
}
