//! A plugin played by the test, through the `relay` guest.

use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Reply, Value, Workspace, artifacts, json};

/// One call into the plugin.
pub struct Call {
    /// Such as `create`.
    pub verb: String,
    pub kind: String,
    /// With `plan`, `key`, `changed`, `private` and so on.
    pub arguments: Value,
}

impl Call {
    /// The `name` of the object, which the default store also makes its `id`.
    pub fn name(&self) -> &str {
        let places = ["/plan/name", "/key/id", "/key/name", "/config/name"];
        places.iter().find_map(|place| self.arguments.pointer(place)?.as_str()).unwrap_or_default()
    }
}

/// Stores objects as they are planned.
#[derive(Default)]
pub struct Store(pub Vec<Value>);

impl Store {
    pub fn handle(&mut self, call: &Call) -> Value {
        let key = call.arguments["key"].as_object();
        let place = self
            .0
            .iter()
            .position(|object| key.is_some_and(|key| key.iter().all(|(name, part)| object[name] == *part)));
        if call.verb == "read" {
            return place.map_or(json!({}), |place| returns(&self.0[place]));
        }
        place.map(|place| self.0.remove(place));
        let mut object = call.arguments["plan"].clone();
        if object.get("id").is_some_and(Value::is_null) {
            object["id"] = call.name().into();
        }
        self.0.extend(object.is_object().then(|| object.clone()));
        returns(&object)
    }
}

/// The reply that makes the guest return `result`.
pub fn returns(result: &Value) -> Value {
    json!({"result": result.to_string()})
}

pub struct Relay {
    pub api: Api,
    pub store: Arc<Mutex<Store>>,
}

impl Relay {
    /// Adds the plugin `relay`, which declares `manifest`, and whose objects live in a [`Store`].
    pub fn new(ws: &Workspace, manifest: Value) -> Self {
        Self::scripted(ws, manifest, |call, store| store.lock().unwrap().handle(call))
    }

    /// `script` gives the replies that the guest's doc comment describes.
    pub fn scripted(
        ws: &Workspace,
        manifest: Value,
        script: impl Fn(&Call, &Mutex<Store>) -> Value + Send + Sync + 'static,
    ) -> Self {
        let store = Arc::<Mutex<Store>>::default();
        let served = store.clone();
        let api = Api::start(move |request| Reply::json(200, script(&call(request), &served)));
        declare(ws, manifest);
        ws.env("RELAY_ENDPOINT", api.url());
        Relay { api, store }
    }

    /// The creates, updates and deletes since this was last asked, by the object's name.
    pub fn take_writes(&self) -> Vec<Call> {
        let mut writes: Vec<_> = self.api.take_requests().iter().map(call).collect();
        writes.retain(|call| ["create", "update", "delete"].contains(&&*call.verb));
        writes.sort_by_key(|call| call.name().to_owned());
        writes
    }

    /// Like [`Self::take_writes`], as lines such as `update a`.
    pub fn take_lines(&self) -> Vec<String> {
        self.take_writes().iter().map(|call| format!("{} {}", call.verb, call.name())).collect()
    }
}

fn call(request: &tfwasm_tests::Request) -> Call {
    let [verb, kind] = request.segments()[..] else { panic!("unexpected {}", request.line()) };
    Call { verb: verb.into(), kind: kind.into(), arguments: request.json() }
}

/// Writes the relay guest with this manifest.
pub fn declare(ws: &Workspace, manifest: Value) {
    ws.write("plugins/relay.wasm", artifacts::declaring("relay", manifest));
}

/// A manifest with the one resource `thing`, which has an `id`, a `name` and `more`.
pub fn thing(more: Value) -> Value {
    let mut attributes = vec![
        json!({"name": "id", "type": "string", "computed": true}),
        json!({"name": "name", "type": "string", "required": true}),
    ];
    attributes.extend(more.as_array().unwrap().clone());
    json!({"resources": [{"name": "thing", "update": true, "attributes": attributes}]})
}

/// An optional attribute with further declarations.
pub fn optional(name: &str, ty: impl Into<Value>, mut declarations: Value) -> Value {
    (declarations["name"], declarations["type"], declarations["optional"]) = (name.into(), ty.into(), true.into());
    declarations
}

/// One `wasm_relay_thing` for each name, with `body` in each.
pub fn things(names: &[&str], body: &str) -> String {
    let block = |name| format!("resource \"wasm_relay_thing\" \"{name}\" {{\nname = \"{name}\"\n{body}\n}}\n");
    names.iter().map(block).collect()
}
