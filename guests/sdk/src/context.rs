//! The call in progress.

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
    path::PathBuf,
    time::Duration,
};

use crate::{
    Error, Json, Level, Model, Place, Result, Value, api, host,
    http::FromReply,
    patch,
    place::touches,
    schema::{Object, Type, object, parse},
};

/// The way to the host: HTTP, settings, what is known of the object, waiting and messages.
#[derive(Default)]
pub struct Context {
    /// The model that this call is about.
    pub(crate) model: Option<&'static Object>,
    /// The latest word on the object, which fills the fields that replies do not carry.
    pub(crate) known: Json,
    pub(crate) prior: Json,
    pub(crate) config: Json,
    pub(crate) changed: Vec<String>,
    /// Whether this is a create that no checkpoint has told anything of yet.
    pub(crate) unrecorded: Cell<bool>,
    pub(crate) renew_in: Cell<Option<u32>>,
    pub(crate) rejected: RefCell<Vec<Error>>,
}

fn decode<T: Value>(json: &Json, subject: &str) -> Result<T> {
    T::from_json(json).map_err(|misfit| misfit.about(subject))
}

fn from_host(text: Result<String, host::types::Error>) -> Result<Json> {
    parse(text.map_err(Error::from_host)?.as_bytes())
}

impl Context {
    /// The plugin's own settings, as the type named in `plugin!(settings = …)`.
    pub fn settings<T: Model>(&self) -> Result<T> {
        decode(&from_host(host::call::settings())?, "the settings")
    }

    /// The endpoint that the user wrote, else the plugin's default.
    pub fn endpoint(&self) -> Option<String> {
        host::call::endpoint()
    }

    /// The [data](crate::Session::data) of the current session, logging in first if need be.
    pub fn session<T: Value>(&self) -> Result<T> {
        decode(&from_host(host::call::session())?, "the session")
    }

    /// For a login step: the text to send in place of `auth.username`, `auth.password` or
    /// `auth.token`, if `plugin!` lists it in `stand_ins` and the user gave one. The host puts in the
    /// secret.
    pub fn stand_in(&self, name: &str) -> Option<String> {
        host::call::stand_in(name)
    }

    /// The stored state. There is none in a create, or in the read of an import.
    pub fn prior<T: Model>(&self) -> Result<Option<T>> {
        decode(&self.prior, "the prior state")
    }

    /// What the user wrote, in a create or an update. Unlike the plan, it has `None` for an optional
    /// and computed field that was left out. Code that also runs in a read or a delete, which have
    /// no configuration, asks for an `Option`.
    pub fn config<T: Value>(&self) -> Result<T> {
        decode(&self.config, "the configuration")
    }

    /// Whether this update changes an attribute, or anything inside it.
    pub fn changed(&self, place: impl Place) -> bool {
        touches(&self.changed, &place.pointer())
    }

    /// The JSON Pointers of what this update changes.
    pub fn changed_paths(&self) -> &[String] {
        &self.changed
    }

    /// This update as a JSON merge patch in the API's names: the fields that change, with null for
    /// those that are no longer set, and every write-only field that has a value.
    pub fn merge_patch(&self) -> Json {
        let ty = Type::Object(self.model.unwrap_or(<()>::OBJECT));
        patch::of_changes(&self.prior, &self.known, &ty, "", &self.changed)
    }

    /// A whole body, as [`Value::to_api`] writes it, with null for each attribute that this update
    /// clears. Many APIs keep a field that they are not sent.
    pub fn with_cleared<T: Model>(&self, value: &T) -> Json {
        let (mut body, plan) = (value.to_api(), value.to_json());
        for place in patch::cleared(&self.prior, &plan, T::OBJECT, "", &self.changed) {
            api::put(&mut body, &place, Json::Null);
        }
        body
    }

    /// Records the object as it is now, so that a later failure leaves it tainted and not orphaned.
    /// In a create, `fetch::<Self>()` on a write does this by itself.
    pub fn checkpoint<T: Model>(&self, state: &T) {
        self.record(state.to_json(), T::TYPE);
    }

    pub(crate) fn record(&self, mut state: Json, ty: &Type) {
        api::remove_fields(&mut state, ty, |field, _| field.write_only);
        if state != object([]) {
            self.unrecorded.set(false);
        }
        host::call::checkpoint(&state.to_string());
    }

    /// In a create, acts as the resource's `idempotency_header`, for a name that is known only now.
    pub fn idempotency_header(&self, name: &str) {
        host::http::idempotency_header(name);
    }

    /// The bytes kept with the object between calls, such as an ETag.
    pub fn private(&self) -> Vec<u8> {
        host::call::get_private()
    }

    /// Keeps bytes with the object. They are stored unencrypted.
    pub fn set_private(&self, bytes: &[u8]) {
        host::call::set_private(bytes);
    }

    /// Keeps a value in the private bytes.
    pub fn remember(&self, value: &impl Value) {
        self.set_private(value.to_json().to_string().as_bytes());
    }

    /// The value that [`remember`](Self::remember) kept. Ask for an `Option` if there may be none.
    pub fn recall<T: Value>(&self) -> Result<T> {
        let bytes = self.private();
        let json = parse(if bytes.is_empty() { b"null" } else { &bytes })?;
        decode(&json, "the private data")
    }

    /// Asks for [`Ephemeral::renew`](crate::Ephemeral::renew) to be called after this long.
    pub fn renew_in(&self, time: Duration) {
        let seconds = u32::try_from(time.as_secs()).unwrap_or(u32::MAX);
        self.renew_in.set(Some(seconds));
    }

    /// Notes what the API was seen to do, for this run's later calls. A note may be lost.
    pub fn note(&self, fact: &str) {
        host::call::note(fact);
    }

    /// Whether an earlier call has [noted](Self::note) this.
    pub fn is_noted(&self, fact: &str) -> bool {
        host::call::is_noted(fact)
    }

    /// Waits for a lock that all calls to this plugin share, and holds it until this call ends.
    pub fn lock(&self, name: &str) -> Result<()> {
        host::call::lock(name).map_err(Error::from_host)
    }

    /// Calls `check` until it returns a value: at once, then after pauses that grow from about
    /// 100 ms to 10 s. Ctrl-C and the operation's timeout end it with an error.
    pub fn poll<T>(&self, mut check: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut attempt = 0;
        loop {
            if let Some(value) = check()? {
                return Ok(value);
            }
            host::wait::backoff(attempt).map_err(Error::from_host)?;
            attempt = attempt.saturating_add(1);
        }
    }

    /// [Polls](Self::poll) until `done` holds.
    pub fn wait_until(&self, mut done: impl FnMut() -> Result<bool>) -> Result<()> {
        self.poll(|| Ok(done()?.then_some(())))
    }

    /// Waits without using CPU time.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        let milliseconds = u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        host::wait::sleep(milliseconds).map_err(Error::from_host)
    }

    /// Shows the user a warning.
    pub fn warn(&self, message: impl Display) {
        host::call::warn(&message.to_string(), None);
    }

    /// Shows the user a warning on an attribute.
    pub fn warn_at(&self, place: impl Place, message: impl Display) {
        host::call::warn(&message.to_string(), Some(&place.pointer()));
    }

    /// Reports a mistake in an attribute and carries on, for a [`Validate`](crate::Validate) hook
    /// that finds several. Any other call fails when it ends.
    pub fn reject(&self, place: impl Place, message: impl Display) {
        let error = Error::new(message).at(place);
        self.rejected.borrow_mut().push(error);
    }

    /// Tells the user how an action is going. In other calls it is logged.
    pub fn progress(&self, message: impl Display) {
        host::call::progress(&message.to_string());
    }

    /// Writes to Terraform's log (`TF_LOG`).
    pub fn log(&self, level: Level, message: impl Display) {
        host::log::log(level, &message.to_string());
    }

    /// Keeps a secret that is in no sensitive attribute out of logs, errors and recordings.
    pub fn conceal(&self, secret: &str) {
        host::call::conceal(secret);
    }

    /// Turns a user's path into the one to read with `std::fs`. Fails unless it is granted.
    pub fn readable(&self, file: &str) -> Result<PathBuf> {
        resolve_file(file, false)
    }

    /// Turns a user's path into the one to write with `std::fs`. Fails unless it is granted.
    pub fn writable(&self, file: &str) -> Result<PathBuf> {
        resolve_file(file, true)
    }

    /// Reads JSON as the API spells it. Unlike [`Value::from_api`], it fills the fields of this
    /// call's own model that the API does not return from the plan, or the prior state and key.
    pub fn decode<T: FromReply>(&self, reply: &Json) -> Result<T> {
        self.decode_as(reply, "the reply")
    }

    pub(crate) fn decode_as<T: FromReply>(&self, reply: &Json, subject: &str) -> Result<T> {
        T::from_reply(reply, self).map_err(|misfit| misfit.about(subject))
    }

    pub(crate) fn fit(&self, reply: &Json, ty: &Type) -> Result<Json> {
        let own = self.own_model(ty).is_some();
        if let Type::Object(model @ Object { union: None, .. }) = ty {
            api::check_recognised(reply, model, own)?;
        }
        api::from_api(reply, ty, if own { &self.known } else { &Json::Null })
    }

    pub(crate) fn own_model(&self, ty: &Type) -> Option<&'static Object> {
        let other = ty.object()?;
        self.model.filter(|model| model.id == other.id)
    }
}

fn resolve_file(file: &str, write: bool) -> Result<PathBuf> {
    let path = host::call::resolve_file(file, write).map_err(Error::from_host)?;
    Ok(path.into())
}
