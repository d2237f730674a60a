//! Memory and CPU time.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    task::Poll,
    time::Duration,
};

use tfwasm_grants::Limits;
use wasmtime::{ResourceLimiter, bail};

const MAX_TOTAL_BYTES: u64 = 4 << 30;

/// Parsed, a reply of small objects takes about 20 times its size, and a write holds two replies.
const BYTES_PER_REPLY_BYTE: u64 = 48;

pub struct Memory {
    limits: Limits,
    limit_mb: u64,
    bytes: u64,
    /// Of all running calls.
    total_bytes: Arc<AtomicU64>,
}

impl Memory {
    pub fn new(limits: Limits, total_bytes: Arc<AtomicU64>) -> Self {
        Memory { limits, limit_mb: limits.memory_mb, bytes: 0, total_bytes }
    }

    /// Only the largest reply counts, so that a loop of requests gains nothing.
    pub fn make_room_for(&mut self, reply_bytes: usize) {
        if self.limits.is_elastic {
            let room_mb = (reply_bytes as u64 * BYTES_PER_REPLY_BYTE) >> 20;
            self.limit_mb = self.limit_mb.max(self.limits.memory_mb + room_mb);
        }
    }

    fn take(&mut self, more: u64) -> wasmtime::Result<bool> {
        if self.bytes.saturating_add(more) > self.limit_mb << 20 {
            bail!(
                "it needed more than {} MiB of memory; max_memory_mb in its sandbox block can allow more",
                self.limit_mb
            );
        }
        self.bytes += more;
        if self.total_bytes.fetch_add(more, Ordering::Relaxed) + more > MAX_TOTAL_BYTES {
            bail!("the running calls together needed more than 4 GiB of memory; lower -parallelism");
        }
        Ok(true)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.total_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take((desired - current) as u64)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(((desired - current) as u64).saturating_mul(size_of::<usize>() as u64))
    }

    /// Each one reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}

/// Runs `work` until it ends or has computed for `limit`, adding its CPU time to `spent`. A guest
/// yields on every tick, so one poll is short.
pub async fn metered<T>(
    work: impl Future<Output = wasmtime::Result<T>>,
    limit: Duration,
    spent: &mut Duration,
) -> wasmtime::Result<T> {
    let mut work = pin!(work);
    std::future::poll_fn(|context| {
        let started = cpu_time::ThreadTime::now();
        let poll = work.as_mut().poll(context);
        *spent += started.elapsed();
        if poll.is_pending() && *spent > limit {
            let limit = humantime::format_duration(limit);
            return Poll::Ready(Err(wasmtime::format_err!(
                "it used more than {limit} of CPU time. If it is not stuck in a loop, max_cpu in its sandbox block can allow more"
            )));
        }
        poll
    })
    .await
}
