//! What the one-region test cloud cannot show.

use tfwasm_sdk::{prelude::*, testing::Mock};

use crate::{Network, Subnet, Volume, log_in};

/// Logs in to a cloud with two regions.
fn logged_in(mut settings: Json) -> Result<Mock> {
    settings["user_name"] = json!("ann");
    settings["password"] = json!("secret");
    settings["tenant_name"] = json!("web");
    let mock = Mock::new().settings(settings);
    let user = json!({"name": "ann", "domain": {"name": "staff"}, "password": "secret"});
    let endpoints = json!([
        {"interface": "internal", "region": "east", "url": "https://inner.test/v2.0/"},
        {"interface": "public", "region": "east", "url": "https://east.test"},
        {"interface": "public", "region": "west", "url": "https://west.test/"},
    ]);
    mock.expect("POST", "v3/auth/tokens")
        .json(json!({"auth": {
            "identity": {"methods": ["password"], "password": {"user": user}},
            "scope": {"project": {"name": "web", "domain": {"id": "default"}}},
        }}))
        .reply_header("X-Subject-Token", "token")
        .reply(
            201,
            json!({"token": {
                "expires_at": "2030-01-01T00:00:00Z",
                "user": {"id": "u", "name": "Ann"},
                "project": {"id": "p", "name": "web"},
                "catalog": [
                    {"type": "network", "endpoints": endpoints},
                    {"type": "block-storage", "endpoints": endpoints},
                ],
            }}),
        );
    mock.log_in(log_in)?;
    Ok(mock)
}

fn in_region(region: Option<&str>) -> Result<Mock> {
    logged_in(json!({"user_domain_name": "staff", "region": region}))
}

fn network() -> Json {
    json!({"network": {"id": "n"}})
}

#[test]
fn an_object_stays_in_its_own_region() -> Result<()> {
    let mock = in_region(Some("east"))?;
    mock.expect("POST", "https://west.test/v2.0/networks")
        .reply(201, network());
    let made: Network = mock.create(json!({"region": "west"}))?;
    mock.expect("GET", "https://west.test/v2.0/networks/n")
        .reply(200, network());
    assert_eq!(mock.read(&made)?.to_json()["region"], "west");

    mock.expect("GET", "https://east.test/v2.0/networks/n")
        .reply(200, network());
    assert_eq!(mock.import::<Network>("n")?.to_json()["region"], "east");
    Ok(())
}

#[test]
fn no_region_is_guessed_among_several() -> Result<()> {
    let refusal = in_region(None)?.import::<Network>("n").err();
    let expected = r#"set region to one that has the network service: ["east", "west"]"#;
    assert_eq!(refusal, Some(Error::new(expected)));
    Ok(())
}

#[test]
fn a_network_in_use_is_deleted_once_it_is_free() -> Result<()> {
    let mock = logged_in(json!({"user_domain_name": "staff", "endpoint_type": "internalURL"}))?;
    for status in [409, 409, 204] {
        mock.expect("DELETE", "https://inner.test/v2.0/networks/n")
            .reply_empty(status);
    }
    let network = Network::from_json(&json!({"id": "n"}))?;
    mock.delete(&network)?;
    assert_eq!(mock.seen().waits, 2);

    // Whatever ends the wait, the user learns what it was for.
    let expect = || mock.expect("DELETE", "https://inner.test/v2.0/networks/n");
    expect().reply(409, json!({"NeutronError": {"message": "A port is left"}}));
    expect().fail("time ran out");
    let failure = mock.delete(&network).unwrap_err().to_string();
    assert!(failure.starts_with("time ran out") && failure.ends_with("A port is left"));
    Ok(())
}

#[test]
fn settings_that_cannot_hold_are_refused() {
    let mock = Mock::new();
    let volume = json!({"size": 1, "metadata": {"readonly": "True"}});
    assert_eq!(
        mock.validate::<Volume>(volume, &[])[0].path(),
        Some("/metadata")
    );
    let subnet = json!({"no_gateway": true, "gateway_ip": "10.0.0.1"});
    assert_eq!(
        mock.validate::<Subnet>(subnet, &[])[0].path(),
        Some("/gateway_ip")
    );
}

#[test]
fn a_subnet_gets_its_usual_gateway_back() -> Result<()> {
    let mock = in_region(Some("east"))?;
    let config = json!({"network_id": "n", "cidr": "10.0.0.64/26"});
    let mut subnet = json!({"id": "s", "ip_version": 4, "enable_dhcp": true, "no_gateway": true});
    subnet["network_id"] = config["network_id"].clone();
    subnet["cidr"] = config["cidr"].clone();
    let prior = Subnet::from_json(&subnet)?;
    subnet["gateway_ip"] = json!("10.0.0.65");
    mock.expect("PUT", "https://east.test/v2.0/subnets/s")
        .json(json!({"subnet": {"gateway_ip": "10.0.0.65"}}))
        .reply(200, json!({"subnet": subnet}));
    assert_eq!(mock.update(&prior, config)?.to_json()["no_gateway"], false);
    Ok(())
}

#[test]
fn a_deletion_that_fails_is_not_waited_for() -> Result<()> {
    let mock = in_region(Some("east"))?;
    let url = "https://east.test/volumes/v";
    mock.expect("DELETE", url).reply_empty(202);
    for status in ["deleting", "error_deleting"] {
        mock.expect("GET", url)
            .reply(200, json!({"volume": {"status": status}}));
    }
    let failure = mock.delete(&Volume::from_json(&json!({"id": "v", "size": 1}))?);
    let failure = failure.unwrap_err().to_string();
    assert!(failure.starts_with("the volume v has the status error_deleting"));
    Ok(())
}
