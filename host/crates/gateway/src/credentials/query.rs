//! The query parameters that the host adds, and keeps from the plugin.

use http::HeaderValue;
use tfwasm_call::Secrets;
use tfwasm_grants::Network;
use url::{Origin, Url, form_urlencoded};

use super::{Carried, escaped};
use crate::wire::Reply;

/// How the names of parameters end that hold a credential, whoever wrote them.
const SECRET_ENDINGS: &str = "apikey accesskey appkey secretkey subscriptionkey accesstoken apitoken authtoken \
                              privatetoken secret password";

/// In a plugin's request these may be a page's token or an object's key; in an endpoint they are not.
const SECRET_IN_ENDPOINT: [&str; 5] = ["key", "token", "auth", "code", "sig"];

pub fn is_secret_name(name: &str) -> bool {
    let name = name.replace(['_', '-', '.'], "").to_lowercase();
    SECRET_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

fn name_of(pair: &str) -> String {
    form_urlencoded::parse(pair.as_bytes()).next().map(|(name, _)| name.into_owned()).unwrap_or_default()
}

/// A URL or a reference without these parameters, and otherwise spelled as it was.
pub fn without_parameters(link: &str, names: &[String]) -> String {
    let (link, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
    let Some((start, query)) = link.split_once('?') else { return format!("{link}{fragment}") };
    let kept: Vec<_> = query.split('&').filter(|pair| !names.contains(&name_of(pair))).collect();
    format!("{start}{}{}{fragment}", if kept.is_empty() { "" } else { "?" }, kept.join("&"))
}

pub fn remove(url: &mut Url, names: &[String]) {
    let kept = without_parameters(&url[url::Position::AfterPath..url::Position::AfterQuery], names);
    url.set_query(kept.strip_prefix('?'));
}

fn append(url: &mut Url, pair: &str) {
    let before = url.query().filter(|query| !query.is_empty()).map(|query| format!("{query}&"));
    url.set_query(Some(&(before.unwrap_or_default() + pair)));
}

/// Adds a parameter, in place of any of the same name.
pub fn set(url: &mut Url, name: &str, value: &str, carried: &mut Carried) {
    remove(url, &[name.to_owned()]);
    append(url, &format!("{}={}", escaped(name), escaped(value)));
    carried.parameters.push(name.to_owned());
}

/// The query that the user wrote in the endpoint.
pub struct EndpointQuery {
    origin: Option<Origin>,
    /// As they were written.
    pairs: Vec<String>,
    pub secret_names: Vec<String>,
}

impl EndpointQuery {
    pub fn new(network: &Network, secrets: &Secrets) -> Self {
        let query = &network.endpoint_query;
        let is_secret = |name: &str| is_secret_name(name) || SECRET_IN_ENDPOINT.contains(&&*name.to_lowercase());
        let secret = form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| is_secret(name));
        EndpointQuery {
            origin: network.endpoint.as_ref().map(Url::origin),
            pairs: query.split('&').filter(|pair| !pair.is_empty()).map(str::to_owned).collect(),
            secret_names: secret.inspect(|(_, value)| secrets.hold_token(value)).map(|(name, _)| name.into()).collect(),
        }
    }

    pub fn applies_to(&self, url: &Url) -> bool {
        self.origin.as_ref().is_some_and(|origin| *origin == url.origin())
    }

    pub fn signs_in(&self, url: &Url) -> bool {
        !self.secret_names.is_empty() && self.applies_to(url)
    }

    /// Adds the parameters that `url` does not have.
    pub fn add(&self, url: &mut Url, carried: &mut Carried) {
        if self.pairs.is_empty() || !self.applies_to(url) {
            return;
        }
        let present: Vec<_> = url.query_pairs().map(|(name, _)| name.into_owned()).collect();
        for pair in self.pairs.iter().filter(|pair| !present.contains(&name_of(pair))) {
            append(url, pair);
            carried.parameters.push(name_of(pair));
        }
        carried.kinds.extend(self.secret_names.iter().map(|name| format!("the parameter {name} of the endpoint")));
    }
}

impl Carried {
    /// Servers repeat a request's query in their links. It goes by name, so the result tells nothing of a value.
    pub fn clear_links(&self, reply: &mut Reply) {
        if self.parameters.is_empty() {
            return;
        }
        let cleared = |link: &str| match reply.url.join(link) {
            Ok(target) if target.origin() == reply.url.origin() => without_parameters(link, &self.parameters),
            _ => link.to_owned(),
        };
        let in_brackets = |part: &str| match part.strip_suffix('>').and_then(|part| part.rsplit_once('<')) {
            Some((before, link)) => format!("{before}<{}>", cleared(link)),
            None => part.to_owned(),
        };
        for (name, value) in &mut reply.headers {
            let text = String::from_utf8_lossy(value.as_bytes());
            let text = match name.as_str() {
                "link" => text.split_inclusive('>').map(in_brackets).collect(),
                name if name.ends_with("location") => cleared(&text),
                _ => continue,
            };
            *value = HeaderValue::try_from(text).expect("a part of a valid value");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_goes_however_its_name_is_escaped() {
        let names = ["api_key".to_owned()];
        assert_eq!(without_parameters("/a?x=1+2&api%5Fkey=k&y#f", &names), "/a?x=1+2&y#f");
        assert_eq!(without_parameters("/a?api_key=k", &names), "/a");
    }
}
