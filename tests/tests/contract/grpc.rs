//! What no released Terraform sends yet, over gRPC itself: deferrals, and the saved plan's private bytes.

use crate::relay::{Relay, declare, optional, thing};
use prost::{
    Message,
    encoding::{self, WireType},
};
use rmpv::Value as Packed;
use tfwasm_tests::{Core, Running, Value, Workspace, json, runtime};

/// A protobuf field that holds bytes, a string or a message.
fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    encoding::bytes::encode(number, &content.as_ref().to_vec(), &mut out);
    out
}

/// A `DynamicValue` field.
fn value(number: u32, value: &Packed) -> Vec<u8> {
    let mut packed = Vec::new();
    rmpv::encode::write_value(&mut packed, value).unwrap();
    field(number, field(1, packed))
}

fn object<const N: usize>(members: [(&str, Packed); N]) -> Packed {
    Packed::Map(members.into_iter().map(|(name, member)| (name.into(), member)).collect())
}

/// The content of a response's field, all of which are delimited by length.
fn find(mut message: &[u8], wanted: u32) -> Option<Vec<u8>> {
    while let Ok((number, WireType::LengthDelimited)) = encoding::decode_key(&mut message) {
        let length = encoding::decode_varint(&mut message).unwrap() as usize;
        let content = message.split_off(..length).unwrap();
        if number == wanted {
            return Some(content.to_vec());
        }
    }
    None
}

struct Client {
    address: String,
    _provider: Running,
}

impl Client {
    /// Starts the provider on loopback TCP, and configures the plugin's block.
    fn start(ws: &Workspace, block: Packed) -> Self {
        let (provider, reattach) = ws.env("PLUGIN_UNIX_SOCKET_DIR", ws.outside("missing")).debug_provider();
        let address = &reattach.parse::<Value>().unwrap()[tfwasm_tests::WASM_ADDRESS]["Addr"]["String"];
        let client = Client { address: address.as_str().unwrap().to_owned(), _provider: provider };
        assert!(client.call("ConfigureProvider", &[value(2, &object([("relay", block)]))]).is_empty());
        client
    }

    fn call(&self, method: &str, fields: &[Vec<u8>]) -> Vec<u8> {
        let message = fields.concat();
        let body = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
        runtime().block_on(async {
            let client = reqwest::Client::builder().no_proxy().http2_prior_knowledge().build().unwrap();
            let request = client.post(format!("http://{}/tfplugin6.Provider/{method}", self.address));
            let response = request.header("content-type", "application/grpc").body(body).send().await.unwrap();
            response.bytes().await.unwrap()[5..].to_vec()
        })
    }
}

fn thing_a() -> Packed {
    object([("id", Packed::Nil), ("name", "a".into()), ("timeouts", Packed::Nil)])
}

#[test]
fn unknown_settings_defer_where_terraform_allows_it() {
    let mut manifest = thing(json!([]));
    let shapes = json!([{"name": "thing", "attributes": [optional("name", "string", json!({}))]}]);
    for category in ["data_sources", "ephemeral_resources", "actions"] {
        manifest[category] = shapes.clone();
    }
    let ws = Workspace::new(Core::Terraform);
    let relay = Relay::new(&ws, manifest);
    let client = Client::start(&ws, Packed::Ext(0, vec![0]));
    let named = object([("name", "a".into())]);
    // The method, its input, and the numbers of its `client_capabilities` and `deferred` fields.
    let calls = [
        ("ReadResource", value(2, &thing_a()), 5, 4),
        ("PlanResourceChange", value(4, &thing_a()), 7, 6),
        ("ImportResourceState", field(2, "a"), 3, 3),
        ("ReadDataSource", value(2, &named), 4, 3),
        ("OpenEphemeralResource", value(2, &named), 3, 5),
        ("PlanAction", value(2, &named), 3, 2),
    ];
    // A lone value encodes as a message that holds it in field 1.
    let provider_config_unknown = 2u32.encode_to_vec();
    for (method, input, capabilities, deferred) in calls {
        for allowed in [true, false] {
            let response = client.call(
                method,
                &[field(1, "wasm_relay_thing"), input.clone(), field(capabilities, allowed.encode_to_vec())],
            );
            assert_eq!(find(&response, deferred), allowed.then(|| provider_config_unknown.clone()), "{method}");
        }
    }
    assert!(relay.api.log().is_empty());
}

#[test]
fn a_saved_plan_of_any_change_refuses_another_plugin() {
    let ws = Workspace::new(Core::Terraform);
    let plan = |description: &str, saved: &[u8]| {
        let mut manifest = thing(json!([]));
        manifest["description"] = description.into();
        declare(&ws, manifest);
        let request = [field(1, "wasm_relay_thing"), value(4, &thing_a()), field(9, saved)];
        let response = Client::start(&ws, Packed::Nil).call("PlanResourceChange", &request);
        (find(&response, 3), find(&response, 4).map(|diagnostic| String::from_utf8_lossy(&diagnostic).into_owned()))
    };
    let saved = plan("First", b"").0.unwrap();
    assert_eq!(plan("First", &saved).1, None);
    assert!(plan("Second", &saved).1.unwrap().contains("The plugin relay changed since the plan was made"));
}
