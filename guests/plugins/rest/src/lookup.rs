//! The data source.

use tfwasm_sdk::prelude::*;

use crate::{Texts, fields, requests, url};

/// Reads fields from a JSON API with GET. Options name a field as `owner.login` or `0.name`, or by
/// a JSON Pointer if a name has a dot in it.
#[derive(Model)]
pub struct Lookup {
    /// The path under the endpoint, such as `/items/7`.
    #[tf(pattern = "^/")]
    path: String,
    /// Query parameters.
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
    /// The fields in `export`, nested as the server has them. One that the reply lacks is null.
    #[tf(computed)]
    output: Json,
    /// The fields in `export_sensitive`.
    #[tf(computed, sensitive)]
    sensitive_output: Json,
}

impl DataSource for Lookup {
    type Query = Self;

    fn lookup(query: Self, cx: &Context) -> Result<Self> {
        let url = url::build(&query.path, &query.query, "")?;
        let response = requests::client(&query.headers, cx)
            .get(RawUrl(url.trim_start_matches('/')))
            .send()?;
        let reply = requests::contents(&response, &query.response_envelope)?;
        let secrets = &query.export_sensitive;
        Ok(Self {
            output: fields::output(&reply, &query.export, secrets, &Json::Null),
            sensitive_output: fields::sensitive_output(&reply, secrets, &Json::Null),
            ..query
        })
    }
}
