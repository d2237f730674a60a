//! `tfwasm docs`, and the pages that it keeps in `docs/reference`.

use std::{collections::BTreeSet, path::Path};
use tfwasm_tests::{Core, Launch, Workspace, artifacts, files_under, json, root};
use xtask::{build::Guest, shell::entries};

#[test]
fn the_shipped_plugins_pages_are_current() {
    let (ws, reference) = (Workspace::new(Core::Terraform), root().join("docs/reference"));
    let shipped: Vec<_> = Guest::all().into_iter().filter(|guest| guest.shipped).map(|guest| guest.name).collect();
    for name in &shipped {
        let mut check = ws.tfwasm_command(&["docs", "--check", "--out"]);
        check.current_dir(root().join("guests/plugins").join(name));
        let checked = check.arg(reference.join(name)).arg(artifacts::plugin(name)).outcome();
        assert!(checked.status.success(), "run `cargo xtask docs`: {checked}");
    }
    assert_eq!(entries(&reference), shipped.iter().map(|name| reference.join(name)).collect::<Vec<_>>());
}

/// Has Terraform validate every example in the pages under `folder`.
fn validate_examples(ws: &Workspace, folder: &Path) {
    let blocks = |of_lists: bool| {
        let pages = files_under(folder)
            .into_iter()
            .filter(|page| page.parent().unwrap().ends_with("list-resources") == of_lists);
        let pages: String = pages.map(|page| ws.read(page)).collect();
        let examples = pages.split("```").filter_map(|block| block.strip_prefix("terraform\n"));
        // A resource and a data source may declare the same variable.
        let blocks: BTreeSet<_> = examples
            .flat_map(|hcl| hcl.split_inclusive("\n}\n").flat_map(|it| it.split_inclusive(" {}\n\n")))
            .map(str::trim)
            .collect();
        Vec::from_iter(blocks).join("\n")
    };
    ws.config(blocks(false)).write("all.tfquery.hcl", blocks(true)).run(&["validate", "-query"]).succeeds();
}

#[test]
fn the_shipped_plugins_examples_are_valid() {
    let ws = Workspace::new(Core::Terraform);
    for guest in Guest::all().into_iter().filter(|guest| guest.shipped) {
        let file = format!("plugins/{}.wasm", guest.name);
        validate_examples(ws.plugin(&guest.name), &root().join("docs/reference").join(&guest.name));
        ws.remove(file);
    }
}

#[test]
fn an_example_meets_every_kind_of_declaration() {
    let text = |name: &str| json!({"name": name, "type": "string", "required": true});
    let attributes = json!([
        {"name": "any", "type": "dynamic", "required": true},
        {"name": "code", "type": "string", "required": true, "pattern": "^[A-Z]{3}$"},
        {"name": "pair", "type": {"tuple": ["string", "bool"]}, "required": true},
        {"name": "sizes", "type": {"set": "integer"}, "required": true, "length": {"min": 2}},
        {"name": "below", "type": "integer", "required": true, "range": {"max": -3}},
        {"name": "kind", "type": {"list": "string"}, "required": true, "one_of": ["${a} \"b\""]},
        {"name": "loop", "type": {"map": {"object": [text("for")]}}, "required": true},
        {"name": "word", "type": "string", "required": true, "write_only": true},
        {"name": "left", "type": "string", "optional": true, "requires": ["side"]},
        {"name": "right", "type": "string", "optional": true, "exactly_one_of": ["left"]},
        {"name": "side", "type": "bool", "optional": true},
        {"name": "rule", "type": {"set": {"object": [text("port")]}}, "block": "nested", "required": true, "length": {"min": 2}},
        {"name": "zone", "type": {"map": {"object": [text("url")]}}, "block": "nested", "required": true},
    ]);
    let manifest = json!({"name": "odd", "version": "1", "resources": [{"name": "thing", "attributes": attributes}]});
    let ws = Workspace::new(Core::Terraform);
    ws.write("plugins/odd.wasm", artifacts::blank_plugin(manifest)).tfwasm(&["docs"]).succeeds();
    validate_examples(&ws, &ws.path("docs"));

    let own = "# Mine, with ```.\nresource \"wasm_odd_thing\" \"mine\" {}";
    ws.write("examples/resources/wasm_odd_thing/resource.tf", format!("\u{feff}{own}\n").replace('\n', "\r\n"));
    ws.tfwasm(&["docs"]).succeeds();
    let page = ws.read("docs/resources/odd_thing.md");
    assert!(page.contains(&format!("## Example Usage\n\n````terraform\n{own}\n````\n\n## Schema")), "{page}");
}

#[test]
fn docs_follow_the_registrys_layout_and_touch_only_their_own_pages() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("desk").write("docs/resources/guide.md", "Mine.").write("docs/index.md", "Mine too.");
    ws.tfwasm(&["docs"]).fails().says("did not write docs/index.md");
    assert_eq!(files_under(&ws.path("docs")).len(), 2);

    ws.remove("docs/index.md").tfwasm(&["docs"]).succeeds();
    validate_examples(&ws, &ws.path("docs"));
    let drawer = ws.read("docs/resources/desk_drawer.md");
    for expected in [
        "description: \"A drawer: \\\"locked\\\", as in <Drawer>.\"\n---\n\n# wasm_desk_drawer (Resource)\n",
        "as in &lt;Drawer>.",
        "### Required\n\n- `desk` (string) Changing it replaces the object.\n",
        "- `lock` (list(block))\n  - `code` (integer, required, sensitive)",
        "  - `create` (string, optional) Defaults to `\"1h\"`.\n",
        "### Read-Only\n\n- `id` (string)\n",
    ] {
        assert!(drawer.contains(expected), "expected {expected:?} in:\n{drawer}");
    }

    ws.edit("docs/index.md", "\n", "\r\n").tfwasm(&["docs", "--check"]).succeeds();
    ws.tfwasm(&["docs", "--check", "--provider", "desk"]).fails().says("out of date").says("resources/drawer.md");
    ws.tfwasm(&["docs", "--provider", "desk"]).succeeds();
    let expected = [
        "actions/tidy",
        "ephemeral-resources/pass",
        "functions/sum",
        "index",
        "list-resources/drawer",
        "resources/drawer",
        "resources/guide",
    ];
    assert_eq!(files_under(&ws.path("docs")), expected.map(|page| ws.path(format!("docs/{page}.md"))));
    assert!(ws.read("docs/functions/sum.md").contains("provider::desk::sum(first integer, rest ...integer) integer"));

    ws.plugin("hello").tfwasm(&["docs"]).fails().says("Name one of plugins/desk.wasm, plugins/hello.wasm");
}
