//! One call into a plugin, in an instance of its own.

use std::{collections::HashMap, sync::Arc, time::Duration};

use tokio::sync::{OwnedMutexGuard, mpsc};
use wasmtime::{
    Store, Trap, UpdateDeadline,
    component::{ComponentNamedList, Lift, Lower, ResourceTable},
};
use wasmtime_wasi::{I32Exit, WasiCtx};

use super::{
    Code, engine, exports,
    limits::{Memory, metered},
    output::Output,
    wasi,
    wit::types::Error,
};
use crate::{
    gateway::Conversation,
    log::Level,
    operation::Operation,
    sandbox::{Access, Limits},
};

/// The most that a guest can hand the host at once, in a result or a request.
const MAX_TRANSFER_BYTES: usize = 128 << 20;

/// Open files, streams and timers.
const MAX_HANDLES: usize = 1000;

/// How many of a crashed guest's last lines its error shows.
const LAST_LINES: usize = 40;

/// What a call may use.
#[derive(Clone)]
pub enum Scope {
    /// Nothing but its arguments.
    Pure,
    /// Nothing yet: its settings are not known until apply.
    Unknown,
    Granted {
        access: Arc<Access>,
        logs_in: bool,
        writes_files: bool,
    },
}

/// What a call leaves behind, however it ends.
#[derive(Default)]
pub struct Effects {
    pub private: Vec<u8>,
    pub checkpoint: Option<String>,
    pub warnings: Vec<Error>,
}

pub struct Guest {
    pub code: Arc<Code>,
    pub operation: Arc<Operation>,
    pub scope: Scope,
    pub limits: Limits,
    pub effects: Effects,
    pub progress: Option<mpsc::Sender<String>>,
}

pub struct State {
    pub(super) wasi: WasiCtx,
    pub(super) table: ResourceTable,
    pub(super) code: Arc<Code>,
    pub(super) operation: Arc<Operation>,
    pub(super) scope: Scope,
    pub(super) effects: Effects,
    pub(super) progress: Option<mpsc::Sender<String>>,
    pub(super) conversation: Conversation,
    pub(super) locks: HashMap<String, OwnedMutexGuard<()>>,
    pub(super) concealed_bytes: usize,
    memory: Memory,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Error { message, path: None }
    }
}

impl Guest {
    pub fn new(code: Arc<Code>, operation: Operation, scope: Scope, limits: Limits) -> Self {
        Guest { code, operation: Arc::new(operation), scope, limits, effects: Effects::default(), progress: None }
    }

    /// Calls an export. A crash or a broken limit comes back as an error like the plugin's own.
    pub(super) async fn call<P, R>(&mut self, interface: &str, function: &str, parameters: P) -> Result<R, Error>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        R: Lift + Send + Sync + 'static,
    {
        let unloadable = |cause| format!("{} cannot be loaded: {cause}", self.code.path.display());
        let ready = self.operation.interruptible(self.code.ready()).await?.map_err(unloadable)?;
        let export = exports::find(ready.component(), interface, function).map_err(unloadable)?;
        let (stdout, stderr) = (Output::default(), Output::default());
        let wasi = wasi::context(&self.scope, &stdout, &stderr).map_err(|cause| format!("{cause:#}"))?;
        let ready = ready.clone();
        let mut store = self.store(ready.engine(), wasi);

        let run = async {
            let instance = ready.instantiate_async(&mut store).await?;
            instance.get_typed_func::<P, (R,)>(&mut store, export)?.call_async(&mut store, parameters).await
        };
        let mut cpu = Duration::ZERO;
        let outcome = tokio::select! {
            biased;
            outcome = metered(run, self.limits.cpu, &mut cpu) => outcome.map_err(|crash| explain(&crash, &stderr)),
            reason = self.operation.abandoned() => Err(reason),
        };
        self.effects = store.into_data().effects;
        self.code.count_run(cpu);
        for (level, text) in
            [(Level::Info, stdout.text()), (if outcome.is_ok() { Level::Warn } else { Level::Error }, stderr.text())]
        {
            if !text.is_empty() {
                self.operation.log(level, || text);
            }
        }
        Ok(outcome?.0)
    }

    fn store(&mut self, engine: &wasmtime::Engine, wasi: WasiCtx) -> Store<State> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let state = State {
            wasi,
            table,
            code: self.code.clone(),
            operation: self.operation.clone(),
            scope: self.scope.clone(),
            effects: std::mem::take(&mut self.effects),
            progress: self.progress.take(),
            conversation: Conversation::default(),
            locks: HashMap::new(),
            concealed_bytes: 0,
            memory: Memory::new(self.limits.memory_mb),
        };
        let mut store = Store::new(engine, state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
        engine::start_ticking();
        store.set_epoch_deadline(1);
        // Tokio's own yield lets it poll sockets and timers too, so a looping guest starves nobody.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        store
    }
}

fn explain(crash: &wasmtime::Error, stderr: &Output) -> String {
    let cause = crash.root_cause().to_string();
    let what = match (crash.downcast_ref::<Trap>(), crash.downcast_ref::<I32Exit>()) {
        (Some(Trap::StackOverflow), _) => "the plugin ran out of stack, most likely in endless recursion".to_owned(),
        (Some(Trap::UnreachableCodeReached), _) => "the plugin crashed".to_owned(),
        (Some(_), _) => format!("the plugin crashed ({cause})"),
        (_, Some(exit)) => format!("the plugin exited with status {} before it answered", exit.0),
        _ if cause.contains("fuel") => {
            return "the plugin was stopped: it passed more than the limit of 128 MiB at once".into();
        }
        _ => return format!("the plugin was stopped: {cause}"),
    };
    // Cutting first could leave part of a secret that spans lines.
    let said = crate::secrets::redact(&stderr.text());
    let lines: Vec<_> = said.lines().filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE")).collect();
    let last_words = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    format!("{what}. This is a fault in the plugin; tell its author.\n\n{last_words}").trim_end().to_owned()
}
