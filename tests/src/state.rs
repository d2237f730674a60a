//! Reading a workspace's state and plans.

use crate::Workspace;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;
use std::collections::BTreeMap;

impl Workspace {
    /// `terraform.tfstate`, or null if there is none.
    pub fn state(&self) -> Value {
        let text = std::fs::read_to_string(self.path("terraform.tfstate")).unwrap_or_default();
        if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() }
    }

    /// The instances in state, with `attributes`, `status`, `private` and so on, by addresses such as `a_b.c[0]`.
    pub fn instances(&self) -> BTreeMap<String, Value> {
        let mut instances = BTreeMap::new();
        for resource in items(&self.state()["resources"]) {
            let mode = (resource["mode"] == "data").then_some("data");
            let parts = [resource["module"].as_str(), mode, resource["type"].as_str(), resource["name"].as_str()];
            let address = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
            for instance in items(&resource["instances"]).iter().filter(|instance| instance["deposed"].is_null()) {
                let index = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
                instances.insert(format!("{address}{index}"), instance.clone());
            }
        }
        instances
    }

    pub fn addresses(&self) -> Vec<String> {
        self.instances().into_keys().collect()
    }

    #[track_caller]
    pub fn instance(&self, address: &str) -> Value {
        self.instances().remove(address).unwrap_or_else(|| panic!("{address} is not among {:?}", self.addresses()))
    }

    #[track_caller]
    pub fn plugin_bytes(&self, address: &str) -> Vec<u8> {
        let decoded = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap_or_default()).unwrap();
        decoded(&serde_json::from_slice::<Value>(&decoded(&self.instance(address)["private"])).unwrap()["data"])
    }

    #[track_caller]
    pub fn attributes(&self, address: &str) -> Value {
        self.instance(address)["attributes"].take()
    }

    /// An output's value. Core does not save one that is null.
    pub fn output(&self, name: &str) -> Value {
        self.state()["outputs"][name]["value"].clone()
    }

    /// Plans into the file `tfplan`, and reads it.
    #[track_caller]
    pub fn json_plan(&self) -> Plan {
        self.run(&["plan", "-out=tfplan"]).succeeds();
        Plan { json: self.run(&["show", "-json", "tfplan"]).succeeds().json() }
    }
}

pub struct Plan {
    pub json: Value,
}

impl Plan {
    /// One instance's `actions`, `before`, `after`, `after_unknown`, `replace_paths` and so on.
    #[track_caller]
    pub fn change(&self, address: &str) -> &Value {
        let change = items(&self.json["resource_changes"]).iter().find(|change| change["address"] == address);
        &change.unwrap_or_else(|| panic!("{address} is not in {:#}", self.json["resource_changes"]))["change"]
    }

    /// Such as `["no-op"]`, `["update"]` or `["delete", "create"]`.
    #[track_caller]
    pub fn actions(&self, address: &str) -> Vec<&str> {
        items(&self.change(address)["actions"]).iter().filter_map(Value::as_str).collect()
    }
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}
