//! Running plugins: compiling, caching, and a fresh, limited instance for each call.

mod access;
mod cache;
mod code;
mod convert;
mod describe;
mod engine;
mod exports;
mod guest;
mod idle;
mod imports;
mod limits;
mod locks;
mod login;
mod machine;
mod notes;
mod output;
mod pauses;
mod place;
mod pool;
mod sandbox;
mod snapshot;
pub mod source;
mod wasi;
mod wasi_http;
mod weight;

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock, atomic::AtomicU64},
};

pub use access::{Access, Scope};
use cache::Cache;
pub use code::Code;
pub use describe::{INTERFACE_VERSION, describe};
use engine::Compiler;
pub use guest::WasmGuest;
pub use idle::use_idle_time;
use pool::Pool;
pub use source::Source;
use tfwasm_call::{Diagnostic, Log};
use tokio_util::sync::CancellationToken;

/// What all the plugins of a process share.
#[derive(Default)]
pub struct Runtime {
    pub log: Log,
    cache: OnceLock<Result<Option<Cache>, Diagnostic>>,
    /// By tier.
    compilers: [OnceLock<Result<Compiler, String>>; 2],
    pools: [OnceLock<Option<Pool>>; 2],
    interrupted: CancellationToken,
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

    /// Ends every wait for the compiler, now and later. What is compiled already still runs.
    pub fn interrupt(&self) {
        self.interrupted.cancel();
    }

    /// Tells the user why the cache's folder is passed over, if it is unsafe.
    pub fn cache_warning(&self) -> Option<Diagnostic> {
        self.opened_cache().as_ref().err().cloned()
    }

    /// Where the cache is meant to be, whether or not it can be, and where it is. No plugin may write there.
    pub fn cache_folders(&self) -> impl Iterator<Item = PathBuf> {
        place::locations().into_iter().take(1).chain(self.cache().and_then(|cache| Some(cache.folder.parent()?.into())))
    }

    /// Something of this kind that was made of what has this digest, and [kept](Self::keep).
    pub fn recall(&self, digest: &str, kind: &str) -> Option<impl AsRef<[u8]> + Send + use<>> {
        self.cache()?.get(digest, kind)
    }

    pub fn keep(&self, digest: &str, kind: &str, content: &[u8]) {
        self.cache().inspect(|cache| cache.put(digest, kind, content));
    }

    fn cache(&self) -> Option<&Cache> {
        self.opened_cache().as_ref().ok()?.as_ref()
    }

    fn opened_cache(&self) -> &Result<Option<Cache>, Diagnostic> {
        self.cache.get_or_init(|| Cache::of_this_user(&self.log))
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
