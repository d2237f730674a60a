//! What only a description can ask for. The `rest` plugin's tests cover all else.

use tfwasm_engine::{Description, Engine, Key, Paging, Write};
use tfwasm_sdk::{Json, Result, json, serde_json, testing::Mock};

fn key(pairs: &[(&str, &str)]) -> Key {
    pairs
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect()
}

fn write(before: Json, body: Json) -> Write {
    Write {
        body,
        before,
        ..Write::default()
    }
}

fn repos() -> Description {
    let item = "/repos/{owner}/{repo}";
    let description = json!({
        "id": "repo",
        "key_fields": {"repo": "meta.name", "owner": "owner.login"},
        "create": {"method": "POST", "path": "/orgs/{org}/repos", "whole_reply": true},
        "read": {"method": "GET", "path": item},
        "update": {
            "method": "PATCH", "path": item, "send": "changed", "whole_reply": true,
            "headers": {"Content-Type": "application/merge-patch+json"},
        },
        "list": {"method": "GET", "path": "/orgs/{org}/repos", "response_envelope": "items"},
        "paging": {"cursor": {"at": "next", "parameter": "after"}},
        "gone": [{"set": "deleted_at"}],
    });
    serde_json::from_value(description).unwrap()
}

fn repo(name: &str) -> Json {
    json!({"meta": {"name": name}, "owner": {"login": "acme"}, "size": 1})
}

#[test]
fn a_key_of_several_parts_comes_from_the_reply_which_spares_a_read() -> Result<()> {
    let (mock, api) = (Mock::new(), repos());
    let (cx, body) = (mock.context(), json!({"meta": {"name": "site"}, "size": 1}));
    let engine = Engine::new(&api, &cx);
    let mut keys = Vec::new();
    mock.expect("POST", "orgs/acme/repos")
        .reply(201, repo("site"));
    let made = engine.create(
        &key(&[("org", "acme")]),
        &write(Json::Null, body.clone()),
        &mut |found| keys.push(found.key.clone()),
    )?;
    assert_eq!(
        keys,
        [key(&[("org", "acme"), ("owner", "acme"), ("repo", "site")])]
    );

    mock.expect("PATCH", "repos/acme/site")
        .header("Content-Type", "application/merge-patch+json")
        .json(json!({"size": null}))
        .reply(200, repo("site"));
    let found = engine.update(
        &made.key,
        &write(body, json!({"meta": {"name": "site"}})),
        &mut |_| unreachable!(),
    )?;
    assert_eq!(*found.object, repo("site"));
    Ok(())
}

#[test]
fn a_list_follows_its_pages_and_leaves_out_the_deleted() -> Result<()> {
    let (mock, api) = (Mock::new(), repos());
    mock.expect("GET", "orgs/acme/repos").reply(
        200,
        json!({"items": [repo("a"), {"deleted_at": "today"}], "next": "x"}),
    );
    mock.expect("GET", "orgs/acme/repos?after=x")
        .reply(200, json!({"items": [repo("b")]}));
    let cx = mock.context();
    let engine = Engine::new(&api, &cx);
    let names = engine
        .list(&key(&[("org", "acme")]))?
        .map(|found| Ok(found?.key["repo"].clone()));
    assert_eq!(names.collect::<Result<Vec<_>>>()?, ["a", "b"]);
    Ok(())
}

#[test]
fn an_id_that_the_server_changes_is_taken_once_the_old_one_is_gone() -> Result<()> {
    let description = json!({
        "id": "id", "key_fields": {"id": "id"},
        "read": {"method": "GET", "path": "/keys/{id}"},
        "update": {
            "method": "PUT", "path": "/keys/{id}", "whole_reply": true,
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        },
    });
    let (mock, api): (_, Description) = (Mock::new(), serde_json::from_value(description)?);
    mock.expect("PUT", "keys/a.")
        .bytes("name=b")
        .reply(200, json!({"id": "b.", "name": "b"}));
    mock.expect("GET", "keys/a.").reply_empty(404);
    let (cx, change) = (
        mock.context(),
        write(json!({"name": "a"}), json!({"name": "b"})),
    );
    let found = Engine::new(&api, &cx).update(&key(&[("id", "a.")]), &change, &mut |_| {})?;
    assert_eq!(found.key["id"], "b.");
    Ok(())
}

#[test]
fn a_bare_read_needs_no_body() -> Result<()> {
    let description =
        json!({"read": {"method": "GET", "path": "/members/{user}"}, "bare_reads": true});
    let (mock, api): (_, Description) = (Mock::new(), serde_json::from_value(description)?);
    mock.expect("GET", "members/ann").reply_empty(204);
    mock.expect("GET", "members/ann").reply_empty(404);
    let cx = mock.context();
    let read = || Engine::new(&api, &cx).read(&key(&[("user", "ann")]), &Json::Null);
    assert!(read()?.is_some() && read()?.is_none());
    Ok(())
}

#[test]
fn offsets_count_the_items_so_far() -> Result<()> {
    let (mock, api) = (
        Mock::new(),
        Description {
            paging: Some(Paging::Offset("first".into())),
            ..repos()
        },
    );
    for (offset, items) in [
        (0, json!([repo("a"), repo("b")])),
        (2, json!([repo("c")])),
        (3, json!([])),
    ] {
        mock.expect("GET", &format!("orgs/acme/repos?first={offset}"))
            .reply(200, json!({"items": items}));
    }
    let cx = mock.context();
    let engine = Engine::new(&api, &cx);
    assert_eq!(
        engine
            .list(&key(&[("org", "acme")]))?
            .collect::<Result<Vec<_>>>()?
            .len(),
        3
    );
    Ok(())
}

#[test]
fn a_body_may_go_in_a_list_of_one_or_as_a_file() -> Result<()> {
    let (mock, mut api) = (Mock::new(), repos());
    (api.create.request_envelope, api.create.response_envelope) =
        ("all.0".into(), "result.0".into());
    let create = |api: &Description, body| {
        Engine::new(api, &mock.context()).create(
            &key(&[("org", "acme")]),
            &write(Json::Null, body),
            &mut |_| {},
        )
    };
    mock.expect("POST", "orgs/acme/repos")
        .json(json!({"all": [{"size": 1}]}))
        .reply(201, json!({"result": [repo("a")]}));
    assert_eq!(create(&api, json!({"size": 1}))?.key["repo"], "a");

    api.create
        .headers
        .insert("Content-Type".into(), "multipart/form-data".into());
    let error = create(
        &api,
        json!({"logo": {"file_name": "a.png", "content_base64": "?"}}),
    )
    .unwrap_err();
    assert_eq!(error.to_string(), "logo is not valid base64");
    Ok(())
}

#[test]
fn an_ignored_update_shows_through_the_servers_spelling_and_order() {
    let (mock, mut api) = (Mock::new(), repos());
    (api.verify, api.ignore_order) = (true, vec!["tags".into()]);
    api.update.as_mut().unwrap().whole_reply = false;
    let held = json!({"meta": {"name": "site"}, "title": "site", "tags": ["b", "a"]});
    mock.expect("PATCH", "repos/acme/site")
        .reply(200, held.clone());
    for _ in 0..6 {
        mock.expect("GET", "repos/acme/site")
            .reply(200, held.clone());
    }
    let change = write(
        json!({"title": "Site", "tags": ["a", "b"]}),
        json!({"title": "Other", "tags": ["a", "b", "c"]}),
    );
    let site = key(&[("owner", "acme"), ("repo", "site")]);
    let error = Engine::new(&api, &mock.context())
        .update(&site, &change, &mut |_| {})
        .unwrap_err();
    assert!(
        error.to_string().contains("left tags, title as it was"),
        "{error}"
    );
}
