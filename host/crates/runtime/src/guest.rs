//! One call into a plugin, in an instance of its own.

use std::{mem, sync::Arc, time::Duration};

use tfwasm_call::{
    Call, Level, Secrets,
    guest::{Effects, Error},
    panics,
};
use tfwasm_gateway::{Conversation, Login, recording::Take};
use tfwasm_grants::Limits;
use wasmtime::{
    Store, Trap, UpdateDeadline,
    component::{ComponentNamedList, Lift, Lower, ResourceTable},
};
use wasmtime_wasi::{I32Exit, WasiCtx};

use crate::{
    Code, Scope, describe,
    limits::{Memory, metered},
    locks::Held,
    login::LoginStep,
    output::Output,
    wasi,
    wasi_http::Buffers,
    wit::types,
};

/// The most that a guest can hand the host at once, in a result or a request.
const MAX_TRANSFER_BYTES: usize = 128 << 20;

/// Open files, streams and timers.
const MAX_HANDLES: usize = 1000;

/// How many of a crashed guest's last lines its error shows.
const LAST_LINES: usize = 40;

pub struct WasmGuest {
    pub(crate) code: Arc<Code>,
    pub(crate) scope: Scope,
    pub(crate) limits: Limits,
    pub(crate) effects: Effects,
    pub(crate) conversation: Conversation,
}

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

impl WasmGuest {
    /// `take` is the call's part in a recording.
    pub fn new(code: Arc<Code>, call: Call, take: Option<Take>, scope: Scope, limits: Limits) -> Self {
        let login = match &scope {
            Scope::Granted { access, .. } if access.manifest.login => {
                Some(Arc::new(LoginStep { code: code.clone(), access: access.clone() }) as Arc<dyn Login>)
            }
            _ => None,
        };
        let conversation = Conversation::new(Arc::new(call), take, login);
        WasmGuest { code, scope, limits, effects: Effects::default(), conversation }
    }

    /// Calls an export that returns a `result`.
    pub(super) async fn fallible<P, R>(&mut self, interface: &str, function: &str, parameters: P) -> Result<R, Error>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        Result<R, types::Error>: Lift + Send + Sync + 'static,
    {
        let outcome = self.call::<P, Result<R, types::Error>>(interface, function, parameters).await?;
        outcome
            .map_err(Error::from)
            .map_err(|error| Error { message: self.conversation.explain(error.message), ..error })
    }

    /// Calls an export. A crash or a broken limit comes back as an error like the plugin's own.
    pub(super) async fn call<P, R>(&mut self, interface: &str, function: &str, parameters: P) -> Result<R, Error>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        R: Lift + Send + Sync + 'static,
    {
        let call = self.conversation.call.clone();
        let unloadable = |cause| format!("{} cannot be loaded: {cause}", self.code.path.display());
        let ready = call.deadline.interruptible(self.code.ready()).await?.map_err(unloadable)?;
        let export = describe::find(ready.code.component(), interface, function).map_err(unloadable)?;
        let (stdout, stderr) = (Output::default(), Output::default());
        let wasi = wasi::context(&self.scope, &stdout, &stderr).map_err(|cause| format!("{cause:#}"))?;
        let mut store = self.store(ready.code.engine(), wasi);

        let run = async {
            let instance = ready.code.instantiate_async(&mut store).await?;
            instance.get_typed_func::<P, (R,)>(&mut store, export)?.call_async(&mut store, parameters).await
        };
        let mut cpu = Duration::ZERO;
        let outcome = tokio::select! {
            biased;
            outcome = unwinding(metered(run, self.limits.cpu, &mut cpu)) => outcome.map_err(|crash| explain(&crash, &stderr, &self.code.runtime.log.secrets)),
            reason = call.deadline.abandoned() => Err(reason),
        };
        State { effects: self.effects, conversation: self.conversation, .. } = store.into_data();
        self.effects.progress = None;
        self.code.count_run(cpu);
        for (level, text) in
            [(Level::Info, stdout.text()), (if outcome.is_ok() { Level::Warn } else { Level::Error }, stderr.text())]
        {
            if !text.is_empty() {
                call.journal.log(level, || text);
            }
        }
        Ok(outcome.map_err(|crash| self.conversation.explain(crash))?.0)
    }

    fn store(&mut self, engine: &wasmtime::Engine, wasi: WasiCtx) -> Store<State> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let stand_in = Conversation::new(self.conversation.call.clone(), None, None);
        let state = State {
            wasi,
            table,
            secrets: self.code.runtime.log.secrets.clone(),
            scope: self.scope.clone(),
            effects: mem::take(&mut self.effects),
            conversation: mem::replace(&mut self.conversation, stand_in),
            locks: Held::new(),
            concealed_bytes: 0,
            listings: 0,
            buffers: Buffers::default(),
            memory: Memory::new(self.limits, self.code.runtime.total_bytes.clone()),
        };
        let mut store = Store::new(engine, state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        self.code.runtime.start_ticking();
        store.set_epoch_deadline(1);
        // Tokio's own yield lets it poll sockets and timers too, so a looping guest starves nobody.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        store
    }
}

/// A panic in the host costs this call alone, and leaves its checkpoint.
async fn unwinding<T>(work: impl Future<Output = wasmtime::Result<T>>) -> wasmtime::Result<T> {
    panics::caught(work).await.unwrap_or_else(|message| Err(wasmtime::Error::msg(message)))
}

fn explain(crash: &wasmtime::Error, stderr: &Output, secrets: &Secrets) -> String {
    let cause = crash.root_cause().to_string();
    let what = match (crash.downcast_ref::<Trap>(), crash.downcast_ref::<I32Exit>()) {
        (Some(Trap::StackOverflow), _) => "the plugin ran out of stack, most likely in endless recursion".to_owned(),
        (Some(Trap::UnreachableCodeReached), _) => "the plugin crashed".to_owned(),
        (Some(Trap::HostcallFuelExhausted), _) => {
            return "the plugin was stopped: it passed more than the limit of 128 MiB at once".into();
        }
        (Some(_), _) => format!("the plugin crashed ({cause})"),
        (_, Some(exit)) => format!("the plugin exited with status {} before it answered", exit.0),
        _ => return format!("the plugin was stopped: {cause}"),
    };
    // Cutting first could leave part of a secret that spans lines.
    let said = secrets.redact(&stderr.text());
    let lines: Vec<_> = said.lines().filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE")).collect();
    let last_words = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    format!("{what}. This is a fault in the plugin; tell its author.\n\n{last_words}").trim_end().to_owned()
}
