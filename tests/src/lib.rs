//! The harness for end-to-end tests. Everything here panics on failure, as a test would.
//! `docs/contributing.md` shows how the parts fit together.

mod api;
pub mod artifacts;
mod client;
mod outcome;
mod process;
pub mod puppet;
pub mod servers;
mod state;
mod workspace;

pub use api::{Api, ApiBuilder, Authority, Collection, Identity, Reply, Request};
pub use client::{Call, Response, http};
pub use outcome::Outcome;
pub use process::{Launch, Running, wait_until};
pub use serde_json::{Value, json};
pub use state::Plan;
pub use workspace::{Core, WASM_ADDRESS, Workspace, files_under, peer_address, platform};
pub use xtask::{root, tools};

use rustls::crypto::CryptoProvider;
use std::sync::{Arc, LazyLock};
use tokio::runtime::Runtime;

/// The runtime behind the loopback APIs and the HTTP client.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        // An error means that a test has installed it already.
        let _ = (*crypto()).clone().install_default();
        Runtime::new().unwrap()
    });
    &RUNTIME
}

/// The cryptography that the host is built with, for a test's own TLS.
#[allow(deprecated, reason = "loopback tests need no post-quantum key exchange")]
pub fn crypto() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// Turns each `fn NAME(core: Core)` into the tests `NAME::terraform` and `NAME::opentofu`.
#[macro_export]
macro_rules! under_both {
    ($($name:ident),+ $(,)?) => {
        $($crate::under!($name: terraform = Terraform, opentofu = OpenTofu);)+
    };
}

/// Like [`under_both`], and under Terraform 1.11 too.
#[macro_export]
macro_rules! under_all {
    ($($name:ident),+ $(,)?) => {
        $($crate::under!($name: terraform = Terraform, opentofu = OpenTofu, old_terraform = OldTerraform);)+
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! under {
    ($name:ident: $($test:ident = $core:ident),+) => {
        mod $name {
            $(#[test]
            fn $test() {
                super::$name($crate::Core::$core);
            })+
        }
    };
}
