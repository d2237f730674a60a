//! What the host offers plugins, besides WASI.

use std::{sync::Arc, time::Duration};

use tfwasm_call::{Level, Needs, guest, http as plain};
use tfwasm_gateway::{Conversation, Gateway, Idempotency};
use tfwasm_grants::Unresolved;
use tfwasm_model::{credentials::stand_in, http::Layout};
use wasmtime::{
    Result,
    component::{HasSelf, Linker},
    ensure,
};

use crate::{
    Access, Scope,
    sandbox::State,
    wit::{call, http, log, types, types::Error, wait},
};

const MAX_PRIVATE_BYTES: usize = 1 << 20;
const MAX_CONCEALED_BYTES: usize = 1 << 20;
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_PATH_BYTES: usize = 4 << 10;
const MAX_WARNINGS: usize = 50;
const MAX_LISTINGS: usize = 16;
const MAX_LOCKS: usize = 100;

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    super::bindings::Plugin::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl State {
    fn access(&mut self) -> Result<Arc<Access>, String> {
        match &self.scope {
            Scope::Granted { access, .. } => Ok(access.clone()),
            Scope::Pure => Err("this call must be pure, so it has no settings, network or files".into()),
            Scope::Unknown => {
                self.conversation.findings.needed_unknown_settings = true;
                Err("the plugin's settings are not known until apply".into())
            }
        }
    }

    /// Lends the gateway to `work`.
    pub(crate) async fn online<T, U: From<T>>(
        &mut self,
        work: impl AsyncFnOnce(&Gateway, &mut Conversation) -> Result<T, String>,
    ) -> Result<U, Error> {
        let access = self.access()?;
        let talk = &mut self.conversation;
        let outcome = work(&access.gateway, talk).await;
        let answer = talk.findings.ledger.last().and_then(|last| last.answer.as_ref());
        self.memory.make_room_for(answer.map_or(0, |answer| answer.length));
        let is_anonymous = talk.findings.ledger.last().is_some_and(|last| !last.signed_in);
        if talk.findings.ledger.status().is_some_and(|status| status == 401 || (status == 403 && is_anonymous)) {
            talk.findings.refused.allow_env.extend(access.grants.login_needs.allow_env.iter().cloned());
        }
        self.effects.warnings.extend(talk.warnings.drain(..).map(guest::Error::from));
        Ok(outcome?.into())
    }
}

impl types::Host for State {}

impl call::Host for State {
    async fn settings(&mut self) -> Result<Result<String, Error>> {
        let settings = self.access().and_then(|access| {
            let Access { grants, gateway, manifest, .. } = &*access;
            let settings = match gateway.commons.is_replaying() {
                true => grants.replayed_settings(manifest, |name| gateway.stands_in_for(name)),
                false => grants.settings.clone(),
            };
            settings.map_err(|(problem, needs)| {
                self.conversation.findings.refused.add(&needs);
                problem
            })
        });
        Ok(settings.map_err(Error::from))
    }

    async fn endpoint(&mut self) -> Result<Option<String>> {
        let endpoint = self.access().ok().and_then(|access| access.grants.network.endpoint.clone());
        Ok(endpoint.map(|url| url.as_str().trim_end_matches('/').to_owned()))
    }

    async fn session(&mut self) -> Result<Result<String, Error>> {
        Ok(self.online(async |gateway, talk| gateway.session(talk).await).await)
    }

    async fn stand_in(&mut self, name: String) -> Result<Option<String>> {
        Ok(self.access().is_ok_and(|access| access.gateway.stands_in_for(&name)).then(|| stand_in(&name)))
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

    async fn refused(&mut self) -> Result<()> {
        self.effects.refused = true;
        Ok(())
    }

    async fn lock(&mut self, name: String) -> Result<Result<(), Error>> {
        ensure!(
            self.locks.len() < MAX_LOCKS && name.len() < MAX_MESSAGE_BYTES,
            "it took more than {MAX_LOCKS} locks, or named one at great length"
        );
        let take =
            async { Ok(self.access()?.locks.take(name, &mut self.locks, &self.conversation.call.deadline).await?) };
        Ok(take.await)
    }

    async fn note(&mut self, fact: String) -> Result<()> {
        // A recording must not depend on which call came first.
        if let Ok(access) = self.access()
            && access.gateway.commons.tape.is_none()
            && !self.conversation.has_lagged()
        {
            access.notes.add(&fact);
        }
        Ok(())
    }

    async fn is_noted(&mut self, fact: String) -> Result<bool> {
        Ok(self.access().is_ok_and(|access| access.notes.has(&fact)))
    }

    async fn warn(&mut self, message: String, path: Option<String>) -> Result<()> {
        ensure!(
            message.len() + path.as_ref().map_or(0, String::len) <= MAX_MESSAGE_BYTES,
            "a warning passes the limit of 64 KiB"
        );
        if self.effects.warnings.len() < MAX_WARNINGS {
            self.effects.warnings.push(guest::Error { message, path });
        }
        Ok(())
    }

    async fn progress(&mut self, message: String) -> Result<()> {
        ensure!(message.len() <= MAX_MESSAGE_BYTES, "a progress message passes the limit of 64 KiB");
        match &self.effects.progress {
            // If Terraform stopped listening, the action still runs to its end.
            Some(listener) => drop(listener.send(message).await),
            None => self.conversation.call.journal.log(Level::Info, || message),
        }
        Ok(())
    }

    async fn conceal(&mut self, secret: String) -> Result<()> {
        self.concealed_bytes += secret.len() + 100;
        ensure!(self.concealed_bytes <= MAX_CONCEALED_BYTES, "it concealed more than the limit of 1 MiB");
        match &self.scope {
            Scope::Granted { access, .. } => self.secrets.of(&access.manifest.name).conceal(&secret),
            _ => self.secrets.hide(&secret),
        }
        Ok(())
    }

    async fn resolve_file(&mut self, file: String, write: bool) -> Result<Result<String, Error>> {
        ensure!(file.len() <= MAX_PATH_BYTES, "a file's path passes the limit of 4 KiB");
        let resolved = self.access().and_then(|access| {
            access.grants.folders.resolve(&file, write).map_err(|unresolved| {
                let folder = match unresolved {
                    Unresolved::Ungranted(folder) => folder,
                    Unresolved::Unfit(reason) => return format!("{file} cannot be used: {reason}"),
                };
                let refused = &mut self.conversation.findings.refused;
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
        self.conversation.call.journal.log(level.into(), || message);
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
        Ok(self.conversation.call.deadline.sleep(Duration::from_millis(milliseconds)).await.map_err(Error::from))
    }
}

impl http::Host for State {
    async fn send(&mut self, request: http::Request) -> Result<Result<http::Response, Error>> {
        Ok(self.online(async |gateway, talk| gateway.send(talk, request.into()).await).await)
    }

    async fn query(&mut self, request: http::Request) -> Result<Result<http::Response, Error>> {
        Ok(self.online(async |gateway, talk| gateway.query(talk, request.into()).await).await)
    }

    async fn idempotency_header(&mut self, name: String) -> Result<()> {
        if self.conversation.call.creating.is_some() {
            self.conversation.idempotency = Idempotency::new(Some(name));
        }
        Ok(())
    }

    async fn resend(
        &mut self,
        request: http::Request,
        setback: http::Setback,
    ) -> Result<Result<http::Response, Error>> {
        Ok(self.online(async |gateway, talk| gateway.resend(talk, request.into(), setback.into()).await).await)
    }

    async fn resend_after(
        &mut self,
        request: http::Request,
        milliseconds: u64,
    ) -> Result<Result<http::Response, Error>> {
        let setback = plain::Setback::BusyFor(Duration::from_millis(milliseconds));
        Ok(self.online(async |gateway, talk| gateway.resend(talk, request.into(), setback).await).await)
    }

    async fn query_page(&mut self, request: http::Request) -> Result<Result<http::Response, Error>> {
        Ok(self.online(async |gateway, talk| gateway.query_page(talk, request.into()).await).await)
    }

    async fn read_page(
        &mut self,
        request: http::Request,
        response: http::Response,
        items: String,
        next: http::Paging,
        more: Option<String>,
    ) -> Result<Result<http::Page, Error>> {
        let layout = Layout { items, next: next.into(), more };
        Ok(self.online(async |gateway, talk| gateway.read_page(talk, request.into(), response.into(), &layout)).await)
    }

    async fn listed_in(&mut self, listing: http::Listing) -> Result<()> {
        let listing = plain::Listing::from(listing);
        self.listings += 1;
        let parts = [&listing.id, &listing.id_at, &listing.layout.items].into_iter().chain(&listing.needs);
        let bytes = parts.map(String::len).sum::<usize>() + format!("{:?}", (&listing.request, &listing.layout)).len();
        ensure!(self.listings <= MAX_LISTINGS, "it named more than {MAX_LISTINGS} lists");
        // A large object may need more places than are worth checking, and then gets its own read.
        if let (Ok(access), true) = (self.access(), bytes <= MAX_MESSAGE_BYTES) {
            access.gateway.expect_listed(&mut self.conversation, listing, !self.effects.private.is_empty()).await;
        }
        Ok(())
    }

    async fn fetch_page(
        &mut self,
        request: http::Request,
        items: String,
        next: http::NextPage,
    ) -> Result<Result<http::Page, Error>> {
        let (request, layout) = (plain::Request::from(request), Layout { items, next: next.into(), more: None });
        let fetch = async |gateway: &Gateway, talk: &mut Conversation| {
            let response = gateway.query_page(talk, request.clone()).await?;
            gateway.read_page(talk, request, response, &layout)
        };
        Ok(self.online(fetch).await)
    }
}
