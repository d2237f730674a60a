//! Rust types and declarations, as the host sees them.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_sdk::{prelude::*, testing::check};

#[derive(Model, Debug, PartialEq)]
#[api(case = "UPPER_CASE")]
enum Protocol {
    Tcp,
    #[tf(name = "icmp6")]
    #[api(name = "ipv6-icmp")]
    IcmpSix,
}

#[derive(Model, Debug, PartialEq)]
#[api(case = "camelCase")]
struct Rule {
    /// The port.
    ///
    /// Low ones need rights.
    #[tf(range = 1..)]
    from_port: u16,
    #[tf(default = "tcp")]
    protocol: Protocol,
    #[tf(computed, stable)]
    id: Option<String>,
}

#[derive(Model, Debug, PartialEq)]
struct Everything {
    #[tf(block)]
    rule: Vec<Rule>,
    #[tf(optional, equal = ["case", "trim"], length = ..=3)]
    tags: BTreeSet<String>,
    #[tf(default = json!({"a": -1}))]
    weights: BTreeMap<String, i8>,
    #[api(name = "project.key")]
    r#type: (bool, f32),
    #[api(send = "sizeRef", receive = "sizes.0.bytes")]
    size: Option<u128>,
    #[api(name = "/@odata.exact")]
    exact: Number,
    #[api(skip)]
    extra: Option<Json>,
}

impl DataSource for Everything {
    type Query = Self;

    fn lookup(query: Self, _: &Context) -> Result<Self> {
        Ok(query)
    }
}

plugin!(name = "types", data_sources = [Everything]);

fn exact(text: &str) -> Json {
    text.parse().unwrap()
}

#[test]
fn types_and_declarations_reach_the_manifest() {
    let rule = json!([
        {"name": "from_port", "type": "integer", "required": true, "range": {"min": 1, "max": 65535},
         "description": "The port.\n\nLow ones need rights."},
        {"name": "protocol", "type": "string", "optional": true, "default": "tcp", "one_of": ["tcp", "icmp6"]},
        {"name": "id", "type": "string", "computed": true, "stable": true},
    ]);
    let expected = json!([
        {"name": "rule", "type": {"list": {"object": rule}}, "optional": true, "block": "nested"},
        {"name": "tags", "type": {"set": "string"}, "optional": true, "equal": ["case", "trim"], "length": {"max": 3}},
        {"name": "weights", "type": {"map": "integer"}, "optional": true, "default": {"a": -1},
         "range": {"min": -128, "max": 127}},
        {"name": "type", "type": {"tuple": ["bool", "number"]}, "required": true},
        {"name": "size", "type": "integer", "optional": true, "range": {"min": 0, "max": u128::MAX}},
        {"name": "exact", "type": "number", "required": true},
        {"name": "extra", "type": "dynamic", "optional": true},
    ]);
    assert_eq!(json!(check(&PLUGIN).data_sources[0].attributes), expected);
}

#[test]
fn one_struct_is_the_state_the_body_and_the_reply() -> Result<()> {
    let (big, digits) = (
        exact("18446744073709551617"),
        exact("0.10000000000000000001"),
    );
    let state = json!({
        "rule": [{"from_port": 22, "protocol": "icmp6", "id": "7"}], "tags": [], "weights": {"a": -1},
        "type": [true, 0.1], "size": big, "exact": digits, "extra": null,
    });
    let value = Everything::from_json(&state)?;
    assert_eq!(value.to_json(), state);

    let mut body = json!({
        "rule": [{"fromPort": 22, "protocol": "ipv6-icmp"}], "tags": [], "weights": {"a": -1},
        "project": {"key": [true, 0.1]}, "sizeRef": big, "@odata.exact": digits,
    });
    assert_eq!(value.to_api(), body);

    body["rule"][0] = json!({"fromPort": 22.0, "protocol": "ipv6-icmp", "id": 7, "added": true});
    body["sizes"] = json!([{"bytes": "18446744073709551617"}]);
    body["tags"] = Json::Null;
    body["extra"] = json!("not ours");
    assert_eq!(Everything::from_api(&body)?, value);
    Ok(())
}

#[test]
fn a_misfit_is_named_and_never_rounded() {
    for (rule, message) in [
        (
            json!({"fromPort": 1.5, "protocol": "TCP"}),
            "`0/fromPort` in the reply must be a whole number",
        ),
        (
            json!({"fromPort": 65536, "protocol": "TCP"}),
            "`0/from_port` in the reply must be a whole number from 0 to 65535",
        ),
        (
            json!({"fromPort": 1}),
            "`0/protocol` in the reply must be a string, but is missing or null",
        ),
        (
            json!({"fromPort": 1, "protocol": "UDP"}),
            r#"`0/protocol` in the reply must be one of ["TCP","ipv6-icmp"], not "UDP""#,
        ),
    ] {
        assert_eq!(
            Vec::<Rule>::from_api(&json!([rule]))
                .unwrap_err()
                .to_string(),
            message
        );
    }
    assert!(f32::from_json(&exact("1e39")).is_err());
    assert_eq!(f64::NAN.to_json(), "NaN");
}
