//! Validates and plans with the host's own code.

use tfwasm_model::{
    Attribute, Forms, Path, Planner, Problem, Undeclared, Value, reconcile::with_write_only,
};

use crate::{
    Error, Json, Model, Result, hooks, manifest,
    schema::{Type, parse},
};

/// A model as the host sees it.
pub(super) struct Schema {
    root: Attribute,
    ty: &'static Type,
}

fn mistake(problem: &Problem) -> Error {
    Error::new(problem).at(problem.path.pointer())
}

fn to_json(value: &Value, attribute: &Attribute) -> Result<Json> {
    parse(value.to_json(&attribute.ty).as_bytes())
}

fn from_json(json: &Json, attribute: &Attribute) -> Result<Value> {
    Value::from_json(json, &attribute.ty, Undeclared::Refuse).map_err(|problem| mistake(&problem))
}

impl Schema {
    pub(super) fn of<T: Model>() -> Result<Self> {
        let attributes = serde_json::from_value(manifest::top_attributes(T::OBJECT))?;
        Ok(Schema {
            root: tfwasm_model::root(attributes),
            ty: T::TYPE,
        })
    }

    /// Runs the declared validators, and returns the configuration with its defaults.
    pub(super) fn configure(&self, config: &Json) -> Result<Json> {
        to_json(&self.checked(config)?, &self.root)
    }

    /// The plan for an update, and the JSON Pointers of what it changes.
    pub(super) fn plan(&self, prior: &Json, config: &Json) -> Result<(Json, Vec<String>)> {
        let (prior, config) = (from_json(prior, &self.root)?, self.checked(config)?);
        let forms = self.forms([&config, &prior])?;
        let planner = Planner::new(&self.root, &forms, false);
        let changed = planner.changes(&config, &prior);
        let plan = planner.planned(&config, &prior, true);
        let plan = to_json(&with_write_only(&plan, &config, &self.root.ty), &self.root)?;
        Ok((plan, changed.iter().map(Path::pointer).collect()))
    }

    fn checked(&self, config: &Json) -> Result<Value> {
        let config = from_json(config, &self.root)?;
        match tfwasm_model::validate(&config, &self.root.ty).first() {
            Some(problem) => Err(mistake(problem)),
            None => Ok(tfwasm_model::with_defaults(&config, &self.root.ty)),
        }
    }

    fn forms(&self, values: [&Value; 2]) -> Result<Forms> {
        let mut forms = Forms::default();
        for (pointer, attribute, value) in Forms::wanted(&self.root, values) {
            let form = hooks::canonical(self.ty, &pointer, &to_json(value, attribute)?)?;
            forms.insert(attribute, value.clone(), from_json(&form, attribute)?);
        }
        Ok(forms)
    }
}
