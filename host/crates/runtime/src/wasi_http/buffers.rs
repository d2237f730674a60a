//! Bodies, which the host holds whole, and a limit on all of one call's together.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use bytes::Bytes;
use tfwasm_call::locked;
use wasmtime::{Result, ensure};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

const MAX_HELD_BYTES: usize = 128 << 20;
const WRITE_BYTES: usize = 1 << 20;

/// Counts the bytes that one call holds.
#[derive(Clone, Default)]
pub struct Buffers(Arc<AtomicUsize>);

pub(super) struct Buffer {
    bytes: Vec<u8>,
    counted: usize,
    buffers: Buffers,
}

impl Buffers {
    pub(super) fn hold(&self, bytes: Vec<u8>) -> Result<Buffer> {
        let mut buffer = Buffer { bytes, counted: 0, buffers: self.clone() };
        buffer.count(buffer.bytes.len())?;
        Ok(buffer)
    }
}

impl Buffer {
    fn count(&mut self, more: usize) -> Result<()> {
        self.counted += more;
        let held = self.buffers.0.fetch_add(more, Ordering::Relaxed) + more;
        ensure!(held <= MAX_HELD_BYTES, "its open requests and responses pass the limit of 128 MiB");
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.buffers.0.fetch_sub(self.counted, Ordering::Relaxed);
    }
}

/// A request's body, shared by the request and what writes to it.
#[derive(Clone)]
pub(super) struct Upload(Arc<Mutex<Written>>);

struct Written {
    buffer: Buffer,
    /// By `Content-Length`.
    declared: Option<usize>,
    /// Once the guest has let go of it: whether it said that it was done.
    finished: Option<bool>,
}

impl Upload {
    pub fn new(buffer: Buffer, declared: Option<usize>) -> Self {
        Upload(Arc::new(Mutex::new(Written { buffer, declared, finished: None })))
    }

    pub fn end(&self, finished: bool) {
        locked(&self.0).finished.get_or_insert(finished);
    }

    /// Whether it is whole, or none while more may come.
    pub fn is_whole(&self) -> Option<bool> {
        let Written { buffer, declared, finished } = &*locked(&self.0);
        match *declared {
            Some(declared) if buffer.counted >= declared => Some(buffer.counted == declared),
            declared => finished.map(|finished| finished && declared.is_none()),
        }
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut locked(&self.0).buffer.bytes)
    }
}

#[async_trait::async_trait]
impl Pollable for Upload {
    async fn ready(&mut self) {}
}

impl OutputStream for Upload {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.check_write()?;
        let buffer = &mut locked(&self.0).buffer;
        buffer.count(bytes.len()).map_err(StreamError::Trap)?;
        buffer.bytes.extend_from_slice(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        locked(&self.0).finished.map_or(Ok(WRITE_BYTES), |_| Err(StreamError::Closed))
    }
}
