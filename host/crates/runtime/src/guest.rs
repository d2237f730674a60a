//! One call into a plugin, in an instance of its own.

use std::{mem, sync::Arc, time::Duration};

use tfwasm_call::{
    Call, Level, Secrets,
    guest::{Effects, Error},
    locked, panics,
};
use tfwasm_gateway::{Conversation, Login, recording::Take};
use tfwasm_grants::Limits;
use wasmtime::{
    Trap,
    component::{ComponentNamedList, Lift, Lower},
};
use wasmtime_wasi::I32Exit;

use crate::{Code, Scope, describe, limits::metered, login::LoginStep, output::Output, sandbox::Sandbox, wit::types};

/// How many of a crashed guest's last lines its error shows.
const LAST_LINES: usize = 40;

pub struct WasmGuest {
    pub(crate) code: Arc<Code>,
    pub(crate) scope: Scope,
    pub(crate) limits: Limits,
    pub(crate) effects: Effects,
    pub(crate) conversation: Conversation,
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
        let is_function = interface == "functions" && matches!(self.scope, Scope::Pure);
        call.deadline.check()?;
        let mut sandbox = match is_function.then(|| locked(&self.code.spare).take()).flatten() {
            Some(spare) => spare,
            None => {
                let ready = call.deadline.interruptible(self.code.ready()).await?.map_err(|it| self.unloadable(it))?;
                Sandbox::new(&self.code, ready, self.scope.clone(), self.limits, call.clone())?
            }
        };
        let export = describe::find(sandbox.ready.code.component(), interface, function);
        let (export, stderr) = (export.map_err(|cause| self.unloadable(cause))?, sandbox.stderr.clone());

        self.trade_with(&mut sandbox);
        let run = async {
            let function = sandbox.instance().await?.get_typed_func::<P, (R,)>(&mut sandbox.store, export)?;
            function.call_async(&mut sandbox.store, parameters).await
        };
        let mut cpu = Duration::ZERO;
        let outcome = tokio::select! {
            biased;
            outcome = unwinding(metered(run, self.limits.cpu, &mut cpu)) => outcome.map_err(|crash| explain(&crash, &stderr, &self.code.runtime.log.secrets)),
            reason = call.deadline.abandoned() => Err(reason),
        };
        self.trade_with(&mut sandbox);
        self.effects.progress = None;
        self.code.count_run(cpu);
        let stderr_level = if outcome.is_ok() { Level::Warn } else { Level::Error };
        for (level, text) in [(Level::Info, sandbox.stdout.text()), (stderr_level, stderr.text())] {
            if !text.is_empty() {
                call.journal.log(level, || text);
            }
        }
        if is_function && self.code.is_in_demand() {
            sandbox.renew_when_idle(self.code.clone(), self.limits, call);
        }
        Ok(outcome.map_err(|crash| self.conversation.explain(crash))?.0)
    }

    /// Lends the sandbox this call's effects and conversation, or takes them back.
    fn trade_with(&mut self, sandbox: &mut Sandbox) {
        let state = sandbox.store.data_mut();
        mem::swap(&mut self.effects, &mut state.effects);
        mem::swap(&mut self.conversation, &mut state.conversation);
    }

    fn unloadable(&self, cause: String) -> String {
        format!("{} cannot be loaded: {cause}", self.code.path.display())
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
