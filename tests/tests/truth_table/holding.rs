//! A read's word that a list holds its object reaches the host, which checks it under `tfwasm test`.

use crate::stage::{Kind, Stage};
use tfwasm_tests::{Reply, json};

fn is_held_to_its_word(sdk: &'static str) {
    let stage = Stage::new(Kind::Shelf, &[sdk]);
    stage.actors[0]
        .server
        .suffer(|request, _| (request.line() == "GET /v1/shelves").then(|| Reply::json(200, json!([{"id": "1"}]))));
    let tested = stage.configure(&Kind::Shelf.fields(1)).tfwasm(&["test", "--record"]);
    tested.fails().says("its item lacks or differs in /size");
}

#[test]
fn rust() {
    is_held_to_its_word("rust");
}

#[test]
fn python() {
    is_held_to_its_word("python");
}

#[test]
fn typescript() {
    is_held_to_its_word("typescript");
}
