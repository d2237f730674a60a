//! The data source.

use tfwasm_engine::{Description, Engine, Key, Operation, Texts};
use tfwasm_sdk::prelude::*;

use crate::{outputs, plan::warn_of_secrets};

/// Reads fields from a JSON API with GET. Options name a field as `owner.login` or `0.name`, or by
/// a JSON Pointer if a name has a dot in it.
#[derive(Model)]
pub struct Lookup {
    /// The path under the endpoint, such as `/items/7`.
    #[tf(pattern = "^/")]
    path: String,
    /// Query parameters. They are stored in state, so an API key belongs in the provider's
    /// `auth.query`.
    #[tf(optional)]
    query: Texts,
    /// Headers. They are stored in state, so credentials belong in the provider's `auth`.
    #[tf(optional)]
    headers: Texts,
    /// The field of the reply that holds the object, such as `data.item`.
    #[tf(optional)]
    response_envelope: String,
    /// The fields to put in `output`.
    #[tf(optional, pattern = ".")]
    export: Vec<String>,
    /// The fields to put in `sensitive_output`.
    #[tf(optional, pattern = ".")]
    export_sensitive: Vec<String>,
    /// The fields in `export`, nested as the server has them. One that the reply lacks is null,
    /// and so is the whole if `export` is empty.
    #[tf(computed)]
    output: Json,
    /// The fields in `export_sensitive`, or null if that is empty.
    #[tf(computed, sensitive)]
    sensitive_output: Json,
}

impl DataSource for Lookup {
    type Query = Self;

    fn lookup(query: Self, cx: &Context) -> Result<Self> {
        let read = Operation {
            method: "GET".into(),
            path: query.path.clone(),
            query: query.query.clone(),
            headers: query.headers.clone(),
            response_envelope: query.response_envelope.clone(),
            ..Operation::default()
        };
        let api = Description {
            read,
            ..Description::default()
        };
        let reply = Engine::new(&api, cx).look_up(&Key::new())?;
        let secrets = &query.export_sensitive;
        Ok(Self {
            output: outputs::output(&reply, &query.export, secrets, &Json::Null),
            sensitive_output: outputs::sensitive_output(&reply, secrets, &Json::Null),
            ..query
        })
    }
}

impl Validate for Lookup {
    fn validate(config: &Partial<Self>, cx: &Context) -> Result<()> {
        warn_of_secrets(config.json(), "/query", cx);
        Ok(())
    }
}
