//! Reading an object, and believing that it is gone only on evidence.

use std::time::Duration;

use tfwasm_call::{Brief, Diagnostic, Exchange, Purpose, Report, text::indented};
use tfwasm_model::{Path, Problem, Undeclared, Value, parse_json};

use super::witness::{self, Shape};
use crate::{Subject, invocation::Invocation, private::Private};

/// How often the answers may change between a 404 and its second look.
const MAX_SECOND_LOOKS: usize = 3;

/// An object to read.
#[derive(Clone, Copy)]
pub struct Sought<'a> {
    /// All that is known of it.
    pub state: &'a Value,
    pub private: &'a Private,
    pub timeout: Duration,
    /// The read is the host's idea, and so no part of a recording.
    pub is_check: bool,
    /// The item of a list may answer it.
    pub may_use_lists: bool,
}

/// What one read gave.
pub struct Seen<'a> {
    pub call: Invocation<'a>,
    /// As the plugin returned it. Null if it says that the object is gone.
    pub state: Value,
}

impl Seen<'_> {
    /// The failing exchange on which a "gone" rests. A soft delete, or a search that finds nothing, has none.
    fn absence(&self) -> Option<Exchange> {
        let failures = || self.call.ledger().iter().filter(|exchange| exchange.success().is_none());
        // After a 404, a plugin may check its login at a path for which that lacks the scope.
        let lacks_scope = |it: &Exchange| it.signed_in && it.answer.as_ref().is_some_and(|answer| answer.status == 403);
        failures().rfind(|failure| !lacks_scope(failure)).or_else(|| failures().next_back()).cloned()
    }

    pub fn is_gone(&self) -> bool {
        self.state.is_null()
    }
}

impl Subject {
    /// Asks the plugin, and takes its word.
    pub(crate) async fn read(&self, sought: Sought<'_>, report: &mut Report) -> Result<Seen<'_>, Diagnostic> {
        let Sought { state, private, timeout, is_check, may_use_lists } = sought;
        let (key, prior, inputs) = (self.key_of(state), (!private.stub).then(|| self.json(state)), [state]);
        let (mut call, result) = loop {
            let listable = may_use_lists.then(|| self.listable(state));
            let brief = Brief { timeout, is_check, listable, ..self.brief("read", Purpose::Reading, &inputs) };
            let mut call = self.enter("read", brief)?;
            call.guest.effects().private = private.data();
            let result = call.guest.read(self.name(), &key.to_json(&self.key_type), prior.as_deref()).await;
            // A list answers for each object once at most, so this ends.
            if !call.guest.findings().is_from_list {
                break (call, result);
            }
            if self.leaves_as_stored(sought, &mut call, &result).await {
                call.finish(result, report)?;
                self.memory.witnesses.note_found(call.ledger());
                return Ok(Seen { call, state: state.clone() });
            }
        };
        let Some(text) = call.finish(result, report)? else { return Ok(Seen { call, state: Value::Null }) };
        let mut returned = call.decode_object(&text)?;
        if self.has_key() && returned == Value::blank(self.attributes()) {
            let problem = "is empty, where an object that is gone must be reported as gone";
            return Err(call.invalid(&[Problem::new(Path::default(), problem)]));
        }
        self.complete_key(&mut returned, &key);
        if !private.is_unread() {
            self.check_same_object(state, &returned, &call)?;
        }
        self.memory.witnesses.note_found(call.ledger());
        Ok(Seen { call, state: returned })
    }

    /// Reads an object. If the result says that it is gone, it is.
    pub(crate) async fn observe(&self, sought: Sought<'_>, report: &mut Report) -> Result<Seen<'_>, Diagnostic> {
        let seen = self.observe_at_key(sought, report).await?;
        let new_key = parse_json(sought.private.renamed.as_bytes()).ok().filter(|_| seen.is_gone());
        let Some(key) = new_key.and_then(|json| Value::from_json(&json, &self.key_type, Undeclared::Drop).ok()) else {
            return Ok(seen);
        };
        let there = self.observe_at_key(Sought { state: &self.with_key(sought.state, &key), ..sought }, report).await?;
        Ok(if self.has_same_id(sought.state, &there.state) == Some(false) { seen } else { there })
    }

    async fn observe_at_key(&self, sought: Sought<'_>, report: &mut Report) -> Result<Seen<'_>, Diagnostic> {
        let mut patience = self.patience_until(sought.private.appears_by);
        let mut seen = self.read(sought, report).await?;
        // After a rename in doubt, finding the old key may be lag too.
        let is_open = |seen: &Seen<'_>| {
            seen.is_gone() || !sought.private.renamed.is_empty() || sought.private.due == Private::ADRIFT
        };
        while is_open(&seen) && !seen.call.ledger().is_empty() && patience.pause(&seen.call).await? {
            seen = self.read(sought, report).await?;
        }
        if !seen.is_gone() || self.plugin.api().is_replayed {
            return Ok(seen);
        }
        if sought.private.due > self.moment(Duration::ZERO) {
            return Err(still_due(&seen.call, sought.private));
        }
        self.second_look(seen, sought).await
    }

    /// As [`Self::observe`], for a name that is expected to be free. None if the 404 has no witness.
    pub(super) async fn look(&self, sought: Sought<'_>) -> Result<Option<Seen<'_>>, Diagnostic> {
        let seen = self.read(sought, &mut Report::new()).await?;
        if !seen.is_gone() || seen.absence().is_some_and(|absence| self.memory.witnesses.is_familiar(&absence)) {
            return Ok(Some(seen));
        }
        // An API with no list has no witness for its first object, and must still be able to make it.
        let is_plausible = seen
            .absence()
            .and_then(|absence| absence.answer)
            .is_some_and(|answer| answer.is_not_found() && !answer.is_page);
        match self.second_look(seen, sought).await {
            Err(_) if is_plausible => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Finds a witness, and reads again: whatever stood in the API's place may have left just before it.
    async fn second_look<'a>(&'a self, mut seen: Seen<'a>, sought: Sought<'_>) -> Result<Seen<'a>, Diagnostic> {
        let (api, mut witnessed, mut looks) = (self.plugin.api(), None, 0);
        loop {
            let is_believed = !seen.is_gone() || api.trusts_not_found;
            let (false, Some(last)) = (is_believed, seen.call.ledger().last().cloned()) else { return Ok(seen) };
            // An import looks for what may never have been there, and no state is at stake.
            if sought.private.stub && !sought.is_check {
                return Ok(seen);
            }
            if sought.private.signed_in && !seen.call.ledger().iter().any(|exchange| exchange.signed_in) {
                let why = "This request had no credentials, and the object was last read with them. Set them again.";
                return Err(self.unproven(&seen.call, &last, why));
            }
            let Some(absence) = seen.absence() else { return Ok(seen) };
            let answer =
                absence.answer.as_ref().filter(|answer| answer.status < 500 && !matches!(answer.status, 401 | 429));
            let Some(shape) = answer.map(Shape::of).filter(|_| looks < MAX_SECOND_LOOKS) else {
                return Err(self.unproven(&seen.call, &absence, "That does not say whether the object exists."));
            };
            if witnessed.as_ref() == Some(&shape) || witness::within_call(seen.call.ledger(), &absence, &api) {
                self.memory.witnesses.confirm(&absence);
                return Ok(seen);
            }
            let witness = self.memory.witnesses.find(&mut *seen.call.guest, &absence, &api).await;
            let again = self.read(Sought { is_check: true, may_use_lists: false, ..sought }, &mut Report::new()).await;
            if let Err(tried) = witness
                && again.as_ref().ok().is_none_or(Seen::is_gone)
            {
                let tried = tried.map_or(String::new(), |tried| format!(" {}", tried.quoted(self.secrets())));
                let why = format!(
                    "Nothing shows that the API itself said so: it may be a gateway, or a wrong endpoint or login.{tried}"
                );
                return Err(self.unproven(&seen.call, &absence, &why));
            }
            (seen, witnessed, looks) = (again?, Some(shape), looks + 1);
        }
    }

    fn unproven(&self, call: &Invocation<'_>, absence: &Exchange, why: &str) -> Diagnostic {
        let summary = format!("Cannot tell whether {} is gone", self.type_name);
        Diagnostic::error(summary, absence.quoted(call.subject.secrets()))
            .and(why)
            .and(
                "The object stays in the state. If it is really gone, remove it with `terraform state rm`. If this API \
                 always answers so, name a path that proves it is up as `witness`, or add this to the plugin's block:",
            )
            .and(&indented("http { trust_not_found = true }"))
    }
}

fn still_due(call: &Invocation<'_>, private: &Private) -> Diagnostic {
    let cause = match private.due {
        Private::ADRIFT => "The object is not where it was, and an update that failed may have renamed it.",
        Private::NEVER_SEEN => {
            "The API accepted the create, but the id that it gave has never led to an object. It may be a job's id."
        }
        _ => {
            "The create was cut off while the API was still at work, and the object has not appeared yet. Try again later."
        }
    };
    call.failure(cause).and(
        "The object stays in the state, so that no second one is made. If it will never appear under this id, remove it \
         with `terraform state rm`, and import the object if there is one.",
    )
}
