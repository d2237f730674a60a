//! One workspace in which every plugin manages one object, each on a server of its own.

use crate::server::Server;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use tfwasm_tests::servers::Daemon;
use tfwasm_tests::{Core, Launch, Outcome, Value, Workspace, artifacts, root, tools};

pub const SDKS: &[&str] = &["rust", "python", "typescript"];
pub const ALL: &[&str] = &["rust", "python", "typescript", "rest"];

/// Building and compiling are slow, so all stages take their plugins and their cache from one folder.
/// A static is never dropped, but a daemon's folder goes when the tests end.
static SHARED: LazyLock<Daemon> = LazyLock::new(|| {
    let shared = Daemon::start(|_| Command::new("true"));
    let (ws, plugins) = (Workspace::new(Core::Terraform), shared.dir().join("plugins"));
    ws.env("TFWASM_CACHE", shared.dir().join("cache"));
    for (language, extension, builder) in [("python", "py", tools::COMPONENTIZE_PY), ("typescript", "ts", tools::JCO)] {
        ws.tool(builder).tfwasm(&["new", language, "--lang", language]).succeeds();
        let source = fs::read_to_string(root().join(format!("guests/{language}/tests/truth.{extension}"))).unwrap();
        ws.write(format!("{language}/plugin.{extension}"), source.replace("\"../tfwasm/", "\"./tfwasm/"));
        ws.tfwasm_command(&["build", "--out"]).arg(&plugins).current_dir(ws.path(language)).outcome().succeeds();
    }
    for (guest, file) in [("truth", "rust.wasm"), ("rest", "rest.wasm")] {
        fs::copy(artifacts::plugin(guest), plugins.join(file)).unwrap();
    }
    shared
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The server gives it its id.
    Shelf,
    /// The user gives it the id `red`. An update reads it back.
    Team,
    /// As a team, but the id is `unique`.
    Club,
    /// Made by a query, an idempotent request and a poll of the link in its reply.
    Job,
    /// Holds a union, and a value that the server may rewrite.
    Monitor,
}

impl Kind {
    fn path(self) -> String {
        match self {
            Kind::Shelf => "shelves".into(),
            _ => format!("{self:?}s").to_lowercase(),
        }
    }

    /// The fields of an object of this size.
    pub fn fields(self, size: u64) -> String {
        match self {
            Kind::Shelf | Kind::Job => format!("size = {size}"),
            Kind::Team | Kind::Club => format!("id = \"red\"\nsize = {size}"),
            Kind::Monitor => "colour = \"red\"\ncheck = { off = true }".into(),
        }
    }
}

pub struct Stage {
    pub ws: Workspace,
    pub actors: Vec<Actor>,
    kind: Kind,
}

pub struct Actor {
    pub plugin: &'static str,
    pub server: Server,
    resource: String,
}

impl Stage {
    pub fn new(kind: Kind, plugins: &[&'static str]) -> Self {
        let ws = Workspace::new(Core::Terraform);
        ws.env("TFWASM_PLUGINS", SHARED.dir().join("plugins")).env("TFWASM_CACHE", SHARED.dir().join("cache"));
        let actor = |&plugin: &&'static str| {
            let (server, prefix) = (Server::start(&kind.path()), plugin.to_uppercase());
            ws.env(&format!("{prefix}_ENDPOINT"), format!("{}/v1", server.api.url()));
            ws.env(&format!("{prefix}_TOKEN"), "a-token-of-some-length");
            let name = if plugin == "rest" { "object".into() } else { format!("{kind:?}").to_lowercase() };
            Actor { plugin, server, resource: format!("wasm_{plugin}_{name}") }
        };
        let actors = plugins.iter().map(actor).collect();
        Stage { ws, actors, kind }
    }

    /// Gives each plugin's object these fields.
    pub fn configure(&self, fields: &str) -> &Workspace {
        let poll = if self.kind == Kind::Job { r#"poll = { field = "status", ready = ["ready"] }"# } else { "" };
        let block = |actor: &Actor| {
            let body = match actor.plugin {
                "rest" => format!("path = \"/{}\"\nbody = {{\n{fields}\n}}\n{poll}", self.kind.path()),
                _ => fields.to_owned(),
            };
            format!("resource \"{}\" \"it\" {{\n{body}\n}}\n", actor.resource)
        };
        self.ws.config(self.actors.iter().map(block).collect::<String>())
    }
}

impl Actor {
    /// Its object in the state.
    pub fn stored(&self, ws: &Workspace) -> Option<Value> {
        ws.instances().remove(&format!("{}.it", self.resource))
    }

    /// The errors about its object, as one text in lower case.
    pub fn errors(&self, outcome: &Outcome) -> String {
        let own = outcome.errors().into_iter().filter(|error| error.contains(&self.resource));
        own.collect::<Vec<_>>().join("\n").to_lowercase()
    }
}
