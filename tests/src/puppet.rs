//! Driving the `puppet` guest, which takes the steps that it is given. One apply runs many cases.

use crate::{Outcome, Workspace, artifacts};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;

/// A step that sends a request, such as `send("POST items")`. [`with`] adds to it.
pub fn send(line: &str) -> Value {
    let (method, url) = line.split_once(' ').expect("a method and a URL");
    json!({ "do": "send", "method": method, "url": url })
}

/// Any other step, with its `name` if it is given text and its `amount` if a number.
pub fn step(what: &str, argument: impl Into<Value>) -> Value {
    let argument = argument.into();
    let member = if argument.is_number() { "amount" } else { "name" };
    json!({ "do": what, member: argument })
}

/// An object with more members.
pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// How each case of an apply ended.
pub struct Cases {
    pub outcome: Outcome,
    instances: BTreeMap<String, Value>,
}

impl Workspace {
    /// Adds the puppet under another name, with other members in its manifest.
    pub fn puppet(&self, name: &str, members: Value) -> &Self {
        const MARK: &[u8] = br#"{"name":"puppet"}    "#;
        let mut bytes = fs::read(artifacts::plugin("puppet")).unwrap();
        let start = bytes.windows(MARK.len()).position(|window| window == MARK).expect("the guest's mark");
        let members = format!("{:400}", with(members, json!({ "name": name })).to_string());
        bytes[start..start + 400].copy_from_slice(members.as_bytes());
        self.write(format!("plugins/{name}.wasm"), bytes)
    }

    /// Applies `hcl` and one resource for each case, from an empty state. A case is a step or an array of
    /// them, or the resource's arguments with those as `steps`. It runs in the plugin `puppet`, unless its name
    /// starts with another's and a dot.
    #[track_caller]
    pub fn cases(&self, hcl: &str, cases: Value) -> Cases {
        let mut by_type = json!({});
        for (case, steps) in cases.as_object().unwrap() {
            let (plugin, name) = case.split_once('.').unwrap_or(("puppet", case));
            let mut resource = if steps["steps"].is_null() { json!({ "steps": steps }) } else { steps.clone() };
            let steps = resource["steps"].take();
            resource["steps"] = if steps.is_array() { steps } else { json!([steps]) }.to_string().into();
            by_type[format!("wasm_{plugin}_run")][name] = resource;
        }
        self.config(hcl).write("cases.tf.json", format!("{:#}", json!({ "resource": by_type })));
        let _ = fs::remove_file(self.path("terraform.tfstate"));
        let outcome = self.run(&["apply", "-auto-approve", "-parallelism=50"]);
        Cases { outcome, instances: self.instances() }
    }

    /// Runs each case under a provider of its own, with the given lines in the puppet's block.
    #[track_caller]
    pub fn cases_apart(&self, cases: &[(&str, String, Value)]) -> Cases {
        let providers: String = cases.iter().map(|(name, lines, _)| aliased(name, lines)).collect();
        self.cases(&providers, cases.iter().map(|(name, _, steps)| (*name, under(name, steps.clone()))).collect())
    }
}

/// A provider with an alias, and these lines in the puppet's block.
pub fn aliased(alias: &str, lines: &str) -> String {
    format!("provider \"wasm\" {{\n alias = \"{alias}\"\n puppet {{\n {lines}\n}}\n}}\n")
}

/// A case for the provider with this alias.
pub fn under(alias: &str, steps: Value) -> Value {
    json!({ "provider": format!("wasm.{alias}"), "steps": steps })
}

fn address(case: &str) -> String {
    let (plugin, name) = case.split_once('.').unwrap_or(("puppet", case));
    format!("wasm_{plugin}_run.{name}")
}

impl Cases {
    pub fn instance(&self, case: &str) -> Option<&Value> {
        self.instances.get(&address(case))
    }

    fn errors(&self, case: &str) -> Vec<String> {
        let mention = format!("with {},", address(case));
        self.outcome.errors().into_iter().filter(|error| error.contains(&mention)).collect()
    }

    /// The result of the last step of a case that must have succeeded and been saved.
    #[track_caller]
    pub fn result(&self, case: &str) -> &Value {
        assert_eq!(self.errors(case), [""; 0], "{case} failed");
        let instance = self.instance(case).unwrap_or_else(|| panic!("{case} was not saved by {}", self.outcome));
        instance["attributes"]["results"]["value"].as_array().and_then(|results| results.last()).unwrap()
    }

    /// Asserts that a case ended in exactly one error, which holds all of `phrases`, and returns it.
    #[track_caller]
    pub fn failed(&self, case: &str, phrases: &[&str]) -> String {
        let mut errors = self.errors(case);
        assert_eq!(errors.len(), 1, "expected one error for {case} from {}", self.outcome);
        for phrase in phrases {
            assert!(errors[0].contains(phrase), "expected {phrase:?} for {case} in: {}", errors[0]);
        }
        errors.remove(0)
    }
}
