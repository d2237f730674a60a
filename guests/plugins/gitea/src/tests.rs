use tfwasm_sdk::testing::{Mock, check};

use super::{organization::Organization, repository::Repository, webhook::Webhook, *};

fn site(owner: &str) -> Json {
    json!({
        "id": 7, "owner": {"login": owner}, "name": "site", "private": true, "archived": false,
        "has_issues": true, "has_pull_requests": true, "has_wiki": true,
        "full_name": "", "html_url": "", "clone_url": "", "ssh_url": "",
    })
}

#[test]
fn the_host_accepts_the_schema() {
    assert_eq!(check(&PLUGIN).resources.len(), 4);
}

#[test]
fn only_a_signed_in_caller_learns_that_an_object_is_gone() {
    let mock = Mock::new().endpoint("https://git.test/api/v1/");
    for (status, is_gone) in [(200, true), (403, true), (401, false), (404, false)] {
        mock.expect("GET", "orgs/acme").reply_empty(404);
        mock.expect("GET", "user").reply_empty(status);
        let found = mock.import::<Organization>("acme");
        assert_eq!(matches!(found, Ok(None)), is_gone, "after {status}");
    }
}

#[test]
fn events_are_grouped_only_when_the_whole_group_is_on() -> Result<()> {
    let mock = Mock::new();
    let events = [
        "pull_request",
        "issue_label",
        "issues",
        "issue_assign",
        "issue_comment",
        "issue_milestone",
    ];
    let config = json!({"url": "https://ci.test", "content_type": "json"});
    mock.expect("GET", "api/v1/repositories/7")
        .reply(200, site("acme"));
    mock.expect("GET", "api/v1/repos/acme/site/hooks/1").reply(
        200,
        json!({"id": 1, "config": config, "active": true, "events": events}),
    );
    let webhook = mock.import::<Webhook>((7, 1))?.to_json();
    assert_eq!(webhook["events"], json!(["issues", "pull_request_only"]));
    Ok(())
}

#[test]
fn a_transfer_that_awaits_acceptance_is_an_error() -> Result<()> {
    let mock = Mock::new();
    mock.expect("GET", "api/v1/repositories/7")
        .reply(200, site("acme"));
    mock.expect("POST", "api/v1/repos/acme/site/transfer")
        .reply(201, site("acme"));
    let prior = Repository::from_api(&site("acme"))?;
    let moved = mock.update(&prior, json!({"owner": "kim", "name": "site"}));
    assert!(moved.is_err_and(|error| error.to_string().contains("kim must accept")));
    Ok(())
}
