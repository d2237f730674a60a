//! What a plugin declares of credentials, which it never sees.

use tfwasm_sdk::{
    prelude::*,
    testing::{Mock, check},
};

fn log_in(cx: &Context) -> Result<Session> {
    let body = json!({"password": cx.stand_in("auth.password")});
    let token: String = cx.post(["tokens"]).json(&body).fetch()?;
    Ok(Session::new().header("X-Token", &token))
}

plugin!(
    name = "signed",
    endpoint,
    token(query = "api_key"),
    hmac(
        message = "{method}\n{path}",
        key_encoding = "hex",
        headers = json!({"X-Signature": "{signature}"})
    ),
    stand_ins = ["auth.password"],
    witness = "me",
    login = log_in,
);

#[test]
fn the_declarations_reach_the_manifest() {
    let manifest = json!(check(&PLUGIN));
    let hmac = json!({"message": "{method}\n{path}", "key_encoding": "hex", "headers": {"X-Signature": "{signature}"}});
    assert_eq!(manifest["hmac"], hmac);
    assert_eq!(manifest["token"], json!({"query": "api_key"}));
    assert_eq!(manifest["stand_ins"], json!(["auth.password"]));
    assert_eq!(manifest["witness"], "me");
}

#[test]
fn a_login_sends_a_stand_in() -> Result<()> {
    let mock = Mock::new();
    mock.expect("POST", "tokens")
        .json(json!({"password": "tfwasm--auth.password--"}))
        .reply(200, json!("t"));
    assert_eq!(mock.log_in(log_in)?, [("X-Token".into(), "t".into())]);
    Ok(())
}
