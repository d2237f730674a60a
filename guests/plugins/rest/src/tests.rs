use tfwasm_sdk::testing::{Mock, check};

use super::*;

#[test]
fn the_host_accepts_the_schema() {
    assert_eq!(check(&PLUGIN).data_sources[0].name, "object");
}

#[test]
fn a_secret_inside_an_exported_field_stays_out_of_output() {
    let reply = json!({"db": {"host": "h", "keys": ["k"]}});
    for export in ["db", "db.keys.0"] {
        for secret in ["db.keys", "db.keys.0"] {
            let output = outputs::output(&reply, &[export.into()], &[secret.into()], &Json::Null);
            assert!(!output.to_string().contains("\"k\""), "{output}");
        }
    }
}

#[test]
fn exported_fields_may_overlap() {
    let reply = json!({"db": {"host": "h", "ports": [1]}, "key": "k"});
    let export = ["db.host", "db", "db.ports.5", "absent"].map(String::from);
    let output = outputs::output(&reply, &export, &[], &Json::Null);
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

    mock.expect("GET", "items/k").reply_empty(404);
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
        (200, r#"{"ok": false}"#),
        (200, r#"{"message": "down"}"#),
        (200, r#"{"id": 99, "a": 1}"#),
        (403, "{}"),
    ] {
        mock.expect("GET", "items/1").reply_bytes(status, body);
        assert!(mock.read(&object).is_err(), "{status} {body}");
    }
    mock.expect("DELETE", "items/1").reply_empty(404);
    // It allows for reads that lag.
    for _ in 0..6 {
        mock.expect("GET", "items/1").reply(200, json!({"a": 1}));
    }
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

#[test]
fn a_list_s_key_fits_whole_parts_of_a_path() {
    let fits = |key| lists::starred(key, "/repos/acme/labels/").is_some();
    assert!(
        ["/repos/acme/labels", "repos/*/labels", "/*/*/*/"]
            .into_iter()
            .all(fits)
    );
    assert!(
        ![
            "/repos/acme",
            "/repos/*",
            "/repos/a*/labels",
            "/repos/*/labels/*"
        ]
        .into_iter()
        .any(fits)
    );
}
