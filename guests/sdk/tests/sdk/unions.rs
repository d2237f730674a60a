//! Enums with data, in Terraform's form and in each of the API's.

use tfwasm_sdk::{
    prelude::*,
    testing::{Mock, check},
};

#[derive(Model, Debug, PartialEq)]
struct Http {
    url: String,
    #[tf(write_only)]
    token: Option<String>,
}

macro_rules! checks {
    ($($name:ident ($($api:tt)*);)*) => {$(
        #[derive(Model, Debug, PartialEq)]
        #[api(case = "camelCase", $($api)*)]
        enum $name {
            /// Fetches a page.
            Http(Http),
            #[api(name = "net.tcp", case = "camelCase")]
            Tcp { url: String, port_number: u16 },
            NoCheck,
        }
    )*};
}

checks! {
    External();
    Internal(tag = "type");
    Adjacent(tag = "kind.name", content = "config");
    Untagged(untagged);
}

#[derive(Model, Debug, PartialEq)]
#[api(untagged)]
enum Port {
    #[tf(range = 1..)]
    Number(u16),
    Name(String),
    Any,
}

#[derive(Model, Debug)]
struct Monitor {
    #[tf(computed)]
    id: String,
    #[api(flatten)]
    check: Option<Internal>,
    #[tf(optional)]
    ports: Vec<Port>,
}

impl Resource for Monitor {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["monitors"]).json(&self).fetch()
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(["monitors", id]).fetch_optional()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["monitors", id]).run_if_exists()
    }
}

impl Update for Monitor {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.patch(["monitors", id]).json(&cx.merge_patch()).fetch()
    }
}

plugin!(name = "watch", resources = [Monitor]);

#[test]
fn a_union_is_an_object_of_which_exactly_one_attribute_is_set() {
    let ports = &check(&PLUGIN).resources[0].attributes[2];
    let expected = json!([
        {"name": "number", "type": "integer", "optional": true, "keep_empty": true,
         "range": {"min": 1, "max": 65535}, "exactly_one_of": ["name", "any"]},
        {"name": "name", "type": "string", "optional": true, "keep_empty": true, "exactly_one_of": ["number", "any"]},
        {"name": "any", "type": "bool", "optional": true, "one_of": [true], "exactly_one_of": ["number", "name"]},
    ]);
    assert_eq!(json!(ports.ty), json!({"list": {"object": expected}}));
    for port in [json!({}), json!({"number": 1, "any": true})] {
        let refused = Mock::new().create::<Monitor>(json!({"ports": [port]}));
        assert!(refused.unwrap_err().to_string().contains("exactly one"));
    }
}

#[track_caller]
fn assert_forms<T: Value>(bodies: [Json; 3]) {
    let states = [
        json!({"http": {"url": "u", "token": null}, "tcp": null, "no_check": null}),
        json!({"http": null, "tcp": {"url": "u", "port_number": 22}, "no_check": null}),
        json!({"http": null, "tcp": null, "no_check": true}),
    ];
    for (state, body) in states.iter().zip(bodies) {
        assert_eq!(T::from_json(state).unwrap().to_api(), body);
        assert_eq!(T::from_api(&body).unwrap().to_json(), *state);
    }
}

#[test]
fn each_way_of_tagging_is_written_and_read() -> Result<()> {
    let (http, tcp) = (json!({"url": "u"}), json!({"url": "u", "portNumber": 22}));
    assert_forms::<External>([
        json!({"http": http}),
        json!({"net.tcp": tcp}),
        json!("noCheck"),
    ]);
    assert_forms::<Internal>([
        json!({"type": "http", "url": "u"}),
        json!({"type": "net.tcp", "url": "u", "portNumber": 22}),
        json!({"type": "noCheck"}),
    ]);
    assert_forms::<Adjacent>([
        json!({"kind": {"name": "http"}, "config": http}),
        json!({"kind": {"name": "net.tcp"}, "config": tcp}),
        json!({"kind": {"name": "noCheck"}}),
    ]);
    assert_forms::<Untagged>([http, tcp, json!("noCheck")]);
    let ports = Vec::<Port>::from_api(&json!([80, "80", "any"]))?;
    assert_eq!(
        ports,
        [Port::Number(80), Port::Name("80".into()), Port::Any]
    );
    Ok(())
}

#[test]
fn a_reply_that_fits_no_variant_is_named() {
    let message = |read: Result<()>| read.unwrap_err().to_string();
    assert_eq!(
        message(Internal::from_api(&json!({"type": "dns"})).map(drop)),
        r#"`type` in the reply must be one of ["http","net.tcp","noCheck"], not "dns""#
    );
    assert_eq!(
        message(External::from_api(&json!({"dns": {}})).map(drop)),
        r#"the reply is none of the variants ["http","net.tcp","noCheck"]"#
    );
    assert_eq!(
        message(Adjacent::from_api(&json!({"kind": {"name": "http"}})).map(drop)),
        "`config/url` in the reply must be a string, but is missing or null"
    );
}

#[test]
fn a_flattened_union_is_patched_with_its_tag() -> Result<()> {
    let mock = Mock::new();
    mock.expect("POST", "monitors")
        .json(json!({"type": "http", "url": "a", "token": "t", "ports": []}))
        .reply(201, json!({"id": 7, "type": "http", "url": "a"}));
    let mut monitor: Monitor =
        mock.create(json!({"check": {"http": {"url": "a", "token": "t"}}}))?;
    assert_eq!(
        monitor.to_json()["check"]["http"],
        json!({"url": "a", "token": null})
    );

    for (check, patch, mut reply) in [
        (
            json!({"tcp": {"url": "a", "port_number": 1}}),
            json!({"type": "net.tcp", "portNumber": 1}),
            json!({"type": "net.tcp", "url": "a", "portNumber": 1}),
        ),
        (
            json!({"tcp": {"url": "a", "port_number": 2}}),
            json!({"type": "net.tcp", "portNumber": 2}),
            json!({"type": "net.tcp", "url": "a", "portNumber": 2}),
        ),
        (
            Json::Null,
            json!({"type": null, "url": null, "portNumber": null}),
            json!({}),
        ),
    ] {
        reply["id"] = 7.into();
        mock.expect("PATCH", "monitors/7")
            .json(patch)
            .reply(200, reply);
        monitor = mock.update(&monitor, json!({"check": check}))?;
        assert_eq!(monitor.check, Value::from_json(&check)?);
    }
    Ok(())
}
