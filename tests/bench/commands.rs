//! The wall time of tfwasm's own commands.

use crate::report::{Measure::Wall, verdict};
use crate::scripts::{PYTHON, TYPESCRIPT, built};
use crate::trial::{Trial, median};
use std::process::Command;
use std::time::Instant;
use tfwasm_tests::Launch;
use tfwasm_tests::servers::Registry;

pub const HEAD: &[&str] = &["Command", "Wall", "Target"];

pub fn all(runs: usize) -> Vec<Vec<String>> {
    let mut lines = Vec::new();
    // `prepare` gets the number of the run, and is not timed.
    let mut time = |work: String, limit: Option<f64>, prepare: &dyn Fn(usize) -> Command| {
        eprintln!("Measuring {work}");
        let seconds = |mut command: Command| {
            let start = Instant::now();
            command.outcome().succeeds();
            start.elapsed().as_secs_f64()
        };
        let seconds = median((0..runs).map(prepare).map(seconds).collect());
        let target = limit.map(|limit| format!("{}: {}", Wall.show(limit), verdict(seconds < limit)));
        lines.push(vec![work, Wall.show(seconds), target.unwrap_or_default()]);
    };
    for (name, language, [idle, edited]) in
        [("Python", PYTHON, [Some(0.5), Some(5.0)]), ("TypeScript", TYPESCRIPT, [None; 2])]
    {
        let (trial, registry) = (built(language, "inventory", None), Registry::start(None));
        let (ws, source) = (&trial.ws, format!("inventory/{}", language.1));
        let build = || {
            let mut command = ws.tfwasm_command(&["build", "--out", "../plugins"]);
            command.current_dir(ws.path("inventory"));
            command
        };
        time(format!("{name}: `build` with no change"), idle, &|_| build());
        time(format!("{name}: `build` after a one-line edit"), edited, &|_| {
            ws.edit(&source, "A shelf in", "A shelf in,");
            build()
        });
        let reference = |run| format!("{}/run{run}/inventory:1.0.0", registry.host);
        time(format!("{name}: `push`"), None, &|run| {
            ws.tfwasm_command(&["push", "plugins/inventory.wasm", &reference(run)])
        });
        let users: Vec<_> = (0..runs).map(|_| Trial::ours()).collect();
        time(format!("{name}: `add` from a registry, on an empty cache"), None, &|run| {
            users[run].ws.tfwasm_command(&["add", &reference(run)])
        });
    }
    lines
}
