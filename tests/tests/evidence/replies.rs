//! Replies that are whole but unusual, and lists and locks that would never end.

use crate::Scene;
use flate2::{Compression, write::GzEncoder};
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use tfwasm_tests::{Api, Core, Reply, Request, json};

#[test]
fn a_byte_order_mark_and_gzip_in_several_members_are_read() {
    let scene = Scene::new(Core::Terraform, json!({}));
    scene.answer(|request, things| {
        let reply = things.handle(request);
        let member = |part: &[u8]| {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(part).and_then(|()| encoder.finish()).unwrap()
        };
        let members: Vec<_> = ["\u{feff}".as_bytes(), &reply.body].concat().chunks(5).flat_map(member).collect();
        Some(reply.header("Content-Encoding", "gzip").body(members))
    });
    scene.one("name = \"a\"").apply();
    scene.ws.assert_empty_plan();
    assert_eq!(scene.stored()["attributes"]["id"], "1");
}

#[test]
fn a_link_from_the_api_holds_the_endpoints_path_already() {
    let scene = Scene::new(Core::Terraform, json!({"name": "polled"}));
    scene.answer(|request, _| match &*request.line() {
        "POST /v1/things" => Some(Reply::json(202, json!({"id": "1"})).header("Location", "/v1/operations/2")),
        "GET /v1/operations/2" => Some(Reply::json(200, json!({"id": "1", "name": "a"}))),
        _ => Some(Reply::status(400)),
    });
    scene.one("name = \"a\"").env("THIN_ENDPOINT", format!("{}/v1", scene.api.url())).apply();
    assert_eq!(scene.take_log(), ["POST /v1/things", "GET /v1/operations/2"]);
}

/// Lists through a server whose every page is `items` and links to `next`.
fn list(
    items: fn(u32) -> Option<String>,
    next: impl Fn(u32) -> String + Send + Sync + 'static,
) -> (tfwasm_tests::Outcome, usize) {
    let scene = Scene::new(Core::Terraform, json!({"list": {}}));
    scene.answer(move |request: &Request, _| {
        let page = request.param("page").map_or(1, |page| page.parse().unwrap());
        let Some(items) = items(page) else { return Some(Reply::json(200, json!([]))) };
        Some(Reply::text(200, items).header("Link", format!("<{}>; rel=\"next\"", next(page + 1))))
    });
    (scene.ws.env("THIN_TOKEN", "a-long-token").tfwasm(&["call", "list", "thing"]), scene.take_log().len())
}

#[test]
fn empty_pages_without_end_are_an_early_error() {
    let (outcome, requests) = list(|_| Some("[]".into()), |page| format!("/things?page={page}"));
    outcome.fails().says("empty pages in a row");
    assert_eq!(requests, 100);
}

#[test]
fn a_next_page_never_goes_without_its_credentials() {
    let other = Api::start(|_| Reply::json(200, json!([])));
    let three = |page: u32| (page <= 3).then(|| json!([{"id": page.to_string(), "name": "n"}]).to_string());
    let origin = other.url();
    let (outcome, _) = list(three, move |page| format!("{origin}/behind/things?page={page}"));
    assert_eq!(outcome.succeeds().json().as_array().unwrap().len(), 3);
    let origin = other.url();
    list(three, move |page| format!("{origin}/cursor/{page}")).0.fails().says("where the credentials would not go");
    assert!(other.log().is_empty());
}

#[test]
fn locks_taken_in_opposite_orders_are_an_error() {
    let scene = Scene::new(
        Core::Terraform,
        json!({"attributes": [{"name": "locks", "type": {"list": "string"}, "required": true}]}),
    );
    let failed = scene
        .one("count = 2\nname = \"n\"\nlocks = [[\"disk\", \"net\"], [\"net\", \"disk\"]][count.index]")
        .apply_fails();
    assert_eq!(failed.says("the locks \"disk\" and \"net\"").errors().len(), 1);
    assert_eq!(scene.things.all().len(), 1);
}

#[test]
fn the_user_can_name_more_statuses_to_retry() {
    let (scene, tries) = (Scene::new(Core::Terraform, json!({})), AtomicU32::new(0));
    scene.answer(move |_, _| (tries.fetch_add(1, Ordering::SeqCst) < 2).then(|| Reply::status(409)));
    scene.one("name = \"a\"").write("p.tf", "provider \"wasm\" {\nthin {\nhttp { retry_on = [409] }\n}\n}").apply();
    assert_eq!(scene.take_log(), ["POST /things"; 3]);
}
