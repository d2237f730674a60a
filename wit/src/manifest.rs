//! What a plugin declares. `plugin.wit` documents the JSON form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Attribute, Type, schema::is_default};

/// Declares a manifest struct whose members are all optional in JSON, and written only when set.
macro_rules! sparse {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$doc])* #[serde(skip_serializing_if = "is_default")] pub $field: $ty,)*
        }
    };
}

sparse! {
    /// All that a plugin declares.
    Manifest {
        name: String,
        version: String,
        description: String,
        /// Present if the plugin talks to one API.
        endpoint: Option<Endpoint>,
        token: Option<Token>,
        hmac: Option<Hmac>,
        /// A path under the endpoint that answers only a valid login.
        witness: Option<String>,
        login: bool,
        /// The secrets that the login step uses without seeing them: settings, variables and parts of `auth`.
        stand_ins: Vec<String>,
        wants: Wants,
        settings: Vec<Attribute>,
        resources: Vec<Resource>,
        data_sources: Vec<Shape>,
        ephemeral_resources: Vec<Shape>,
        actions: Vec<Shape>,
        functions: Vec<Function>,
    }
}

sparse! {
    /// How the user names the API's base URL.
    Endpoint {
        /// Replaces the name `endpoint`.
        name: Option<String>,
        /// A further variable to fall back on, if `allow_env` lists it.
        env: Option<String>,
        /// A suggestion, which grants nothing.
        default: Option<String>,
    }
}

sparse! {
    /// How the host sends `auth.token`.
    Token {
        /// `Authorization` if left out.
        header: Option<String>,
        /// If left out, `Bearer ` in `Authorization` and nothing in another header.
        prefix: Option<String>,
        /// A query parameter, in place of a header.
        query: Option<String>,
    }
}

sparse! {
    /// How the host signs requests with the user's `auth.hmac.key`. The user's block may replace any member.
    Hmac {
        /// The template of what is signed.
        message: Option<String>,
        hash: Option<String>,
        /// Of the signature.
        encoding: Option<String>,
        key_encoding: Option<String>,
        /// Templates of the headers to set.
        headers: BTreeMap<String, String>,
        /// Templates of the query parameters to add.
        query: BTreeMap<String, String>,
    }
}

sparse! {
    /// What a plugin asks to reach besides its endpoint. It is shown to users and grants nothing.
    Wants {
        hosts: Vec<String>,
        env: Vec<String>,
        read_files: bool,
        write_files: bool,
    }
}

sparse! {
    /// A managed resource.
    Resource {
        name: String,
        description: String,
        deprecated: Option<String>,
        attributes: Vec<Attribute>,
        update: bool,
        version: u64,
        timeouts: Timeouts,
        /// How long reads may lag a write.
        appears_within: Option<String>,
        /// The header that makes a create safe to retry.
        idempotency_header: Option<String>,
        hooks: Vec<Hook>,
        moved_from: Vec<String>,
        list: Option<List>,
    }
}

sparse! {
    /// A resource's own limits on its operations, as durations such as `1h30m`.
    Timeouts {
        create: Option<String>,
        read: Option<String>,
        update: Option<String>,
        delete: Option<String>,
    }
}

sparse! {
    /// The filters of a resource's `list` block.
    List {
        description: String,
        attributes: Vec<Attribute>,
    }
}

sparse! {
    /// A data source, an ephemeral resource or an action.
    Shape {
        name: String,
        description: String,
        deprecated: Option<String>,
        attributes: Vec<Attribute>,
        hooks: Vec<Hook>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hook {
    Validate,
    Plan,
    Upgrade,
    Import,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Function {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deprecated: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: Vec<Parameter>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub variadic: Option<Parameter>,
    pub returns: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nullable: bool,
}

impl Manifest {
    /// The name of the setting that holds the base URL.
    pub fn endpoint_name(&self) -> &str {
        let renamed = self.endpoint.as_ref().and_then(|endpoint| endpoint.name.as_deref());
        renamed.unwrap_or("endpoint")
    }
}

impl Resource {
    /// The positions of the attributes that identify an object: those marked `key`, else `id`.
    pub fn key(&self) -> Vec<usize> {
        let marked = self.attributes.iter().any(|attribute| attribute.key);
        let is_key = |attribute: &Attribute| match marked {
            true => attribute.key,
            false => attribute.name == "id" && attribute.can_be_key(),
        };
        (0..self.attributes.len()).filter(|&index| is_key(&self.attributes[index])).collect()
    }
}

impl Function {
    /// The parameter that takes the argument at `position`.
    pub fn parameter(&self, position: usize) -> Option<&Parameter> {
        self.parameters.get(position).or(self.variadic.as_ref())
    }
}
