//! What a resource makes of good and bad replies.

use std::collections::BTreeMap;

use tfwasm_sdk::{prelude::*, testing::Mock};

#[derive(Model, Debug)]
struct Hook {
    #[tf(key)]
    #[api(skip)]
    owner: String,
    #[tf(computed, key)]
    id: u64,
    active: bool,
    #[api(name = "config.note")]
    note: Option<String>,
    #[tf(optional)]
    labels: BTreeMap<String, String>,
    #[tf(write_only)]
    secret: Option<String>,
    #[tf(unreturned, default = true)]
    seeded: bool,
}

impl Resource for Hook {
    type Key = (String, u64);

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post([&self.owner, "hooks"])
            .envelope("hook")
            .json(&self)
            .fetch()
    }

    fn read((owner, id): &Self::Key, cx: &Context) -> Result<Option<Self>> {
        cx.get(path![owner, "hooks", id]).fetch_optional()
    }

    fn delete((owner, id): &Self::Key, cx: &Context) -> Result<()> {
        cx.delete(path![owner, "hooks", id]).run_if_exists()
    }
}

impl Update for Hook {
    fn update(self, (owner, id): &Self::Key, cx: &Context) -> Result<Self> {
        cx.patch(path![owner, "hooks", id])
            .json(&cx.merge_patch())
            .fetch()
    }
}

/// Its key is known before it exists.
#[derive(Model, Debug)]
struct Team {
    #[tf(key)]
    name: Option<String>,
}

impl Resource for Team {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["teams"]).json(&self).fetch()
    }

    fn read(name: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(["teams", name]).fetch_optional()
    }

    fn delete(name: &str, cx: &Context) -> Result<()> {
        cx.delete(["teams", name]).run_if_exists()
    }
}

#[test]
fn fields_that_replies_lack_come_from_the_plan_or_the_key() -> Result<()> {
    let mock = Mock::new();
    let reply =
        json!({"id": 7, "active": true, "config": {"note": "a"}, "labels": {"x": "1", "y": "2"}});
    let mut config = json!({"owner": "me", "active": true, "secret": "s", "seeded": false});
    mock.expect("POST", "me/hooks")
        .json(json!({"hook": {"active": true, "labels": {}, "secret": "s", "seeded": false}}))
        .reply(201, json!({"hook": reply}));
    let hook: Hook = mock.create(config.clone())?;
    assert_eq!(
        (&*hook.owner, hook.id, &hook.secret, hook.seeded),
        ("me", 7, &None, false)
    );

    mock.expect("GET", "me/hooks/7").reply(200, reply.clone());
    assert_eq!(mock.import::<Hook>(("me".into(), 7))?.unwrap().owner, "me");

    config["labels"] = json!({"x": "1", "z": "3"});
    mock.expect("PATCH", "me/hooks/7")
        .json(json!({"config": {"note": null}, "labels": {"y": null, "z": "3"}, "secret": "s"}))
        .reply(200, reply);
    mock.update(&hook, config).map(drop)
}

#[test]
fn only_404_and_410_mean_gone() {
    let mock = Mock::new();
    for status in [404, 410] {
        mock.expect("GET", "teams/a").reply_empty(status);
        assert!(mock.import::<Team>("a").unwrap().is_none());
    }
    for (status, body, message) in [
        (200, " ", "the reply from https://api.test/teams/a is empty"),
        (204, "", "is empty"),
        (200, "<p>Sign in</p>", "is not JSON: <p>Sign in</p>"),
        (
            200,
            &format!("{} secret-on-the-edge", "a".repeat(290)),
            "a …",
        ),
        (
            200,
            r#"{"token": "secret""#,
            "is not JSON: EOF while parsing",
        ),
        (200, "null", "must be an object"),
        (200, "[]", "must be an object"),
        (
            200,
            "{}",
            "`name` in the reply from https://api.test/teams/a is missing",
        ),
        (
            403,
            r#"{"message": "No"}"#,
            "GET https://api.test/teams/a answered 403 Forbidden: No",
        ),
    ] {
        mock.expect("GET", "teams/a").reply_bytes(status, body);
        let error = mock.import::<Team>("a").unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn json_may_start_with_a_byte_order_mark() -> Result<()> {
    let mock = Mock::new();
    mock.expect("GET", "teams/a")
        .reply_bytes(200, "\u{feff}{\"name\": \"a\"}");
    assert_eq!(mock.import::<Team>("a")?.to_json(), json!({"name": "a"}));
    mock.expect("GET", "sizes").reply_bytes(200, "\u{feff}[1]");
    assert_eq!(
        mock.context()
            .get(["sizes"])
            .pages::<u8>(Paging::Link)
            .all()?,
        [1]
    );
    Ok(())
}

#[test]
fn a_create_offers_what_it_can_of_an_unfit_reply() {
    let mock = Mock::new();
    let config = json!({"owner": "me", "active": true});
    mock.expect("POST", "me/hooks")
        .reply(200, json!({"hook": {"id": 7, "active": "yes"}}));
    let error = mock.create::<Hook>(config.clone()).unwrap_err().to_string();
    assert!(error.ends_with("must be a bool, not a string"), "{error}");

    mock.expect("POST", "me/hooks").reply_bytes(201, "<html>");
    let error = mock.create::<Hook>(config).unwrap_err().to_string();
    assert!(error.ends_with("is not JSON: <html>"), "{error}");

    mock.expect("POST", "teams").reply_empty(201);
    mock.create::<Team>(json!({"name": "new"})).unwrap_err();
    mock.expect("POST", "teams")
        .reply(200, json!({"error": "the name is taken"}));
    mock.create::<Team>(json!({"name": "theirs"})).unwrap_err();

    let recorded = [json!({"id": 7}), json!({}), json!({}), json!({})];
    assert_eq!(mock.seen().checkpoints, recorded);
}

#[derive(Model, Debug)]
struct Job {
    #[tf(computed)]
    id: u64,
}

impl Resource for Job {
    type Key = u64;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["search"]).read_only().fetch::<Self>()?;
        cx.idempotency_header("Request-Id");
        cx.post(["jobs"]).idempotent().fetch()
    }

    fn read(_: &u64, cx: &Context) -> Result<Option<Self>> {
        cx.prior()
    }

    fn delete(_: &u64, _: &Context) -> Result<()> {
        Ok(())
    }
}

#[test]
fn a_query_is_no_write_but_an_idempotent_request_is() -> Result<()> {
    let mock = Mock::new();
    mock.expect("POST", "search").reply(200, json!({"id": 1}));
    mock.expect("POST", "jobs").reply(200, json!({"id": 2}));
    mock.create::<Job>(json!({}))?;
    assert_eq!(mock.seen().checkpoints, [json!({"id": 2})]);
    assert_eq!(
        mock.seen().idempotency_header.as_deref(),
        Some("Request-Id")
    );
    Ok(())
}
