//! One workspace in which every plugin manages one object, each on a server of its own.

use crate::guests;
use crate::server::Server;
use tfwasm_tests::{Outcome, Value, Workspace};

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
        let ws = guests::workspace(plugins);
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
