//! The table of what every SDK can do. Each row is a test in each language.

use crate::play::{PLAN, Step, play};

macro_rules! table {
    ($($name:ident $({ $($fields:tt)* })+)*) => {$(
        mod $name {
            use super::*;

            const STEPS: &[Step] = &[$(Step { $($fields)* }),+];

            #[test]
            fn rust() {
                play("rust", STEPS);
            }

            #[test]
            fn python() {
                play("python", STEPS);
            }

            #[test]
            fn typescript() {
                play("typescript", STEPS);
            }
        }
    )*};
}

const APPLY: Step = Step { run: "apply -auto-approve -refresh=false", ..PLAN };
const QUERY: Step = Step { run: "query", ..PLAN };
const REFUSED: Step = Step { fails: true, ..PLAN };

const LOGIN: Step = Step {
    block: r#"pass_phrase = trimspace(" open sesame")
              auth {
                username = "ann"
                password = "hunter\"22"
              }"#,
    config: r#"data "wasm_SDK_tenant" "t" { count = 2 }
               output "names" { value = join(",", data.wasm_SDK_tenant.t[*].name) }"#,
    lacks: &["hunter", "open sesame", "ticket-"],
    ..PLAN
};

/// Its numbers are 2^64 + 1, and one with more digits than a float has.
const BATCH: Step = Step {
    block: r#"zone = "south""#,
    config: r#"resource "wasm_SDK_batch" "it" {
                 name     = "Nightly"
                 serial   = 18446744073709551617
                 price    = 0.1000000000000000000000001
                 password = "hunter22"
                 rule { port = 22 }
               }"#,
    lacks: &["hunter22"],
    ..PLAN
};

const NOTE: &str =
    r#"{"id": "1", "text": "hi", "owner": {"name": "ann", "email": "a@b"}, "labels": {"a": "1", "b": "2"}}"#;

table! {
    one_login_serves_every_call_with_secrets_that_it_never_sees {
        talk: r#"> POST /sessions {"username": "ann", "password": "hunter\"22", "phrase": "open sesame"}
                 < 200 {"token": "ticket-one", "tenant": "acme", "until": "2999-01-01T00:00:00Z"}
                 > GET /tenants/acme
                 > x-session: ticket-one
                 < 200 {"name": "Acme"}
                 > GET /tenants/acme
                 > x-session: ticket-one
                 < 200 {"name": "Acme"}"#,
        says: &[r#"names = "Acme,Acme""#],
        ..LOGIN
    }
    a_session_that_expires_or_is_turned_down_is_replaced {
        config: r#"data "wasm_SDK_names" "a" { folder = "a" }
                   data "wasm_SDK_names" "b" { folder = data.wasm_SDK_names.a.names[0] }"#,
        talk: r#"> POST /sessions {"username": "ann", "password": "hunter\"22", "phrase": "open sesame"}
                 < 200 {"token": "ticket-one", "tenant": "acme", "ttl": 2}
                 > GET /folders/a
                 < 200 {"names": ["b"]}
                 ~ 2
                 > POST /sessions {"username": "ann", "password": "hunter\"22", "phrase": "open sesame"}
                 < 200 {"token": "ticket-two", "tenant": "acme"}
                 > GET /folders/b
                 > x-session: ticket-two
                 < 401
                 > POST /sessions {"username": "ann", "password": "hunter\"22", "phrase": "open sesame"}
                 < 200 {"token": "ticket-three", "tenant": "acme"}
                 > GET /folders/b
                 > x-session: ticket-three
                 < 200 {"names": []}"#,
        ..LOGIN
    }
    a_failed_login_says_why {
        talk: r#"> POST /sessions {"username": "ann", "password": "hunter\"22", "phrase": "open sesame"}
                 < 403 {"message": "locked out"}"#,
        fails: true,
        says: &["Login failed", "locked out"],
        ..LOGIN
    } {
        config: r#"data "wasm_SDK_tenant" "t" {}"#,
        talk: r#"> POST /sessions {"username": "ann", "password": "hunter\"22", "phrase": "open sesame"}
                 < 200 {"token": "ticket-one", "tenant": "acme", "until": "soon"}"#,
        fails: true,
        says: &[r#""soon", is not an RFC 3339 time"#],
        ..LOGIN
    }

    a_lease_is_opened_renewed_and_closed {
        config: r#"ephemeral "wasm_SDK_lease" "a" {}
                   ephemeral "wasm_SDK_lease" "b" { role = ephemeral.wasm_SDK_lease.a.token }"#,
        talk: r#"> POST /leases {"role": "reader"}
                 < 200 {"id": "first", "token": "token-one", "ttl": 1}
                 > POST /leases {"role": "token-one"}
                 < 200 {"id": "other", "token": "token-two"}
                 ~ 5
                 > PUT /leases/first
                 < 200 {"id": "renewed", "token": "token-one"}
                 > DELETE /leases/other
                 < 204
                 > DELETE /leases/renewed
                 < 204"#,
        lacks: &["token-one", "token-two"],
        ..PLAN
    }

    a_list_is_filtered_named_and_fetched_as_far_as_its_limit {
        config: r#"list "wasm_SDK_shelf" "large" {
                     provider = wasm
                     limit    = 2
                     config { min_size = 5 }
                   }
                   list "wasm_SDK_shelf" "all" { provider = wasm }
                   list "wasm_SDK_batch" "all" { provider = wasm }"#,
        talk: r#"> GET /shelves?min=5
                 < 200 [{"id": "1", "size": 5}]
                 < link: </shelves?page=2>; rel="next"
                 > GET /shelves?page=2
                 < 200 [{"id": 2, "size": 6}]
                 < link: </shelves?page=3>; rel="next"
                 > GET /shelves?min=0
                 < 200 []
                 > GET /batches
                 < 200 [{"id": "b7", "meta": {"displayName": "x"}, "serial": 1, "price": 2}]"#,
        says: &["large id=1 shelf of 5", "large id=2 shelf of 6", "batch.all id=b7 b7"],
        ..QUERY
    } {
        config: r#"list "wasm_SDK_batch" "all" { provider = wasm }"#,
        talk: r#"> GET /batches
                 < 403 {"message": "keep out"}"#,
        fails: true,
        says: &["403 Forbidden: keep out"],
        ..QUERY
    }

    an_action_reports_progress_and_takes_a_write_only_value {
        config: r#"action "wasm_SDK_restart" "it" {
                     config {
                       times    = 3
                       password = "hunter${22}"
                     }
                   }"#,
        run: "apply -auto-approve -invoke=action.wasm_SDK_restart.it",
        talk: r#"> POST /restarts {"times": 3, "password": "hunter22"}
                 < 204
                 > POST /restarts {"times": 3, "password": "hunter22"}
                 < 403 {"message": "too often"}"#,
        says: &["restart 1 of 3", "restart 2 of 3", "too often"],
        lacks: &["restart 3 of 3", "hunter22"],
        ..REFUSED
    }

    every_kind_of_paging_gives_each_item_once {
        config: r#"data "wasm_SDK_names" "by" {
                     for_each = toset(["link", "url", "number", "offset", "cursor"])
                     folder   = each.key
                     paging   = each.key
                   }
                   output "found" { value = { for kind, it in data.wasm_SDK_names.by : kind => join("", it.names) } }"#,
        talk: r#"> GET /folders/link
                 < 200 {"names": ["a", "b"]}
                 < link: </folders/link?p=2>; rel="next"
                 > GET /folders/link?p=2
                 < 200 {"names": ["c"]}
                 > GET /folders/url
                 < 200 {"names": ["a", "b"], "next": "/folders/url?p=2"}
                 > GET /folders/url?p=2
                 < 200 {"names": ["c"]}
                 > GET /folders/number
                 < 200 {"names": ["a", "b"]}
                 > GET /folders/number?page=2
                 < 200 {"names": ["c"]}
                 > GET /folders/number?page=3
                 < 200 {"names": []}
                 > GET /folders/offset
                 < 200 {"names": ["a", "b"]}
                 > GET /folders/offset?skip=2
                 < 200 {"names": ["c"]}
                 > GET /folders/offset?skip=3
                 < 200 {"names": []}
                 > GET /folders/cursor
                 < 200 {"names": ["a", "b"], "next": "b&"}
                 > GET /folders/cursor?after=b%26
                 < 200 {"names": ["c"]}"#,
        says: &[r#"link = "abc""#, r#"url = "abc""#, r#"number = "abc""#, r#"offset = "abc""#, r#"cursor = "abc""#],
        ..PLAN
    }
    a_cursor_goes_in_the_body_and_a_wait_comes_in_one {
        config: r#"data "wasm_SDK_search" "s" {}
                   output "found" { value = join("", data.wasm_SDK_search.s.names) }"#,
        talk: r#"> POST /graphql {"query": "names"}
                 < 200 {"data": {"names": ["a", "b"], "end": "b", "more": true}}
                 > POST /graphql {"query": "names", "variables": {"after": "b"}}
                 < 200 {"errors": [{"message": "slow down"}], "wait": 1}
                 > POST /graphql {"query": "names", "variables": {"after": "b"}}
                 < 200 {"data": {"names": ["c"], "end": "c", "more": false}}"#,
        says: &[r#"found = "abc""#],
        ..PLAN
    } {
        config: r#"data "wasm_SDK_search" "s" {}"#,
        talk: r#"> POST /graphql {"query": "names"}
                 < 200 {"wait": 86400}"#,
        says: &["asks for a wait of 86400 s"],
        ..REFUSED
    }

    a_note_reaches_later_calls {
        config: r#"data "wasm_SDK_names" "first" { folder = "a" }
                   data "wasm_SDK_names" "later" { folder = data.wasm_SDK_names.first.names[0] }"#,
        talk: r#"> GET /folders/a
                 < 200 {"names": ["a"]}
                 > GET /folders/a?again=true
                 < 200 {"names": []}"#,
        ..PLAN
    }

    every_kind_has_a_validate_hook {
        config: r#"resource "wasm_SDK_batch" "it" {
                     name   = "root"
                     serial = 1
                     price  = 1
                   }
                   data "wasm_SDK_names" "it" { folder = "root" }
                   ephemeral "wasm_SDK_lease" "it" { role = "root" }
                   action "wasm_SDK_restart" "it" {
                     config { times = 13 }
                   }"#,
        run: "validate",
        says: &["that name is taken", "that folder is private", "that role is not leased", "that is unlucky"],
        ..REFUSED
    }
    a_resource_is_planned_made_and_read_by_its_hooks {
        talk: r#"> POST /batches?zone=south {"meta": {"displayName": "Nightly"}, "serial": 18446744073709551617, "price": 0.1000000000000000000000001, "tags": [], "rule": [{"port": 22, "protocol": "tcp"}], "password": "hunter22"}
                 < 201 {"id": 7, "meta": {"displayName": "Nightly"}, "serial": 18446744073709551617, "price": 0.1000000000000000000000001, "rule": [{"port": 22, "protocol": "tcp"}], "unheard_of": true}
                 < etag: "one""#,
        run: APPLY.run,
        says: &[r#"label = "batch 18446744073709551617""#, "1 added"],
        ..BATCH
    } {
        talk: r#"> GET /batches/7
                 > if-none-match: "one"
                 < 200 {"id": 7, "meta": {"displayName": "NIGHTLY"}, "serial": 18446744073709551617, "price": 0.1000000000000000000000001, "rule": [{"port": 22, "protocol": "tcp"}]}"#,
        says: &["No changes"],
        ..BATCH
    } {
        talk: "> GET /batches/7
               < 200 null",
        fails: true,
        says: &["/batches/7", "is missing or null"],
        ..BATCH
    }
    hooks_import_upgrade_and_move {
        config: r#"resource "wasm_SDK_batch" "it" {
                     name   = "x"
                     serial = 1
                     price  = 2
                   }
                   import {
                     to = wasm_SDK_batch.it
                     id = "batch:7"
                   }"#,
        talk: r#"> GET /batches/7
                 < 200 {"id": 7, "meta": {"displayName": "x"}, "serial": 1, "price": 2}"#,
        says: &["1 to import, 0 to add, 0 to change, 0 to destroy"],
        ..PLAN
    } {
        stored: Some(("wasm_SDK_batch", 0, r#"{"id": "7", "name": "x", "number": 1, "price": 2, "tags": [], "label": "batch 1"}"#)),
        config: r#"resource "wasm_SDK_batch" "it" {
                     name   = "x"
                     serial = 1
                     price  = 2
                   }"#,
        run: "plan -refresh=false",
        says: &["0 to add", "0 to destroy"],
        ..PLAN
    } {
        stored: Some(("wasm_legacy_task", 0, r#"{"id": "7", "title": "x", "serial": 1, "price": 2, "tags": [], "label": "batch 1"}"#)),
        config: r#"resource "wasm_SDK_batch" "it" {
                     name   = "x"
                     serial = 1
                     price  = 2
                   }
                   moved {
                     from = wasm_legacy_task.it
                     to   = wasm_SDK_batch.it
                   }"#,
        run: "plan -refresh=false",
        says: &["moved", "0 to add", "0 to destroy"],
        ..PLAN
    }

    a_whole_body_has_null_for_what_is_cleared {
        stored: Some(("wasm_SDK_note", 0, NOTE)),
        config: r#"resource "wasm_SDK_note" "it" {
                     owner  = { name = "ann" }
                     labels = { a = "1" }
                   }"#,
        talk: r#"> PUT /notes/1 {"text": null, "owner": {"name": "ann", "email": null}, "labels": {"a": "1"}}
                 < 200 {"id": "1", "owner": {"name": "ann"}, "labels": {"a": "1"}}"#,
        says: &["1 changed"],
        ..APPLY
    } {
        config: r#"resource "wasm_SDK_note" "it" {}"#,
        talk: r#"> PUT /notes/1 {"owner": null, "labels": null}
                 < 200 {"id": "1"}"#,
        says: &["1 changed"],
        ..APPLY
    }
    a_merge_patch_has_only_what_changes {
        stored: Some(("wasm_SDK_memo", 0, NOTE)),
        config: r#"resource "wasm_SDK_memo" "it" {
                     colour = "red"
                     owner  = { name = "ann" }
                     labels = { a = "1" }
                     pin    = "hunter22"
                   }"#,
        talk: r#"> PATCH /notes/1 {"text": null, "colour": "red", "owner": {"email": null}, "labels": {"b": null}, "pin": "hunter22"}
                 < 200 {"id": "1", "colour": "red", "owner": {"name": "ann"}, "labels": {"a": "1"}}"#,
        says: &["1 changed"],
        lacks: &["hunter22"],
        ..APPLY
    }

    numbers_stay_exact_and_text_stays_text {
        config: r#"data "wasm_SDK_names" "it" {
                     for_each = toset(["a/b c?", "old"])
                     folder   = each.key
                   }
                   output "total" { value = tostring(provider::wasm::SDK_total(18446744073709551617, 1, 1e30)) }
                   output "echo" {
                     value = [for it in provider::wasm::SDK_echo([0.1000000000000000000000001, "é🌍"]) : "<${it}>"]
                   }"#,
        talk: r#"> GET /folders/a%2Fb%20c%3F
                 < 200 {"names": []}
                 > GET /folders/old
                 < 200 {"names": []}"#,
        says: &["1000000000018446744073709551618", "<0.1000000000000000000000001>", "<é🌍>", "that folder is going away"],
        ..PLAN
    }
}
