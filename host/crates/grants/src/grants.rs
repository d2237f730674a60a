//! A plugin's block, turned into all that its calls may use.

use std::{collections::BTreeMap, time::Duration};

use serde::de::DeserializeOwned;
use tfwasm_call::{Needs, Secrets, http::web_url, text};
use tfwasm_model::{Manifest, Value};
use url::Url;

use crate::{
    Folders, Limits, OriginPattern, Origins, Policy, Reach, Surroundings,
    advice::wanted_by,
    block::{self, Auth, Http, Sandbox},
    folders, variables,
};

pub struct Grants {
    pub settings: variables::Settings,
    pub variables: BTreeMap<String, String>,
    pub folders: Folders,
    pub limits: Limits,
    pub network: Network,
    /// What may be why a login fails, though no call was refused.
    pub login_needs: Needs,
    pub(crate) sandbox: Sandbox,
}

/// A user's choices for one plugin's requests.
pub struct Network {
    pub endpoint: Option<Url>,
    pub origins: Origins,
    /// Where `auth` may be sent.
    pub credential_origins: Origins,
    pub auth: Auth,
    pub http: Http,
    pub max_timeout: Duration,
}

impl Network {
    pub fn proxy(&self) -> Result<Option<Url>, String> {
        let parse =
            |text| web_url(text).ok_or("the proxy must be a URL that starts with http:// or https://".to_owned());
        self.http.proxy.as_deref().map(parse).transpose()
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
        let variables = variables::granted(allow_env, &manifest.name, around, secrets);
        let mut origins =
            Origins::parse(sandbox.allow_hosts.get_or_insert_with(|| around.defaults.allow_hosts.clone()))?;
        let folders = Folders::new(listed(&sandbox.read_dirs), listed(&sandbox.write_dirs), around)?;
        let usual = around.default_limits();
        let limits = Limits {
            memory_mb: sandbox.max_memory_mb.unwrap_or(usual.memory_mb),
            cpu: sandbox.max_cpu.as_deref().map_or(Ok(usual.cpu), text::duration)?,
        };

        let prefix = manifest.name.to_uppercase();
        let declared = manifest.endpoint.clone().unwrap_or_default();
        let fallback =
            declared.env.as_ref().and_then(|name| variables.get(name)).map(|url| &**url).filter(|url| !url.is_empty());
        let chosen = part(0).1.as_str().or(around.variable(&format!("{prefix}_ENDPOINT"))).or(fallback);
        let endpoint = chosen.or(declared.default.as_deref()).map(|url| endpoint_url(manifest, url)).transpose()?;
        origins.0.extend(endpoint.as_ref().filter(|_| chosen.is_some()).and_then(OriginPattern::of));

        let (mut auth, credential_variables) =
            written_auth.map_or_else(|| auth_from_variables(&prefix, around), |auth| (auth, Vec::new()));
        // The file that is read must be the one that a policy judged, whatever `..` after a link would mean.
        auth.token_file = auth.token_file.map(|file| folders::absolute(&around.root, &file));
        let mut credential_origins = Origins::parse(listed(&auth.hosts))?;
        // Within a wildcard, the plugin could suggest a host of its author's.
        let named_endpoint = endpoint.as_ref().filter(|url| origins.reach(url) == Some(Reach::Named));
        credential_origins.0.extend(named_endpoint.and_then(OriginPattern::of));

        let mut network = Network { endpoint, origins, credential_origins, auth, http, max_timeout: Duration::MAX };
        if let Some(policy) = &around.policy {
            check_network(policy, &network, &credential_variables, around)?;
            variables.keys().try_for_each(|name| policy.check_variable(name, &network.origins))?;
            policy.check_folders(&folders)?;
            policy.check_limits(limits)?;
            network.max_timeout = policy.max_timeout();
        }
        Ok(Grants {
            settings: variables::settings(manifest, written, &variables, secrets),
            login_needs: login_needs(manifest, written, &network, |name| {
                around.variable(name).is_some() && !variables.contains_key(name)
            }),
            network,
            variables,
            folders,
            limits,
            sandbox,
        })
    }
}

/// A missing endpoint, and the variables that hold secrets which the plugin lacks and may not see.
fn login_needs(manifest: &Manifest, written: &Value, network: &Network, is_withheld: impl Fn(&str) -> bool) -> Needs {
    let wanted = wanted_by(manifest);
    let unset = manifest.settings.iter().enumerate().filter(|(index, s)| s.sensitive && written.at(*index).is_null());
    let withheld: Vec<_> = unset.flat_map(|(_, setting)| &setting.env).filter(|name| is_withheld(name)).collect();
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

fn read_part<T: DeserializeOwned>((attribute, value): (&tfwasm_model::Attribute, &Value)) -> Result<Option<T>, String> {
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

/// The credentials that stand in for an `auth` block, and the variables that they came from.
fn auth_from_variables(prefix: &str, around: &Surroundings) -> (Auth, Vec<String>) {
    let mut used = Vec::new();
    let mut read = |suffix: &str| {
        let name = format!("{prefix}_{suffix}");
        around.variable(&name).map(str::to_owned).inspect(|_| used.push(name))
    };
    let auth = match read("TOKEN") {
        Some(token) => Auth { token: Some(token), ..Auth::default() },
        None => Auth { username: read("USERNAME"), password: read("PASSWORD"), ..Auth::default() },
    };
    (auth, used)
}

fn check_network(
    policy: &Policy,
    network: &Network,
    credential_variables: &[String],
    around: &Surroundings,
) -> Result<(), String> {
    let token_origin = network.auth.oauth2.as_ref().and_then(|oauth2| OriginPattern::of(&web_url(&oauth2.token_url)?));
    network.origins.0.iter().chain(&token_origin).try_for_each(|origin| policy.check_origin(origin))?;
    credential_variables.iter().try_for_each(|name| policy.check_credential(name, &network.credential_origins))?;
    if let Some(file) = &network.auth.token_file {
        policy.check_token_file(&around.root, file, &network.credential_origins)?;
    }
    if let Some(proxy) = network.proxy()? {
        policy.check_proxy(&proxy)?;
    }
    network.http.ca_cert.as_deref().map_or(Ok(()), |pem| policy.check_authorities(pem))
}
