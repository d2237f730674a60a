//! The README's first commands, run as they are written.

use std::fs;
use tfwasm_tests::servers::Gitea;
use tfwasm_tests::{Call, Core, Launch, Workspace, artifacts, http, root};

#[test]
fn they_lead_from_a_document_to_applied_objects() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap().replace("\r\n", "\n");
    let first = readme.split("```").nth(1).and_then(|block| block.strip_prefix("sh\n")).unwrap();
    assert!(first.contains("--openapi"), "{first}");

    artifacts::engine();
    let (gitea, ws) = (Gitea::start(), Workspace::bare(Core::Terraform));
    ws.write("gitea.json", http("GET", format!("{}/swagger.v1.json", gitea.url)).call().succeeds().body);
    ws.env("FORGE_TOKEN", &gitea.token).env("TF_CLI_ARGS_apply", "-auto-approve");
    let commands = first.replace("https://gitea.example.com", &gitea.url);
    let outcome = ws.program("sh").args(["-ec", &commands]).outcome().succeeds();
    outcome.says("Learnt org:").says("Passed").says("Apply complete! Resources: 2 added");
    assert_eq!(gitea.get("/orgs/tfwasm-example/labels")[0]["color"], "00aabb");
}
