//! A read that a list's item answered counts only if it changes nothing. So a list never causes drift or a deletion.

use tfwasm_call::{Report, guest};
use tfwasm_model::reconcile;

use super::Sought;
use crate::{Subject, invocation::Invocation};

impl Subject {
    pub(super) async fn leaves_as_stored(
        &self,
        Sought { state, private, .. }: Sought<'_>,
        call: &mut Invocation<'_>,
        result: &guest::Result<Option<String>>,
    ) -> bool {
        let Ok(Some(text)) = result else { return false };
        let Ok(mut returned) = call.decode_object(text) else { return false };
        self.complete_key(&mut returned, &self.key_of(state));
        let Ok(forms) = self.forms([state, &returned], private, &mut Report::new()).await else { return false };
        call.guest.effects().private == private.data()
            && reconcile::after_read(&self.root, &forms, state, &returned) == *state
    }
}
