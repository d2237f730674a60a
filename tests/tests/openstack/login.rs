//! Logging in, and what a user is told when that cannot work.

use crate::{CLOUD, User, logins, requests, text, turn};
use tfwasm_tests::servers::OpenStack;
use tfwasm_tests::{Core, Workspace, json};

const LOOKUP: &str = r#"data "wasm_openstack_compute_flavor_v2" "it" {
                          count = 5
                          name  = "m1.tiny"
                        }
                        output "ram" { value = data.wasm_openstack_compute_flavor_v2.it[0].ram }"#;

fn looking_up(user: User) -> Workspace {
    let ws = user.workspace(Core::Terraform, "openstack");
    ws.write("main.tf", LOOKUP);
    ws
}

#[test]
fn a_first_run_prints_the_block_that_makes_it_work() {
    let (ws, _turn) = (looking_up(User("demo")), turn());
    ws.remove("provider.tf").config(LOOKUP);
    let error = ws.plan_fails().errors().remove(0);
    let advice = r#"provider "wasm" {
                      openstack {
                        sandbox {
                          allow_env = ["OS_*"]
                          allow_hosts = ["http://127.0.0.1:*"]
                        }
                      }
                    }"#;
    assert!(error.ends_with(&advice.split_whitespace().collect::<Vec<_>>().join(" ")), "{error}");
    ws.write("provider.tf", advice).plan().says("ram = 512");

    let only_url = format!("provider \"wasm\" {{\nopenstack {{ auth_url = {:?} }}\n}}", CLOUD.auth_url);
    ws.write("provider.tf", only_url).plan_fails().says("neither password nor").says(r#"allow_env = ["OS_*"]"#);
}

#[test]
fn mistakes_in_the_settings_are_named() {
    let (ws, _turn) = (looking_up(User("demo")), turn());
    let root = CLOUD.auth_url.trim_end_matches("/v3");
    let old = requests(|| {
        let failed = ws.env("OS_AUTH_URL", format!("{root}/v2.0/")).plan_fails();
        failed.says("auth_url ends in /v2.0").says(format!("Use Keystone v3: {root}/v3"))
    });
    assert_eq!(old, [""; 0]);

    // The version may be left out.
    ws.env("OS_AUTH_URL", root).env("OS_REGION_NAME", "Mars");
    ws.plan_fails().says(r#"set region to one that has the compute service: ["RegionOne"]"#);
    ws.env("OS_PASSWORD", "not-the-password");
    ws.plan_fails().says("check the credentials").says("401").lacks("not-the-password").lacks("allow_env").says(
        // Only the host knows this, and only if it put the password in the place of a stand-in.
        "The login was sent with password",
    );

    ws.env("OS_PASSWORD", OpenStack::PASSWORD).unset("OS_REGION_NAME").edit("main.tf", "m1.tiny", "m9.huge");
    ws.plan_fails().says(r#"No flavors match {"name":"m9.huge"}"#);
}

#[test]
fn an_application_credential_logs_in_by_id_or_by_name() {
    let (user_id, _turn) = (CLOUD.add_user("robot"), turn());
    let path = format!("users/{user_id}/application_credentials");
    let credential = User("robot").post(&path, json!({ "application_credential": { "name": "ci" } }));
    let ws = looking_up(User("robot"));
    ws.unset("OS_PASSWORD").env("OS_APPLICATION_CREDENTIAL_SECRET", text(&credential["secret"]));
    ws.env("OS_APPLICATION_CREDENTIAL_NAME", "ci").plan().says("ram = 512");

    ws.unset("OS_APPLICATION_CREDENTIAL_NAME").unset("OS_USERNAME").unset("OS_PROJECT_NAME");
    ws.env("OS_APPLICATION_CREDENTIAL_ID", text(&credential["id"])).env("TF_LOG", "trace");
    let made = requests(|| ws.plan().says("ram = 512").lacks(text(&credential["secret"])));
    assert_eq!(logins(&made), 1);

    ws.unset("TF_LOG").edit("provider.tf", "sandbox {", "tenant_name = \"demo\"\nsandbox {");
    ws.plan_fails().says(r#"tenant_name is "demo", but an id or application credential"#);
}
