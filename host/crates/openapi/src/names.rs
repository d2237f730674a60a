//! Terraform's names for what a document names.

use std::collections::{BTreeSet, HashMap};

use heck::ToSnakeCase;

use crate::route::Route;

/// What Terraform and the host keep for themselves at a resource's top level.
const RESERVED: &[&str] =
    &["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner", "timeouts"];

const MAX_LENGTH: usize = 80;

/// Lower-case words with underscores between them, beginning with a letter.
pub fn snake(text: &str) -> String {
    // A plural acronym, as in `podIPs`, is one word.
    let text = ["ID", "IP", "URL", "URI", "CIDR"]
        .iter()
        .fold(text.to_owned(), |text, acronym| text.replace(&format!("{acronym}s"), &format!("{acronym}S")));
    let mut name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_snake_case();
    name.truncate(MAX_LENGTH);
    if name.starts_with(|c: char| c.is_ascii_lowercase()) { name } else { format!("field_{name}") }
        .trim_end_matches('_')
        .to_owned()
}

pub fn unreserved(name: String) -> String {
    if RESERVED.contains(&&*name) { format!("api_{name}") } else { name }
}

/// `name`, with a number after it if it is taken.
pub fn free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).expect("numbers never end")
}

pub fn singular(word: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let without = |count: usize| word[..word.len() - count].to_owned();
    match word {
        _ if word.len() < 3 || ends(&["ss", "tus", "bus", "sis", "dns", "tls", "ias", "series", "cors", "redis"]) => {
            word.into()
        }
        _ if ends(&["cookies", "movies", "caches"]) => without(1),
        _ if ends(&["ies"]) => without(3) + "y",
        _ if ends(&["sses", "shes", "ches", "xes", "tuses", "buses", "iases"]) => without(2),
        _ if ends(&["shelves", "halves", "selves"]) => without(3) + "f",
        _ if ends(&["indices"]) => without(4) + "ex",
        _ if ends(&["s"]) && !ends(&["_s"]) => without(1),
        _ => word.into(),
    }
}

/// The singular of a route's last fixed segment.
pub fn noun(route: &Route) -> String {
    route.words().next_back().map_or("object".into(), |word| singular(&snake(word)))
}

/// A name for each route: its noun, with as many parents in front as tell it from the others.
pub fn of_resources(routes: &[&Route]) -> Vec<String> {
    let name = |route: &Route, parents: usize| {
        let mut words: Vec<_> = route.words().rev().take(parents + 1).map(|word| singular(&snake(word))).collect();
        words.reverse();
        words.extend(words.is_empty().then(|| noun(route)));
        words.extend(route.fragment.as_deref().map(snake));
        words.dedup();
        words.join("_")
    };
    let mut names: Vec<_> = routes.iter().map(|route| name(route, 0)).collect();
    for parents in 1..routes.iter().map(|route| route.words().count()).max().unwrap_or(0).min(16) {
        let mut uses = HashMap::<String, usize>::new();
        names.iter().for_each(|name| *uses.entry(name.clone()).or_default() += 1);
        for (own, route) in names.iter_mut().zip(routes).filter(|(own, _)| uses[&**own] > 1) {
            *own = name(route, parents);
        }
    }
    let mut taken = BTreeSet::new();
    let claim = |name: &String| {
        let name = free(name, |name| taken.contains(name));
        taken.insert(name.clone());
        name
    };
    names.iter().map(claim).collect()
}

/// Whether a field of this name holds a secret, in a resource that is named by `noun`.
pub fn is_secret(name: &str, noun: &str) -> bool {
    let name = ["_value", "_header", "_pem", "_base64", "_hash", "_json"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name);
    let mut words = name.rsplit('_');
    let (last, before) = (singular(words.next().unwrap_or_default()), words.next().unwrap_or_default());
    let secrets = ["password", "passwd", "pwd", "passphrase", "secret", "token", "credential", "apikey", "psk"];
    let keys = ["private", "api", "secret", "access", "client", "signing", "encryption", "shared", "master", "auth"];
    let holds_secrets = ["secret", "token", "password", "credential"].iter().any(|word| noun.ends_with(word));
    secrets.iter().any(|word| last.ends_with(word))
        || ["authorization", "privatekey", "connection_string"].iter().any(|word| name.ends_with(word))
        || (last == "key" && (keys.contains(&before) || noun.contains("api_key") || noun.contains("key_auth")))
        || (holds_secrets && ["value", "data", "string_data", "sha1"].contains(&name))
}

/// The one of `known` that `name` may be a misspelling of, as a sentence to append.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known.into_iter().map(|other| (strsim::jaro_winkler(name, other), other));
    let best = scored.filter(|(score, _)| *score > 0.85).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, other)| format!(" Did you mean {other}?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_name() {
        for (text, name) in
            [("podIPs", "pod_ips"), ("@odata.etag", "odata_etag"), ("2fa", "field_2fa"), ("名", "field")]
        {
            assert_eq!(snake(text), name);
        }
    }

    #[test]
    fn parents_come_in_front_only_on_a_clash() {
        let paths =
            ["/v1/policies/{id}", "/orgs/{o}/hooks/{id}", "/user/hooks/{id}", "/statuses/{a}", "/statuses/{a}/{b}"];
        let routes = paths.map(Route::new);
        assert_eq!(of_resources(&routes.each_ref()), ["policy", "org_hook", "user_hook", "status", "status_2"]);
    }
}
