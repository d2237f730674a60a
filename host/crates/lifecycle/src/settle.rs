//! From what a write returned to the state: waiting out stale reads, and learning the server's spellings.

use tfwasm_call::{Diagnostic, Exchange, Report};
use tfwasm_model::{
    Path, Step, Value,
    reconcile::{self, Difference, Mismatch, storable},
};

use crate::{
    apply::{Work, Written},
    evidence::Sought,
    invocation::{Invocation, in_source},
    private::Private,
    spelling::{Spellings, respellings},
};

/// A result beside its plan.
pub(crate) struct Comparison {
    pub state: Value,
    pub mismatches: Vec<Mismatch>,
    spellings: Spellings,
    /// Attributes that were changed, and answered exactly as before.
    pub unmoved: Vec<String>,
    /// Whether all that is wrong with it is that it shows the prior values.
    is_stale: bool,
}

impl Work<'_> {
    pub async fn compare(&self, returned: &Value, report: &mut Report) -> Comparison {
        let Work { subject, prior, planned, private, .. } = self;
        // The object exists, so it must be stored even if the plugin cannot compare now.
        let forms = subject.forms([planned, returned], private, report).await;
        let mut forms = forms.map_err(|fault| report.push(fault)).unwrap_or_default();
        let (mut state, mut mismatches) = reconcile::after_apply(&subject.root, &forms, planned, returned);
        let (mut spellings, mut unmoved) = (private.spellings.clone(), Vec::new());
        if !mismatches.is_empty() {
            // A value that has its spelling already is not rewritten anew: someone else has changed it.
            let learnt = respellings(&subject.root, [planned, returned], |a, value| !private.spellings.has(a, value));
            unmoved =
                spellings.unmoved(&subject.root, prior, &learnt).iter().map(|one| one.attribute.name.clone()).collect();
            for respelling in &learnt {
                respelling.equate(&mut forms);
                spellings.remember(respelling);
            }
            (state, mismatches) = reconcile::after_apply(&subject.root, &forms, planned, returned);
        }
        spellings.keep_only(&subject.root, &state);
        let is_off = mismatches.len() + unmoved.len() > 0;
        let is_stale = is_off && self.may_have_predecessor()
            || is_off && !prior.is_null() && {
                private.spellings.recall(&subject.root, [prior, returned], &mut forms);
                let as_read = reconcile::after_read(&subject.root, &forms, prior, returned);
                mismatches
                    .iter()
                    .filter_map(|mismatch| self.position(&mismatch.path))
                    .all(|at| as_read.at(at) == prior.at(at))
            };
        Comparison { state, mismatches, spellings, unmoved, is_stale }
    }

    /// Whether a read may still show a deleted object that had the new one's key.
    pub fn may_have_predecessor(&self) -> bool {
        self.prior.is_null() && self.subject.has_key() && self.subject.key_of(&self.planned).is_known()
    }

    fn position(&self, path: &Path) -> Option<usize> {
        let Some(Step::Attribute(name)) = path.0.first() else { return None };
        self.subject.attributes().iter().position(|attribute| attribute.name == *name)
    }

    /// `returned` as a read gives it now, with what only the write could give. None if it is gone.
    pub async fn read_back(&self, sought: Sought<'_>, report: &mut Report) -> Result<Option<Value>, Diagnostic> {
        let (subject, ty) = (self.subject, &self.subject.root.ty);
        let state = storable(sought.state, ty);
        let seen = subject.observe(Sought { state: &state, ..sought }, report).await?;
        let field = |(index, attribute): (usize, &tfwasm_model::Attribute)| {
            let is_kept = attribute.unreturned || (!attribute.configurable() && seen.state.at(index).is_null());
            if is_kept { state.at(index) } else { seen.state.at(index) }.clone()
        };
        Ok((!seen.is_gone()).then(|| Value::Object(subject.attributes().iter().enumerate().map(field).collect())))
    }

    /// Compares, and reads again for as long as the result may only be behind. Returns whether it read, too.
    pub async fn await_result(
        &self,
        returned: Value,
        call: &Invocation<'_>,
        private: &Private,
        report: &mut Report,
    ) -> (Comparison, bool) {
        let last = call.ledger().last();
        let is_accepted = last.and_then(Exchange::success).is_some_and(|answer| answer.status == 202);
        // What a write itself answers is never behind.
        let may_lag = is_accepted
            || last.is_some_and(|last| !last.is_write || last.answer.as_ref().is_some_and(|answer| answer.is_page));
        let (mut comparison, mut patience) = (self.compare(&returned, report).await, self.subject.patience());
        let mut has_read = false;
        while may_lag
            && (comparison.is_stale || (is_accepted && !has_read && !comparison.mismatches.is_empty()))
            && patience.pause(call).await.unwrap_or(false)
        {
            let sought = Sought { is_check: false, ..self.check(&comparison.state, private) };
            if let Ok(Some(later)) = self.read_back(sought, &mut Report::new()).await
                && !(self.prior.is_null()
                    && self.subject.has_same_id(&returned, &later) == Some(false)
                    && self.may_have_predecessor())
            {
                (comparison, has_read) = (self.compare(&later, report).await, true);
            }
        }
        (comparison, has_read)
    }

    /// Reports the differences, and notes what later reads must know.
    pub fn settle(
        &self,
        (comparison, has_read): (Comparison, bool),
        call: &Invocation<'_>,
        private: Private,
        report: &mut Report,
    ) -> Written {
        let (subject, Comparison { state, mismatches, spellings, unmoved, .. }) = (self.subject, comparison);
        report.extend(mismatches.iter().map(|mismatch| self.differs(mismatch, &state)));
        for name in unmoved {
            let detail = format!(
                "{name} was changed, and the API answered exactly as before. Check that it took the new value."
            );
            report.push(Diagnostic::warning(format!("{} may have ignored a change", subject.type_name), detail));
        }
        let mut private = Private { adopted: false, ..private.caught_up() };
        let (ledger, wrote) = (call.ledger(), call.ledger().iter().any(|exchange| exchange.is_write));
        private.unanswered =
            !has_read && ledger.last().and_then(Exchange::success).is_some_and(|answer| answer.status == 202);
        match private.unanswered {
            true => private.spellings.keep_only(&subject.root, &state),
            false => private.spellings = spellings,
        }
        // After an update, a plugin's own read may have been stale, and given way to the write's reply.
        let has_shown = has_read || (self.prior.is_null() && subject.was_read_back(&state, ledger));
        if wrote && (self.may_have_predecessor() || !has_shown) {
            let replaced = (!self.prior.is_null()).then(|| subject.fingerprint(&self.prior));
            if replaced.as_ref().is_none_or(|replaced| *replaced != subject.fingerprint(&state)) {
                (private.appears_by, private.replaced) = (subject.moment(subject.lag()), replaced.unwrap_or_default());
            }
        }
        Written { state, private }
    }

    fn differs(&self, Mismatch { path, difference }: &Mismatch, state: &Value) -> Diagnostic {
        let (subject, plugin) = (self.subject, &self.subject.plugin.manifest().name);
        let what = match difference {
            Difference::Nothing => "no value",
            Difference::Something => "a value, where the plan had none",
            Difference::MoreElements => "more elements than were planned",
            Difference::FewerElements => "fewer elements than were planned",
            Difference::AnotherOrder => "the elements in another order",
            Difference::AnotherValue => "another value than was planned",
        };
        let [before, after] = [&self.prior, state].map(|value| value.get(path, &subject.root.ty));
        let detail = match difference {
            Difference::Something if before.is_some() && before == after => format!(
                "The update cleared {path}, but the plugin {plugin} returned its old value, which the state still holds. \
                 Most likely it left the field out, and the API keeps what it is not sent. This is a fault in the plugin; \
                 tell its author to send null for a cleared attribute, as the SDK's `with_cleared` does."
            ),
            Difference::AnotherValue if before.is_some() && before == after => format!(
                "For {path}, the plugin {plugin} returned {what}: the old one, which the state still holds. The field was \
                 not sent, or the API refused or ignored it; `tfwasm test --show-requests` shows which. If the API \
                 ignores changes to it, the plugin's author can declare `replace`; if the two mean the same, \
                 `equal = \"server\"`."
            ),
            _ => format!(
                "For {path}, the plugin {plugin} returned {what}. The state now holds what it returned, so the next plan shows \
                 both. Change the configuration to match. If the two mean the same, the plugin's author can declare them equal \
                 (`equal = \"server\"`); if the API ignores changes to it, `replace`."
            ),
        };
        let summary = format!("The result for {} differs from the plan", subject.type_name);
        Diagnostic::error(summary, detail).at(in_source(path, &subject.root.ty))
    }
}
