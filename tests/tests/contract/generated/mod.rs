//! The first cases of the host's property test, through real Terraform, which so checks that test's
//! idea of its rules.

mod cases;
mod hcl;
mod service;

use crate::relay::{Call, Relay, returns};
use fastrand::Rng;
use std::sync::{Arc, Mutex};
use tfwasm_model::{Type, Undeclared, Value};
use tfwasm_tests::{Core, Workspace, json, under_both};

const CASES: u64 = 100;

under_both!(generated_cases_apply_and_settle);

/// One case's object at the API.
struct Remote {
    ty: Type,
    rng: Rng,
    held: Value,
}

impl Remote {
    fn answer(&mut self, call: &Call) -> tfwasm_tests::Value {
        let is_write = call.verb != "read";
        if is_write {
            let plan = Value::from_json(&call.arguments["plan"], &self.ty, Undeclared::Refuse).unwrap();
            self.held = service::completed(&mut self.rng, &plan, &self.ty);
        }
        returns(&service::shown(&mut self.rng, &self.held, &self.ty, is_write).to_json(&self.ty).parse().unwrap())
    }
}

fn generated_cases_apply_and_settle(core: Core) {
    let cases: Vec<_> = (0..CASES).map(cases::case).collect();
    let remote = |(seed, case): (u64, &cases::Case)| Remote {
        ty: Type::Object(case.attributes.clone()),
        rng: Rng::with_seed(seed),
        held: Value::Null,
    };
    let remotes = Arc::new(Mutex::new((0..).zip(&cases).map(remote).collect::<Vec<_>>()));
    let resource = |(seed, case): (usize, &cases::Case)| json!({"name": format!("c{seed}"), "update": seed % 5 > 0, "attributes": case.attributes});
    let manifest = json!({"resources": cases.iter().enumerate().map(resource).collect::<Vec<_>>()});
    let (ws, served) = (Workspace::new(core), remotes.clone());
    let relay = Relay::scripted(&ws, manifest, move |call, _| {
        served.lock().unwrap()[call.kind[1..].parse::<usize>().unwrap()].answer(call)
    });

    for round in 0..cases[0].steps.len() {
        let resource = |(seed, case): (usize, &cases::Case)| {
            let step = &case.steps[round];
            format!(
                "resource \"wasm_relay_c{seed}\" \"it\" {{\n{}}}\n",
                hcl::body(&case.attributes, &step.config, &step.hidden)
            )
        };
        ws.config(hcl::gate(round) + &cases.iter().enumerate().map(resource).collect::<String>()).apply();
        ws.assert_empty_plan();
        let writes = relay.take_writes();
        for (seed, (case, remote)) in cases.iter().zip(&*remotes.lock().unwrap()).enumerate() {
            let (step, kind) = (&case.steps[round], format!("c{seed}"));
            assert!(
                service::satisfies(&case.attributes, &step.config, &remote.held),
                "{kind} lost a change in round {round}"
            );
            assert!(
                !step.is_respelling || writes.iter().all(|call| call.kind != kind),
                "{kind} was called in round {round}"
            );
        }
    }
}
