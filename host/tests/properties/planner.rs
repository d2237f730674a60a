//! Plans, applies and reads as Terraform would drive them.

use fastrand::Rng;
use serde_json::json;
use tfwasm::{
    lifecycle::{
        Forms, generated_config,
        reconcile::{after_apply, after_read, storable, with_write_only},
        with_defaults,
    },
    protocol::wire,
};
use tfwasm_model::{Attribute, Manifest, Planner, Resource, Type, Undeclared, Value, root, validate};

use crate::{
    cases::{Step, case},
    rules::{is_compatible, is_valid_plan},
    service::{completed, satisfies, shown},
};

const CASES: u64 = 1500;

struct Plan {
    state: Value,
    calls: bool,
    replaces: bool,
}

struct Run {
    seed: u64,
    root: Attribute,
    rng: Rng,
    state: Value,
    /// The object as the API has it.
    held: Value,
}

impl Run {
    fn attributes(&self) -> &[Attribute] {
        self.root.ty.nested().unwrap()
    }

    #[track_caller]
    fn ensure(&self, holds: bool, rule: &str, values: &[&Value]) {
        if !holds {
            let ty = &self.root.ty;
            let show = |value: &&Value| {
                format!(
                    "{} unknown: {:?}\n",
                    value.to_json(ty),
                    value.unknown_paths(ty).iter().map(ToString::to_string).collect::<Vec<_>>()
                )
            };
            let values: String = values.iter().chain([&&self.state]).map(show).collect();
            panic!("seed {}: expected {rule}\n{}\n{values}", self.seed, json!(self.attributes()));
        }
    }

    #[track_caller]
    fn plan(&self, written: &Value, prior: &Value, adopted: bool) -> Plan {
        let (forms, config) = (Forms::default(), with_defaults(written, &self.root.ty));
        let planner = Planner::new(&self.root, &forms, adopted);
        let calls = prior.is_null() || !planner.changes(&config, prior).is_empty();
        let state = planner.planned(&config, prior, calls);
        self.ensure(is_valid_plan(self.attributes(), prior, written, &state), "a valid plan", &[written, &state]);
        Plan { state, calls, replaces: !prior.is_null() && !planner.replacements(&config, prior).is_empty() }
    }

    fn read(&mut self, prior: &Value) -> Value {
        after_read(&self.root, &Forms::default(), prior, &shown(&mut self.rng, &self.held, &self.root.ty, false))
    }

    /// Returns whether the plugin was called.
    fn apply(&mut self, step: &Step, adopted: bool) -> bool {
        let (ty, config) = (self.root.ty.clone(), &step.config);
        let hidden = &wire::decode(&wire::encode(&step.hidden, &ty), &ty).unwrap();
        let mut first = self.plan(hidden, &self.state, adopted);
        if first.replaces {
            self.state = Value::Null;
            first = self.plan(hidden, &self.state, adopted);
        }
        let second = self.plan(config, &self.state, adopted);
        let plans = [hidden, config, &first.state, &second.state];
        self.ensure(!second.replaces && (first.calls || !second.calls), "the action to stay", &plans);
        self.ensure(is_compatible(&ty, &first.state, &second.state), "a compatible second plan", &plans);
        let mut result = second.state.clone();
        if second.calls {
            self.held = completed(&mut self.rng, &with_write_only(&storable(&second.state, &ty), config, &ty), &ty);
            let (returned, mismatches) = (shown(&mut self.rng, &self.held, &ty, true), &mut Vec::new());
            (result, *mismatches) = after_apply(&self.root, &Forms::default(), &second.state, &returned);
            self.ensure(mismatches.is_empty(), &format!("none of {mismatches:?}"), &[&second.state, &returned]);
        }
        let is_complete = result.is_known() && is_compatible(&ty, &second.state, &result);
        self.ensure(is_complete, "a compatible result", &[&second.state, &result]);
        self.state = self.read(&result);
        let next = self.plan(config, &self.state, false);
        self.ensure(!next.calls && next.state == self.state, "an empty plan", &[config, &result, &next.state]);
        self.ensure(satisfies(self.attributes(), config, &self.held), "no lost change", &[config, &self.held]);
        second.calls
    }
}

#[test]
fn generated_cases_keep_terraforms_rules() {
    let (mut calls, mut generated) = (0, 0);
    for seed in 0..CASES {
        let case = case(seed);
        let resource = Resource { name: "case".into(), attributes: case.attributes.clone(), ..Resource::default() };
        Manifest { name: "p".into(), version: "1".into(), resources: vec![resource], ..Manifest::default() }
            .check()
            .unwrap();
        let (root, rng) = (root(case.attributes), Rng::with_seed(seed));
        let mut run = Run { seed, root, rng, state: Value::Null, held: Value::Null };
        for step in &case.steps {
            let called = run.apply(step, false);
            run.ensure(!(called && step.is_respelling), "no call for a respelling", &[&step.config]);
            calls += u64::from(called);
        }

        run.state = run.read(&Value::blank(run.attributes()));
        let config = generated_config(&run.state, &run.root.ty);
        // The user has to fill in what the API never returns.
        if validate(&config, &run.root.ty).is_empty() {
            generated += 1;
            run.ensure(!run.plan(&config, &run.state, true).calls, "no call for generated configuration", &[&config]);
        }
        let config = &case.steps.last().unwrap().config;
        let called = run.apply(&Step { config: config.clone(), hidden: config.clone(), is_respelling: true }, true);
        run.ensure(!called, "no call after an import", &[config]);
    }
    assert!(calls > 2 * CASES && generated > CASES / 2, "the cases prove too little: {calls}, {generated}");
}

#[test]
fn set_elements_that_leave_different_attributes_open_all_find_their_match() {
    let open = |name| json!({"name": name, "type": "integer", "optional": true, "computed": true});
    let rules = json!([{"name": "rules", "optional": true, "type": {"set": {"object": [open("a"), open("b")]}}}]);
    let root = root(serde_json::from_value(rules).unwrap());
    let value = |rules| Value::from_json(&json!({"rules": rules}), &root.ty, Undeclared::Refuse).unwrap();
    let forms = Forms::default();
    for prior in [json!([{"a": 1, "b": 2}, {"a": 1, "b": 3}]), json!([{"a": 1, "b": 2}, {"a": 3, "b": 2}])] {
        assert_eq!(Planner::new(&root, &forms, false).changes(&value(json!([{"a": 1}, {"b": 2}])), &value(prior)), []);
    }
}

#[test]
fn a_write_only_attribute_holds_no_set_at_any_depth() {
    let keys = json!({"name": "keys", "optional": true, "type": {"set": {"object": [{"name": "a", "type": "bool", "optional": true}]}}});
    let secrets = json!({"name": "secrets", "optional": true, "write_only": true, "type": {"object": [keys]}});
    let manifest = json!({"name": "p", "version": "1", "resources": [{"name": "r", "attributes": [secrets]}]});
    assert!(serde_json::from_value::<Manifest>(manifest).unwrap().check().unwrap_err().contains("no write-only set"));
}

#[test]
fn the_rules_refuse_what_terraform_does() {
    let attributes = [Attribute { optional: true, ..Attribute::new("a", Type::String) }];
    let object = |text: &str| Value::Object(vec![if text.is_empty() { Value::Null } else { Value::string(text) }]);
    let accepts =
        |prior, config, planned| is_valid_plan(&attributes, &object(prior), &object(config), &object(planned));
    assert!(accepts("x", "y", "x") && accepts("x", "y", "y"));
    assert!(!accepts("x", "y", "z") && !accepts("x", "", "x") && !accepts("", "y", ""));
    let ty = Type::Object(attributes.to_vec());
    assert!(!is_compatible(&ty, &object("x"), &object("y")) && !is_compatible(&ty, &object(""), &object("y")));
}
