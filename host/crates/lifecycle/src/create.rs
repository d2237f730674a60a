//! Creating an object. Only one that the API says this call made reaches the state.

use tfwasm_call::{Answer, Brief, Creating, Diagnostic, Exchange, Purpose, Remedy, Report, Tail, locked};
use tfwasm_model::Value;

use crate::{
    apply::{Work, Written},
    invocation::Invocation,
    private::Private,
};

/// A create whose call has ended.
struct Attempt<'a> {
    work: &'a Work<'a>,
    call: Invocation<'a>,
    /// Before the write, there was certainly no such object.
    seen_absent: bool,
    private: Private,
    /// The end of the create's time.
    due: u64,
}

impl Work<'_> {
    /// Fails only if there is nothing to store.
    pub async fn create(&self, report: &mut Report) -> Result<Written, Diagnostic> {
        let Work { subject, prior, planned, config, timeout, .. } = self;
        let _turn = match subject.claim(planned) {
            Some(claim) => Some(subject.memory.turns.take(claim).await),
            None => None,
        };
        let (seen_absent, due) = (subject.look_before(planned).await?, subject.moment(*timeout));
        let creating = Some(Creating { idempotency_header: subject.declared.idempotency_header.clone(), seen_absent });
        let inputs = [prior, planned, config];
        let brief = Brief {
            timeout: *timeout,
            creating,
            lag: subject.lag(),
            ..subject.brief("create", Purpose::Changing, &inputs)
        };
        let (mut call, (plan, config)) = (subject.enter("create", brief)?, self.arguments());
        let result = call.guest.create(subject.name(), &plan, &config).await;
        let result = call.finish(result, report);

        // Reading the result shows which secrets it holds, and those must not stay in the private bytes.
        let result = result.map(|text| (self.decode(&call, &text), text));
        let checkpoint = call.guest.effects().checkpoint.take().and_then(|text| self.partial_state(&text));
        let private = Private { appears_by: subject.moment(subject.lag()), ..Private::default() }.after(&mut call);
        let attempt = Attempt { work: self, call, seen_absent, private, due };
        let written = match result {
            Ok((Ok(returned), _)) => match attempt.confirm(returned, checkpoint.as_ref()).await {
                Ok(returned) => attempt.succeed(returned, report).await,
                Err((fault, known)) => attempt.fail(fault, known, report).await?,
            },
            // Even an invalid result may say which object was made.
            Ok((Err(fault), text)) => attempt.fail(fault, self.partial_state(&text).or(checkpoint), report).await?,
            Err(fault) => attempt.fail(fault, checkpoint, report).await?,
        };
        if subject.has_key() {
            locked(&subject.memory.created).insert(subject.key_of(&written.state), written.state.clone());
        }
        Ok(written)
    }
}

impl Attempt<'_> {
    /// Checks that the result is the object that this call made. If not, it gives what is known of that one.
    #[expect(clippy::result_large_err, reason = "once for each create")]
    async fn confirm(&self, returned: Value, checkpoint: Option<&Value>) -> Result<Value, (Diagnostic, Option<Value>)> {
        let (Work { subject, planned, .. }, ledger) = (self.work, self.call.ledger());
        if let Some((part, known)) = self.mix_up(&returned, checkpoint) {
            return Err((subject.another_object(part, &self.call), known));
        }
        // A read may have shown the object that had this key before.
        let is_newer = |made: &&Value| {
            subject.rekeyed(made, &returned).is_empty() && subject.has_same_id(made, &returned) == Some(false)
        };
        let returned =
            checkpoint.filter(is_newer).filter(|_| self.work.may_have_predecessor()).cloned().unwrap_or(returned);
        let tail = subject.tail(&returned);
        let is_hollow = |write: &Exchange| {
            let names_it = |answer: &Answer, tail: &Tail| {
                tail.is_in(answer) || (!answer.looks_refused() && !tail.may_come_from(planned))
            };
            let stands = write
                .success()
                .filter(|answer| !answer.denies())
                .zip(tail.as_ref())
                .is_some_and(|(answer, tail)| names_it(answer, tail));
            write.is_unconvincing() && !stands
        };
        let taken =
            || ledger.iter().filter(|write| write.is_write && write.answer.as_ref().is_some_and(Answer::is_success));
        let doubted = taken().next_back().filter(|_| taken().all(is_hollow) && !subject.plugin.api().is_replayed);
        let Some(doubted) = doubted else { return Ok(returned) };
        // Equal values alone never prove that an object is ours.
        let says_created = doubted.answer.as_ref().is_some_and(|answer| answer.status == 201 && !answer.denies());
        let may_be_ours = self.seen_absent || ledger.saw_absence() || says_created || !subject.has_key();
        if may_be_ours
            && doubted.may_have_landed()
            && let Ok(Some(found)) =
                self.work.read_back(self.work.check(&returned, &self.private), &mut Report::new()).await
            && subject.breaks_claim(planned, &found).is_none()
        {
            return Ok(found);
        }
        Err((
            self.call.failure(doubted.quoted(subject.secrets())).and("That does not show that the object was made."),
            None,
        ))
    }

    /// The attribute by which the result is another object than the one that was made, and that one if it is known.
    fn mix_up(&self, returned: &Value, checkpoint: Option<&Value>) -> Option<(usize, Option<Value>)> {
        let (subject, ledger) = (self.work.subject, self.call.ledger());
        let last = ledger.last().filter(|last| !last.was_redirected())?;
        let statuses = || ledger.iter().filter(|exchange| exchange.is_write).filter_map(Exchange::success);
        // After a 202, the first id may have been a job's.
        if let Some(made) = checkpoint.filter(|_| !last.is_write && statuses().all(|answer| answer.status != 202))
            && subject.tail(made).is_some_and(|tail| tail.is_asked_by(last))
            && let Some(&part) = subject.rekeyed(made, returned).first()
        {
            return Some((part, Some(made.clone())));
        }
        self.foreign_part(returned).map(|part| (part, None))
    }

    /// The chosen key or `unique` attribute in which a reply is not what was planned.
    fn foreign_part(&self, returned: &Value) -> Option<usize> {
        let (Work { subject, planned, .. }, ledger) = (self.work, self.call.ledger());
        let is_strict = |part: &usize| subject.attributes()[*part].equal.is_empty();
        // A server may rewrite the name of what it says it has made.
        let made_it =
            |answer: &Answer| answer.status == 201 && subject.tail(returned).is_some_and(|tail| tail.is_in(answer));
        let is_rewritten = || ledger.is_empty() || ledger.iter().filter_map(Exchange::success).any(made_it);
        let renamed = subject.rekeyed(planned, returned).into_iter().find(is_strict).filter(|_| !is_rewritten());
        subject.breaks_claim(planned, returned).or(renamed)
    }

    async fn succeed(self, returned: Value, report: &mut Report) -> Written {
        let Attempt { work, call, private, .. } = &self;
        let subject = work.subject;
        let (mut returned, mut is_proven, mut was_read) = (returned, true, false);
        if subject.is_only_promised(&returned, &work.planned, call.ledger()) && !subject.plugin.api().is_replayed {
            let private = Private { due: Private::NEVER_SEEN, ..private.clone() };
            match work.read_back(work.check(&returned, &private), &mut Report::new()).await {
                Ok(Some(found)) if work.compare(&found, report).await.mismatches.is_empty() => {
                    (returned, was_read) = (found, true)
                }
                Ok(Some(_)) => {}
                _ => is_proven = false,
            }
        }
        let (comparison, has_read) = work.await_result(returned, call, private, report).await;
        let mut written = work.settle((comparison, has_read || was_read), call, private.clone(), report);
        if !is_proven {
            written.private.due = Private::NEVER_SEEN;
            let detail = "The API accepted the create, but its id has not led to the object yet. Until it does, a plan \
                          stops with an error, so that no second object is made.";
            report.push(Diagnostic::warning(format!("{} has not appeared", subject.type_name), detail));
        }
        written
    }

    async fn fail(
        mut self,
        mut fault: Diagnostic,
        known: Option<Value>,
        report: &mut Report,
    ) -> Result<Written, Diagnostic> {
        let is_refusal = self.call.guest.effects().refused;
        let (Work { subject, planned, .. }, ledger) = (self.work, self.call.ledger());
        if let Some(state) = known.filter(|state| {
            self.foreign_part(state).is_none() && subject.was_named(state, planned, ledger, self.seen_absent)
        }) {
            let is_accepted = ledger
                .iter()
                .filter(|exchange| exchange.is_write)
                .filter_map(Exchange::success)
                .any(|answer| answer.status == 202);
            let was_cut_off = self.call.guest.deadline().check().is_err()
                || ledger.last().is_some_and(|last| last.success().is_none());
            // The plugin gave up on an id that led nowhere, and so may have been a job's.
            let is_unfound = self.call.guest.deadline().check().is_ok()
                && ledger.last().is_some_and(Exchange::is_not_found)
                && subject.tail(&state).is_some_and(|tail| !tail.may_come_from(planned));
            if subject.was_read_back(&state, ledger) && !self.work.may_have_predecessor() {
                self.private.appears_by = 0;
            } else if is_accepted && is_unfound {
                self.private.due = Private::NEVER_SEEN;
            } else if is_accepted && was_cut_off {
                self.private.due = self.due;
            }
            report.push(fault.with(Remedy::Tainted));
            return Ok(Written { state, private: self.private });
        }
        // A refusal of a retry says nothing of the attempt before it.
        let landed = ledger.iter().rfind(|write| write.in_doubt || (write.may_have_landed() && !is_refusal));
        if let Some(write) = ledger.iter().rfind(|write| write.is_unconvincing()).filter(|_| !is_refusal) {
            fault = fault.quoting(write, subject.secrets());
        }
        let Some(request) = landed.map(ToString::to_string) else { return Err(fault) };
        let found = if self.seen_absent { subject.look_after(planned, &self.call).await } else { None };
        let Some(found) = found else { return Err(fault.with(Remedy::MayExist(request))) };
        Ok(self.recover(&found, fault, report).await)
    }

    /// Keeps the object that a write in doubt made. It is whole unless it lacks something that only a reply gives.
    async fn recover(self, found: &Value, fault: Diagnostic, report: &mut Report) -> Written {
        let Attempt { work, call, private, .. } = self;
        let comparison = work.compare(found, report).await;
        let mut is_whole = comparison.mismatches.is_empty();
        comparison.state.each_field(&work.subject.root.ty, &mut |a, field| {
            is_whole &= !(a.unreturned && a.computed && field.is_null())
        });
        if !is_whole {
            report.push(fault.with(Remedy::Tainted));
            return Written { state: comparison.state, private };
        }
        let appears_by = private.appears_by;
        let written = work.settle((comparison, true), &call, private, report);
        // A list may be ahead of a read.
        Written { private: Private { appears_by, ..written.private }, ..written }
    }
}
