//! The recipes that build on one Rust plugin: GraphQL, renaming an attribute, and shipping in a module.

use crate::{at_terminal, in_terminal, patch, recipe, with_cargo};
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Collection, Core, Reply, Value, Workspace, json};

fn follow(ws: &Workspace, title: &str) {
    for (kind, body) in recipe(title) {
        match kind.split_once(' ') {
            None if kind == "sh" => drop(in_terminal(ws, &body)),
            Some(("diff", file)) => patch(ws, file, &body),
            Some((_, file)) => drop(ws.write(at_terminal(ws, file), body)),
            None => panic!("the test cannot follow a block of {kind}"),
        }
    }
}

/// Lists one team to a page. It answers the next request with `error`, if that is set.
fn graphql(teams: Collection, error: Arc<Mutex<Option<Value>>>) -> Api {
    Api::start(move |request| {
        let body = request.json();
        let (query, variables) = (body["query"].as_str().unwrap(), &body["variables"]);
        let (field, id) = (query.split(['{', '(']).nth(2).unwrap().trim(), variables["id"].as_str());
        if let Some(error) = error.lock().unwrap().take() {
            return Reply::json(200, json!({"data": {field: null}, "errors": [error]}));
        }
        let value = match field {
            "createTeam" => {
                json!({"id": teams.insert(variables.clone())["id"], "name": variables["name"], "code": "once-only"})
            }
            "team" => teams.get(id.unwrap()).into(),
            "deleteTeam" => teams.get(id.unwrap()).map(|_| teams.remove(id.unwrap())).is_some().into(),
            "teams" => {
                let (all, at) = (teams.all(), variables["after"].as_str().map_or(0, |after| after.parse().unwrap()));
                let more = json!({"endCursor": (at + 1).to_string(), "hasNextPage": at + 1 < all.len()});
                json!({"nodes": [all[at]], "pageInfo": more})
            }
            _ => return Reply::status(400),
        };
        Reply::json(200, json!({"data": {field: value}}))
    })
}

#[test]
fn graphql_renaming_and_shipping() {
    let (teams, error) = (Collection::new("/teams"), Arc::new(Mutex::new(None)));
    let (api, ws) = (graphql(teams.clone(), error.clone()), Workspace::new(Core::Terraform));
    with_cargo(&ws);
    ws.env("TEAMS_ENDPOINT", api.url()).env("TFWASM_PLUGINS", ws.path("teams/example/plugins"));

    follow(&ws, "GraphQL");
    *error.lock().unwrap() = Some(json!({"message": "slow down", "extensions": {"retryAfter": 1}}));
    ws.config(r#"resource "wasm_teams_team" "t" { name = "red" }"#).apply();
    assert_eq!((api.log().len(), teams.all()), (2, vec![json!({"id": "1", "name": "red"})]));
    *error.lock().unwrap() = Some(json!({"message": "the database is away"}));
    ws.plan_fails().says("the database is away");
    teams.remove("1");
    ws.apply().says("1 added, 0 changed, 0 destroyed");
    teams.insert(json!({"name": "blue"}));
    ws.write("all.tfquery.hcl", r#"list "wasm_teams_team" "all" { provider = wasm }"#);
    ws.run(&["query"]).succeeds().says("id=2").says("id=3");

    follow(&ws, "Renaming an attribute");
    ws.apply().says("No changes").lacks("Warning");
    assert_eq!(ws.attributes("wasm_teams_team.t")["invite_code"], "once-only");
    ws.destroy();
    assert_eq!(teams.all(), [json!({"id": "3", "name": "blue"})]);

    follow(&ws, "Shipping in a module");
    ws.unset("TFWASM_PLUGINS").remove("all.tfquery.hcl").remove("teams");
    let call = "module \"m\" {\n source = \"./squad\"\n name = \"Red Team\"\n}\n";
    ws.config(format!("{call}output \"slug\" {{ value = module.m.slug }}")).init();
    ws.plan().says(r#"slug = "red-team""#);
}
