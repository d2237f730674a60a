//! Running plugins: compiling, caching, and a fresh, limited instance for each call.

pub mod cache;
mod code;
mod engine;
mod exports;
mod guest;
mod imports;
mod limits;
mod output;
mod wasi;

pub use code::{Code, Source};
pub use exports::{INTERFACE_VERSION, describe};
pub use guest::{Effects, Guest, Scope};

/// The plain data types of the plugin interface.
pub mod wit {
    pub use super::bindings::{
        exports::tfwasm::plugin::{ephemeral_resources, hooks, lists, login, resources},
        tfwasm::plugin::{call, http, log, types, wait},
    };
}

mod bindings {
    wasmtime::component::bindgen!({
        path: "../wit/plugin.wit",
        world: "plugin",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}
