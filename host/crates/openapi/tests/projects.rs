//! Documents and `plugin.yaml` as people write them.

use std::fs;

use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tfwasm_model::{Attribute, Manifest};
use tfwasm_openapi::{Plugin, scaffold};

const PLUGIN: &str = "name: shop\nopenapi: api.json\nresources:\n  item:\n    path: /items/{id}\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn load(files: &[(&str, &str)]) -> Result<Manifest, String> {
    Plugin::load(folder(files).path()).map(|plugin| plugin.manifest()).map_err(|error| format!("{error:#}"))
}

/// A document whose items have these schemas in a create, an update and a reply.
fn document([create, update, reply]: [&Json; 3], schemas: Json) -> String {
    let body = |schema| json!({"content": {"application/json": {"schema": schema}}});
    let item =
        json!({"get": {"responses": {"200": body(reply)}}, "patch": {"requestBody": body(update)}, "delete": {}});
    let paths = json!({"/items": {"post": {"requestBody": body(create)}}, "/items/{id}": item});
    json!({"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}).to_string()
}

fn strings(names: &[&str]) -> Json {
    json!({"properties": names.iter().map(|name| (*name, json!({"type": "string"}))).collect::<Json>()})
}

/// Each attribute's name with the flags that it has.
fn flags(attributes: &[Attribute]) -> Vec<String> {
    let line = |attribute: &Attribute| {
        let Json::Object(mut words) = serde_json::to_value(attribute).unwrap() else { unreachable!() };
        words.retain(|_, value| *value == true);
        format!("{}: {}", attribute.name, words.keys().cloned().collect::<Vec<_>>().join(" "))
    };
    attributes.iter().map(line).collect()
}

fn usual() -> String {
    let mut create = strings(&["name", "homeZone", "adminPassword", "provider"]);
    create["required"] = json!(["name"]);
    let reply = strings(&["id", "name", "homeZone", "provider", "selfLink"]);
    document([&create, &strings(&["name", "adminPassword", "provider"]), &reply], json!({}))
}

#[test]
fn where_a_property_appears_decides_its_attribute() {
    let manifest = load(&[("plugin.yaml", PLUGIN), ("api.json", &usual())]).unwrap();
    let wanted = [
        "id: computed key stable",
        "admin_password: optional sensitive unreturned",
        "home_zone: computed optional replace stable",
        "name: required",
        "api_provider: computed optional",
        "self_link: computed",
    ];
    assert_eq!(flags(&manifest.resources[0].attributes), wanted);
    assert_eq!(flags(&manifest.data_sources[0].attributes)[..2], ["id: required", "home_zone: computed"]);
    let saved = |text: &str| format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n"));
    assert_eq!(load(&[("plugin.yaml", &saved(PLUGIN)), ("api.json", &saved(&usual()))]), Ok(manifest));
}

#[test]
fn an_id_of_no_stated_type_is_still_the_key() {
    let mut reply = strings(&["name"]);
    reply["properties"]["id"] = json!({"readOnly": true});
    let [plugin, api] = [PLUGIN, &document([&reply; 3], json!({}))].map(|text| text.replace("{id}", "{uuid}"));
    let manifest = load(&[("plugin.yaml", &plugin), ("api.json", &api)]).unwrap();
    assert_eq!(flags(&manifest.resources[0].attributes), ["id: computed key stable", "name: computed optional"]);
}

#[test]
fn a_wrong_correction_is_blamed_on_its_line() {
    for (more, said) in [
        (
            "attributes:\n      home_zon: { replace: false }",
            "plugin.yaml:7: resources.item.attributes.home_zon: there is no attribute home_zon. Did you mean home_zone?",
        ),
        (
            "attributes:\n      name:\n        equals: case",
            "plugin.yaml:8: resources.item.attributes.name.equals: unknown field `equals`",
        ),
        (
            "attributes:\n      name: { stable: true, write_only: true, default: a }",
            "plugin.yaml:7: resources.item.attributes.name: `write_only` and `default`",
        ),
        ("attributes:\n      name: { type: text }", "plugin.yaml:7: resources.item.attributes.name.type: write string"),
        ("attributes: { id: false }", "plugin.yaml:6: resources.item.attributes.id: a request needs"),
        (
            "update:\n      method: PUT\n      sned: merged",
            "plugin.yaml:8: resources.item.update.sned: unknown field `sned`",
        ),
        ("read: { query: { a: '{nam}' } }", "plugin.yaml:6: resources.item.read: {nam} names no simple attribute"),
        ("path: /items", "line 6: \"path\" is written twice"),
        (
            "\n  other: { path: '/itemz/{id}' }",
            "plugin.yaml:7: resources.other.path: the document has no GET here. Did you mean /items/{id}?",
        ),
    ] {
        let error = load(&[("plugin.yaml", &format!("{PLUGIN}    {more}\n")), ("api.json", &usual())]).unwrap_err();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn a_paging_field_must_be_in_the_documented_reply() {
    let mut api: Json = serde_json::from_str(&usual()).unwrap();
    let items = json!({"type": "array", "items": strings(&["id", "name"])});
    let page = json!({"properties": {"items": items, "links": strings(&["next"]), "extra": {"type": "object"}}});
    api["paths"]["/items"]["get"] = json!({"responses": {"200": {"content": {"application/json": {"schema": page}}}}});
    let with = |paging: &str| {
        load(&[("plugin.yaml", &format!("{PLUGIN}    list: {{ paging: {paging} }}\n")), ("api.json", &api.to_string())])
    };
    for sound in ["{ url: links.next }", "{ url: /links/next }", "{ url: extra.anything }", "{ number: page }"] {
        assert_eq!(with(sound).err(), None);
    }
    let error = with("{ url: links.nxet }").unwrap_err();
    assert!(error.contains("plugin.yaml:6: resources.item.list.paging: the list's reply has no field"), "{error}");
    assert!(error.ends_with("Did you mean next?"), "{error}");
    assert!(with("{ cursor: { at: next, parameter: after } }").unwrap_err().contains("has no field next"));
}

#[test]
fn an_overlay_patches_the_document_first() {
    let with = |actions: &str| {
        let plugin = format!("{PLUGIN}overlays: [fix.yaml]\n");
        load(&[
            ("plugin.yaml", &plugin),
            ("api.json", &usual()),
            ("fix.yaml", &format!("overlay: 1.0.0\nactions:\n{actions}")),
        ])
    };
    let actions = "- { target: $..properties.provider, remove: true }\n\
                   - { target: \"$.paths['/items'].post..schema\", update: { required: [homeZone] } }";
    let flags = flags(&with(actions).unwrap().resources[0].attributes);
    assert_eq!(flags[2..], ["home_zone: replace required", "name: required", "self_link: computed"]);
    assert!(
        with("- { target: $.nothing, remove: true }").unwrap_err().contains("action 1: \"$.nothing\" matches nothing")
    );
}

#[test]
fn files_beside_the_document_are_followed_and_no_others() {
    let with = |reference: &str| {
        let schema = json!({"$ref": reference});
        let item = "Item:\n  properties:\n    id: { $ref: '#/Text' }\n    parent: { $ref: 'my%20item.yaml#/Item' }\nText: { type: string }";
        let api = document(
            [&schema; 3],
            json!({"A": {"$ref": "#/components/schemas/B"}, "B": {"$ref": "#/components/schemas/A"}}),
        );
        let all = folder(&[("in/api.json", &api), ("in/parts/my item.yaml", item), ("secret.yaml", "a: b")]);
        scaffold("shop", &all.path().join("in/api.json"), &[], "a/b/c").map_err(|error| format!("{error:#}"))
    };
    let files = with("./parts/my%20item.yaml#/Item").ok().unwrap().files;
    let files: Vec<_> =
        files.iter().map(|(path, text)| (path.to_str().unwrap(), str::from_utf8(text).unwrap())).collect();
    assert_eq!(
        flags(&load(&files).unwrap().resources[0].attributes),
        ["id: computed key stable", "parent: computed optional"]
    );
    for (reference, said) in [
        ("https://example.com/item.json#/Item", "\"https://example.com/item.json#/Item\""),
        ("../secret.yaml", "leads out of the document's folder"),
        ("gone.yaml", "that file is missing"),
        ("#/components/schemas/A", "a cycle of references"),
    ] {
        let error = with(reference).err().unwrap();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn a_schema_that_fans_out_is_cut_down_to_json() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/components/schemas/S{}", n + 1)});
        let properties: Json = (0..8).map(|member| (format!("p{member}"), next.clone())).collect();
        (format!("S{n}"), json!({"properties": properties}))
    };
    let schemas: Json = (0..30).map(level).chain([("S30".into(), json!({}))]).collect();
    let api = document([&json!({"$ref": "#/components/schemas/S0"}); 3], schemas);
    let manifest = load(&[("plugin.yaml", PLUGIN), ("api.json", &api)]).unwrap();
    assert!(serde_json::to_string(&manifest.resources).unwrap().matches("\"name\"").count() <= 3000);
}

#[test]
fn a_documents_text_stays_text() {
    let text = "${file(1)} %{ if } | <b> [a](b) # c: 'd'";
    let schema = json!({"required": [text], "properties": {text: {"type": "string", "example": text}}});
    let api = document([&schema; 3], json!({})).replace("/items", "/it: ems\\n| <b>");
    let all = folder(&[("api.json", &api)]);
    let files = scaffold("shop", &all.path().join("api.json"), &[], "a/b/c").unwrap().files;
    let files: Vec<_> =
        files.iter().map(|(path, text)| (path.to_str().unwrap(), str::from_utf8(text).unwrap())).collect();
    let file = |name: &str| files.iter().find(|(path, _)| path.ends_with(name)).unwrap().1;
    assert!(file("it_ems_b.tf").contains(r#"file_1_if_b_a_b_c_d = "$${file(1)} %%{ if } | <b> [a](b) # c: 'd'""#));
    assert!(file("README.md").contains(r"| /it\: ems \| \<b\>/{id} |"));
    assert_eq!(load(&files).unwrap().resources[0].name, "it_ems_b");
}
