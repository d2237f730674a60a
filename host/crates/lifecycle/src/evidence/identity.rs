//! Whether a reply is about the object that was meant.

use tfwasm_call::{Answer, Diagnostic, Exchange, Ledger, Tail};
use tfwasm_model::{Type, Value, formless};

use crate::{Subject, invocation::Invocation};

/// Whether a reply repeats any text of the plan, as the object would, and a job would not.
fn echoes(answer: &Answer, plan: &Value) -> bool {
    match plan.as_str() {
        Some(text) => !text.is_empty() && Tail::of(text).is_in(answer),
        None => plan.children().any(|child| echoes(answer, child)),
    }
}

impl Subject {
    /// That of the key's computed part, else of its last.
    pub(crate) fn tail(&self, state: &Value) -> Option<Tail> {
        let parts = self
            .key
            .iter()
            .filter_map(|&index| Some((self.attributes()[index].computed, Tail::of_value(state.at(index))?)));
        parts.max_by_key(|(computed, _)| *computed).map(|(_, tail)| tail)
    }

    /// The parts of the key that both have, and in which they differ by more than form.
    pub(crate) fn rekeyed(&self, before: &Value, after: &Value) -> Vec<usize> {
        let differs = |index: &usize| {
            let [before, after] = [before, after].map(|state| state.at(*index));
            before != after
                && before.is_known()
                && !before.is_empty()
                && formless(before, &Type::String) != formless(after, &Type::String)
        };
        self.key.iter().copied().filter(differs).collect()
    }

    /// The position of an `id` that the API gives once and for all.
    pub(crate) fn lasting_id(&self) -> Option<usize> {
        self.attributes().iter().position(|a| a.name == "id" && a.computed && a.stable == Some(true))
    }

    /// None unless both have such an id, beside their key.
    pub(crate) fn has_same_id(&self, left: &Value, right: &Value) -> Option<bool> {
        let index = self.lasting_id()?;
        let id = |state: &Value| Tail::of_value(state.at(index)).filter(|id| !id.may_come_from(&self.key_of(state)));
        Some(id(left)? == id(right)?)
    }

    /// Refuses a read that gives another key, unless the API said by a redirect that the object has moved.
    pub(super) fn check_same_object(
        &self,
        asked: &Value,
        returned: &Value,
        call: &Invocation<'_>,
    ) -> Result<(), Diagnostic> {
        let (attributes, ledger) = (self.attributes(), call.ledger());
        let is_fixed = |index: usize| attributes[index].computed && attributes[index].stable == Some(true);
        let is_foreign = |index: &usize| {
            let was_asked_for = |tail: Tail| ledger.iter().any(|exchange| tail.is_asked_by(exchange));
            // The plugin or the server may have spellings of their own, and a name may change under a lasting id.
            let may_differ = !attributes[*index].equal.is_empty() || self.has_same_id(asked, returned) == Some(true);
            is_fixed(*index) || (!may_differ && Tail::of_value(asked.at(*index)).is_some_and(was_asked_for))
        };
        match self.rekeyed(asked, returned).into_iter().find(is_foreign) {
            Some(index) if !ledger.iter().any(Exchange::was_redirected) => Err(self.another_object(index, call)),
            _ => Ok(()),
        }
    }

    pub(crate) fn another_object(&self, part: usize, call: &Invocation<'_>) -> Diagnostic {
        let name = &self.attributes()[part].name;
        let source = call.ledger().last().map_or("The plugin".into(), ToString::to_string);
        call.failure(format!(
            "{source} answered with another object: its {name} is not the one that was asked for. The state keeps the key \
             that it had. Try again; if the object really has a new {name}, remove it with `terraform state rm` and import it."
        ))
    }

    /// Whether the API said that this call made `state`. A key from the plan alone may be someone else's.
    pub(crate) fn was_named(&self, state: &Value, planned: &Value, ledger: &Ledger, seen_absent: bool) -> bool {
        let Some(first) = ledger.iter().position(|exchange| exchange.is_write) else { return true };
        let writes = || ledger.iter().filter(|exchange| exchange.is_write);
        let mut accepted = writes().filter(|write| !write.is_unconvincing()).filter_map(Exchange::success).peekable();
        let was_found = ledger[first..].iter().any(|read| !read.is_write && read.success().is_some());
        if (seen_absent || ledger.saw_absence())
            && (accepted.peek().is_some() || (was_found && writes().any(Exchange::may_have_landed)))
        {
            return true;
        }
        match self.tail(state) {
            Some(tail) if tail.may_come_from(planned) => {
                let says_created = |write: &Exchange| {
                    write.answer.as_ref().is_some_and(|answer| answer.status == 201 && !answer.denies())
                };
                writes().any(says_created) || accepted.any(|answer| tail.is_in(answer))
            }
            Some(_) => true,
            None => accepted.peek().is_some(),
        }
    }

    /// Whether all that the call knows of `state` is an id in a 202, which may as well be a job's.
    pub(crate) fn is_only_promised(&self, state: &Value, planned: &Value, ledger: &Ledger) -> bool {
        let promise = ledger
            .last()
            .filter(|last| last.is_write)
            .and_then(Exchange::success)
            .filter(|answer| answer.status == 202);
        promise
            .zip(self.tail(state))
            .is_some_and(|(answer, tail)| !tail.may_come_from(planned) && !echoes(answer, planned))
    }

    /// Whether the call read the object after its last write.
    pub(crate) fn was_read_back(&self, state: &Value, ledger: &Ledger) -> bool {
        let mut reads = ledger.iter().rev().take_while(|exchange| !exchange.is_write);
        let tail = self.tail(state);
        reads
            .any(|read| read.success().is_some() && tail.as_ref().is_none_or(|tail| *tail == Tail::of(read.url.path())))
    }
}
