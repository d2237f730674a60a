//! A fault in the host costs one call. Were the process to end, every create in flight would be lost with it.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

#[cfg(panic = "abort")]
compile_error!("the host must be built with panic = \"unwind\"");

/// Turns a panic in `work` into a message for the user.
pub async fn caught<T>(work: impl Future<Output = T>) -> Result<T, String> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("tfwasm itself failed ({}). Please report this", cause.unwrap_or("a panic"))
    })
}
