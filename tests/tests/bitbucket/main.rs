//! The `bitbucket` plugin against a fake.

mod fake;

use fake::{Bitbucket, TOKEN, USER_TOKEN};
use tfwasm_tests::{Core, Workspace, json, under_both};

under_both!(both_resources_live_a_whole_life);

fn connect(ws: &Workspace) -> Bitbucket {
    let bitbucket = Bitbucket::start();
    ws.plugin("bitbucket").env("BITBUCKET_ENDPOINT", bitbucket.endpoint()).env("BITBUCKET_TOKEN", TOKEN);
    bitbucket
}

fn both_resources_live_a_whole_life(core: Core) {
    let ws = Workspace::new(core);
    let bitbucket = connect(ws.example("bitbucket").env("TF_VAR_workspace", "acme"));
    ws.apply().says("2 added");
    ws.assert_empty_plan();
    assert_eq!(ws.output("clone_url"), "https://bitbucket.org/acme/our-site.git");
    let uuid = ws.attributes("wasm_bitbucket_repository.site")["uuid"].clone();

    ws.edit("main.tf", "Our Site", "Blog")
        .edit("main.tf", "WEB", "WWW")
        .apply()
        .says("0 added, 2 changed, 0 destroyed");
    let blog = ws.attributes("wasm_bitbucket_repository.site");
    assert_eq!((&blog["uuid"], &blog["clone_ssh"]), (&uuid, &json!("git@bitbucket.org:acme/blog.git")));

    let edit = json!({"name": "Other", "description": "leaked", "is_private": false, "project": {"key": "OLD"}});
    bitbucket.store().save_repository(Some(0), "blog", &edit).unwrap();
    bitbucket.store().projects[1]["is_private"] = false.into();
    ws.apply().says("0 added, 2 changed, 0 destroyed");
    let blog = bitbucket.store().shown(0);
    assert_eq!(
        json!([
            blog["slug"],
            blog["description"],
            blog["is_private"],
            blog["project"]["key"],
            blog["project"]["is_private"]
        ]),
        json!(["blog", "", true, "WWW", true])
    );

    bitbucket.api.take_requests();
    ws.reimport(&[("wasm_bitbucket_project.web", "WWW"), ("wasm_bitbucket_repository.site", "acme/blog")]);
    ws.apply().says("2 imported, 0 added, 0 changed, 0 destroyed");

    // Deleted between the plan and the apply, it must not come back through the PUT.
    ws.remove("imports.tf").edit("main.tf", "Blog", "Journal").run(&["plan", "-out=rename"]).succeeds();
    bitbucket.store().repositories.clear();
    ws.run(&["apply", "rename"]).fails().says("has been deleted since the plan was made");
    assert_eq!(bitbucket.api.writes(), [""; 0]);

    bitbucket.store().projects.truncate(1);
    ws.apply().says("2 added, 0 changed, 0 destroyed");
    bitbucket.store().save_repository(Some(0), "journal", &json!({"name": "Renamed"})).unwrap();
    ws.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeds();
    let store = bitbucket.store();
    assert_eq!((store.repositories.len(), store.projects.len()), (0, 1));
}

#[test]
fn a_404_to_a_missing_or_rejected_token_forgets_nothing() {
    let ws = Workspace::new(Core::Terraform);
    let bitbucket = connect(ws.example("bitbucket").env("TF_VAR_workspace", "acme"));
    ws.apply().says("2 added");
    ws.run(&["plan", "-destroy", "-out=destroy"]).succeeds();
    let addresses = ws.addresses();

    ws.env("BITBUCKET_TOKEN", "revoked").run(&["apply", "destroy"]).fails().says("terraform state rm");
    ws.run(&["destroy", "-auto-approve"]).fails().says("terraform state rm");
    ws.unset("BITBUCKET_TOKEN").run(&["destroy", "-auto-approve"]).fails().says("terraform state rm");
    assert_eq!((ws.addresses(), bitbucket.store().repositories.len()), (addresses, 1));

    for token in [TOKEN, USER_TOKEN] {
        bitbucket.store().repositories.clear();
        ws.env("BITBUCKET_TOKEN", token).apply().says("1 added, 0 changed, 0 destroyed");
    }
}

const NAMED: &str = r#"
provider "bitbucket" { workspace = "acme" }

resource "bitbucket_repository" "site" {
  name    = "site"
  project = "OLD"
}
resource "bitbucket_repository" "by_uuid" {
  name    = "A/B tests?"
  project = data.bitbucket_project.old.uuid
}
resource "bitbucket_repository" "anywhere" { name = "notes" }
resource "bitbucket_project" "web" {
  key  = "WEB"
  name = "Web"
}
resource "bitbucket_repository" "elsewhere" {
  name    = "shop"
  project = bitbucket_project.web.key
}
data "bitbucket_project" "old" { key = "OLD" }
data "bitbucket_repository" "site" { slug = bitbucket_repository.site.slug }
"#;

const QUERY: &str = r#"
list "bitbucket_repository" "old" {
  provider = bitbucket
  config { project = "OLD" }
}
list "bitbucket_project" "all" { provider = bitbucket }
"#;

#[test]
fn a_named_provider_needs_only_a_workspace() {
    let ws = Workspace::empty_mirror(Core::Terraform);
    let bitbucket = connect(ws.provider("example.com/acme/bitbucket", "1.0.0").config(NAMED));
    ws.apply().says("5 added");
    ws.assert_empty_plan();
    assert!(bitbucket.store().repositories.iter().all(|repository| repository["is_private"] == true));
    assert_eq!(ws.attributes("bitbucket_repository.anywhere")["project"], "OLD");
    assert_eq!(
        ws.attributes("data.bitbucket_repository.site")["uuid"],
        ws.attributes("bitbucket_repository.site")["uuid"]
    );

    let listed = ws.write("all.tfquery.hcl", QUERY).run(&["query"]).succeeds();
    listed.says("site").says("a-b-tests").says("notes").lacks("shop").says("WEB");

    ws.edit("main.tf", r#"workspace = "acme""#, r#"workspace = "other""#);
    ws.plan_fails().says("is in the workspace acme, but the provider's is now other");
}
