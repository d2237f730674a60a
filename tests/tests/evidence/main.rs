//! The host's own checks on what answers, under a plugin that makes none.

mod creates;
mod gone;
mod release;
mod replies;
mod spelling;

use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Value, Workspace, artifacts, json};

type Script = Arc<dyn Fn(&Request, &Collection) -> Option<Reply> + Send + Sync>;

/// The `thin` guest, in front of a collection whose replies a test can replace.
struct Scene {
    ws: Workspace,
    api: Api,
    things: Collection,
    script: Arc<Mutex<Script>>,
    kind: String,
}

impl Scene {
    /// `resource` adds to a resource `thing`, which has an `id` and a `name`.
    fn new(core: Core, mut resource: Value) -> Self {
        let mut attributes = vec![
            json!({"name": "id", "type": "string", "computed": true}),
            json!({"name": "name", "type": "string", "required": true}),
        ];
        for more in resource["attributes"].as_array().cloned().unwrap_or_default() {
            attributes.retain(|attribute| attribute["name"] != more["name"]);
            attributes.push(more);
        }
        let kind = resource["name"].as_str().unwrap_or("thing").to_owned();
        (resource["name"], resource["update"], resource["attributes"]) = (json!(kind), json!(true), json!(attributes));
        let scene = Scene::with_api(core, &kind);
        scene.ws.write("plugins/thin.wasm", artifacts::declaring("thin", json!({"resources": [resource]})));
        scene.ws.env("THIN_ENDPOINT", scene.api.url());
        scene
    }

    fn with_api(core: Core, kind: &str) -> Self {
        let (things, script) = (Collection::new("/things"), Arc::new(Mutex::<Script>::new(Arc::new(|_, _| None))));
        let (served, current) = (things.clone(), script.clone());
        let api = Api::start(move |request| {
            let script = current.lock().unwrap().clone();
            script(request, &served).unwrap_or_else(|| served.handle(request))
        });
        Scene { ws: Workspace::new(core), api, things, script, kind: kind.into() }
    }

    /// Where `script` gives no reply, the collection does.
    fn answer(&self, script: impl Fn(&Request, &Collection) -> Option<Reply> + Send + Sync + 'static) -> &Self {
        *self.script.lock().unwrap() = Arc::new(script);
        self
    }

    fn behave(&self) -> &Self {
        self.answer(|_, _| None)
    }

    /// Configures the resource `a`.
    fn one(&self, body: &str) -> &Workspace {
        self.ws.config(format!("resource \"wasm_thin_{}\" \"a\" {{\n{body}\n}}", self.kind))
    }

    fn many(&self, count: usize) -> &Workspace {
        self.one(&format!("count = {count}\nname = \"n${{count.index}}\""))
    }

    fn stored(&self) -> Value {
        self.ws.instance(&format!("wasm_thin_{}.a", self.kind))
    }

    fn take_log(&self) -> Vec<String> {
        self.api.take_requests().iter().map(Request::line).collect()
    }
}

fn page(status: u16) -> Reply {
    Reply::status(status).header("Content-Type", "text/html").body("<html><body>Gateway</body></html>")
}

/// An optional string with further declarations.
fn text(name: &str, mut declarations: Value) -> Value {
    (declarations["name"], declarations["type"], declarations["optional"]) =
        (name.into(), "string".into(), true.into());
    declarations
}
