//! A plugin's block, turned into all that its calls may use.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, Weak},
};

use serde::de::DeserializeOwned;
use tfwasm_model::{Manifest, Value};
use url::Url;

use super::{
    Folders, Limits, Needs, OriginPattern, Origins, Policy, Reach, Surroundings,
    block::{self, Auth, Http, Sandbox},
    folders, variables,
};
use crate::{
    gateway::{Gateway, Setup, web_url},
    locked,
};

pub struct Access {
    pub settings: variables::Settings,
    pub variables: BTreeMap<String, String>,
    pub folders: Folders,
    pub limits: Limits,
    pub gateway: Gateway,
    /// What may be why a login fails, though no call was refused.
    pub login_needs: Needs,
    sandbox: Sandbox,
    locks: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

impl Access {
    /// `written` is a wholly known value of [`block::attributes`], or null.
    pub fn new(manifest: &Manifest, written: &Value, around: &Surroundings) -> Result<Access, String> {
        let attributes = block::attributes(manifest);
        let hosts_own = manifest.settings.len();
        let part = |offset: usize| (&attributes[hosts_own + offset], written.at(hosts_own + offset));
        let written_auth: Option<Auth> = read_part(part(1))?;
        let http: Http = read_part(part(2))?.unwrap_or_default();
        let mut sandbox: Sandbox = read_part(part(3))?.unwrap_or_default();

        let allow_env = sandbox.allow_env.get_or_insert_with(|| around.defaults.allow_env.clone());
        let variables = variables::granted(allow_env, &manifest.name, around);
        let mut origins =
            Origins::parse(sandbox.allow_hosts.get_or_insert_with(|| around.defaults.allow_hosts.clone()))?;
        let folders = Folders::new(listed(&sandbox.read_dirs), listed(&sandbox.write_dirs), around)?;
        let usual = around.default_limits();
        let limits = Limits {
            memory_mb: sandbox.max_memory_mb.unwrap_or(usual.memory_mb),
            cpu: sandbox.max_cpu.as_deref().map_or(Ok(usual.cpu), block::duration)?,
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

        let mut setup =
            Setup { endpoint, origins, credential_origins, auth, http, max_timeout: std::time::Duration::MAX };
        if let Some(policy) = &around.policy {
            check_setup(policy, &setup, &credential_variables, around)?;
            variables.keys().try_for_each(|name| policy.check_variable(name, &setup.origins))?;
            policy.check_folders(&folders)?;
            policy.check_limits(limits)?;
            setup.max_timeout = policy.max_timeout();
        }
        Ok(Access {
            settings: variables::settings(manifest, written, &variables),
            login_needs: login_needs(manifest, written, &setup, |name| {
                around.variable(name).is_some() && !variables.contains_key(name)
            }),
            gateway: Gateway::new(manifest, setup)?,
            variables,
            folders,
            limits,
            sandbox,
            locks: Mutex::default(),
        })
    }

    /// The lock that this plugin's calls know by `name`.
    pub fn lock(&self, name: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = locked(&self.locks);
        locks.retain(|_, lock| lock.strong_count() > 0);
        locks.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let lock = Arc::default();
            locks.insert(name.to_owned(), Arc::downgrade(&lock));
            lock
        })
    }

    /// The block that lifts a refusal, with whatever else the plugin would be refused next.
    pub fn advice(&self, refused: &Needs, manifest: &Manifest, around: &Surroundings) -> String {
        let (mut needs, wanted) = (refused.clone(), Needs::wanted_by(manifest));
        if let Err((_, unset)) = &self.settings {
            needs.add(unset);
        }
        let is_withheld = |name: &String| around.variable(name).is_some() && !self.variables.contains_key(name);
        let endpoint_variable =
            manifest.endpoint.as_ref().and_then(|endpoint| endpoint.env.as_ref()).filter(|name| is_withheld(name));
        let fallbacks = manifest.settings.iter().flat_map(|setting| &setting.env).filter(|name| is_withheld(name));
        for name in fallbacks.chain(endpoint_variable) {
            needs.allow_env.extend(wanted.allow_env.iter().find(|glob| variables::matches(glob, name)).cloned());
        }
        needs
            .settings
            .retain(|name| !manifest.settings.iter().any(|s| s.name == *name && s.env.iter().any(is_withheld)));

        let from_variable = endpoint_variable.and_then(|name| web_url(around.variable(name)?));
        let is_granted = self.gateway.endpoint().is_some_and(|url| self.gateway.origins().reach(url).is_some());
        if from_variable.is_some() {
            needs.endpoint = None;
        } else if !is_granted && wanted.endpoint.is_some() {
            needs.endpoint = wanted.endpoint;
        }
        let endpoint = from_variable.or(self.gateway.endpoint().cloned());
        if let Some(endpoint) = &endpoint {
            needs.allow_hosts.remove(&super::origin_of(endpoint));
            // An API with a login step tends to list its other services on other ports of the same host.
            let beside = format!("{}://{}:", endpoint.scheme(), endpoint.host_str().unwrap_or_default());
            let refused_beside = needs.allow_hosts.iter().any(|origin| origin.starts_with(&beside));
            if manifest.login && (refused_beside || (endpoint_variable.is_some() && endpoint.port().is_some())) {
                needs.allow_hosts.retain(|origin| !origin.starts_with(&beside));
                needs.allow_hosts.insert(format!("{beside}*"));
            }
        }
        let is_open = |pattern: &String| pattern.parse().is_ok_and(|pattern| self.gateway.origins().covers(&pattern));
        needs.allow_hosts.extend(wanted.allow_hosts.into_iter().filter(|pattern| !is_open(pattern)));

        for dirs in [&mut needs.read_dirs, &mut needs.write_dirs] {
            let grantable = |dir: &String| folders::refusal(dir, around).map_or(dir.clone(), |_| "…".into());
            *dirs = dirs.iter().map(grantable).collect();
        }

        // A list replaces the one that is there, so it must hold the earlier entries too.
        let sandbox = &self.sandbox;
        for (needed, present) in [
            (&mut needs.allow_hosts, &sandbox.allow_hosts),
            (&mut needs.allow_env, &sandbox.allow_env),
            (&mut needs.read_dirs, &sandbox.read_dirs),
            (&mut needs.write_dirs, &sandbox.write_dirs),
        ] {
            if !needed.is_empty() {
                needed.extend(listed(present).iter().cloned());
            }
        }
        needs.block(manifest, around.named.as_deref())
    }
}

/// A missing endpoint, and the variables that hold secrets which the plugin lacks and may not see.
fn login_needs(manifest: &Manifest, written: &Value, setup: &Setup, is_withheld: impl Fn(&str) -> bool) -> Needs {
    let wanted = Needs::wanted_by(manifest);
    let unset = manifest.settings.iter().enumerate().filter(|(index, s)| s.sensitive && written.at(*index).is_null());
    let withheld: Vec<_> = unset.flat_map(|(_, setting)| &setting.env).filter(|name| is_withheld(name)).collect();
    let opens_one = |glob: &String| withheld.iter().any(|name| variables::matches(glob, name));
    Needs {
        endpoint: wanted.endpoint.filter(|_| setup.endpoint.is_none()),
        allow_env: wanted.allow_env.into_iter().filter(opens_one).collect(),
        ..Needs::default()
    }
}

fn listed(list: &Option<Vec<String>>) -> &[String] {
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

fn check_setup(
    policy: &Policy,
    setup: &Setup,
    credential_variables: &[String],
    around: &Surroundings,
) -> Result<(), String> {
    let token_origin = setup.auth.oauth2.as_ref().and_then(|oauth2| OriginPattern::of(&web_url(&oauth2.token_url)?));
    setup.origins.0.iter().chain(&token_origin).try_for_each(|origin| policy.check_origin(origin))?;
    credential_variables.iter().try_for_each(|name| policy.check_credential(name, &setup.credential_origins))?;
    if let Some(file) = &setup.auth.token_file {
        policy.check_token_file(&around.root, file, &setup.credential_origins)?;
    }
    if let Some(proxy) = setup.proxy()? {
        policy.check_proxy(&proxy)?;
    }
    setup.http.ca_cert.as_deref().map_or(Ok(()), |pem| policy.check_authorities(pem))
}
