//! `docs/tutorial.md`, run as it is written.

use crate::{blocks, in_terminal, patch, with_cargo};
use tfwasm_tests::{Core, Launch, Outcome, Running, Workspace};

/// The address that the tutorial's API has for a reader. Here it gets a free port.
const WRITTEN_URL: &str = "http://127.0.0.1:7433";

#[test]
fn the_tutorial_leads_from_an_empty_folder_to_a_tested_plugin() {
    let ws = Workspace::bare(Core::Terraform);
    with_cargo(&ws);
    let (mut url, mut api, mut last) = (String::new(), None::<Running>, None::<Outcome>);
    let mut requests = String::new();
    for (kind, body) in blocks("tutorial.md") {
        let body = body.replace(WRITTEN_URL, &url);
        match kind.split_once(' ').unwrap_or((&kind, "")) {
            ("sh", _) if body == "tfwasm mock\n" => {
                let mut started = ws.tfwasm_command(&["mock", "--port", "0"]).start();
                url = started.wait_for("Serving").stdout().trim().to_owned();
                api = Some(started);
            }
            ("sh", _) => last = Some(in_terminal(&ws, &body)),
            ("text", _) => last = Some(body.lines().fold(last.unwrap(), Outcome::says)),
            ("diff", file) => patch(&ws, file, &body),
            ("prose", _) if body.contains("Stop the API") => requests = api.take().unwrap().stderr(),
            ("prose", _) => {}
            _ => panic!("the test cannot follow a block of {kind}"),
        }
    }
    assert!(
        requests.contains(r#"PUT /shelves/2 200 {"id":"2","label":"Books","room":"attic","slots":12}"#),
        "{requests}"
    );
    assert!(requests.contains("DELETE /shelves/2 204"), "{requests}");
    assert!(ws.read("depot/docs/resources/depot_shelf.md").contains("`label` (string) What is written on the shelf."));
}
