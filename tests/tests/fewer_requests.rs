//! Lists that spare reads, pages that calls share, and creates that need no read back.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Value, Workspace, artifacts, json};

const OBJECTS: usize = 60;
const LATENCY: Duration = Duration::from_millis(30);

type Quirk = Box<dyn Fn(&Request, &Collection) -> Option<Reply> + Send>;

struct Scene {
    ws: Workspace,
    api: Api,
    shelves: Collection,
    quirk: Arc<Mutex<Quirk>>,
}

#[derive(Clone, Copy)]
enum Kind {
    Typed,
    Generated,
    Rest,
}

const YAML: &str = "
name: inventory
resources:
  shelf:
    path: /shelves/{id}
    list: { whole: true }
    attributes: { room: { required: true }, slots: { type: integer } }
";

const LISTS: &str = r#"
provider "wasm" {
  rest {
    lists = { "/shelves" = {}, "/*" = { path = "/*/wrong" } }
  }
}"#;

impl Scene {
    fn new(kind: Kind, objects: usize) -> Self {
        let (ws, shelves) = (Workspace::new(Core::Terraform), Collection::new("/shelves").paged(30));
        let quirk = Arc::new(Mutex::new(Box::new(|_: &Request, _: &Collection| None) as Quirk));
        let (served, odd) = (shelves.clone(), quirk.clone());
        let api = Api::start(move |request| {
            let reply = odd.lock().unwrap()(request, &served);
            reply.unwrap_or_else(|| served.handle(request)).after(LATENCY)
        });
        ws.env("INVENTORY_ENDPOINT", api.url()).env("REST_ENDPOINT", api.url());
        let fields = "room = \"room ${count.index}\"\nslots = 12";
        let typed = format!("resource \"wasm_inventory_shelf\" \"it\" {{\ncount = {objects}\n{fields}\n}}");
        match kind {
            Kind::Typed => ws.plugin("inventory").config(typed),
            Kind::Generated => {
                artifacts::engine();
                ws.write("plugin.yaml", YAML).tfwasm(&["build", "--out", "plugins"]).succeeds();
                ws.config(typed)
            }
            Kind::Rest => ws.plugin("rest").write("provider.tf", LISTS).config(format!(
                "resource \"wasm_rest_object\" \"it\" {{\ncount = {objects}\npath = \"/shelves\"\n\
                 export = [\"owner\"]\nbody = {{\n{fields}\nowner = \"ann\"\n}}\n}}"
            )),
        };
        Scene { ws, api, shelves, quirk }
    }

    fn applied(kind: Kind) -> Self {
        let scene = Scene::new(kind, OBJECTS);
        scene.ws.apply();
        scene
    }

    /// Builds the generated plugin again, with one edit.
    fn describe(&self, old: &str, new: &str) {
        self.ws.edit("plugin.yaml", old, new).tfwasm(&["build", "--out", "plugins"]).succeeds();
    }

    fn quirk(&self, quirk: impl Fn(&Request, &Collection) -> Option<Reply> + Send + 'static) {
        *self.quirk.lock().unwrap() = Box::new(quirk);
    }

    /// Serves the whole list as one page of these items.
    fn lists(&self, items: impl Fn(Vec<Value>) -> Vec<Value> + Send + 'static) {
        self.quirk(move |request, shelves| is_list(request).then(|| Reply::json(200, items(shelves.all()).into())));
    }

    /// The objects' own reads in a plan that says `summary`.
    fn reads_in_plan(&self, summary: &str) -> usize {
        self.api.take_requests();
        self.ws.plan().says(summary);
        self.api.requests().iter().filter(|request| !is_list(request)).count()
    }
}

fn is_list(request: &Request) -> bool {
    request.method == "GET" && request.path == "/shelves"
}

fn without(field: &'static str) -> impl Fn(Vec<Value>) -> Vec<Value> {
    move |mut items| {
        items.iter_mut().for_each(|item| drop(item.as_object_mut().unwrap().remove(field)));
        items
    }
}

fn a_list_spares_reads_and_hides_no_change(kind: Kind) {
    let scene = Scene::applied(kind);
    assert!(scene.api.requests().len() <= OBJECTS + 10, "{:?}", scene.api.log());
    let reads = scene.reads_in_plan("No changes");
    assert!(reads <= 40, "{reads} reads");

    (1..=OBJECTS).step_by(3).for_each(|id| scene.shelves.set(&id.to_string(), "slots", 5));
    (2..=OBJECTS).step_by(6).for_each(|id| scene.shelves.remove(&id.to_string()));
    scene.reads_in_plan("10 to add, 20 to change");
}

#[test]
fn a_typed_plugin_s_list_spares_reads() {
    a_list_spares_reads_and_hides_no_change(Kind::Typed);
}

#[test]
fn a_generated_plugin_s_list_spares_reads() {
    a_list_spares_reads_and_hides_no_change(Kind::Generated);
}

#[test]
fn the_list_of_rest_spares_reads() {
    a_list_spares_reads_and_hides_no_change(Kind::Rest);
}

#[test]
fn numbered_pages_are_requested_together_and_count_only_if_the_list_leads_to_them() {
    let scene = Scene::new(Kind::Typed, 300);
    scene.ws.apply();
    let pages = |scene: &Scene| scene.api.requests().into_iter().filter(is_list).collect::<Vec<_>>();
    let number = |request: &Request| request.param("page").map_or(1, |page| page.parse::<usize>().unwrap());

    // Only a guess can ask for a page while the one before it is unanswered.
    let asked = Arc::new(Mutex::new(BTreeMap::new()));
    let noted = asked.clone();
    scene.quirk(move |request, _| {
        noted.lock().unwrap().extend(is_list(request).then(|| (number(request), Instant::now())));
        None
    });
    assert!(scene.reads_in_plan("No changes") < 100);
    let times: Vec<_> = asked.lock().unwrap().values().copied().collect();
    assert!(times.windows(2).any(|pair| pair[1] - pair[0] < LATENCY), "{times:?}");
    assert!((10..=13).contains(&pages(&scene).len()), "{:?}", scene.api.log());

    // The list ends at its third page. The others still show objects as they were.
    let before = scene.shelves.all();
    (91..=300).for_each(|id| scene.shelves.set(&id.to_string(), "slots", 5));
    scene.quirk(move |request, _| {
        let page = is_list(request).then(|| number(request)).filter(|page| *page >= 3)?;
        Some(Reply::json(200, before.iter().skip((page - 1) * 30).take(30).cloned().collect()))
    });
    scene.reads_in_plan("0 to add, 210 to change");
    assert!(pages(&scene).len() <= 6, "{:?}", scene.api.log());
}

#[test]
fn a_bad_list_is_just_not_used() {
    let scene = Scene::applied(Kind::Typed);
    for status in [403, 404, 500] {
        scene.quirk(move |request, _| is_list(request).then(|| Reply::status(status)));
        assert_eq!(scene.reads_in_plan("No changes"), OBJECTS, "{status}");
    }
    scene.quirk(|request, _| is_list(request).then(|| Reply::text(200, "<html>Sign in</html>")));
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.lists(|_| Vec::new());
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.lists(|items| items.iter().map(|item| json!({"id": item["id"], "room": "other", "slots": 1})).collect());
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.lists(|items| [&items[..], &items].concat());
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
}

#[test]
fn a_list_that_lacks_a_needed_field_or_is_stale_hides_nothing() {
    let scene = Scene::applied(Kind::Rest);
    (1..=OBJECTS).for_each(|id| scene.shelves.set(&id.to_string(), "unmanaged", id));
    scene.lists(without("unmanaged"));
    assert!(scene.reads_in_plan("No changes") < OBJECTS);
    scene.lists(without("owner"));
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);

    let before = scene.shelves.all();
    scene.lists(move |_| before.clone());
    (1..=OBJECTS).for_each(|id| scene.shelves.set(&id.to_string(), "slots", 5));
    scene.reads_in_plan(&format!("{OBJECTS} to change"));
}

/// The API leaves out what is unset, so until the edit, items and replies are alike.
#[test]
fn a_list_hides_no_field_that_was_unset() {
    let scene = Scene::new(Kind::Generated, OBJECTS);
    scene.ws.write("output.tf", r#"output "slots" { value = join("", compact(wasm_inventory_shelf.it[*].slots)) }"#);
    scene.ws.edit("main.tf", "slots = 12", "").apply();
    scene.lists(without("slots"));
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.shelves.set("33", "slots", 5);
    scene.reads_in_plan(r#""" -> "5""#);

    // Now an item shows that the list has it.
    scene.lists(|items| items);
    assert!(scene.reads_in_plan(r#""" -> "5""#) < OBJECTS);
}

#[test]
fn a_list_hides_no_field_that_was_unset_inside_a_map() {
    let scene = Scene::new(Kind::Generated, OBJECTS);
    scene.describe("slots: { type: integer }", "bins: { type: { map: object } }, bins.label: {}, bins.memo: {}");
    let output = r#"output "memos" { value = join("", compact(wasm_inventory_shelf.it[*].bins.top.memo)) }"#;
    scene.ws.write("output.tf", output).edit("main.tf", "slots = 12", r#"bins = { top = { label = "a" } }"#).apply();
    let before = scene.shelves.all();
    scene.lists(move |_| before.clone());
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.shelves.set("33", "bins", json!({"top": {"label": "a", "memo": "new"}}));
    scene.reads_in_plan(r#""" -> "new""#);
}

#[test]
fn a_sparse_list_spares_reads_of_objects_with_unset_fields() {
    let scene = Scene::new(Kind::Generated, OBJECTS);
    scene.describe("whole", "sparse");
    scene.ws.write("output.tf", r#"output "slots" { value = join("", compact(wasm_inventory_shelf.it[*].slots)) }"#);
    scene.ws.edit("main.tf", "slots = 12", "").apply();
    assert!(scene.reads_in_plan("No changes") < OBJECTS);
    scene.shelves.set("33", "slots", 5);
    scene.reads_in_plan(r#""" -> "5""#);
    scene.lists(without("room"));
    assert_eq!(scene.reads_in_plan(r#""" -> "5""#), OBJECTS);
}

#[test]
fn declaring_a_list_of_rest_changes_no_object_and_works_at_once() {
    let scene = Scene::new(Kind::Rest, OBJECTS);
    scene.ws.write("provider.tf", "").apply();
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.ws.write("provider.tf", LISTS);
    assert!(scene.reads_in_plan("No changes") < OBJECTS);

    scene.ws.edit("provider.tf", r#""/shelves" = {},"#, "");
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS + 1);
    assert!(scene.api.log().contains(&"GET /shelves/wrong".into()));
}

#[test]
fn under_a_rate_limit_a_page_passes_the_reads_that_it_spares() {
    let scene = Scene::applied(Kind::Typed);
    scene.ws.write("provider.tf", "provider \"wasm\" {\ninventory {\nhttp { requests_per_second = 2 }\n}\n}");
    scene.lists(|items| items);
    let reads = scene.reads_in_plan("No changes");
    let first_page = scene.api.requests().iter().position(is_list).unwrap();
    assert!(first_page < 6 && reads < 20, "{:?}", scene.api.log());
}

#[test]
fn the_list_of_rest_hides_no_field_that_was_unset() {
    let scene = Scene::new(Kind::Rest, OBJECTS);
    scene.ws.edit("main.tf", "slots = 12", "spec = { size = 1, memo = null }");
    scene.quirk(|request, shelves| {
        let made = || json!({"room": request.json()["room"], "owner": "ann", "spec": {"size": 1}});
        (request.method == "POST").then(|| Reply::json(201, shelves.insert(made())))
    });
    scene.ws.apply();
    let before = scene.shelves.all();
    scene.lists(move |_| before.clone());
    assert_eq!(scene.reads_in_plan("No changes"), OBJECTS);
    scene.shelves.set("33", "spec", json!({"size": 1, "memo": "new"}));
    scene.reads_in_plan("1 to change");

    scene.lists(|items| items);
    scene.ws.edit("provider.tf", "= {}", "= { sparse = true }");
    scene.reads_in_plan("1 to change");
    scene.shelves.set("33", "spec", json!({"size": 1}));
    assert!(scene.reads_in_plan("No changes") < OBJECTS);
}

#[test]
fn a_plugin_that_names_no_places_has_its_unset_attributes_watched() {
    let blobs = Collection::new("/blobs");
    let (served, ws) = (blobs.clone(), Workspace::new(Core::Terraform));
    let api = Api::start(move |request| match &*request.method {
        "POST" => Reply::json(201, served.insert(json!({"text": "a"}))),
        _ if request.path == "/blobs" => Reply::json(200, without("labels")(served.all()).into()),
        _ => Reply::json(200, served.get(request.segments()[1]).unwrap()),
    });
    ws.plugin("wide").env("WIDE_ENDPOINT", api.url());
    ws.config(format!("resource \"wasm_wide_blob\" \"it\" {{\ncount = {OBJECTS}\ntext = \"a\"\n}}")).apply();
    blobs.set("33", "labels", json!({"a": "b"}));
    api.take_requests();
    ws.plan().says("1 to destroy");
    assert!(api.requests().len() > OBJECTS, "{:?}", api.log());
}

#[test]
fn rest_stores_no_empty_output_and_no_mark_for_its_write_only_body() {
    let scene = Scene::new(Kind::Rest, 1);
    scene.ws.edit("main.tf", r#"export = ["owner"]"#, r#"body_wo = { pin = "hunter2hunter2" }"#);
    scene.ws.write("output.tf", r#"output "names" { value = keys(merge({}, wasm_rest_object.it[0].output)) }"#);
    scene.ws.apply().says("names = []").lacks("hunter2");
    let state: Value = scene.ws.read("terraform.tfstate").parse().unwrap();
    let stored = &state["resources"][0]["instances"][0];
    assert!(stored["attributes"]["output"].is_null() && stored["attributes"]["sensitive_output"].is_null());
    assert_eq!(stored["sensitive_attributes"], json!([[{"type": "get_attr", "value": "sensitive_output"}]]));
    assert!(!state.to_string().contains("hunter2"));
}

#[test]
fn rest_passes_tfwasm_test_with_its_options() {
    let scene = Scene::new(Kind::Rest, 1);
    scene.ws.tfwasm(&["test"]).succeeds().says("1 imported");
}

#[test]
fn a_few_objects_never_ask_for_the_list() {
    let scene = Scene::new(Kind::Typed, 5);
    scene.ws.apply();
    assert_eq!(scene.reads_in_plan("No changes"), 5);
    assert_eq!(scene.api.requests().len(), 5);
}

#[test]
fn tfwasm_test_holds_the_list_to_its_declaration() {
    let scene = Scene::new(Kind::Typed, 1);
    scene.lists(without("slots"));
    scene.ws.tfwasm(&["test", "--record"]).fails().says("its item lacks or differs in /slots");
    assert!(scene.shelves.all().is_empty());
    scene.quirk(|_, _| None);
    scene.ws.tfwasm(&["test", "--record"]).succeeds();
    scene.api.take_requests();
    scene.ws.tfwasm(&["test"]).succeeds();
    assert_eq!(scene.api.log(), [""; 0]);
}

#[test]
fn every_create_is_read_back_while_replies_differ_from_reads() {
    let scene = Scene::new(Kind::Rest, 25);
    scene.quirk(|request, shelves| {
        let mut made = (request.method == "POST").then(|| shelves.insert(request.json()))?;
        made["token"] = json!("shown once");
        Some(Reply::json(201, made))
    });
    scene.ws.apply();
    assert_eq!(scene.api.requests().len(), 50);
}

#[test]
fn searches_share_pages_and_a_later_one_sees_a_new_object() {
    let blobs = Collection::new("/blobs").paged(2);
    (0..20).for_each(|i| drop(blobs.insert(json!({"text": format!("text {i}")}))));
    let api = Api::start(move |request| blobs.handle(request).after(Duration::from_millis(200)));
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("wide").env("WIDE_ENDPOINT", api.url()).config(
        r#"data "wasm_wide_blob" "old" {
             count = 10
             text  = "text ${count.index}"
           }
           resource "wasm_wide_blob" "new" { text = "after ${length(data.wasm_wide_blob.old)}" }
           data "wasm_wide_blob" "new" { text = wasm_wide_blob.new.text }
           output "is_found" { value = data.wasm_wide_blob.new.id == wasm_wide_blob.new.id }"#,
    );
    ws.apply().says("is_found = true");
    assert!(api.requests().len() < 60, "{:?}", api.log());
}
