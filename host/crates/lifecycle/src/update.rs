//! Updating an object. It stays the same object, and no change counts that the server may not hold.

use tfwasm_call::{Brief, Diagnostic, Exchange, Ledger, Purpose, Report, guest::Change};
use tfwasm_model::{Value, reconcile::storable};

use crate::{
    apply::{Work, Written},
    evidence::Seen,
    invocation::Invocation,
    private::Private,
};

/// The last write whose reply was no sign of success, unless it was repeated with a better one.
fn doubted(ledger: &Ledger) -> Option<&Exchange> {
    let is_last_of_its_kind = |(position, write): &(usize, &Exchange)| {
        !ledger[position + 1..]
            .iter()
            .any(|later| later.is_write && later.url == write.url && later.method == write.method)
    };
    ledger
        .iter()
        .enumerate()
        .filter(|(_, write)| write.is_unconvincing())
        .rfind(is_last_of_its_kind)
        .map(|(_, write)| write)
}

impl Work<'_> {
    /// Fails only if there is nothing new to store.
    pub async fn update(&self, report: &mut Report) -> Result<Written, Diagnostic> {
        let Work { subject, prior, planned, config, private, timeout } = self;
        let inputs = [prior, planned, config];
        let brief =
            Brief { timeout: *timeout, lag: subject.lag(), ..subject.brief("update", Purpose::Changing, &inputs) };
        let mut call = subject.enter("update", brief)?;
        call.guest.effects().private = private.data();
        let ((plan, config), key) = (self.arguments(), subject.key_of(prior).to_json(&subject.key_type));
        let change = Change { key, prior: subject.json(prior), plan, config, changed: private.changed.clone() };
        let result = call.guest.update(subject.name(), change).await;
        let result = call.finish(result, report).and_then(|text| self.decode(&call, &text));
        let checkpoint = call.guest.effects().checkpoint.take().and_then(|text| self.partial_state(&text));
        let private = private.clone().lasting().after(&mut call);
        let outcome = match result {
            Ok(returned) => self.confirm(returned, &call, private.clone(), report).await,
            Err(fault) => Err(match doubted(call.ledger()) {
                Some(write) => fault.quoting(write, subject.secrets()),
                None => fault,
            }),
        };
        let fault = match outcome {
            Ok(written) => return Ok(written),
            Err(fault) => fault,
        };
        // Without this, the next refresh could find the old key gone, and forget the object.
        let may_have_landed = call.ledger().iter().any(Exchange::may_have_landed);
        let renamed = self.prior_with_planned_key().filter(|_| may_have_landed);
        let is_adrift = may_have_landed && checkpoint.is_none() && !subject.key_of(planned).is_known();
        if checkpoint.is_none() && renamed.is_none() && !is_adrift {
            return Err(fault);
        }
        report.push(fault);
        let renamed =
            renamed.map_or(private.renamed.clone(), |state| subject.key_of(&state).to_json(&subject.key_type));
        let due = if is_adrift { Private::ADRIFT } else { private.due };
        let private = Private { appears_by: subject.moment(subject.lag()), renamed, due, ..private };
        Ok(Written { state: checkpoint.unwrap_or_else(|| prior.clone()), private })
    }

    async fn confirm(
        &self,
        mut returned: Value,
        call: &Invocation<'_>,
        private: Private,
        report: &mut Report,
    ) -> Result<Written, Diagnostic> {
        let subject = self.subject;
        if subject.plugin.api().is_replayed {
            return Ok(self.settle(self.await_result(returned, call, &private, report).await, call, private, report));
        }
        self.check_key(&returned, call, &private).await?;
        let Some(write) = doubted(call.ledger()) else {
            return Ok(self.settle(self.await_result(returned, call, &private, report).await, call, private, report));
        };
        let unconfirmed = |why: &str| call.failure(write.quoted(subject.secrets())).and(why);
        let tail = subject.tail(&returned);
        let names_it = write.success().is_some_and(|answer| {
            !answer.denies() && (!answer.looks_refused() || tail.is_some_and(|tail| tail.is_in(answer)))
        });
        if !names_it && subject.readable(&self.prior) == subject.readable(&storable(&self.planned, &subject.root.ty)) {
            return Err(unconfirmed(
                "The API never returns what was changed, so no read can show that it took the change.",
            ));
        }
        // What is under the new name may be another team's, and be why the rename was refused.
        if !subject.rekeyed(&self.prior, &returned).is_empty() && !self.has_left_its_key(call, &private).await {
            return Err(unconfirmed("No read shows that the object has left its old name."));
        }
        returned = match self.read_back(self.check(&returned, &private), report).await {
            Ok(Some(found)) => found,
            _ => return Err(unconfirmed("No read could show that the change was made, so the state stays as it was.")),
        };
        // No lag explains a change that the API has turned down in so many words.
        let comparison = match write.success().is_some_and(|answer| answer.denies()) {
            true => self.compare(&returned, report).await,
            false => self.await_result(returned, call, &private, report).await.0,
        };
        if !names_it && comparison.mismatches.len() + comparison.unmoved.len() > 0 {
            return Err(unconfirmed("A read shows that the change was not made."));
        }
        Ok(self.settle((comparison, true), call, private, report))
    }

    /// Refuses a key that the plan did not foresee, unless the object is no longer where it was expected.
    async fn check_key(&self, returned: &Value, call: &Invocation<'_>, private: &Private) -> Result<(), Diagnostic> {
        let Work { subject, prior, planned, .. } = self;
        let Some(&part) = subject.rekeyed(prior, returned).first() else { return self.check_id(returned, call) };
        let is_foreseen = subject.rekeyed(planned, returned).is_empty();
        let fits = || async { self.compare(returned, &mut Report::new()).await.mismatches.is_empty() };
        // With a key that the plan left open, only the other values tell whose object this is.
        if (is_foreseen && subject.key_of(planned).is_known()) || fits().await {
            return self.check_id(returned, call);
        }
        for expected in [Some(prior.clone()), self.prior_with_planned_key()].into_iter().flatten() {
            let seen = subject.observe(self.check(&expected, private), &mut Report::new()).await;
            let has_left = |seen: &Seen<'_>| seen.is_gone() || subject.rekeyed(&seen.state, returned).is_empty();
            if !seen.is_ok_and(|seen| has_left(&seen)) {
                return Err(subject.another_object(part, call));
            }
        }
        Ok(())
    }

    fn check_id(&self, returned: &Value, call: &Invocation<'_>) -> Result<(), Diagnostic> {
        let subject = self.subject;
        let other = subject.lasting_id().filter(|_| subject.has_same_id(&self.planned, returned) == Some(false));
        other.map_or(Ok(()), |id| Err(subject.another_object(id, call)))
    }

    async fn has_left_its_key(&self, call: &Invocation<'_>, private: &Private) -> bool {
        let (mut patience, private) = (self.subject.patience(), private.clone().caught_up());
        loop {
            match self.subject.observe(self.check(&self.prior, &private), &mut Report::new()).await {
                Ok(seen) if seen.is_gone() || !self.subject.rekeyed(&self.prior, &seen.state).is_empty() => {
                    return true;
                }
                Ok(_) if patience.pause(call).await.unwrap_or(false) => {}
                _ => return false,
            }
        }
    }

    /// None unless the plan gives the object another key.
    fn prior_with_planned_key(&self) -> Option<Value> {
        let Work { subject, prior, planned, .. } = self;
        Some(subject.with_key(prior, &subject.key_of(planned)))
            .filter(|renamed| renamed.is_known() && !subject.rekeyed(prior, renamed).is_empty())
    }
}
