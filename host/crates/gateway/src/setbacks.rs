//! Repeating a request whose successful reply said that the API is busy, or that the session has ended.

use std::time::Duration;

use tfwasm_call::{
    Level,
    http::{Request, Response, Setback},
};

use crate::{Conversation, Gateway, conversation::Remark, request::Outgoing, retry};

impl Gateway {
    pub async fn resend(
        &self,
        talk: &mut Conversation,
        request: Request,
        setback: Setback,
    ) -> Result<Response, String> {
        let request = self.outgoing(talk, request, talk.last_was_query)?;
        match setback {
            Setback::Busy => self.wait_out(talk, &request, None).await?,
            Setback::BusyFor(pause) => self.wait_out(talk, &request, Some(pause)).await?,
            Setback::LoggedOut
                if talk.resent_logged_out
                    || !(self.credentials.discard(&talk.caller.presented) || self.commons.is_replaying()) =>
            {
                talk.remark = self.credentials.turned_down(&request, &request.url, &talk.caller).map(Remark::After);
                return Err(format!("{request}: the API does not accept the credentials; check them"));
            }
            Setback::LoggedOut => talk.resent_logged_out = true,
        }
        self.deliver(talk, &request).await
    }

    async fn wait_out(
        &self,
        talk: &mut Conversation,
        request: &Outgoing,
        told: Option<Duration>,
    ) -> Result<(), String> {
        if talk.resent_busy >= self.max_retries {
            return Err(format!("{request}: the API was still busy after {} retries", talk.resent_busy));
        }
        // Rate limits tend to last seconds. The jitter keeps parallel calls from all coming back at once.
        let pause = told.map_or_else(
            || retry::backoff(talk.resent_busy + 2),
            |told| told.saturating_add(retry::backoff(talk.resent_busy)),
        );
        if let Some(told) = told {
            let seconds = told.as_secs();
            if told >= talk.call.deadline.remaining() {
                return Err(format!(
                    "{request}: the API asks for a wait of {seconds} s, and the operation would time out first. \
                     Try again later; a resource's `timeouts` block can allow more"
                ));
            }
            self.admit(talk, request, &request.url)?;
            self.commons.throttles.of(&request.url).hold(told);
            talk.call.journal.log(Level::Info, || format!("waiting {seconds} s to retry {request}"));
        }
        (talk.resent_busy, talk.resent_logged_out) = (talk.resent_busy + 1, false);
        talk.call.deadline.sleep(pause).await
    }
}
