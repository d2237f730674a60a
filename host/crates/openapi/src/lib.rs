//! Plugins with no code: from `plugin.yaml`, and the OpenAPI document that it may name, to a
//! manifest and the description that the engine runs.

mod correct;
mod document;
mod example;
mod infer;
mod join;
pub mod learn;
mod model;
mod names;
mod plugin;
mod resource;
mod route;
mod sample;
mod scaffold;
mod source;
mod text;

pub use example::literal as hcl_literal;
pub use plugin::Plugin;
pub use sample::of_attribute as example_value;
pub use scaffold::{Project, scaffold};
pub use source::FILE;
