//! Finding the recorded answer to a request.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::PathBuf,
};

use tfwasm_call::{
    Secrets,
    files::{Readers, write_atomically},
    http::{Response, shown},
    text,
};
use tfwasm_grants::origin_of;
use url::Url;

use super::{
    Asked, Body, Call, Exchange, Recording, SCRIPT, TAKEN,
    mask::{self, Bindings},
};
use crate::{
    credentials::{replaced, without_parameters},
    request,
};

/// With no waiting, a poll that the recording never satisfies would spin until the CPU limit.
const MAX_UNSCRIPTED_REQUESTS: usize = 100;

const MAX_SHOWN_BYTES: usize = 2000;

/// What several provider processes must agree on is kept as files in the test's folder.
pub struct Player {
    secrets: Secrets,
    folder: PathBuf,
    step: String,
    calls: Vec<Call>,
    endpoints: BTreeMap<String, String>,
    /// The parameters of an endpoint's query, which the first release wrote into each request.
    unmatched: Vec<String>,
}

fn fits(recorded: &Exchange, actual: &Exchange) -> Option<Bindings> {
    let mut bindings = Bindings::new();
    // Clients pick a multipart body's boundary at random.
    let boundaries = Vec::from_iter(boundary(actual).zip(boundary(recorded)));
    let mut text_fits = |recorded: &[u8], actual: &[u8]| {
        mask::text_fits(recorded, &replaced(actual, &boundaries, str::to_owned), &mut bindings)
    };
    let fits = text_fits(recorded.request.as_bytes(), actual.request.as_bytes())
        && recorded.sent_headers.as_ref().zip(actual.sent_headers.as_ref()).is_none_or(|(recorded, actual)| {
            recorded.len() == actual.len()
                && recorded
                    .iter()
                    .zip(actual)
                    .all(|(recorded, actual)| text_fits(recorded.as_bytes(), actual.as_bytes()))
        })
        && match (&recorded.sent, &actual.sent) {
            (Some(Body::Json(recorded)), Some(Body::Json(actual))) => mask::json_fits(recorded, actual, &mut bindings),
            (Some(recorded), Some(actual)) => text_fits(&recorded.bytes(), &actual.bytes()),
            (recorded, actual) => recorded.is_none() && actual.is_none(),
        };
    fits.then_some(bindings)
}

fn boundary(exchange: &Exchange) -> Option<&str> {
    let label = exchange.sent_headers.iter().flatten().find(|line| line.starts_with("content-type: multipart/"))?;
    let boundary = label.split(';').find_map(|parameter| parameter.trim().strip_prefix("boundary="))?;
    Some(boundary.trim_matches('"')).filter(|boundary| !boundary.is_empty())
}

impl Player {
    pub fn new(folder: PathBuf, secrets: Secrets) -> Result<Player, String> {
        let Recording { mut steps, endpoints, .. } = Recording::read(&folder.join(SCRIPT))?;
        let mut step = steps.pop().ok_or("the test's script has no step")?;
        let urls = endpoints.values().filter_map(|url| Url::parse(url).ok());
        let unmatched: Vec<_> =
            urls.flat_map(|url| Vec::from_iter(url.query_pairs().map(|(name, _)| name.into()))).collect();
        for exchange in step.calls.iter_mut().flat_map(|call| &mut call.exchanges) {
            exchange.request = without_parameters(&exchange.request, &unmatched);
        }
        Ok(Player { secrets, folder, step: step.step, calls: step.calls, endpoints, unmatched })
    }

    /// A request as it is matched.
    pub fn matched(&self, exchange: Exchange) -> Exchange {
        Exchange { request: without_parameters(&exchange.request, &self.unmatched), ..exchange }
    }

    /// Whether the plugin had this stand-in when the step was recorded.
    pub fn has_stand_in(&self, name: &str) -> bool {
        self.calls.iter().flat_map(|call| &call.stand_ins).any(|given| given == name)
    }

    /// Answers the last request of `so_far`.
    pub fn answer(&self, so_far: &Call, following: &mut Option<usize>, asked: &Asked<'_>) -> Result<Response, String> {
        let (position, actual) = so_far.exchanges.iter().enumerate().next_back().ok_or("there is no request")?;
        let in_turn = self.follow(so_far, following).map(|call| &call.exchanges[position]);
        let recorded =
            in_turn.or_else(|| self.out_of_turn(so_far, *following)).ok_or_else(|| self.not_recorded(actual))?;
        for (placeholder, value) in fits(recorded, actual).unwrap_or_default() {
            write_atomically(&self.folder.join(&placeholder), &[&value], Readers::Owner)
                .map_err(|cause| format!("cannot write in {}: {cause}", self.folder.display()))?;
        }
        self.respond(recorded.clone(), asked)
    }

    /// The recorded call that has made the same requests so far. One with the same inputs is best,
    /// and of those, the first that no other call has taken.
    fn follow(&self, so_far: &Call, following: &mut Option<usize>) -> Option<&Call> {
        let runs_alike = |index: &usize| {
            let recorded = &self.calls[*index];
            let mut pairs = recorded.exchanges.iter().zip(&so_far.exchanges).rev();
            recorded.call == so_far.call
                && recorded.exchanges.len() >= so_far.exchanges.len()
                && pairs.all(|(recorded, actual)| fits(recorded, actual).is_some())
        };
        let choose = || {
            let alike: Vec<_> = (0..self.calls.len()).filter(runs_alike).collect();
            let tagged: Vec<_> = alike.iter().copied().filter(|&index| self.calls[index].tag == so_far.tag).collect();
            let best = if tagged.is_empty() { alike } else { tagged };
            let take = |index: &&usize| File::create_new(self.folder.join(format!("{TAKEN}{index}"))).is_ok();
            best.iter().find(take).or(best.last()).copied()
        };
        let index = following.filter(runs_alike).or_else(choose)?;
        Some(&self.calls[*following.insert(index)])
    }

    /// A plugin may read more, or in another order, than when it was recorded. It gets the latest
    /// answer to the same request, from its own call if that has one.
    fn out_of_turn(&self, so_far: &Call, following: Option<usize>) -> Option<&Exchange> {
        let actual = so_far.exchanges.last()?;
        let own = following.map_or(&[][..], |index| &self.calls[index].exchanges);
        let may_be_anothers = actual.request.starts_with("GET ") || following.is_none();
        let others = self.calls.iter().filter(|_| may_be_anothers).flat_map(|call| &call.exchanges);
        let is_spinning = so_far.exchanges.len() > own.len() + MAX_UNSCRIPTED_REQUESTS;
        others.chain(own).rfind(|recorded| !is_spinning && fits(recorded, actual).is_some())
    }

    fn not_recorded(&self, actual: &Exchange) -> String {
        let show = |exchange: &Exchange| {
            let whole = exchange.describe();
            self.secrets.expect_cut(&whole, whole.floor_char_boundary(MAX_SHOWN_BYTES));
            text::shortened(whole, MAX_SHOWN_BYTES)
        };
        let asked = show(actual);
        let distance = |recorded: &&Exchange| {
            (strsim::levenshtein(&recorded.request, &actual.request), strsim::levenshtein(&show(recorded), &asked))
        };
        let nearest = self.calls.iter().flat_map(|call| &call.exchanges).min_by_key(distance);
        let headers = match nearest.and_then(|nearest| nearest.sent_headers.as_ref()).zip(actual.sent_headers.as_ref())
        {
            Some((then, now)) if then != now => format!("Its headers were {then:?}, and this one's are {now:?}.\n"),
            _ => String::new(),
        };
        format!(
            "this request is not in the recording of the step {:?}, or was repeated without end:\n  {asked}\n{}\n{headers}\
             If the change is meant, record again with `tfwasm test --record`.",
            self.step,
            nearest.map_or("That step recorded no request.".into(), |nearest| format!(
                "The nearest is:\n  {}",
                show(nearest)
            )),
        )
    }

    fn respond(&self, mut recorded: Exchange, asked: &Asked<'_>) -> Result<Response, String> {
        let bound = |placeholder: &str| fs::read(self.folder.join(placeholder)).ok();
        // Links in the answers must lead to today's endpoint.
        let then = self.endpoints.get(asked.plugin).and_then(|url| Url::parse(url).ok());
        let origins = then.as_ref().zip(asked.endpoint).map(|(then, now)| (origin_of(then), origin_of(now)));
        let mut restore = |text: &[u8]| match (String::from_utf8(mask::unmask(text, &bound)), &origins) {
            (Ok(text), Some((then, now))) => text.replace(then, now).into_bytes(),
            (text, _) => text.map_or_else(|binary| binary.into_bytes(), String::into_bytes),
        };
        recorded.rewrite(&mut restore, &mut |json| mask::unmask_number(json, &bound));
        let Some(status) = recorded.status else { return Err(recorded.error.unwrap_or_default()) };
        let url = recorded.redirected_to.unwrap_or_else(|| asked.url.to_string());
        let headers = recorded
            .headers
            .iter()
            .filter_map(|header| header.split_once(": "))
            .map(|(name, value)| (name.into(), value.into()));
        let body = recorded.received.as_ref().map(Body::bytes).unwrap_or_default();
        let shown = Url::parse(&url).map_or(url.clone(), |url| shown(&url));
        let failure = request::failure(asked.method, &shown, status, &body, &self.secrets);
        Ok(Response { status, url, headers: headers.collect(), body, failure })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_multipart_body_fits_whatever_its_boundary() {
        let form = |boundary: &str, part: &str| -> Exchange {
            let label = format!("content-type: multipart/form-data; boundary={boundary}");
            let sent = json!({"text": format!("--{boundary}\r\n\r\n{part}\r\n--{boundary}--")});
            serde_json::from_value(json!({"request": "POST /", "sent_headers": [label], "sent": sent})).unwrap()
        };
        assert!(fits(&form("b1b1", "x"), &form("c2c2c2", "x")).is_some());
        assert!(fits(&form("b1b1", "x"), &form("c2c2c2", "y")).is_none());
    }
}
