use tfwasm_sdk::{
    serde_json,
    testing::{Mock, check},
};

use super::*;

fn parse(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_host_accepts_the_schema() {
    assert_eq!(check(&PLUGIN).data_sources[0].name, "object");
}

#[test]
fn paths_and_ids_stay_text() {
    let built = |path, id| url::build(path, &Texts::new(), id).ok();
    for (path, id, url) in [
        ("/a/{id}", "x/../y?z#%41", "/a/x%2F..%2Fy%3Fz%23%2541"),
        ("/50% ö?#\\/{id}:run", "7", "/50%25%20%C3%B6%3F%23%5C/7:run"),
        ("/group%2Fproject/{id}/", "7", "/group%2Fproject/7/"),
    ] {
        assert_eq!(built(path, id).as_deref(), Some(url));
        assert_eq!(url::id_within(url, path).as_deref(), Some(id));
    }
    for (path, id) in [
        ("/a/{id}", ".."),
        ("/a/{id}", ""),
        ("/a/%2E./b", ""),
        ("/a//b", ""),
    ] {
        assert_eq!(built(path, id), None, "{path} with {id:?}");
    }
}

#[test]
fn drift_holds_the_servers_edits_and_none_of_its_additions() -> Result<()> {
    for (declared, actual, stored) in [
        (r#"{"b": 1}"#, r#"{"b": 1, "key": "x"}"#, None),
        (
            r#"[1500, 0.05, 0, -20]"#,
            r#"[1.5e3, 5E-2, -0.0, -20.00]"#,
            None,
        ),
        (r#"{"b": [], "c": null}"#, r#"{"b": null}"#, None),
        (
            "18446744073709551617",
            "18446744073709551616",
            Some("18446744073709551616"),
        ),
        ("[10, 0.1, 1]", "[1, 0.01, -1]", Some("[1, 0.01, -1]")),
        ("[1, 2]", "[2, 1]", Some("[2, 1]")),
        (r#"{"b": 1}"#, "{}", Some(r#"{"b": null}"#)),
        (
            r#"[{"b": 1}]"#,
            r#"[{"b": 1}, {"b": 2, "key": "x"}]"#,
            Some(r#"[{"b": 1}, {"b": 2}]"#),
        ),
        ("[]", r#"[{"key": "x"}]"#, Some("[{}]")),
        (r#""kim""#, r#"{"name": "kim", "key": "x"}"#, Some("{}")),
    ] {
        let object = Object::from_json(&json!({"body": {"a": parse(declared)}}))?;
        let drift = object.drift(&json!({"a": parse(actual)}), &[]);
        assert_eq!(
            drift.body["a"],
            parse(stored.unwrap_or(declared)),
            "{actual}"
        );
        let is_clean = drift.different.is_empty() && drift.missing.is_empty();
        assert_eq!(is_clean, stored.is_none(), "{actual}");
    }
    Ok(())
}

#[test]
fn ignored_values_and_orders_are_no_drift() -> Result<()> {
    let body = json!({"login": {"pin": "1"}, "tags": ["a", "b", "c"]});
    let options = json!({"body": body, "ignore_drift": ["/login/pin"], "ignore_order": ["tags"]});
    let object = Object::from_json(&options)?;
    let stored = |tags| {
        object
            .drift(&json!({"login": {"pin": "*"}, "tags": tags}), &[])
            .body
    };
    assert_eq!(stored(["c", "a", "b"]), body);
    assert_ne!(stored(["c", "a", "x"]), body);
    Ok(())
}

#[test]
fn a_secret_inside_an_exported_field_stays_out_of_output() {
    let reply = json!({"db": {"host": "h", "keys": ["k"]}});
    for export in ["db", "db.keys.0"] {
        for secret in ["db.keys", "db.keys.0"] {
            let output = fields::output(&reply, &[export.into()], &[secret.into()], &Json::Null);
            assert!(!output.to_string().contains("\"k\""), "{output}");
        }
    }
}

#[test]
fn exported_fields_may_overlap() {
    let reply = json!({"db": {"host": "h", "ports": [1]}, "key": "k"});
    let export = ["db.host", "db", "db.ports.5", "absent"].map(String::from);
    let output = fields::output(&reply, &export, &[], &Json::Null);
    assert_eq!(output, json!({"db": reply["db"], "absent": null}));
}

#[test]
fn an_id_may_come_from_the_body_or_the_location_header() -> Result<()> {
    let mock = Mock::new();
    mock.expect("POST", "items/")
        .reply_header("Location", "/items/a%20b/")
        .reply_empty(201);
    mock.expect("GET", "items/a%20b/").reply_empty(404);
    mock.expect("GET", "items/a%20b/")
        .reply(200, json!({"size": 1}));
    let made: Object = mock.create(json!({"path": "/items/", "body": {"size": 1}}))?;
    assert_eq!(made.id, "a b");

    mock.expect("PUT", "items/k").reply_empty(204);
    mock.expect("GET", "items/k").reply(200, json!({"id": "k"}));
    let create = json!({"method": "PUT", "path": "/items/{id}"});
    let made: Object =
        mock.create(json!({"path": "/items", "create": create, "body": {"id": "k"}}))?;
    assert_eq!(made.location, "/items/k");
    Ok(())
}

#[test]
fn no_odd_reply_passes_for_a_deleted_object() -> Result<()> {
    let mock = Mock::new();
    let state = json!({"path": "/items", "id": "1", "location": "/items/1", "body": {"a": 1}});
    let object = Object::from_json(&state)?;
    for (status, body) in [
        (200, ""),
        (200, "null"),
        (200, "[]"),
        (200, "<html>"),
        (403, "{}"),
    ] {
        mock.expect("GET", "items/1").reply_bytes(status, body);
        assert!(mock.read(&object).is_err(), "{status} {body}");
    }
    mock.expect("DELETE", "items/1").reply_empty(404);
    mock.expect("GET", "items/1").reply(200, json!({"a": 1}));
    assert!(mock.delete(&object).is_err());
    Ok(())
}

#[test]
fn a_move_keeps_the_way_to_the_object_and_nothing_that_the_server_said() -> Result<()> {
    let state = json!({
        "path": "/orgs/acme/repos", "id": "acme/site", "read_path": "/repos/{id}",
        "destroy_path": "/repos/{id}?purge=1", "query_string": "tenant=a+b",
        "data": "{}", "api_response": "{\"key\": \"hunter2\"}",
    });
    let moved = Object::convert("restapi_object", 0, state)?;
    assert_eq!(moved["location"], "/repos/acme/site?tenant=a%20b");
    assert!(moved["body"].is_null() && !moved.to_string().contains("hunter2"));

    let (mock, moved) = (Mock::new(), Object::from_json(&moved)?);
    let planned = |path| {
        let config = json!({"path": "/new", "object_path": path, "body": {}});
        mock.plan(Some(&moved), config, &[])
    };
    let edits = planned("/repos/acme/{id}")?;
    assert!(edits.replace.is_empty() && edits.set.contains(&("/id".into(), "site".into())));
    assert!(planned("/repos/other/{id}").is_err());

    mock.expect("DELETE", "repos/acme/site?purge=1&tenant=a%20b")
        .reply_empty(204);
    mock.delete(&moved)
}
