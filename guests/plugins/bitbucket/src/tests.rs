use tfwasm_sdk::testing::{Mock, check};

use super::{repository::Repository, *};

#[test]
fn the_host_accepts_the_schema() {
    assert_eq!(check(&PLUGIN).resources.len(), 2);
}

#[test]
fn an_update_takes_back_a_repository_that_its_put_created() -> Result<()> {
    let mock = Mock::new().settings(json!({"workspace": "acme"}));
    let reply = json!({"name": "My Site!", "is_private": true, "uuid": "{1}", "slug": "my-site"});
    mock.expect("POST", "repositories/acme/my-site")
        .json(json!({"name": "My Site!", "description": "", "is_private": true, "scm": "git"}))
        .reply(200, reply.clone());
    let site: Repository = mock.create(json!({"name": "My Site!"}))?;

    mock.expect("GET", "repositories/acme/%7B1%7D")
        .reply(200, reply);
    mock.expect("PUT", "repositories/acme/%7B1%7D")
        .reply_header("Location", "https://api.test/repositories/acme/blog")
        .reply(201, json!({"uuid": "{2}"}));
    mock.expect("DELETE", "repositories/acme/blog")
        .reply_empty(204);
    let renamed = mock.update(&site, json!({"name": "blog"}));
    assert!(renamed.is_err_and(|error| error.to_string().contains("has been deleted")));
    Ok(())
}
