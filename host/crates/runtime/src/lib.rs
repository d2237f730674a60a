//! Running plugins: compiling, caching, and a fresh, limited instance for each call.

mod access;
pub mod cache;
mod code;
mod convert;
mod describe;
mod engine;
mod exports;
mod guest;
mod imports;
mod limits;
mod locks;
mod login;
mod output;
mod wasi;

use std::sync::{Arc, OnceLock, atomic::AtomicU64};

pub use access::{Access, Scope};
use cache::Cache;
pub use code::{Code, Source};
pub use describe::{INTERFACE_VERSION, describe};
use engine::Compiler;
pub use guest::WasmGuest;
use tfwasm_call::Log;

/// What all the plugins of a process share.
#[derive(Default)]
pub struct Runtime {
    pub log: Log,
    cache: OnceLock<Option<Cache>>,
    /// By tier.
    compilers: [OnceLock<Result<Compiler, String>>; 2],
    ticking: OnceLock<()>,
    /// The memory of all running calls.
    total_bytes: Arc<AtomicU64>,
}

impl Runtime {
    pub fn new(log: Log) -> Arc<Self> {
        Arc::new(Runtime { log, ..Runtime::default() })
    }

    /// One that logs nothing.
    pub fn quiet() -> Arc<Self> {
        Arc::default()
    }

    fn cache(&self) -> Option<&Cache> {
        self.cache.get_or_init(|| Cache::of_this_user(&self.log)).as_ref()
    }
}

/// The data types of the plugin interface, which no other crate sees.
mod wit {
    pub use super::bindings::{
        exports::tfwasm::plugin::{ephemeral_resources, hooks, lists, login, resources},
        tfwasm::plugin::{call, http, log, types, wait},
    };
}

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../../wit/plugin.wit",
        world: "plugin",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}
