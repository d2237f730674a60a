//! The credentials that the host holds, and which of them go to which origin.

mod advice;
mod aws;
mod command;
mod hmac;
mod jwt;
mod login;
mod oauth2;
mod query;
mod session;
mod stand_ins;
mod token;

use std::{sync::Arc, time::SystemTime};

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
pub use query::without_parameters;
pub use session::{Login, Session};
use stand_ins::StandIns;
pub use stand_ins::replaced;
use tfwasm_call::{Call, Secrets};
use tfwasm_grants::{Network, Origins};
use tfwasm_model::Manifest;
use token::Tokens;
use url::Url;

use crate::{
    Rejection,
    issuer::Issuer,
    renewable::Renewable,
    request::{self, Outgoing},
    wire::Sent,
};

/// In the value of a header or a parameter, the place for the token.
const TOKEN: &str = "{token}";

/// All but the characters that RFC 3986 leaves unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The renewable credentials that one attempt carried.
#[derive(Default)]
pub struct Presented {
    token: Option<Arc<String>>,
    session: Option<Arc<Session>>,
}

/// How a hop came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    /// The plugin aimed there, or was redirected there by an origin that may do so.
    Meant,
    /// A third party redirected a write, which must not be carried out in the user's name.
    Astray,
}

/// What the host put on one hop.
#[derive(Default)]
pub struct Carried {
    /// Words for each kind of credential.
    kinds: Vec<String>,
    /// The names of the query parameters.
    parameters: Vec<String>,
}

/// One call's part in its plugin's credentials.
#[derive(Default)]
pub struct Caller {
    /// How to get a session. None for a plugin without a login step, and during that step.
    pub login: Option<Arc<dyn Login>>,
    pub is_login: bool,
    pub presented: Presented,
    /// By the last hop.
    pub carried: Carried,
}

pub struct Credentials {
    secrets: Secrets,
    origins: Origins,
    /// These values, and those in `query`, may hold [`TOKEN`].
    headers: Vec<(HeaderName, String)>,
    query: Vec<(String, String)>,
    /// Words for what those two hold.
    kinds: Vec<String>,
    endpoint_query: query::EndpointQuery,
    tokens: Option<Tokens>,
    aws: Option<aws::Signer>,
    hmac: Option<hmac::Signer>,
    stand_ins: StandIns,
    session: Renewable<Session>,
    advice: advice::Advice,
}

fn escaped(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, ESCAPED).to_string()
}

/// A header's value, and what follows a scheme or a cookie's name in it.
fn secrets_in(value: &str) -> impl Iterator<Item = &str> {
    let parts = value.split(';').filter_map(|part| part.trim().split_once([' ', '=']));
    parts.map(|(_, secret)| secret).filter(|secret| secret.len() >= 8).chain([value])
}

fn set_secret(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), String> {
    let (name, mut value) = request::header(name, value)?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}

fn basic(username: &str, password: &str, secrets: &Secrets) -> String {
    let encoded = BASE64_STANDARD.encode(format!("{username}:{password}"));
    [password, &encoded].into_iter().for_each(|secret| secrets.hold(secret));
    format!("Basic {encoded}")
}

impl Credentials {
    pub fn new(manifest: &Manifest, network: &Network, secrets: &Secrets) -> Result<Self, String> {
        let (auth, secrets) = (&network.auth, secrets.of(&manifest.name));
        let (stand_ins, tokens) = (StandIns::new(network), Tokens::new(network, &secrets)?);
        let mut headers: Vec<_> = auth.headers.iter().flatten().map(|(n, v)| (n.clone(), v.clone())).collect();
        let mut query: Vec<_> = auth.query.iter().flatten().map(|(n, v)| (n.clone(), v.clone())).collect();
        let values = || headers.iter().chain(&query).map(|(_, value)| value);
        let fixed = values().filter(|value| !value.contains(TOKEN));
        fixed.flat_map(|value| secrets_in(value)).for_each(|secret| secrets.hold_token(secret));

        let is_placed = values().any(|value| value.contains(TOKEN));
        let sent_token = tokens.as_ref().filter(|_| !stand_ins.names("auth.token"));
        match sent_token {
            None if is_placed => {
                return Err("a header or parameter in auth has a place for the token, but no token is set".into());
            }
            Some(_) if !is_placed => {
                let style = manifest.token.clone().filter(|_| auth.oauth2.is_none()).unwrap_or_default();
                let name = style.header.unwrap_or_else(|| "Authorization".into());
                let is_bearer = style.query.is_none() && name.eq_ignore_ascii_case("authorization");
                let value = style.prefix.unwrap_or_else(|| if is_bearer { "Bearer " } else { "" }.into()) + TOKEN;
                match style.query {
                    Some(parameter) => query.insert(0, (parameter, value)),
                    None => headers.insert(0, (name, value)),
                }
            }
            _ => {}
        }
        let kind = |place: &str, (name, value): &(String, String)| match sent_token.filter(|_| value.contains(TOKEN)) {
            Some(tokens) => format!("{} in the {place} {name}", tokens.kind),
            None => format!("the {place} {name}"),
        };
        let in_query = query.iter().map(|pair| kind("query parameter", pair));
        let mut kinds: Vec<_> = headers.iter().map(|pair| kind("header", pair)).chain(in_query).collect();

        let is_for_login = auth.login.is_some() || stand_ins.names("auth.username") || stand_ins.names("auth.password");
        let username = auth.username.as_ref().filter(|_| !is_for_login);
        let has_token =
            headers.iter().any(|(name, value)| name.eq_ignore_ascii_case("authorization") && value.contains(TOKEN));
        let rivals =
            [(has_token, "a token"), (username.is_some(), "a username"), (auth.aws.is_some(), "an AWS signature")];
        if let [(_, one), (_, other), ..] = rivals.iter().filter(|(is_set, _)| *is_set).collect::<Vec<_>>()[..] {
            return Err(format!("{one} and {other} would both go in the Authorization header; keep one of them"));
        }
        if let Some(username) = username {
            headers
                .insert(0, ("Authorization".into(), basic(username, auth.password.as_deref().unwrap_or(""), &secrets)));
            kinds.push(format!("a username and password{}, as basic authentication", network.source_of("_USERNAME")));
        }
        let checked = |(name, value): (String, String)| {
            let token = auth.token.as_deref().unwrap_or_default().trim();
            Ok::<_, String>((request::header(&name, &value.replace(TOKEN, token))?.0, value))
        };
        Ok(Credentials {
            origins: network.credential_origins.clone(),
            headers: headers.into_iter().map(checked).collect::<Result<_, _>>()?,
            query,
            kinds,
            endpoint_query: query::EndpointQuery::new(network, &secrets),
            tokens,
            aws: auth.aws.as_ref().map(|aws| aws::Signer::new(aws, network, &secrets)).transpose()?,
            hmac: auth.hmac.as_ref().map(|hmac| hmac::Signer::new(hmac, manifest, &secrets)).transpose()?,
            stand_ins,
            session: Renewable::default(),
            advice: advice::Advice::new(manifest),
            secrets,
        })
    }

    /// Fetches whatever `request` needs and is not at hand.
    pub async fn present(
        &self,
        issuer: Issuer<'_>,
        call: &Call,
        caller: &Caller,
        request: &Outgoing,
    ) -> Result<Presented, Rejection> {
        let is_wanted = if self.stand_ins.names("auth.token") { caller.is_login } else { !request.anonymous };
        let token = match self.tokens.as_ref().filter(|all| is_wanted && (all.is_fixed() || self.reach(&request.url))) {
            Some(tokens) => Some(tokens.get(issuer, self, call).await?),
            None => None,
        };
        Ok(Presented { token, session: if request.anonymous { None } else { self.session(call, caller).await? } })
    }

    /// Forgets credentials that the API turned down. Returns whether new ones can be had.
    pub fn discard(&self, presented: &Presented) -> bool {
        let token = self.tokens.as_ref().zip(presented.token.as_ref()).is_some_and(|(all, used)| all.discard(used));
        presented.session.as_ref().map(|session| self.session.discard(session)).is_some() || token
    }

    /// Whether the user gave anything for the host to attach.
    fn has_any(&self) -> bool {
        !self.kinds.is_empty() || self.aws.is_some() || self.hmac.is_some()
    }

    /// Whether a request says who is asking, through the user's credentials, a session or a secret of the plugin's.
    pub fn signs_in(&self, request: &Outgoing, presented: &Presented) -> bool {
        let from_host = presented.session.is_some() || (self.has_any() && self.reach(&request.url));
        (from_host && !request.anonymous)
            || self.endpoint_query.signs_in(&request.url)
            || request.headers.iter().any(|(name, value)| self.is_personal(name, value))
    }

    fn is_personal(&self, name: &HeaderName, value: &HeaderValue) -> bool {
        [header::AUTHORIZATION, header::COOKIE].contains(name) || self.secrets.is_known_in(value.as_bytes())
    }

    /// Whether the user's credentials may go to `url`.
    pub fn reach(&self, url: &Url) -> bool {
        self.origins.reach(url).is_some()
    }

    /// Gives a hop all that its origin may see. It must be sent at once: a signature holds the time.
    pub fn finish(
        &self,
        sent: &mut Sent,
        request: &Outgoing,
        course: Course,
        caller: &Caller,
        carried: &mut Carried,
    ) -> Result<(), String> {
        let token = caller.presented.token.as_deref().map(|token| &**token);
        let is_reached = course == Course::Meant && self.reach(&sent.url);
        sent.trusted = is_reached && !request.anonymous;
        // The plugin knows its session, so that may go wherever the plugin aims; a redirect is not its aim.
        let is_aimed = sent.trusted || (course == Course::Meant && sent.url.origin() == request.aim);
        if !is_aimed {
            let personal = request.headers.iter().filter(|(name, value)| self.is_personal(name, value));
            personal.for_each(|(name, _)| drop(sent.headers.remove(name)));
        }
        self.stand_ins.fill(sent, token, caller.is_login, is_reached, carried)?;
        let own = std::mem::take(&mut sent.headers);
        if course == Course::Meant {
            self.endpoint_query.add(&mut sent.url, carried);
        }
        if sent.trusted {
            // A redirect may lead here from an origin for which no token was fetched.
            let filled = |value: &str| match value.contains(TOKEN) {
                true => token.map(|token| value.replace(TOKEN, token)),
                false => Some(value.to_owned()),
            };
            for (name, value) in &self.headers {
                filled(value).map(|value| set_secret(&mut sent.headers, name.as_str(), &value)).transpose()?;
            }
            for (name, value) in &self.query {
                filled(value).inspect(|value| query::set(&mut sent.url, name, value, carried));
            }
            carried.kinds.extend(self.kinds.iter().cloned());
        }
        if let Some(session) = caller.presented.session.as_ref().filter(|_| is_aimed) {
            sent.headers.extend(session.headers.clone());
            carried.kinds.push("the session from the plugin's login step".into());
        }
        sent.headers.extend(own);
        if sent.trusted {
            let now = SystemTime::now();
            self.hmac.iter().try_for_each(|signer| signer.sign(sent, now, carried))?;
            self.aws.iter().try_for_each(|signer| signer.sign(sent, now, carried))?;
        }
        Ok(())
    }
}
