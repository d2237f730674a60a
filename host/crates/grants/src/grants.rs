//! A plugin's block, turned into all that its calls may use.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use serde::de::DeserializeOwned;
use tfwasm_call::{Needs, Secrets, http::web_url, text};
use tfwasm_model::{
    Attribute, Manifest, Value,
    credentials::{AUTH_STAND_INS, stand_in},
};
use url::Url;

use crate::{
    Ceiling, Folders, Limits, OriginPattern, Origins, Policy, Reach, Surroundings,
    advice::wanted_by,
    auth::Auth,
    block::{self, Http, Sandbox},
    stand_ins, variables,
};

pub struct Grants {
    pub settings: variables::Settings,
    pub variables: BTreeMap<String, String>,
    pub folders: Folders,
    pub limits: Limits,
    pub network: Network,
    /// What may be why a login or a request is turned down, though no call was refused.
    pub login_needs: Needs,
    pub(crate) sandbox: Sandbox,
    written_settings: Vec<Value>,
}

/// A user's choices for one plugin's requests.
#[derive(Clone)]
pub struct Network {
    /// Without its query, which the gateway adds and no plugin sees.
    pub endpoint: Option<Url>,
    pub endpoint_query: String,
    pub origins: Origins,
    pub ceiling: Ceiling,
    /// Where `auth` may be sent.
    pub credential_origins: Origins,
    pub auth: Auth,
    pub stand_ins: stand_ins::Held,
    /// Where a `token_command` runs. Under a policy that is not the root module, whose files anyone may propose.
    pub command_folder: PathBuf,
    pub http: Http,
    /// Where the name of the block's own proxy may lead.
    pub proxy_reach: Reach,
    pub max_timeout: Duration,
}

impl Network {
    pub fn proxy(&self) -> Result<Option<Url>, String> {
        let is_proxy = |url: &Url| ["http", "https", "socks5", "socks5h"].contains(&url.scheme()) && url.has_host();
        let parse = |text| {
            let url = Url::parse(text).ok().filter(is_proxy);
            url.ok_or("the proxy must be a URL that starts with http://, https:// or socks5://".to_owned())
        };
        self.http.proxy.as_deref().map(parse).transpose()
    }

    pub fn without_credentials(&self) -> Network {
        Network { auth: Auth::default(), ..self.clone() }
    }

    /// Words for the variable with this ending, if a credential came from it.
    pub fn source_of(&self, ending: &str) -> String {
        let variable = self.auth.variables.iter().find(|name| name.ends_with(ending));
        variable.map(|name| format!(" from {name}")).unwrap_or_default()
    }
}

impl Grants {
    /// `written` is a wholly known value of [`block::attributes`], or null.
    pub fn new(manifest: &Manifest, written: &Value, around: &Surroundings, secrets: &Secrets) -> Result<Self, String> {
        let attributes = block::attributes(manifest);
        let hosts_own = manifest.settings.len();
        let part = |offset: usize| (&attributes[hosts_own + offset], written.at(hosts_own + offset));
        let written_auth: Option<Auth> = read_part(part(1))?;
        let http: Http = read_part(part(2))?.unwrap_or_default();
        let mut sandbox: Sandbox = read_part(part(3))?.unwrap_or_default();

        let allow_env = sandbox.allow_env.get_or_insert_with(|| around.defaults.allow_env.clone());
        let mut variables = variables::granted(allow_env, &manifest.name, around);
        let mut origins =
            Origins::parse(sandbox.allow_hosts.get_or_insert_with(|| around.defaults.allow_hosts.clone()))?;
        let folders = Folders::new(listed(&sandbox.read_dirs), listed(&sandbox.write_dirs), around)?;
        let usual = around.default_limits();
        let limits = Limits {
            memory_mb: sandbox.max_memory_mb.unwrap_or(usual.memory_mb),
            is_elastic: usual.is_elastic && sandbox.max_memory_mb.is_none(),
            cpu: sandbox.max_cpu.as_deref().map_or(Ok(usual.cpu), text::duration)?,
        };

        let prefix = manifest.name.to_uppercase();
        let declared = manifest.endpoint.clone().unwrap_or_default();
        let fallback =
            declared.env.as_ref().and_then(|name| variables.get(name)).map(|url| &**url).filter(|url| !url.is_empty());
        let chosen = part(0).1.as_str().or(around.variable(&format!("{prefix}_ENDPOINT"))).or(fallback);
        let mut endpoint = chosen.or(declared.default.as_deref()).map(|url| endpoint_url(manifest, url)).transpose()?;
        let endpoint_query = endpoint.as_ref().and_then(Url::query).unwrap_or_default().to_owned();
        endpoint.iter_mut().for_each(|url| url.set_query(None));
        origins.0.extend(endpoint.as_ref().filter(|_| chosen.is_some()).and_then(OriginPattern::of));

        let auth = Auth::new(written_auth, &prefix, around);
        // As with a plugin's own token, no glob hands over the keys that the host signs with.
        variables.retain(|name, _| !auth.variables.contains(name) || listed(&sandbox.allow_env).contains(name));
        let mut credential_origins = Origins::parse(listed(&auth.hosts))?;
        // Within a wildcard, the plugin could suggest a host of its author's.
        let named_endpoint = endpoint.as_ref().filter(|url| origins.reach(url) == Some(Reach::Named));
        credential_origins.0.extend(named_endpoint.and_then(OriginPattern::of));

        let mut written_settings: Vec<_> = (0..hosts_own).map(|index| written.at(index).clone()).collect();
        let stand_ins = stand_ins::hide(manifest, &auth, &mut written_settings, &mut variables, secrets)?;
        variables
            .iter()
            .filter(|(name, _)| variables::is_secret(name))
            .for_each(|(_, value)| secrets.conceal_unstorable(value));

        let mut network = Network {
            endpoint,
            endpoint_query,
            origins,
            ceiling: Ceiling::default(),
            credential_origins,
            auth,
            stand_ins,
            command_folder: around.root.clone(),
            http,
            proxy_reach: Reach::Named,
            max_timeout: Duration::MAX,
        };
        if let Some(policy) = &around.policy {
            check_network(policy, &network, around)?;
            network.proxy_reach = network.proxy()?.map_or(Ok(Reach::Named), |proxy| policy.check_proxy(&proxy))?;
            variables.keys().try_for_each(|name| policy.check_variable(name, &network.origins))?;
            policy.check_folders(&folders)?;
            policy.check_limits(limits)?;
            (network.ceiling, network.max_timeout) = (policy.ceiling(), policy.max_timeout());
            network.command_folder = policy.folder().to_owned();
        }
        let withheld =
            around.variables.keys().filter(|name| around.variable(name).is_some() && !variables.contains_key(*name));
        Ok(Grants {
            settings: variables::settings(manifest, &written_settings, &variables, secrets),
            login_needs: login_needs(manifest, written, &network, withheld),
            written_settings,
            network,
            variables,
            folders,
            limits,
            sandbox,
        })
    }

    /// The settings in a replay, which needs no secrets: a required one, or one that `was_given`, has its stand-in.
    pub fn replayed_settings(&self, manifest: &Manifest, was_given: impl Fn(&str) -> bool) -> variables::Settings {
        let assumed = |(setting, written): (&Attribute, &Value)| {
            let name = &setting.name;
            let is_assumed = self.network.stand_ins.contains_key(name) && (setting.required || was_given(name));
            if is_assumed { Value::string(&stand_in(name)) } else { written.clone() }
        };
        let written: Vec<_> = manifest.settings.iter().zip(&self.written_settings).map(assumed).collect();
        variables::settings(manifest, &written, &self.variables, &Secrets::default())
    }
}

/// A missing endpoint, and the variables that hold secrets which the plugin lacks and may not see.
fn login_needs<'a>(
    manifest: &Manifest,
    written: &Value,
    network: &Network,
    withheld: impl Iterator<Item = &'a String>,
) -> Needs {
    let wanted = wanted_by(manifest);
    let is_lacked = |name: &&String| match manifest.settings.iter().position(|setting| setting.env.contains(name)) {
        Some(index) => manifest.settings[index].sensitive && written.at(index).is_null(),
        None => {
            manifest.stand_ins.contains(name) || (variables::is_secret(name) && !network.auth.variables.contains(name))
        }
    };
    let withheld: Vec<_> = withheld.filter(is_lacked).collect();
    let opens_one = |glob: &String| withheld.iter().any(|name| variables::matches(glob, name));
    Needs {
        endpoint: wanted.endpoint.filter(|_| network.endpoint.is_none()),
        allow_env: wanted.allow_env.into_iter().filter(opens_one).collect(),
        ..Needs::default()
    }
}

pub(crate) fn listed(list: &Option<Vec<String>>) -> &[String] {
    list.as_deref().unwrap_or_default()
}

fn read_part<T: DeserializeOwned>((attribute, value): (&Attribute, &Value)) -> Result<Option<T>, String> {
    serde_json::from_str(&value.to_json(&attribute.ty))
        .map_err(|_| format!("a list or map in the {} block holds a null; remove it", attribute.name))
}

fn endpoint_url(manifest: &Manifest, text: &str) -> Result<Url, String> {
    let name = manifest.endpoint_name();
    let url = web_url(text).ok_or_else(|| format!("the {name} must be a URL that starts with https:// or http://"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("the {name} holds a user name or password; move them to the auth block"));
    }
    Ok(url)
}

fn check_network(policy: &Policy, network: &Network, around: &Surroundings) -> Result<(), String> {
    let auth = &network.auth;
    let token_origin = auth.oauth2.as_ref().and_then(|oauth2| OriginPattern::of(&web_url(&oauth2.token_url)?));
    network.origins.0.iter().chain(&token_origin).try_for_each(|origin| policy.check_origin(origin))?;
    // What is had for a credential goes where it says: a token to the API, and a login's session to any grant.
    let mut destinations = network.credential_origins.clone();
    destinations.0.extend(token_origin);
    if network.stand_ins.keys().any(|name| AUTH_STAND_INS.contains(&&**name)) {
        destinations.0.extend(network.origins.0.iter().cloned());
    }
    auth.variables.iter().try_for_each(|name| policy.check_credential(name, &destinations))?;
    let assertion_file = auth.oauth2.as_ref().and_then(|oauth2| oauth2.assertion_file.as_ref());
    for file in auth.token_file.iter().chain(assertion_file) {
        policy.check_token_file(&around.root, file, &destinations)?;
    }
    auth.token_command.iter().try_for_each(|words| policy.check_token_command(words, &destinations))?;
    network.http.ca_cert.as_deref().map_or(Ok(()), |pem| policy.check_authorities(pem))
}
