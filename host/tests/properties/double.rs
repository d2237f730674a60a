//! A plugin of any schema, played natively in front of the model API.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use tfwasm_call::{
    Brief, Deadline, Diagnostic, Findings, Guest, Plugin, Secrets,
    guest::{Change, Edits, Effects, Partial, Result},
};
use tfwasm_model::{Attribute, Equal, Hook, Manifest, Resource, Type, Undeclared, Value};

use crate::service::{completed, shown};

pub struct Api {
    pub rng: Rng,
    /// The object as the API has it.
    pub held: Value,
    pub writes: u64,
    pub hook_calls: u64,
}

#[derive(Clone)]
pub struct Double {
    manifest: Manifest,
    secrets: Secrets,
    /// With the rules that the API follows, which the manifest may leave to hooks.
    pub ty: Type,
    pub api: Arc<Mutex<Api>>,
}

impl Double {
    /// One `with_hooks` has a plan hook, and compares letter case itself.
    pub fn new(attributes: Vec<Attribute>, seed: u64, with_hooks: bool) -> Self {
        let mut declared = attributes.clone();
        if with_hooks {
            leave_case_to_the_plugin(&mut declared);
        }
        let hooks = Vec::from_iter(with_hooks.then_some(Hook::Plan));
        let resource =
            Resource { name: "case".into(), attributes: declared, update: true, hooks, ..Resource::default() };
        let manifest =
            Manifest { name: "p".into(), version: "1".into(), resources: vec![resource], ..Manifest::default() };
        manifest.check().unwrap();
        let api = Api { rng: Rng::with_seed(seed), held: Value::Null, writes: 0, hook_calls: 0 };
        Double { manifest, secrets: Secrets::default(), ty: Type::Object(attributes), api: Arc::new(Mutex::new(api)) }
    }
}

fn leave_case_to_the_plugin(attributes: &mut [Attribute]) {
    for attribute in attributes {
        attribute.equal.iter_mut().filter(|rule| **rule == Equal::Case).for_each(|rule| *rule = Equal::Plugin);
        let mut ty = &mut attribute.ty;
        while let Type::List(element) | Type::Set(element) | Type::Map(element) = ty {
            ty = element;
        }
        if let Type::Object(inner) = ty {
            leave_case_to_the_plugin(inner);
        }
    }
}

impl Plugin for Double {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn file(&self) -> &Path {
        Path::new("p.wasm")
    }

    fn digest(&self) -> std::result::Result<&str, Diagnostic> {
        Ok("sha256:0")
    }

    fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn awaits_settings(&self) -> bool {
        false
    }

    fn guest(&self, brief: Brief<'_>) -> std::result::Result<Box<dyn Guest>, Diagnostic> {
        let (effects, findings) = Default::default();
        Ok(Box::new(Call {
            ty: self.ty.clone(),
            api: self.api.clone(),
            effects,
            findings,
            deadline: Deadline::after(brief.timeout),
        }))
    }
}

struct Call {
    ty: Type,
    api: Arc<Mutex<Api>>,
    effects: Effects,
    findings: Findings,
    deadline: Deadline,
}

impl Call {
    fn write(&self, plan: &str) -> Result<String> {
        let (Api { rng, held, writes, .. }, ty) = (&mut *self.api.lock().unwrap(), &self.ty);
        *held = completed(rng, &Value::from_json(&plan.parse().unwrap(), ty, Undeclared::Refuse).unwrap(), ty);
        *writes += 1;
        Ok(shown(rng, held, ty, true).to_json(ty))
    }
}

#[async_trait::async_trait]
impl Guest for Call {
    fn effects(&mut self) -> &mut Effects {
        &mut self.effects
    }

    fn findings(&self) -> &Findings {
        &self.findings
    }

    fn deadline(&self) -> &Deadline {
        &self.deadline
    }

    async fn create(&mut self, _: &str, plan: &str, _: &str) -> Result<String> {
        self.write(plan)
    }

    async fn update(&mut self, _: &str, change: Change) -> Result<String> {
        assert!(!change.changed.is_empty(), "an update with no change");
        self.write(&change.plan)
    }

    async fn read(&mut self, _: &str, _: &str, _: Option<&str>) -> Result<Option<String>> {
        let Api { rng, held, .. } = &mut *self.api.lock().unwrap();
        Ok(Some(shown(rng, held, &self.ty, false).to_json(&self.ty)))
    }

    async fn plan(&mut self, _: &str, _: Option<&str>, _: Partial, _: Partial) -> Result<Edits> {
        Ok(Edits::default())
    }

    async fn canonical(&mut self, _: &str, values: &[(String, String)]) -> Result<Vec<String>> {
        self.api.lock().unwrap().hook_calls += 1;
        Ok(values.iter().map(|(_, value)| in_lower_case(value.parse().unwrap()).to_string()).collect())
    }
}

fn in_lower_case(json: serde_json::Value) -> serde_json::Value {
    match json {
        serde_json::Value::String(text) => text.to_lowercase().into(),
        serde_json::Value::Array(items) => items.into_iter().map(in_lower_case).collect(),
        serde_json::Value::Object(members) => {
            members.into_iter().map(|(key, item)| (key, in_lower_case(item))).collect()
        }
        other => other,
    }
}
