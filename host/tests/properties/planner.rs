//! Plans, applies and reads as Terraform would drive them.

use std::sync::Arc;

use serde_json::json;
use tfwasm::protocol::wire;
use tfwasm_call::{Plugin, Report};
use tfwasm_lifecycle::{Category, ImportBy, Object, PlanRequest, Planned, Subject};
use tfwasm_model::{Attribute, Forms, Manifest, Planner, Type, Undeclared, Value, generated_config, root, validate};

use crate::{
    cases::{Step, case},
    double::Double,
    rules::{is_compatible, is_valid_plan},
    service::satisfies,
};

const CASES: u64 = 1500;

struct Run {
    seed: u64,
    plugin: Double,
    subject: Subject,
    object: Object,
}

/// As Terraform sends it, with no `timeouts`.
fn outer(config: &Value) -> Value {
    Value::Object([config.items(), &[Value::Null]].concat())
}

impl Run {
    #[track_caller]
    fn ensure(&self, holds: bool, rule: &str, values: &[&Value]) {
        if !holds {
            let ty = &self.subject.root.ty;
            let show = |value: &&Value| {
                let unknown: Vec<_> = value.unknown_paths(ty).iter().map(ToString::to_string).collect();
                format!("{} unknown: {unknown:?}\n", value.to_json(ty))
            };
            let values: String = values.iter().chain([&&self.object.state]).map(show).collect();
            panic!("seed {}: expected {rule}\n{}\n{values}", self.seed, json!(self.subject.attributes()));
        }
    }

    async fn plan(&self, written: &Value) -> Planned {
        let request = PlanRequest { prior: self.object.clone(), config: outer(written), saved_private: Vec::new() };
        let planned = self.subject.plan(request, &mut Report::new()).await.unwrap();
        let (prior, state) = (&self.object.state, &planned.object.state);
        self.ensure(is_valid_plan(self.subject.attributes(), prior, written, state), "a valid plan", &[written, state]);
        planned
    }

    async fn refresh(&mut self) {
        self.object = self.subject.refresh(self.object.clone(), &mut Report::new()).await.unwrap();
    }

    /// Forgets all but the key.
    async fn adopt(&mut self) {
        let (subject, report) = (&self.subject, &mut Report::new());
        let adopted = match subject.has_key() {
            true => subject.import(ImportBy::Key(subject.key_of(&self.object.state)), report).await,
            false => subject.move_in("p_case", 0, b"{}", &[], report).await,
        };
        self.object = adopted.unwrap();
        self.refresh().await;
    }

    /// Returns whether the API was written to.
    async fn apply(&mut self, step: &Step) -> bool {
        let (ty, config) = (self.plugin.ty.clone(), &step.config);
        let hidden = &wire::decode(&wire::encode(&step.hidden, &ty), &ty).unwrap();
        let mut first = self.plan(hidden).await;
        if !first.replace.is_empty() {
            self.object = Object::default();
            first = self.plan(hidden).await;
        }
        let second = self.plan(config).await;
        let (prior, planned) = (self.object.state.clone(), second.object.state.clone());
        let plans = [hidden, config, &first.object.state, &planned];
        let stays = second.replace.is_empty() && (first.object.state != prior || planned == prior);
        self.ensure(stays, "the action to stay", &plans);
        self.ensure(
            is_compatible(&self.subject.outer, &first.object.state, &planned),
            "a compatible second plan",
            &plans,
        );

        let (writes, mut report) = (self.plugin.api.lock().unwrap().writes, Report::new());
        self.object = self.subject.apply(prior, second.object, outer(config), &mut report).await;
        let result = self.object.state.clone();
        self.ensure(!report.iter().any(|said| said.is_error), &format!("none of {report:?}"), &[&planned]);
        let is_complete = result.is_known() && is_compatible(&self.subject.outer, &planned, &result);
        self.ensure(is_complete, "a compatible result", &[&planned, &result]);
        self.refresh().await;
        let next = self.plan(config).await.object.state;
        self.ensure(next == self.object.state, "an empty plan", &[config, &result, &next]);
        let api = self.plugin.api.lock().unwrap();
        self.ensure(satisfies(ty.nested().unwrap(), config, &api.held), "no lost change", &[config, &api.held]);
        api.writes > writes
    }
}

fn unhidden(config: &Value) -> Step {
    Step { config: config.clone(), hidden: config.clone(), is_respelling: true }
}

#[tokio::test]
async fn generated_cases_keep_terraforms_rules() {
    let (mut writes, mut generated, mut hook_calls) = (0, 0, 0);
    for seed in 0..CASES {
        let case = case(seed);
        let plugin = Double::new(case.attributes, seed, seed % 2 == 1);
        let subject =
            Subject::new(plugin.manifest(), Arc::new(plugin.clone()), Category::Managed, "case", "p_case").unwrap();
        let mut run = Run { seed, plugin, subject, object: Object::default() };
        for step in &case.steps {
            let wrote = run.apply(step).await;
            run.ensure(!(wrote && step.is_respelling), "no write for a respelling", &[&step.config]);
            writes += u64::from(wrote);
        }

        run.adopt().await;
        let config = generated_config(&run.object.state, &run.subject.root.ty);
        // The user has to fill in what the API never returns.
        if validate(&config, &run.subject.root.ty).is_empty() {
            generated += 1;
            let changes = Planner::new(&run.subject.root, &Forms::default(), true)
                .changes(&tfwasm_model::with_defaults(&config, &run.subject.root.ty), &run.object.state);
            run.ensure(
                changes.is_empty() && run.plan(&config).await.replace.is_empty(),
                "no change for generated configuration",
                &[&config],
            );
        }
        let config = &case.steps.last().unwrap().config;
        let wrote = run.apply(&unhidden(config)).await;
        let mut has_unreturned = false;
        let filled = tfwasm_model::with_defaults(config, &run.subject.root.ty);
        filled.each_field(&run.subject.root.ty, &mut |a, field| has_unreturned |= a.unreturned && !field.is_null());
        run.ensure(!wrote || has_unreturned, "no write after an import, but of what is never returned", &[config]);
        hook_calls += run.plugin.api.lock().unwrap().hook_calls;
    }
    let counts = [writes, generated, hook_calls];
    assert!(
        writes > 2 * CASES && generated > CASES / 2 && hook_calls > CASES / 2,
        "the cases prove too little: {counts:?}"
    );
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
    let sets = [Attribute { optional: true, ..Attribute::new("s", Type::set(ty.clone())) }];
    let set = |texts: [&str; 2]| Value::Object(vec![Value::List(texts.map(object).to_vec())]);
    assert!(!is_valid_plan(&sets, &Value::Null, &set(["x", "y"]), &set(["x", "z"])));
    assert!(!is_compatible(&ty, &object("x"), &object("y")) && !is_compatible(&ty, &object(""), &object("y")));
}
