//! What a user is told of credentials: which were turned down, by kind, and how to send them.

use std::{collections::BTreeSet, sync::Mutex};

use tfwasm_call::locked;
use tfwasm_grants::origin_of;
use tfwasm_model::{
    Manifest,
    credentials::{AUTH_STAND_INS, is_stand_in},
};
use url::Url;

use super::{Caller, Credentials, query::is_secret_name};
use crate::request::Outgoing;

const MAX_WARNED_NAMES: usize = 10;

pub struct Advice {
    how_to_send: String,
    /// The parameters that the user has been warned of.
    warned: Mutex<BTreeSet<String>>,
}

impl Advice {
    pub fn new(manifest: &Manifest) -> Self {
        let prefix = manifest.name.to_uppercase();
        let (lines, variables) = match () {
            () if manifest.stand_ins.iter().any(|name| name == "auth.password") => {
                ("username and password", format!("{prefix}_USERNAME and {prefix}_PASSWORD"))
            }
            () if manifest.hmac.is_some() => ("hmac { key = … }", String::new()),
            () => ("token, or whatever else the API takes,", format!("{prefix}_TOKEN")),
        };
        let mut how_to_send = format!("Set {lines} in the plugin's auth block");
        if !variables.is_empty() {
            how_to_send += &format!(". With no such block, the host reads {variables}");
        }
        Advice { how_to_send, warned: Mutex::default() }
    }
}

impl Credentials {
    /// How to give a login step the credentials that it names, if it `has` none of them.
    pub fn lacking(&self, has: impl Fn(&str) -> bool) -> Option<&str> {
        let mut wanted = AUTH_STAND_INS.into_iter().filter(|name| self.stand_ins.names(name)).peekable();
        (wanted.peek().is_some() && !wanted.any(has)).then_some(&self.advice.how_to_send)
    }

    /// What to add to an error after `answered` has turned `request` down with a 401 or 403.
    pub fn turned_down(&self, request: &Outgoing, answered: &Url, caller: &Caller) -> Option<String> {
        let kinds = &caller.carried.kinds;
        let how_to_send = &self.advice.how_to_send;
        Some(match () {
            () if caller.is_login && kinds.is_empty() => return None,
            () if caller.is_login => format!("the login was sent with {}, and turned down", kinds.join(" and ")),
            () if !kinds.is_empty() => format!(
                "the request was sent with {}. Check that this is valid, has the rights, and is where the API looks for it",
                kinds.join(", and ")
            ),
            () if request.anonymous => "the plugin chose to send this request with no credentials".into(),
            () if self.has_any() && self.reach(answered) => {
                "the request was sent with no credentials, since another origin had redirected it".into()
            }
            () if self.has_any() => format!(
                "the request was sent with no credentials, since {} is not an endpoint that you named. If it may have \
                 them, add it to hosts in the auth block",
                origin_of(answered)
            ),
            () if self.signs_in(request, &caller.presented) => {
                format!("the request was sent with the plugin's own headers, and nothing from the host. {how_to_send}")
            }
            () => format!("the request was sent with no credentials. {how_to_send}"),
        })
    }

    /// Warns, once for each name, of a credential in a query that belongs in the auth block.
    pub fn misplaced(&self, url: &Url) -> Vec<String> {
        if !self.endpoint_query.applies_to(url) {
            return Vec::new();
        }
        let is_hosts = |name: &str| {
            self.query.iter().map(|(ours, _)| ours).chain(&self.endpoint_query.secret_names).any(|ours| ours == name)
        };
        let in_request = url.query_pairs().filter(|(name, value)| {
            is_secret_name(name) && !is_hosts(name) && !value.is_empty() && !is_stand_in(value)
        });
        let in_request = in_request.map(|(name, value)| {
            // A shorter one is more likely a flag, and would riddle messages.
            Some(value).filter(|value| value.len() >= 8).inspect(|value| self.secrets.hide(value));
            (name.into_owned(), "the plugin sees it, and it may be in plans and in the state")
        });
        let in_endpoint = self.endpoint_query.secret_names.iter();
        let in_endpoint = in_endpoint.map(|name| (name.clone(), "Terraform does not treat the endpoint as a secret"));
        let mut warned = locked(&self.advice.warned);
        let new = in_request
            .chain(in_endpoint)
            .filter(|(name, _)| warned.len() < MAX_WARNED_NAMES && warned.insert(name.clone()));
        let warning = |(name, risk): (String, &str)| {
            format!(
                "The query parameter {name} looks like a credential, but {risk}. Move it to the plugin's block, as \
                 auth {{ query = {{ {name} = … }} }}."
            )
        };
        new.map(warning).collect()
    }
}
