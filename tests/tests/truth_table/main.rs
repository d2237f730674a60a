//! Tables of cases for every SDK: in `cases` the state tells the truth whatever answers, also under `rest`, and in
//! `scenes` each SDK has the same powers.

mod cases;
mod declarations;
mod guests;
mod holding;
mod play;
mod runtimes;
mod scenes;
mod server;
mod stage;

use guests::ALL;
use server::{Fault, HEALTHY, id_of};
use stage::{Actor, Kind, Stage};
use std::sync::LazyLock;
use tfwasm_tests::{Outcome, Value, Workspace, json};

/// A command, for an object of size 1.
#[derive(Clone, Copy, PartialEq)]
enum Act {
    Apply,
    /// Applies the size 2.
    Grow,
    /// Applies a destroy plan that was saved before the fault began.
    Destroy,
}

/// An object's id and size.
type Object = (&'static str, u64);

#[derive(Debug, PartialEq)]
enum Stored<Id = &'static str> {
    Nothing,
    Sound(Id, u64),
    Tainted(Id),
}

struct Case {
    plugins: &'static [&'static str],
    kind: Kind,
    /// Whether the state and the server start with the object.
    made: bool,
    /// What others do on the server beforehand.
    outside: fn(&tfwasm_tests::Collection),
    fault: Fault,
    /// All but the last must succeed.
    acts: &'static [Act],
    /// If there are any, the last act must fail with an error that has them all.
    says: &'static [&'static str],
    lacks: &'static [&'static str],
    state: Stored,
    server: &'static [Object],
    /// Every request of an SDK's plugin, and of `rest`.
    requests: Option<[&'static [&'static str]; 2]>,
}

/// A healthy apply with nothing to do.
const BASE: Case = Case {
    plugins: ALL,
    kind: Kind::Shelf,
    made: true,
    outside: |_| {},
    fault: HEALTHY,
    acts: &[Act::Apply],
    says: &[],
    lacks: &[],
    state: Stored::Sound("1", 1),
    server: &[("1", 1)],
    requests: None,
};

/// The state after a real create. Sharing it also spares most cases the wait for a new object to appear.
fn made(kind: Kind) -> &'static str {
    fn create(kind: Kind) -> String {
        let stage = Stage::new(kind, ALL);
        stage.configure(&kind.fields(1)).apply();
        stage.ws.read("terraform.tfstate")
    }
    static SHELF: LazyLock<String> = LazyLock::new(|| create(Kind::Shelf));
    static TEAM: LazyLock<String> = LazyLock::new(|| create(Kind::Team));
    if kind == Kind::Team { &TEAM } else { &SHELF }
}

impl Case {
    fn run(&self) {
        let stage = Stage::new(self.kind, self.plugins);
        let ws = stage.configure(&self.kind.fields(1));
        let servers = || stage.actors.iter().map(|actor| &actor.server);
        if self.made {
            ws.write("terraform.tfstate", made(self.kind));
            let id = (self.kind == Kind::Team).then_some("red");
            servers().for_each(|server| drop(server.objects.insert(json!({"id": id, "size": 1}))));
        }
        let mut last: Option<Outcome> = None;
        for (index, act) in self.acts.iter().enumerate() {
            last.take().map(Outcome::succeeds);
            match act {
                Act::Apply => {}
                Act::Grow => drop(stage.configure(&self.kind.fields(2))),
                Act::Destroy => drop(ws.run(&["plan", "-destroy", "-out=saved"]).succeeds()),
            }
            for server in servers().filter(|_| index == 0) {
                (self.outside)(&server.objects);
                server.suffer(self.fault);
            }
            last = Some(ws.run(&["apply", if *act == Act::Destroy { "saved" } else { "-auto-approve" }]));
        }
        let outcome = last.expect("a case has an act");
        let wrong: Vec<_> = stage.actors.iter().flat_map(|actor| self.judge(actor, ws, &outcome)).collect();
        assert!(wrong.is_empty(), "\n{}\n\n{outcome}", wrong.join("\n"));
        assert_eq!(outcome.status.success(), self.says.is_empty(), "{outcome}");
    }

    /// All that is wrong with one plugin's part.
    fn judge(&self, actor: &Actor, ws: &Workspace, outcome: &Outcome) -> Vec<String> {
        let (errors, mut wrong) = (actor.errors(outcome), Vec::new());
        let mut require = |holds: bool, otherwise: String| wrong.extend((!holds).then_some(otherwise));
        require(errors.is_empty() == self.says.is_empty(), format!("its errors are {errors:?}"));
        for phrase in self.says {
            require(errors.contains(phrase), format!("no error says {phrase:?}"));
        }
        for phrase in self.lacks {
            require(!errors.contains(phrase), format!("an error says {phrase:?}"));
        }
        require(errors.matches("may exist").count() <= 1, "the advice comes twice".into());

        let instance = actor.stored(ws);
        let stored = instance.as_ref().map_or(Stored::Nothing, summary);
        require(stored == self.state, format!("the state has {stored:?}, not {:?}", self.state));
        let objects = actor.server.objects.all();
        let live: Vec<_> = objects.iter().map(|object| (id_of(object), object["size"].as_u64().unwrap())).collect();
        require(live == self.server, format!("the server has {live:?}, not {:?}", self.server));
        let log = actor.server.api.log();
        if let Some(requests) = self.requests {
            require(log == requests[usize::from(actor.plugin == "rest")], "it sent other requests".into());
        }
        wrong.iter().map(|mistake| format!("{}: {mistake}, after {log:?}", actor.plugin)).collect()
    }
}

fn summary(instance: &Value) -> Stored<&str> {
    let attributes = &instance["attributes"];
    let size = attributes["size"].as_u64().or(attributes["body"]["value"]["size"].as_u64());
    match instance["status"] == "tainted" {
        true => Stored::Tainted(id_of(attributes)),
        false => Stored::Sound(id_of(attributes), size.unwrap_or(0)),
    }
}
