//! Every capability, through the functions that the host calls.

use std::time::Duration;

use tfwasm_sdk::{
    __private::Exported,
    Plugin,
    bindings::{
        exports::tfwasm::plugin::{
            actions, data_sources, ephemeral_resources, functions,
            hooks::{Category, Guest as Hooks},
            lists, resources,
        },
        tfwasm::plugin::types::Partial as Wire,
    },
    prelude::*,
    testing::{Mock, check},
};

/// A label.
#[derive(Model)]
#[tf(version = 1, timeouts(create = "1h"))]
struct Label {
    #[tf(computed)]
    id: u64,
    #[tf(default = "fff", canonical = without_hash)]
    colour: String,
    #[tf(write_only)]
    secret: Option<String>,
    #[tf(unreturned, default = true, replace)]
    pinned: bool,
    #[tf(computed)]
    preview: Option<String>,
}

fn without_hash(colour: String) -> String {
    colour.trim_start_matches('#').to_owned()
}

impl Resource for Label {
    type Key = u64;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["labels"]).json(&self).fetch()
    }

    fn read(id: &u64, cx: &Context) -> Result<Option<Self>> {
        cx.get(path!["labels", id]).fetch_optional()
    }

    fn delete(id: &u64, cx: &Context) -> Result<()> {
        cx.delete(path!["labels", id]).run_if_exists()
    }
}

impl Validate for Label {
    fn validate(config: &Partial<Self>, cx: &Context) -> Result<()> {
        if config.get(Self::PINNED)? == Known(true) {
            cx.reject(Self::PINNED, "no pins");
        }
        bail!(Self::COLOUR => "{:?}", config.get(Self::COLOUR)?)
    }
}

impl Plan for Label {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        match plan.get(Self::COLOUR)? {
            Known(colour) => plan.set(Self::PREVIEW, colour),
            Unknown => plan.set_unknown(Self::PREVIEW),
        }
        if plan.changes(Self::COLOUR) {
            plan.replace(Self::COLOUR);
        }
        Ok(())
    }
}

impl Upgrade for Label {
    fn upgrade(version: u64, state: Json) -> Result<Json> {
        Ok(json!({"id": version, "colour": state["color"]}))
    }
}

impl Move for Label {
    const FROM: &'static [&'static str] = &["other_label"];

    fn convert(source_type: &str, _: u64, state: Json) -> Result<Json> {
        Ok(json!({"id": state["number"], "colour": source_type}))
    }
}

impl Import for Label {
    fn import(id: &str, _: &Context) -> Result<u64> {
        Ok(id.trim_start_matches('#').parse()?)
    }
}

impl List for Label {
    type Filter = ();

    fn list((): (), cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(cx.get(["labels"]).pages(Paging::Link))
    }
}

#[derive(Model)]
struct LabelQuery {
    colour: Option<String>,
}

impl DataSource for Label {
    type Query = LabelQuery;

    fn lookup(query: LabelQuery, cx: &Context) -> Result<Self> {
        cx.get(["labels", "first"])
            .query("colour", query.colour)
            .fetch()
    }
}

#[derive(Model)]
struct Lease {
    #[tf(computed, sensitive)]
    token: String,
}

impl Ephemeral for Lease {
    fn open(self, cx: &Context) -> Result<Self> {
        cx.remember(&7);
        cx.renew_in(Duration::from_secs(60));
        Ok(Lease { token: "t".into() })
    }

    fn close(cx: &Context) -> Result<()> {
        cx.delete(path!["leases", cx.recall::<u8>()?]).run()
    }
}

#[derive(Model)]
struct Restart {}

impl Action for Restart {
    fn invoke(self, cx: &Context) -> Result<()> {
        cx.progress("restarting");
        Ok(())
    }
}

#[function]
fn sum(start: Option<i64>, #[tf(variadic)] terms: &[u8]) -> i64 {
    start.unwrap_or(0) + terms.iter().copied().map(i64::from).sum::<i64>()
}

plugin!(
    name = "all",
    resources = [Label as tag_v2],
    data_sources = [Label],
    ephemeral_resources = [Lease],
    actions = [Restart],
    functions = [sum as add],
);

struct All;

impl Exported for All {
    const PLUGIN: &'static Plugin = &PLUGIN;
}

fn tag() -> String {
    "tag_v2".into()
}

fn wire(value: &str, unknown: &[&str]) -> Wire {
    Wire {
        value: value.into(),
        unknown: unknown.iter().map(|path| path.to_string()).collect(),
    }
}

#[test]
fn the_manifest_follows_the_traits() {
    let mut manifest = json!(check(&PLUGIN));
    manifest["resources"][0]["attributes"].take();
    let resource = json!({
        "name": "tag_v2", "description": "A label.", "attributes": null, "version": 1, "timeouts": {"create": "1h"},
        "hooks": ["validate", "plan", "upgrade", "import"], "moved_from": ["other_label"], "list": {},
    });
    assert_eq!(manifest["resources"][0], resource);
    let reused = json!([
        {"name": "colour", "type": "string", "optional": true, "computed": true},
        {"name": "id", "type": "integer", "computed": true},
        {"name": "pinned", "type": "bool", "computed": true, "unreturned": true},
        {"name": "preview", "type": "string", "computed": true},
    ]);
    assert_eq!(manifest["data_sources"][0]["attributes"], reused);
    let function = json!({
        "name": "add", "parameters": [{"name": "start", "type": "integer", "nullable": true}],
        "variadic": {"name": "terms", "type": "integer"}, "returns": "integer",
    });
    assert_eq!(manifest["functions"][0], function);
}

#[test]
fn hooks_see_unknowns_and_defaults() {
    let errors = All::validate(Category::Managed, tag(), wire("{}", &["/colour"]));
    let errors: Vec<_> = errors
        .iter()
        .map(|e| (e.path.as_deref().unwrap(), &*e.message))
        .collect();
    assert_eq!(errors, [("/pinned", "no pins"), ("/colour", "Unknown")]);

    let plan = |plan: Wire| {
        All::plan(
            tag(),
            Some(r#"{"colour":"f00"}"#.into()),
            plan.clone(),
            plan,
        )
        .unwrap()
    };
    let same = plan(wire(r#"{"colour":"f00"}"#, &[]));
    assert_eq!(
        (same.set, same.replace),
        (vec![("/preview".into(), "\"f00\"".into())], vec![])
    );
    let open = plan(wire("{}", &["/colour"]));
    assert_eq!([open.unknown, open.replace], [["/preview"], ["/colour"]]);
}

#[test]
fn state_and_ids_are_converted() {
    let values = ["\"#f00\"", "null"].map(|value| ("/colour".into(), value.into()));
    assert_eq!(
        All::canonical(tag(), values.into()).unwrap(),
        ["\"f00\"", "null"]
    );
    let upgraded = All::upgrade(tag(), 0, r#"{"color":"a"}"#.into());
    assert_eq!(upgraded.unwrap(), r#"{"colour":"a","id":0}"#);
    let moved = All::move_state(tag(), "other_label".into(), 0, r#"{"number":3}"#.into());
    assert_eq!(moved.unwrap(), r#"{"colour":"other_label","id":3}"#);
    assert_eq!(All::import_key(tag(), "#3".into()).unwrap(), r#"{"id":3}"#);
}

#[test]
fn an_import_or_a_list_invents_no_unreturned_value() {
    let mock = Mock::new();
    let (reply, state) = (
        json!({"id": 3, "colour": "f00"}),
        r#"{"colour":"f00","id":3,"preview":null}"#,
    );
    mock.expect("GET", "labels/3").reply(200, reply.clone());
    let read = <All as resources::Guest>::read(tag(), r#"{"id":3}"#.into(), None);
    assert_eq!(read.unwrap().unwrap(), state);

    mock.expect("GET", "labels")
        .reply_header("Link", "</more>; rel=next")
        .reply(200, json!([reply]));
    let found = <All as lists::Guest>::find(tag(), "{}".into(), 1).unwrap();
    assert_eq!((&*found[0].name, &*found[0].state), ("3", state));

    mock.expect("GET", "labels/first?colour=F00")
        .reply(200, reply);
    let found = <All as data_sources::Guest>::read("label".into(), r#"{"colour":"F00"}"#.into());
    assert_eq!(found.unwrap(), r#"{"colour":"F00","id":3,"preview":null}"#);
}

#[test]
fn leases_actions_and_functions_run() {
    use ephemeral_resources::Guest as _;

    let mock = Mock::new();
    let lease = All::open("lease".into(), "{}".into()).unwrap();
    assert_eq!(
        (&*lease.value, lease.renew_in_seconds),
        (r#"{"token":"t"}"#, Some(60))
    );
    assert_eq!(All::renew("lease".into()).unwrap(), None);
    mock.expect("DELETE", "leases/7").reply_empty(204);
    All::close("lease".into()).unwrap();

    <All as actions::Guest>::invoke("restart".into(), "{}".into()).unwrap();
    assert_eq!(mock.seen().progress, ["restarting"]);

    let add = |arguments: [&str; 3]| {
        <All as functions::Guest>::invoke("add".into(), arguments.map(Into::into).into())
    };
    assert_eq!(add(["null", "1", "2"]).unwrap(), "3");
    assert_eq!(add(["0", "1", "256"]).unwrap_err().path.unwrap(), "/2");
}
