//! Deleting an object. It leaves the state only once the API has said so, or a read has shown it.

use std::time::Duration;

use tfwasm_call::{Diagnostic, Exchange, Ledger, Purpose, Report, locked};
use tfwasm_model::{Value, reconcile};

use crate::{
    Subject,
    evidence::{Seen, Sought},
    invocation::Invocation,
    private::Private,
};

/// The exchange on which a delete's success rests, unless that is a plain success.
fn doubted(ledger: &Ledger) -> Option<&Exchange> {
    let last = |wanted: fn(&Exchange) -> bool| ledger.iter().rfind(|exchange| wanted(exchange));
    let decisive = last(|exchange| exchange.method == "DELETE").or_else(|| last(|exchange| exchange.is_write));
    // A plugin that read afterwards has judged an unclear reply for itself, and may know a soft delete's mark.
    let is_unchecked = ledger.last().is_some_and(|exchange| exchange.is_write);
    let is_plain = |exchange: &Exchange| {
        exchange.success().is_some_and(|answer| !(is_unchecked && answer.is_unclear())) && !exchange.is_unconvincing()
    };
    decisive.or(ledger.last()).filter(|exchange| !is_plain(exchange))
}

impl Subject {
    pub(crate) async fn delete(
        &self,
        prior: &Value,
        mut private: Private,
        timeout: Duration,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let key = self.key_of(prior);
        let _turn = match self.claim(prior) {
            Some(claim) => Some(self.memory.turns.take(claim).await),
            None => None,
        };
        if private.withheld {
            // The delete may need what a read keeps, such as an ETag. If the read fails, it may still do without.
            let sought = Sought { state: prior, private: &private, timeout, is_check: false, may_use_lists: false };
            if let Ok(mut seen) = self.read(sought, &mut Report::new()).await {
                private = private.after(&mut seen.call);
            }
            // Nor is it known how new the object is.
            private.appears_by = self.moment(self.lag());
        }
        let sought = Sought { state: prior, private: &private, timeout, is_check: true, may_use_lists: false };
        let created = locked(&self.memory.created).get(&key).cloned();
        if let Some(created) = created
            && self.is_taken_over(sought, &created).await?
        {
            let detail =
                "Its replacement has the same key, so the two are one object, and deleting it would leave none.";
            report.push(Diagnostic::warning(format!("The old {} was not deleted", self.type_name), detail));
            return Ok(());
        }
        let mut patience = self.patience_until(private.appears_by);
        loop {
            let mut call = self.begin("delete", Purpose::Changing, Some(timeout), &[prior])?;
            call.guest.effects().private = private.data();
            let deleted = call.guest.delete(self.name(), &key.to_json(&self.key_type), &self.json(prior)).await;
            call.finish(deleted, report)?;
            let doubted = doubted(call.ledger()).filter(|_| !self.plugin.api().is_replayed);
            let verdict = match doubted {
                Some(exchange) => self.confirm_gone(exchange, &call, sought).await?,
                None => Ok(()),
            };
            // The delete may have come before a new object could be found.
            if verdict.is_ok() || !doubted.is_some_and(Exchange::is_not_found) || !patience.pause(&call).await? {
                return verdict.map(|()| _ = locked(&self.memory.deleted).insert(key));
            }
        }
    }

    /// The inner error says that the object is still there.
    async fn confirm_gone(
        &self,
        doubted: &Exchange,
        call: &Invocation<'_>,
        sought: Sought<'_>,
    ) -> Result<Result<(), Diagnostic>, Diagnostic> {
        let quoted = doubted.quoted(self.secrets());
        if doubted.is_not_found() && self.plugin.api().trusts_not_found {
            return Ok(Ok(()));
        }
        let answer = doubted.answer.as_ref().filter(|answer| answer.is_success() && !answer.denies());
        let may_lag = answer.is_some() && !doubted.was_redirected();
        // A singleton is reset, and a soft delete marks its object. Behind a page, a change may be anyone's.
        // So it may after what looks like a refusal, unless that is the object itself.
        let tail = self.tail(sought.state);
        let may_stay = answer.is_some_and(|answer| {
            let is_refusal = answer.looks_refused() && tail.is_some_and(|tail| !tail.is_in(answer));
            may_lag && !is_refusal && (!answer.is_page || doubted.method != "DELETE")
        });
        let mut patience = self.patience();
        loop {
            let seen = self.observe(sought, &mut Report::new()).await;
            let seen = seen.map_err(|fault| fault.and(&format!("That read was to confirm the delete: {quoted}")))?;
            if seen.is_gone() || (may_stay && self.as_stored(sought, &seen).await? != *sought.state) {
                return Ok(Ok(()));
            }
            if !may_lag || !patience.pause(call).await? {
                return Ok(Err(call.failure(quoted).and("The object can still be read, so it stays in the state.")));
            }
        }
    }

    async fn as_stored(&self, sought: Sought<'_>, seen: &Seen<'_>) -> Result<Value, Diagnostic> {
        let forms = self.forms([sought.state, &seen.state], sought.private, &mut Report::new()).await?;
        Ok(reconcile::after_read(&self.root, &forms, sought.state, &seen.state))
    }

    /// Whether the old object is the one that this run created. A key alone need not say where an object is.
    async fn is_taken_over(&self, old: Sought<'_>, created: &Value) -> Result<bool, Diagnostic> {
        if self.plugin.api().is_replayed {
            return Ok(true);
        }
        let report = &mut Report::new();
        let [old, new] = [self.read(old, report).await?, self.read(Sought { state: created, ..old }, report).await?];
        let [old_url, new_url] = [&old, &new]
            .map(|seen| seen.call.ledger().first().filter(|read| read.method == "GET").map(|read| &read.url));
        Ok(match old_url.zip(new_url) {
            Some((old_url, new_url)) => old_url == new_url,
            None => self.readable(&old.state) == self.readable(&new.state),
        })
    }
}
