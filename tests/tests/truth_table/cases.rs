//! The table of bad replies. Each row is a test, and says how it differs from the case after its `..`.

use crate::Act::{Apply, Destroy, Grow};
use crate::Stored::{Nothing, Sound, Tainted};
use crate::guests::SDKS;
use crate::server::{Store, id_of};
use crate::stage::Kind;
use crate::{BASE, Case};
use tfwasm_tests::{Reply, Request, json};

macro_rules! table {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[test]
        fn $name() {
            Case { $($fields)* }.run();
        }
    )*};
}

fn page(status: u16) -> Reply {
    let body = "<!DOCTYPE html><html><body><h1>Acme gateway</h1></body></html>";
    Reply::status(status).header("content-type", "text/html").body(body)
}

fn text_404() -> Reply {
    Reply::text(404, "404 page not found")
}

fn json_404() -> Reply {
    Reply::json(404, json!({"message": "no route matched"}))
}

fn refusal() -> Reply {
    Reply::json(200, json!({"ok": false, "error": "not on a friday"}))
}

fn stranger() -> Reply {
    Reply::json(200, json!({"id": "99", "size": 2}))
}

fn on(method: &str, request: &Request, reply: Reply) -> Option<Reply> {
    (request.method == method).then_some(reply)
}

fn to_login(status: u16, request: &Request) -> Option<Reply> {
    Some(if request.path == "/login" { page(200) } else { Reply::status(status).header("location", "/login") })
}

/// The API itself answers, and its 404s have this form.
fn missing_as(form: Reply, request: &Request, store: &mut Store) -> Option<Reply> {
    Some(store.serve(request)).filter(|reply| reply.status != 404).or(Some(form))
}

/// The first three reads after a write show what was there before it.
fn lagging(request: &Request, store: &mut Store) -> Option<Reply> {
    let (["v1", _, id], "GET") = (&request.segments()[..], &*request.method) else { return None };
    store.reads_since_write += 1;
    let earlier = store.earlier.iter().find(|object| id_of(object) == *id);
    let stale =
        earlier.map_or(Reply::json(404, json!({"message": "no such object"})), |it| Reply::json(200, it.clone()));
    (store.writes > 0 && store.reads_since_write <= 3).then_some(stale)
}

/// The first write lands, and its reply is lost.
fn losing_a_reply(request: &Request, store: &mut Store) -> Option<Reply> {
    let (before, reply) = (store.writes, store.serve(request));
    Some(if (before, store.writes) == (0, 1) { Reply::reset() } else { reply })
}

fn with_bom(request: &Request, store: &mut Store) -> Option<Reply> {
    let reply = store.serve(request);
    let body = if reply.body.is_empty() { Vec::new() } else { ["\u{feff}".as_bytes(), &reply.body].concat() };
    Some(reply.body(body))
}

const NO_WITNESS: Case = Case { says: &["terraform state rm", "trust_not_found"], ..BASE };
const NO_WITNESS_TO_A_DELETE: Case = Case { acts: &[Destroy], ..NO_WITNESS };
const NOT_DELETED: Case = Case { acts: &[Destroy], says: &["delete", "acme gateway"], ..BASE };
const DELETED_OUTSIDE: Case = Case { outside: |shelves| shelves.remove("1"), ..BASE };
const MADE_AGAIN: Case = Case { state: Sound("2", 1), server: &[("2", 1)], ..DELETED_OUTSIDE };
const CREATE: Case = Case { made: false, ..BASE };
const NOT_CREATED: Case = Case { state: Nothing, server: &[], lacks: &["may exist", "import"], ..CREATE };
const RED: Case = Case { kind: Kind::Team, state: Sound("red", 1), server: &[("red", 1)], ..CREATE };
const TAKEN: Case = Case {
    outside: |teams| drop(teams.insert(json!({"id": "red", "size": 9}))),
    state: Nothing,
    server: &[("red", 9)],
    ..RED
};

table! {
    a_healthy_life_sends_only_what_it_needs {
        acts: &[Apply, Apply, Grow, Destroy],
        state: Nothing,
        server: &[],
        requests: Some([
            &["POST /v1/shelves", GET, GET, "PUT /v1/shelves/1", GET, "DELETE /v1/shelves/1"],
            &["POST /v1/shelves", GET, GET, GET, "PUT /v1/shelves/1", GET, GET, "DELETE /v1/shelves/1"],
        ]),
        ..CREATE
    }
    json_after_a_byte_order_mark_is_read {
        fault: with_bom, acts: &[Apply, Grow], state: Sound("1", 2), server: &[("1", 2)], ..CREATE
    }
    an_unreadable_reply_is_quoted {
        fault: |_, _| Some(Reply::text(200, "Down for repairs")), says: &["down for repairs"], ..BASE
    }

    a_gateways_404_page_in_a_refresh_keeps_the_state { fault: |_, _| Some(page(404)), ..NO_WITNESS }
    a_gateways_text_404_in_a_refresh_keeps_the_state { fault: |_, _| Some(text_404()), ..NO_WITNESS }
    a_gateways_json_404_in_a_refresh_keeps_the_state { fault: |_, _| Some(json_404()), ..NO_WITNESS }
    a_gateways_404_page_is_no_delete { fault: |_, _| Some(page(404)), ..NO_WITNESS_TO_A_DELETE }
    a_gateways_text_404_is_no_delete { fault: |_, _| Some(text_404()), ..NO_WITNESS_TO_A_DELETE }
    a_gateways_json_404_is_no_delete { fault: |_, _| Some(json_404()), ..NO_WITNESS_TO_A_DELETE }

    a_deleted_object_is_made_again_after_a_json_404 { ..MADE_AGAIN }
    a_deleted_object_is_made_again_after_a_text_404 {
        fault: |request, store| missing_as(text_404(), request, store), ..MADE_AGAIN
    }
    a_deleted_object_is_made_again_after_an_html_404 {
        fault: |request, store| missing_as(page(404), request, store), ..MADE_AGAIN
    }
    a_deleted_object_is_destroyed { acts: &[Destroy], state: Nothing, server: &[], ..DELETED_OUTSIDE }

    a_200_page_is_no_delete { fault: |_, _| Some(page(200)), ..NOT_DELETED }
    a_307_to_a_login_is_no_delete { fault: |request, _| to_login(307, request), ..NOT_DELETED }
    a_301_to_a_login_is_no_delete { fault: |request, _| to_login(301, request), ..NOT_DELETED }
    a_delete_that_is_refused_in_a_200_fails {
        fault: |request, _| on("DELETE", request, refusal()), says: &["not on a friday"], ..NOT_DELETED
    }
    an_update_that_is_refused_in_a_200_fails {
        fault: |request, _| on("PUT", request, refusal()), acts: &[Grow], says: &["not on a friday"],
        lacks: &["ignore_drift"], ..BASE
    }
    an_update_that_is_refused_in_a_200_fails_though_it_reads_back {
        fault: |request, _| on("PUT", request, refusal()), made: true, acts: &[Grow], says: &["not on a friday"], ..RED
    }

    another_object_in_a_read_is_not_stored { fault: |request, _| on("GET", request, stranger()), says: &["another object"], ..BASE }
    another_object_in_an_update_is_not_stored {
        fault: |request, _| on("PUT", request, stranger()), acts: &[Grow], says: &["another object"], ..BASE
    }

    a_taken_name_is_not_ours_after_a_page {
        fault: |request, _| on("POST", request, page(200)), says: &["acme gateway"], ..TAKEN
    }
    a_taken_name_is_not_ours_after_a_refusal_in_a_200 {
        fault: |request, _| on("POST", request, refusal()), says: &["not on a friday"], ..TAKEN
    }
    a_taken_name_is_not_ours_after_other_json {
        fault: |request, _| on("POST", request, Reply::json(200, json!({"queued": 3}))), says: &["cannot create"], ..TAKEN
    }
    a_taken_unique_name_gives_the_import_block { plugins: SDKS, kind: Kind::Club, says: &["import {"], ..TAKEN }

    a_refusal_in_a_200_gives_no_import_advice {
        fault: |request, _| on("POST", request, Reply::json(200, json!({"errors": [{"message": "key is taken"}]}))),
        says: &["key is taken"],
        ..NOT_CREATED
    }
    a_refusal_that_the_plugin_marks_gives_no_import_advice {
        plugins: SDKS,
        kind: Kind::Monitor,
        fault: |request, _| on("POST", request, Reply::json(200, json!({"verdict": "key is taken"}))),
        says: &["key is taken"],
        ..NOT_CREATED
    }
    a_query_before_a_failed_create_gives_no_import_advice {
        kind: Kind::Job,
        fault: |request, _| (request.path == "/v1/jobs").then(|| Reply::json(400, json!({"message": "too large"}))),
        says: &["too large"],
        ..NOT_CREATED
    }
    a_create_with_an_unreadable_reply_gives_advice_once {
        fault: |request, store| (request.method == "POST").then(|| store.serve(request).body("Thank you!")),
        says: &["may exist"],
        state: Nothing,
        ..CREATE
    }

    a_new_object_that_reads_late_is_not_made_twice { fault: lagging, acts: &[Apply, Apply], ..RED }
    a_stale_read_does_not_beat_an_update {
        fault: lagging, made: true, acts: &[Grow], state: Sound("red", 2), server: &[("red", 2)], ..RED
    }

    an_idempotent_create_with_a_failed_poll_is_tainted {
        kind: Kind::Job,
        fault: |request, _| on("GET", request, Reply::json(403, json!({"message": "no peeking"}))),
        says: &["no peeking"],
        state: Tainted("1"),
        ..CREATE
    }
    a_lost_reply_makes_no_duplicate_with_an_idempotency_header {
        plugins: SDKS, kind: Kind::Job, fault: losing_a_reply, ..CREATE
    }
    a_lost_reply_makes_no_orphan_with_a_unique_name { plugins: SDKS, kind: Kind::Club, fault: losing_a_reply, ..RED }
}

const GET: &str = "GET /v1/shelves/1";
