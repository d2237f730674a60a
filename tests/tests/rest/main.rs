//! The `rest` plugin.

mod basics;
mod creates;
mod drift;
mod jobs;
mod servers;
mod shapes;
mod stored;
mod writes;

use std::sync::{Arc, RwLock};
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Value, Workspace};

/// The address of the object that [`Scene::declare`] writes.
const IT: &str = "wasm_rest_object.it";

type Quirk = Box<dyn Fn(&Request, &Collection) -> Option<Reply> + Send + Sync>;

/// A workspace with `rest`, and a collection at `/items` whose replies a test can take over.
struct Scene {
    ws: Workspace,
    api: Api,
    items: Collection,
    quirk: Arc<RwLock<Quirk>>,
}

impl Scene {
    fn new() -> Self {
        Self::under(Core::Terraform)
    }

    fn under(core: Core) -> Self {
        let (items, quirk) = (Collection::new("/items"), Arc::new(RwLock::<Quirk>::new(Box::new(|_, _| None))));
        let (served, asked) = (items.clone(), quirk.clone());
        let api = Api::start(move |request| {
            asked.read().unwrap()(request, &served).unwrap_or_else(|| served.handle(request))
        });
        let ws = Workspace::new(core);
        ws.plugin("rest").env("REST_ENDPOINT", api.url());
        ws.write("provider.tf", "provider \"wasm\" {\n  rest {\n    http { max_retries = 1 }\n  }\n}\n");
        Scene { ws, api, items, quirk }
    }

    /// Declares one object in `/items`.
    fn declare(&self, options: &str) -> &Workspace {
        self.ws.config(format!("resource \"wasm_rest_object\" \"it\" {{\n  path = \"/items\"\n  {options}\n}}\n"))
    }

    /// From now on, `quirk` answers the requests that it has a reply to.
    fn quirk(&self, quirk: impl Fn(&Request, &Collection) -> Option<Reply> + Send + Sync + 'static) {
        *self.quirk.write().unwrap() = Box::new(quirk);
        self.api.take_requests();
    }

    /// From now on, `reply` answers every request with this method.
    fn on(&self, method: &'static str, reply: impl Fn(&Request, &Collection) -> Reply + Send + Sync + 'static) {
        self.quirk(move |request, items| (request.method == method).then(|| reply(request, items)));
    }

    fn behave(&self) {
        self.quirk(|_, _| None);
    }

    /// Lets a PUT make an object at any id.
    fn upsert(&self) {
        self.on("PUT", |request, items| Reply::json(200, items.insert(request.json())));
    }

    /// An attribute of the object, without the type that state gives a dynamic one.
    fn stored(&self, name: &str) -> Value {
        let attribute = self.ws.attributes(IT)[name].take();
        attribute.get("value").cloned().unwrap_or(attribute)
    }

    /// The body of the last request with this method.
    fn sent(&self, method: &str) -> Value {
        self.api.requests().iter().rfind(|request| request.method == method).expect(method).json()
    }
}

/// A 200 with this body, whose type follows from how it starts.
fn ok(body: &str) -> Reply {
    let kind = if body.starts_with('<') { "text/html" } else { "application/json" };
    Reply::status(200).header("content-type", kind).body(body.to_owned())
}

const PAGE: &str = "<html><body>Please log in</body></html>";
