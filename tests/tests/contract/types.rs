//! Every type, from HCL through the SDK to an API and back.

use crate::{
    assert_errors, lab,
    relay::{Relay, optional, thing, things},
};
use tfwasm_tests::{Collection, Core, Reply, Value, Workspace, json, under_all, under_both};

under_all!(every_type_reaches_the_api_and_comes_back);
under_both!(functions_take_variadic_dynamic_and_null_arguments, no_result_upsets_terraform);

const EXACT: &str = "[0.1, -0.000000000000000000001, 9007199254740991, 9007199254740993, 9223372036854775807, \
                     9223372036854775808, -9223372036854775809, 18446744073709551615, 18446744073709551617]";

/// Gives each part a serial number, reverses sets, and writes text in Unicode's decomposed form.
fn as_the_api_would(json: &mut Value) {
    match json {
        Value::String(text) => *text = text.replace('\u{e9}', "e\u{301}"),
        Value::Array(items) => items.iter_mut().for_each(as_the_api_would),
        Value::Object(members) => {
            if members.contains_key("weight") {
                members.insert(
                    "serial".into(),
                    format!("s-{}", members.get("name").unwrap_or(&json!(0))).replace('"', "").into(),
                );
            }
            for (name, member) in members {
                member
                    .as_array_mut()
                    .filter(|_| name.starts_with("set") || name == "tags")
                    .into_iter()
                    .for_each(|set| set.reverse());
                as_the_api_would(member);
            }
        }
        _ => {}
    }
}

fn every_type_reaches_the_api_and_comes_back(core: Core) {
    let samples = Collection::new("/samples");
    let served = samples.clone();
    let (ws, api, _) = lab(core, move |request| {
        let reply = served.handle(request);
        let Ok(mut body) = serde_json::from_slice(&reply.body) else { return Some(reply) };
        as_the_api_would(&mut body);
        Some(Reply::json(reply.status, body))
    });
    ws.config(format!(
        r#"resource "terraform_data" "later" {{ input = "b" }}
        locals {{ b = terraform_data.later.output }}
        resource "wasm_lab_sample" "empty" {{ depends_on = [wasm_lab_sample.full] }}
        resource "wasm_lab_sample" "full" {{
          text   = "caf\u00e9 cafe\u0301 \U0001F600"
          exact  = {EXACT}
          huge   = 340282366920938463463374607431768211455
          lowest = -9223372036854775808
          ratio  = pow(2, -30)
          flag   = false
          colour = "sky_blue"
          tags   = ["a", local.b, "b"]
          labels = {{ "e\u0301/~" = local.b, "" = "" }}
          pair   = [local.b, {{ x = 1 }}]
          grid   = [[], [{{ x = -1 }}, {{ x = 2, note = local.b }}]]
          any    = {{ list = tolist(["a"]), none = null, mixed = [0.1, local.b, {{}}] }}
          one    = {{ name = local.b }}
          list   = [{{ name = "a" }}, {{ name = local.b, weight = 2 }}]
          set    = [{{ name = "a" }}, {{ name = local.b, weight = 2 }}]
          map    = {{ k = {{ name = local.b }} }}
          one_block {{ name = "a" }}
          list_block {{ name = local.b }}
          set_block {{ name = "a" }}
          set_block {{ name = local.b }}
          map_block "k" {{ name = "a" }}
        }}"#
    ));
    ws.apply().says("3 added");
    ws.assert_empty_plan();

    let sent = samples.get("1").unwrap();
    let state = ws.attributes("wasm_lab_sample.full");
    let part = |name: &str, weight: u32| json!({"name": name, "weight": weight, "serial": format!("s-{name}")});
    let exact = [
        ("text", json!("caf\u{e9} caf\u{e9} \u{1F600}")),
        ("exact", EXACT.parse().unwrap()),
        ("huge", u128::MAX.to_string().parse().unwrap()),
        ("lowest", json!(i64::MIN)),
        ("ratio", "0.0000000009313225746154785".parse().unwrap()),
        ("flag", json!(false)),
        ("tags", json!(["a", "b"])),
        ("labels", json!({"\u{e9}/~": "b", "": ""})),
    ];
    for (name, value) in exact {
        assert_eq!((name, &sent[name], &state[name]), (name, &value, &value));
    }
    assert_eq!((&sent["colour"], &state["colour"]), (&json!("SKY"), &json!("sky_blue")));
    assert_eq!(sent["pair"], json!(["b", {"x": 1}]));
    assert_eq!(sent["grid"], json!([[], [{"x": -1}, {"x": 2, "note": "b"}]]));
    assert_eq!(sent["any"], json!({"list": ["a"], "none": null, "mixed": [0.1, "b", {}]}));
    let nested = [
        ("one", part("b", 1)),
        ("list", json!([part("a", 1), part("b", 2)])),
        ("set", json!([part("a", 1), part("b", 2)])),
        ("map", json!({"k": part("b", 1)})),
        ("one_block", part("a", 1)),
        ("list_block", json!([part("b", 1)])),
        ("set_block", json!([part("a", 1), part("b", 1)])),
        ("map_block", json!({"k": part("a", 1)})),
        ("group_block", json!({"name": null, "weight": 1, "serial": "s-0"})),
    ];
    for (name, value) in nested {
        assert_eq!((name, &state[name]), (name, &value));
    }

    // An element that stays keeps its stable value in the plan.
    ws.edit("main.tf", r#"set_block { name = "a" }"#, r#"set_block { name = "c" }"#);
    api.take_requests();
    ws.apply().says(r#"name = "c" + serial = (known after apply)"#).lacks(r#"serial = "s-b""#);
    assert_eq!(api.writes(), ["PUT /samples/1"]);
    ws.destroy();
    assert!(samples.all().is_empty());
}

fn functions_take_variadic_dynamic_and_null_arguments(core: Core) {
    let (ws, ..) = lab(core, |_| None);
    let nested = |levels| format!("{}1{}", "[".repeat(levels), "]".repeat(levels));
    let deep = |levels| format!(r#"jsondecode("{}")"#, nested(levels));
    ws.config(format!(
        r#"output "all" {{ value = jsonencode([
          provider::wasm::lab_addresses(null),
          provider::wasm::lab_addresses("ftp", {{ host = "a" }}, {{ host = "b", port = 21, path = "p" }}),
          provider::wasm::lab_echo({{ a = toset([1]), b = null, c = {EXACT} }}),
        ]) }}
        resource "wasm_lab_widget" "none" {{
          count = jsonencode(provider::wasm::lab_echo({})) == "{}" ? 0 : 1
          name  = "too deep"
        }}"#,
        deep(100),
        nested(100),
    ));
    ws.apply().says("0 added");
    let all: Value = ws.output("all").as_str().unwrap().parse().unwrap();
    let exact: Value = EXACT.parse().unwrap();
    assert_eq!(all, json!([[], ["ftp://a:443/", "ftp://b:21/p"], {"a": [1], "b": null, "c": exact}]));

    ws.config(format!(
        r#"output "a" {{ value = provider::wasm::lab_addresses(null, {{ host = "a", port = 70000 }}) }}
        output "b" {{ value = provider::wasm::lab_echo({}) }}"#,
        deep(150)
    ));
    assert_errors(&ws.plan_fails(), &[&["port must be from 0 to 65535"], &["deeper than the limit of 100 levels"]]);
}

fn no_result_upsets_terraform(core: Core) {
    let deep = format!(r#"{{"any": {}{}}}"#, "[".repeat(200), "]".repeat(200));
    let faults = [
        ("nan", r#"{"number": NaN}"#, "is not the expected JSON"),
        ("endless", r#"{"number": 1e999999}"#, "number is out of range"),
        ("mistyped", r#"{"number": "1"}"#, "number must be a number, not a string"),
        ("undeclared", r#"{"colour": 1}"#, "colour is not declared"),
        ("surrogate", r#"{"name": "\ud800"}"#, "is not the expected JSON"),
        ("short", r#"{"pair": [1]}"#, "pair must have 2 elements"),
        ("hole", r#"{"part": [null]}"#, "no element may be null"),
        ("null", "null", "must be an object"),
        ("empty", "", "is not the expected JSON"),
        ("keyless", r#"{"id": "", "name": "keyless"}"#, "has no key"),
        ("deep", &deep, "deeper than the limit of 100 levels"),
    ];
    let odd = format!(
        r#"{{"id": "odd", "name": "odd", "number": 0.{}, "any": [1, "a", null, {{"e\u0301": 1, "\u00e9": 2}}], "parts": [null, {{}}]}}"#,
        "1234567890".repeat(30)
    );
    let results: Vec<_> =
        faults.iter().map(|(name, text, _)| (*name, text.to_string())).chain([("odd", odd)]).collect();
    let names: Vec<_> = results.iter().map(|(name, _)| *name).collect();
    let (computed, part) =
        (json!({"computed": true}), json!({"list": {"object": [optional("a", "string", json!({"default": ""}))]}}));
    let manifest = thing(json!([
        optional("number", "number", computed.clone()),
        optional("any", "dynamic", computed.clone()),
        optional("pair", json!({"tuple": ["number", "number"]}), computed.clone()),
        optional("parts", part.clone(), computed),
        optional("part", part, json!({"block": "nested"})),
    ]));
    let ws = Workspace::new(core);
    let _relay = Relay::scripted(
        &ws,
        manifest,
        move |call, _| json!({"result": results.iter().find(|(name, _)| *name == call.name()).unwrap().1}),
    );
    ws.config(things(&names, ""));
    let expected = faults.map(|(name, _, cause)| [format!("with wasm_relay_thing.{name},"), cause.to_owned()]);
    let expected =
        expected.each_ref().map(|[name, cause]| [&**name, &**cause, "The plugin relay returned an invalid result"]);
    assert_errors(&ws.apply_fails(), &expected.each_ref().map(|phrases| &phrases[..]));
    assert_eq!(ws.addresses(), ["wasm_relay_thing.odd"]);
    // Terraform rounds the number to what it can hold, which is no drift.
    ws.config(things(&["odd"], "")).assert_empty_plan();
}
