//! A plugin's block in the provider configuration: its own settings, then what the host owns.

use serde::Deserialize;
use tfwasm_model::{Attribute, Bounds, Manifest, Type};

use crate::auth;

pub(crate) fn text(name: &str, description: &str) -> Attribute {
    Attribute::optional(name, Type::String, description)
}

pub(crate) fn texts(name: &str, description: &str) -> Attribute {
    Attribute::optional(name, Type::list(Type::String), description)
}

/// The attributes of the block.
pub fn attributes(manifest: &Manifest) -> Vec<Attribute> {
    own(manifest).into_iter().chain(shared()).collect()
}

/// Every setting is optional here: a variable may supply it, and a run that only calls functions needs none.
pub fn own(manifest: &Manifest) -> Vec<Attribute> {
    let settings =
        manifest.settings.iter().map(|setting| Attribute { required: false, optional: true, ..setting.clone() });
    settings.chain([text(manifest.endpoint_name(), "The API's base URL. Writing it grants its origin.")]).collect()
}

/// What is the same for every plugin.
pub fn shared() -> Vec<Attribute> {
    let number = |name: &str, ty: Type, min: serde_json::Number, description: &str| Attribute {
        range: Some(Bounds { min: Some(min), max: Some(1_000_000.into()) }),
        ..Attribute::optional(name, ty, description)
    };
    let slowest = serde_json::Number::from_f64(0.001).expect("a finite number");
    let http = vec![
        text("ca_cert", "Certificates to trust besides the system's, as PEM."),
        text("proxy", "A proxy's URL, in place of the proxy variables."),
        text("timeout", "The limit on one request; `60s` by default."),
        number("max_retries", Type::Integer, 0.into(), "Retries of one request; 6 by default."),
        number("requests_per_second", Type::Number, slowest, "The highest rate to each origin."),
        Attribute {
            range: Some(Bounds { min: Some(400.into()), max: Some(599.into()) }),
            ..Attribute::optional("retry_on", Type::list(Type::Integer), "More statuses to retry, such as 409.")
        },
        text("witness", "A path under the endpoint that answers only a valid login, to confirm a 404."),
        Attribute::optional("trust_not_found", Type::Bool, "Takes any 404 to mean that an object is gone."),
    ];
    let sandbox = vec![
        texts("allow_hosts", "Origins to reach besides the endpoint."),
        texts("allow_env", "Variables to read, such as `OS_*`."),
        texts("read_dirs", "Folders to read."),
        texts("write_dirs", "Folders to read and write."),
        number(
            "max_memory_mb",
            Type::Integer,
            1.into(),
            "Memory for one call; by default 512, and more for a large reply.",
        ),
        text("max_cpu", "CPU time for one call; `30s` by default."),
    ];
    vec![
        Attribute::block("auth", auth::attributes(), "Credentials, which stay outside the sandbox."),
        Attribute::block("http", http, "How requests are sent."),
        Attribute::block("sandbox", sandbox, "What the plugin may reach."),
    ]
}

#[derive(Clone, Default, Deserialize)]
pub struct Http {
    pub ca_cert: Option<String>,
    pub proxy: Option<String>,
    pub timeout: Option<String>,
    pub max_retries: Option<u32>,
    pub requests_per_second: Option<f64>,
    pub retry_on: Option<Vec<u16>>,
    pub witness: Option<String>,
    pub trust_not_found: Option<bool>,
}

#[derive(Default, Deserialize)]
pub struct Sandbox {
    pub allow_hosts: Option<Vec<String>>,
    pub allow_env: Option<Vec<String>>,
    pub read_dirs: Option<Vec<String>>,
    pub write_dirs: Option<Vec<String>>,
    pub max_memory_mb: Option<u64>,
    pub max_cpu: Option<String>,
}
