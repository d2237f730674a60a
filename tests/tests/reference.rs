//! `tfwasm docs`, and the pages that it keeps in `docs/reference`.

use tfwasm_tests::{Core, Launch, Workspace, artifacts, files_under, root};
use xtask::{build::Guest, shell::entries};

#[test]
fn the_shipped_plugins_pages_are_current() {
    let (ws, reference) = (Workspace::new(Core::Terraform), root().join("docs/reference"));
    let shipped: Vec<_> = Guest::all().into_iter().filter(|guest| guest.shipped).map(|guest| guest.name).collect();
    for name in &shipped {
        let mut check = ws.tfwasm_command(&["docs", "--check", "--out"]);
        let checked = check.arg(reference.join(name)).arg(artifacts::plugin(name)).outcome();
        assert!(checked.status.success(), "run `cargo xtask docs`: {checked}");
    }
    assert_eq!(entries(&reference), shipped.iter().map(|name| reference.join(name)).collect::<Vec<_>>());
}

#[test]
fn docs_follow_the_registrys_layout_and_touch_only_their_own_pages() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("desk").write("docs/resources/guide.md", "Mine.").write("docs/index.md", "Mine too.");
    ws.tfwasm(&["docs"]).fails().says("did not write docs/index.md");
    assert_eq!(files_under(&ws.path("docs")).len(), 2);

    ws.remove("docs/index.md").tfwasm(&["docs"]).succeeds();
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

    // The examples are configurations that Terraform accepts.
    let pages = ["index", "resources/desk_drawer", "ephemeral-resources/desk_pass", "actions/desk_tidy"];
    let pages = pages.map(|page| ws.read(format!("docs/{page}.md"))).concat();
    let examples: String = pages.split("```").filter_map(|block| block.strip_prefix("terraform")).collect();
    ws.config(examples).run(&["validate"]).succeeds();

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
