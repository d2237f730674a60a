//! Keystone's login and OpenStack's stock resources, for the plugin of any OpenStack-based cloud.
//!
//! A plugin names [`Settings`] and [`log_in`] in `plugin!`, and lists the resources that its cloud
//! has. A service of its own is a [`Collection`].

#![warn(missing_docs)]

mod catalog;
mod collection;
mod compute;
mod login;
mod networking;
mod volume;

pub use catalog::Service;
pub use collection::Collection;
pub use compute::{Flavor, Instance, Keypair, PublicKey, VolumeAttach};
pub use login::{Settings, log_in};
pub use networking::{Network, Router, Subnet};
pub use volume::Volume;

use tfwasm_sdk::prelude::*;

type Strings = std::collections::BTreeMap<String, String>;

/// The text, unless it is null or empty: OpenStack's tools take either for "not set".
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

/// A request's body with the user's `value_specs` added.
fn with_specs(mut body: Json, specs: &Strings) -> Json {
    for (name, value) in specs {
        body[name] = json!(value);
    }
    body
}

#[cfg(test)]
mod tests;
