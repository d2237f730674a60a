//! Write Terraform and OpenTofu resources, data sources and functions as tfwasm plugins.
//!
//! A plugin declares its schema with [`derive@Model`], implements a trait such as [`Resource`], and
//! lists what it offers in [`plugin!`]. The host plans, validates, retries and holds credentials.
//!
//! ```
//! use tfwasm_sdk::prelude::*;
//!
//! /// A shelf in the inventory service.
//! #[derive(Model)]
//! struct Shelf {
//!     #[tf(computed, key)]
//!     id: Option<String>,
//!     #[tf(replace)]
//!     room: String,
//!     #[tf(default = 10, range = 1..=50)]
//!     slots: u32,
//! }
//!
//! impl Resource for Shelf {
//!     type Key = String;
//!
//!     fn create(self, cx: &Context) -> Result<Self> {
//!         cx.post(["shelves"]).json(&self).fetch()
//!     }
//!
//!     fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
//!         cx.get(["shelves", id]).fetch_optional()
//!     }
//!
//!     fn delete(id: &str, cx: &Context) -> Result<()> {
//!         cx.delete(["shelves", id]).run_if_exists()
//!     }
//! }
//!
//! impl Update for Shelf {
//!     fn update(self, id: &str, cx: &Context) -> Result<Self> {
//!         cx.patch(["shelves", id]).json(&cx.merge_patch()).fetch()
//!     }
//! }
//!
//! plugin!(name = "inventory", resources = [Shelf]);
//! # fn main() { tfwasm_sdk::testing::check(&PLUGIN); }
//! ```

#![warn(missing_docs)]

mod api;
mod capabilities;
mod context;
mod dispatch;
mod error;
mod exports;
mod hooks;
pub mod http;
mod manifest;
mod patch;
mod place;
mod registry;
mod schema;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod text;
mod union;
mod value;

#[cfg(target_family = "wasm")]
use bindings::tfwasm::plugin as host;
#[cfg(not(target_family = "wasm"))]
use testing::host;

pub use bindings::tfwasm::plugin::log::Level;
pub use capabilities::{
    Action, DataSource, Ephemeral, Key, KeyOf, List, Resource, Session, Update,
};
pub use context::Context;
pub use error::{Error, Result};
pub use hooks::{Import, Maybe, Move, Partial, Plan, Planned, Upgrade, Validate};
pub use patch::merge_patch;
pub use place::{Attr, Place};
pub use registry::Plugin;
pub use serde_json::{self, Number, Value as Json, json};
pub use text::Parsed;
pub use tfwasm_derive::{Model, function, plugin};
pub use value::{Model, Value};

/// All that most plugins need.
pub mod prelude {
    pub use crate::{
        Action, Attr, Context, DataSource, Ephemeral, Error, Import, Json, Level, List,
        Maybe::{self, Known, Unknown},
        Model, Move, Number, Parsed, Partial, Plan, Planned, Resource, Result, Session, Update,
        Upgrade, Validate, Value, bail, function,
        http::{Client, Multipart, Paging, RawUrl, Request, Response, Serde, Setback},
        json, path, plugin,
    };
}

#[doc(hidden)]
pub mod bindings {
    tfwasm_derive::bindings!();
}

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::{
        exports::Exported,
        registry::*,
        schema::{Choice, Field, Object, Tagging, Type},
        union::{read_variant, write_variant},
        value::{canonical, read_choice, read_field, write_object},
    };
}
