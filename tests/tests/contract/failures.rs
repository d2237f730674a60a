//! The state tells the truth, however an operation ends.

use crate::{
    assert_errors,
    relay::{Relay, declare, optional, returns, thing, things},
};
use tfwasm_tests::{Core, Value, Workspace, json, under_all, under_both};

under_all!(failures_lose_nothing);
under_both!(a_saved_delete_refuses_another_plugin);

fn sized() -> Value {
    thing(json!([optional("size", "integer", json!({}))]))
}

/// Each instance as `NAME SIZE STATUS`.
fn summary(ws: &Workspace) -> Vec<String> {
    let line = |instance: Value| {
        let (name, size) = (instance["attributes"]["id"].as_str().unwrap(), &instance["attributes"]["size"]);
        format!("{name} {size} {}", instance["status"].as_str().unwrap_or("ok"))
    };
    ws.instances().into_values().map(line).collect()
}

fn failures_lose_nothing(core: Core) {
    let ws = Workspace::new(core);
    let relay = Relay::scripted(&ws, sized(), |call, store| {
        let made = json!({"id": call.name()});
        let mut reply = match (&*call.verb, call.name()) {
            ("create", "refused") => return json!({"error": "no room"}),
            ("update", "kept") | ("delete", "stuck" | "crashed") => return json!({"error": "it is locked"}),
            ("update", "halfway") => return json!({"checkpoint": {"size": 5}, "error": "it stopped at 5"}),
            _ => store.lock().unwrap().handle(call),
        };
        match (&*call.verb, call.name()) {
            ("create", "crashed") => reply = json!({"checkpoint": made, "then": "crash"}),
            ("create", "slow") => reply = json!({"checkpoint": made, "then": "wait"}),
            ("create", "garbled") => reply = returns(&json!({"id": "garbled", "size": "big"})),
            ("create", "rounded") => reply = returns(&json!({"id": "rounded", "name": "rounded", "size": 4})),
            _ => {}
        }
        if call.verb == "create" {
            // The host keeps a failed create only if the API named its object.
            reply["id"] = call.name().into();
            reply["private"] = format!("etag of {}", call.name()).into();
        }
        reply
    });
    let names = ["refused", "crashed", "garbled", "rounded", "kept", "halfway", "stuck", "gone"];
    // Compiling counts against a timeout, so it is done beforehand.
    ws.config(things(&["gone"], "size = 1")).apply();
    ws.config(things(&names, "size = 1") + &things(&["slow"], "timeouts { create = \"3s\" }"));
    assert_errors(
        &ws.apply_fails(),
        &[
            &["thing.refused", "No room"],
            &["thing.crashed", "as asked", "saved as tainted"],
            &["thing.slow", "timed out after 3s", "saved as tainted"],
            &["thing.garbled", "size must be a whole number", "saved as tainted"],
            &["thing.rounded", "For size, the plugin relay returned another value"],
        ],
    );
    let first = [
        "crashed 1 tainted",
        "garbled null tainted",
        "gone 1 ok",
        "halfway 1 ok",
        "kept 1 ok",
        "rounded 4 tainted",
        "slow null tainted",
        "stuck 1 ok",
    ];
    assert_eq!(summary(&ws), first);

    relay.store.lock().unwrap().0.retain(|object| object["id"] != "gone");
    let private = |name: &str| ws.plugin_bytes(&format!("wasm_relay_thing.{name}"));
    let before = ["kept", "stuck", "crashed"].map(private);
    relay.take_writes();
    ws.config(things(&["crashed", "kept", "halfway", "gone"], "size = 9"));
    assert_errors(
        &ws.apply_fails(),
        &[&["thing.kept", "locked"], &["stopped at 5"], &["delete", "locked"], &["delete", "locked"]],
    );
    assert_eq!(summary(&ws), ["crashed 1 tainted", "gone 9 ok", "halfway 5 ok", "kept 1 ok", "stuck 1 ok"]);
    assert_eq!(["kept", "stuck", "crashed"].map(private), before);
    relay.take_writes();

    ws.config(things(&["gone"], "size = 9"))
        .run(&["apply", "-auto-approve", "-target=wasm_relay_thing.gone", "-replace=wasm_relay_thing.gone"])
        .succeeds();
    let writes: Vec<_> = relay.take_writes().iter().map(|call| json!([call.verb, call.arguments["private"]])).collect();
    assert_eq!(writes, [json!(["delete", "etag of gone"]), json!(["create", ""])]);
}

fn a_saved_delete_refuses_another_plugin(core: Core) {
    let ws = Workspace::new(core);
    let relay = Relay::new(&ws, sized());
    ws.config(things(&["a"], "")).apply();
    ws.run(&["plan", "-destroy", "-out=tfplan"]).succeeds();
    let mut other = sized();
    other["description"] = "Other code".into();
    declare(&ws, other);
    assert_errors(&ws.run(&["apply", "tfplan"]).fails(), &[&["The plugin relay changed since the plan was made"]]);
    assert_eq!((relay.take_lines(), summary(&ws)), (vec!["create a".to_owned()], vec!["a null ok".to_owned()]));
}

#[cfg(unix)]
mod interrupts {
    use std::sync::{Arc, RwLock};
    use std::time::{Duration, Instant};

    use super::*;
    use tfwasm_tests::wait_until;

    under_both!(ctrl_c_ends_guests_and_keeps_what_was_made);

    fn ctrl_c_ends_guests_and_keeps_what_was_made(core: Core) {
        let ws = Workspace::new(core);
        let (writes, reads) = (Arc::new(RwLock::new(())), Arc::new(RwLock::new(())));
        let (write_gate, read_gate) = (writes.clone(), reads.clone());
        let relay = Relay::scripted(&ws, sized(), move |call, store| match (&*call.verb, call.name()) {
            ("create", then @ ("wait" | "spin")) => json!({"checkpoint": {"id": then}, "then": then}),
            (verb, _) => {
                drop(if verb == "read" { read_gate.read() } else { write_gate.read() });
                store.lock().unwrap().handle(call)
            }
        });
        ws.config(things(&["flying", "spin", "wait"], "size = 1"));

        let held = writes.write();
        let mut running = ws.start(&["apply", "-auto-approve"]);
        wait_until("three creates", || relay.api.log().len() == 3);
        running.interrupt().wait_for("Stopping operation");
        // Longer than an interrupted guest may otherwise go on.
        std::thread::sleep(Duration::from_secs(2));
        drop(held);
        let released = Instant::now();
        running.finish().fails().says("run was interrupted");
        assert_prompt(released);
        assert_eq!(summary(&ws), ["flying 1 ok", "spin 1 tainted", "wait 1 tainted"]);

        let _held = reads.write();
        let mut running = ws.start(&["plan"]);
        relay.api.wait_for("POST /read");
        let interrupted = Instant::now();
        running.interrupt();
        running.finish().fails();
        assert_prompt(interrupted);
    }

    /// Well under the limits on CPU time and on a request, with room for a crowded machine.
    #[track_caller]
    fn assert_prompt(since: Instant) {
        assert!(since.elapsed() < Duration::from_secs(4), "it took {:?}", since.elapsed());
    }
}
