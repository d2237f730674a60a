use std::time::{Duration, Instant};

use tfwasm_engine::{Description, Key, Operation, Texts, url};
use tfwasm_sdk::{Json, json, serde_json};

fn parse(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

#[test]
fn paths_and_ids_stay_text() {
    let built = |path, id: &str| {
        url::build(path, &Texts::new(), &Key::from([("id".into(), id.into())])).ok()
    };
    for (path, id, url) in [
        ("/a/{id}", "x/../y?z#%41", "/a/x%2F..%2Fy%3Fz%23%2541"),
        ("/50% ö?#\\/{id}:run", "7", "/50%25%20%C3%B6%3F%23%5C/7:run"),
        ("/group%2Fproject/{id}/", "7", "/group%2Fproject/7/"),
    ] {
        assert_eq!(built(path, id).as_deref(), Some(url));
        let operation = Operation {
            path: path.into(),
            ..Operation::default()
        };
        assert_eq!(
            operation.parameter_in(url, "id", &Key::new()).as_deref(),
            Some(id)
        );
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
fn drift_holds_the_servers_edits_and_none_of_its_additions() {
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
        let drift = Description::default()
            .project(&json!({"a": parse(declared)}), &json!({"a": parse(actual)}));
        assert_eq!(
            drift.body["a"],
            parse(stored.unwrap_or(declared)),
            "{actual}"
        );

        assert_eq!(drift.is_whole(), stored.is_none(), "{actual}");
    }
}

fn unordered() -> Description {
    Description {
        ignore_order: vec![".".into()],
        ..Description::default()
    }
}

#[test]
fn ignored_values_and_orders_are_no_drift() {
    let body = json!({"login": {"pin": "1"}, "tags": ["a", "b", "c"]});
    let api = Description {
        ignore_drift: vec!["/login/pin".into()],
        ignore_order: vec!["tags".into()],
        ..Description::default()
    };
    let stored = |tags| {
        api.project(&body, &json!({"login": {"pin": "*"}, "tags": tags}))
            .body
    };
    assert_eq!(stored(["c", "a", "b"]), body);
    assert_eq!(stored(["c", "x", "a"])["tags"], json!(["a", "x", "c"]));
}

#[test]
fn items_of_any_shapes_find_their_partners() {
    for (declared, actual, stored) in [
        (
            r#"[{"user": "ann"}, {"group": "ops"}]"#,
            r#"[{"group": "ops"}, {"user": "ann"}]"#,
            None,
        ),
        (
            r#"[{"user": "ann"}, {"group": "ops"}]"#,
            r#"[{"group": "dev"}, {"user": "bob"}]"#,
            Some(r#"[{"user": "bob"}, {"group": "dev"}]"#),
        ),
        (
            r#"[{"a": 1}, {"a": 1, "b": 2}]"#,
            r#"[{"a": 1, "b": 2}, {"a": 1, "b": 0}]"#,
            None,
        ),
        ("[[1, 2], [2, 1], []]", "[[], [2, 1], [1, 2]]", None),
        ("[1, 1, 2.0]", "[2, 1, 1]", None),
        ("[1, 1, 2]", "[2, 1, 2]", Some("[1, 2, 2]")),
    ] {
        let projection = unordered().project(&parse(declared), &parse(actual));
        assert_eq!(
            projection.body,
            parse(stored.unwrap_or(declared)),
            "{actual}"
        );
        assert!(projection.missing.is_empty(), "{actual}");
    }
}

#[test]
fn long_unordered_lists_are_quick() {
    let shapes: [fn(usize) -> Json; 3] = [
        |at| json!({"port": at, "kind": "tcp"}),
        |at| json!({format!("name{at}"): true}),
        |at| (0..14).map(|bit| json!(at >> bit & 1)).collect(),
    ];
    for item in shapes {
        let (ours, start): (Json, _) = ((0..10_000).map(item).collect(), Instant::now());
        assert!(
            unordered()
                .project(&ours, &(0..10_000).rev().map(item).collect())
                .is_whole()
        );
        assert!(
            !unordered()
                .project(&ours, &(5_000..15_000).map(item).collect())
                .is_whole()
        );
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "{:?}",
            start.elapsed()
        );
    }
}
