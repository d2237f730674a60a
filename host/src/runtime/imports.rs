//! What the host offers plugins, besides WASI.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use tfwasm_model::http::NextPage;
use wasmtime::{
    Result,
    component::{HasSelf, Linker},
    ensure,
};

use super::{
    Code, Guest, Scope,
    guest::State,
    wit::{call, http, log, login::Expiry, types, types::Error, wait},
};
use crate::{
    gateway::{Caller, Conversation, Gateway, Login, Session},
    log::Level,
    operation::Operation,
    sandbox::{Access, Needs},
    secrets,
};

const MAX_PRIVATE_BYTES: usize = 1 << 20;
const MAX_CONCEALED_BYTES: usize = 1 << 20;
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_PATH_BYTES: usize = 4 << 10;
const MAX_WARNINGS: usize = 50;
const MAX_LOCKS: usize = 100;

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    super::bindings::Plugin::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl State {
    fn access(&self) -> Result<&Arc<Access>, String> {
        match &self.scope {
            Scope::Granted { access, .. } => Ok(access),
            Scope::Pure => Err("this call must be pure, so it has no settings, network or files".into()),
            Scope::Unknown => {
                self.operation.notes().needed_unknown_settings = true;
                Err("the plugin's settings are not known until apply".into())
            }
        }
    }

    /// Lends the gateway to `work`.
    async fn online<T>(
        &mut self,
        work: impl AsyncFnOnce(&Gateway, Caller<'_>, &mut Conversation) -> Result<T, String>,
    ) -> Result<T, Error> {
        let access = self.access()?.clone();
        let logs_in = matches!(self.scope, Scope::Granted { logs_in: true, .. });
        let step = LoginStep { code: self.code.clone(), access };
        let caller = Caller { operation: &self.operation, login: logs_in.then_some(&step as &dyn Login) };
        Ok(work(&step.access.gateway, caller, &mut self.conversation).await?)
    }
}

struct LoginStep {
    code: Arc<Code>,
    access: Arc<Access>,
}

#[async_trait::async_trait]
impl Login for LoginStep {
    async fn log_in(&self, waiting: &Operation) -> Result<(Session, Option<Duration>), String> {
        let operation = Operation::new("login".into(), waiting.stop.clone(), waiting.remaining(), false);
        operation.hold_log();
        let scope = Scope::Granted { access: self.access.clone(), logs_in: false, writes_files: false };
        let mut guest = Guest::new(self.code.clone(), operation, scope, self.access.limits);
        // A task of its own keeps it off the waiting guest's stack and CPU account.
        let running = tokio::spawn(async move { (guest.log_in().await, guest) });
        let (outcome, guest) = running.await.map_err(|cause| cause.to_string())?;
        waiting.notes().refused.add(&guest.operation.notes().refused);
        waiting.notes().status = guest.operation.notes().status;
        let outcome = outcome.inspect_err(|_| waiting.notes().refused.add(&self.access.login_needs));
        let granted = outcome.map_err(|error| format!("login failed: {}", error.message))?;
        let session = Session::new(&granted.headers, granted.data)?;
        let lifetime = match granted.expires {
            Expiry::Never => None,
            Expiry::InSeconds(seconds) => Some(Duration::from_secs(seconds)),
            // If the clocks disagree so much that it seems past, a 401 will tell when it is.
            Expiry::At(time) => {
                let time = chrono::DateTime::parse_from_rfc3339(&time)
                    .map_err(|_| format!("the session's expiry, {time:?}, is not an RFC 3339 time"))?;
                SystemTime::from(time).duration_since(SystemTime::now()).ok()
            }
        };
        Ok((session, lifetime))
    }
}

impl types::Host for State {}

impl call::Host for State {
    async fn settings(&mut self) -> Result<Result<String, Error>> {
        let settings = self.access().and_then(|access| {
            access.settings.clone().map_err(|(problem, needs)| {
                self.operation.notes().refused.add(&needs);
                problem
            })
        });
        Ok(settings.map_err(Error::from))
    }

    async fn endpoint(&mut self) -> Result<Option<String>> {
        let endpoint = self.access().ok().and_then(|access| access.gateway.endpoint());
        Ok(endpoint.map(|url| url.as_str().trim_end_matches('/').to_owned()))
    }

    async fn session(&mut self) -> Result<Result<String, Error>> {
        Ok(self.online(async |gateway, caller, _| gateway.session(caller).await).await)
    }

    async fn get_private(&mut self) -> Result<Vec<u8>> {
        Ok(self.effects.private.clone())
    }

    async fn set_private(&mut self, bytes: Vec<u8>) -> Result<()> {
        ensure!(bytes.len() <= MAX_PRIVATE_BYTES, "its private data passes the limit of 1 MiB");
        self.effects.private = bytes;
        Ok(())
    }

    async fn checkpoint(&mut self, state: String) -> Result<()> {
        self.effects.checkpoint = Some(state);
        Ok(())
    }

    async fn lock(&mut self, name: String) -> Result<Result<(), Error>> {
        ensure!(
            self.locks.len() < MAX_LOCKS && name.len() < MAX_MESSAGE_BYTES,
            "it took more than {MAX_LOCKS} locks, or named one at great length"
        );
        let take = async {
            if !self.locks.contains_key(&name) {
                let lock = self.access()?.lock(&name);
                let guard = self.operation.interruptible(lock.lock_owned()).await?;
                self.locks.insert(name, guard);
            }
            Ok(())
        };
        Ok(take.await)
    }

    async fn warn(&mut self, message: String, path: Option<String>) -> Result<()> {
        ensure!(
            message.len() + path.as_ref().map_or(0, String::len) <= MAX_MESSAGE_BYTES,
            "a warning passes the limit of 64 KiB"
        );
        if self.effects.warnings.len() < MAX_WARNINGS {
            self.effects.warnings.push(Error { message, path });
        }
        Ok(())
    }

    async fn progress(&mut self, message: String) -> Result<()> {
        ensure!(message.len() <= MAX_MESSAGE_BYTES, "a progress message passes the limit of 64 KiB");
        match &self.progress {
            // If Terraform stopped listening, the action still runs to its end.
            Some(listener) => drop(listener.send(message).await),
            None => self.operation.log(Level::Info, || message),
        }
        Ok(())
    }

    async fn conceal(&mut self, secret: String) -> Result<()> {
        self.concealed_bytes += secret.len() + 100;
        ensure!(self.concealed_bytes <= MAX_CONCEALED_BYTES, "it concealed more than the limit of 1 MiB");
        secrets::conceal(&secret);
        Ok(())
    }

    async fn resolve_file(&mut self, file: String, write: bool) -> Result<Result<String, Error>> {
        ensure!(file.len() <= MAX_PATH_BYTES, "a file's path passes the limit of 4 KiB");
        let resolved = self.access().and_then(|access| {
            access.folders.resolve(&file, write).map_err(|folder| {
                let refused = &mut self.operation.notes().refused;
                Needs::note(if write { &mut refused.write_dirs } else { &mut refused.read_dirs }, folder);
                let verb = if write { "write" } else { "read" };
                format!("{file} is not in a folder that the plugin may {verb}. It needs a granted folder other than the root module's own")
            })
        });
        Ok(resolved.map_err(Error::from))
    }
}

impl log::Host for State {
    async fn log(&mut self, level: log::Level, message: String) -> Result<()> {
        let level = match level {
            log::Level::Trace => Level::Trace,
            log::Level::Debug => Level::Debug,
            log::Level::Info => Level::Info,
            log::Level::Warn => Level::Warn,
            log::Level::Error => Level::Error,
        };
        self.operation.log(level, || message);
        Ok(())
    }
}

impl wait::Host for State {
    async fn backoff(&mut self, attempt: u32) -> Result<Result<(), Error>> {
        // Slow growth keeps the time lost after the object is ready to a fifth of the wait.
        let pause = (100.0 * 1.2f64.powi(attempt.min(100) as i32)).min(10_000.0);
        self.sleep(pause as u64).await
    }

    async fn sleep(&mut self, milliseconds: u64) -> Result<Result<(), Error>> {
        Ok(self.operation.sleep(Duration::from_millis(milliseconds)).await.map_err(Error::from))
    }
}

impl http::Host for State {
    async fn send(&mut self, request: http::Request) -> Result<Result<http::Response, Error>> {
        Ok(self.online(async |gateway, caller, talk| gateway.send(caller, talk, request).await).await)
    }

    async fn resend(
        &mut self,
        request: http::Request,
        setback: http::Setback,
    ) -> Result<Result<http::Response, Error>> {
        Ok(self.online(async |gateway, caller, talk| gateway.resend(caller, talk, request, setback).await).await)
    }

    async fn fetch_page(
        &mut self,
        request: http::Request,
        items: String,
        next: http::NextPage,
    ) -> Result<Result<http::Page, Error>> {
        let next = match next {
            http::NextPage::Link => NextPage::Link,
            http::NextPage::Url(pointer) => NextPage::Url(pointer),
            http::NextPage::Number(parameter) => NextPage::Number(parameter),
            http::NextPage::Cursor((pointer, parameter)) => NextPage::Cursor { pointer, parameter },
        };
        Ok(self
            .online(async |gateway, caller, talk| gateway.fetch_page(caller, talk, request, &items, &next).await)
            .await)
    }
}
