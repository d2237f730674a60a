//! An instance and its store, which serve one call and are then wiped.

use std::sync::Arc;

use futures_util::FutureExt;
use tfwasm_call::{Call, Secrets, guest::Effects, locked, panics};
use tfwasm_gateway::Conversation;
use tfwasm_grants::Limits;
use wasmtime::{
    Store, UpdateDeadline,
    component::{Instance, ResourceTable},
};
use wasmtime_wasi::WasiCtx;

use crate::{Code, Scope, idle, limits::Memory, locks::Held, output::Output, pool::Ready, wasi, wasi_http::Buffers};

/// The most that a guest can hand the host at once, in a result or a request.
const MAX_TRANSFER_BYTES: usize = 128 << 20;

/// Open files, streams and timers.
const MAX_HANDLES: usize = 1000;

/// An instance's store. It borrows its guest's effects and conversation while it runs.
pub struct State {
    pub(super) wasi: WasiCtx,
    pub(super) table: ResourceTable,
    pub(super) secrets: Secrets,
    pub(super) scope: Scope,
    pub(super) effects: Effects,
    pub(super) conversation: Conversation,
    pub(super) locks: Held,
    pub(super) concealed_bytes: usize,
    pub(super) listings: usize,
    pub(super) buffers: Buffers,
    pub(super) memory: Memory,
}

pub struct Sandbox {
    pub store: Store<State>,
    pub stdout: Output,
    pub stderr: Output,
    instance: Option<Instance>,
    /// Last, since it must outlive the store.
    pub ready: Ready,
}

impl Sandbox {
    pub fn new(code: &Code, ready: Ready, scope: Scope, limits: Limits, call: Arc<Call>) -> Result<Self, String> {
        let (stdout, stderr, mut table) = (Output::default(), Output::default(), ResourceTable::new());
        table.set_max_capacity(MAX_HANDLES);
        let state = State {
            wasi: wasi::context(&scope, &stdout, &stderr).map_err(|cause| format!("{cause:#}"))?,
            table,
            secrets: code.runtime.log.secrets.clone(),
            scope,
            effects: Effects::default(),
            conversation: Conversation::new(call, None, None),
            locks: Held::new(),
            concealed_bytes: 0,
            listings: 0,
            buffers: Buffers::default(),
            memory: Memory::new(limits, code.runtime.total_bytes.clone()),
        };
        let mut store = Store::new(ready.code.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        code.runtime.start_ticking();
        // Tokio's own yield lets it poll sockets and timers too, so a looping guest starves nobody.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        Ok(Sandbox { store, stdout, stderr, instance: None, ready })
    }

    pub async fn instance(&mut self) -> wasmtime::Result<Instance> {
        self.store.set_epoch_deadline(1);
        match self.instance {
            Some(instance) => Ok(instance),
            None => Ok(*self.instance.insert(self.ready.code.instantiate_async(&mut self.store).await?)),
        }
    }

    /// Terraform calls functions one at a time. So this sandbox is wiped, and the next call's is made, while Terraform
    /// is busy with the reply. A start that lasts past a tick is left to that call, which meters it.
    pub fn renew_when_idle(self, code: Arc<Code>, limits: Limits, call: Arc<Call>) {
        let renew = async move {
            drop(self);
            let mut next = Sandbox::new(&code, code.ready().await.ok()?, Scope::Pure, limits, call).ok()?;
            next.instance().await.ok()?;
            locked(&code.spare).replace(next)
        };
        idle::defer(move || drop(panics::caught(renew).now_or_never()));
    }
}
