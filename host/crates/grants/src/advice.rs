//! The lines that a user could add to lift a refusal. They go to the user and never to the guest.

use std::collections::BTreeSet;

use tfwasm_call::{Needs, http::web_url, text::hcl_string};
use tfwasm_model::Manifest;

use crate::{Grants, Surroundings, folders, grants::listed, origin_of, variables};

/// All that a manifest asks to reach.
pub fn wanted_by(manifest: &Manifest) -> Needs {
    let folder = |wanted: bool| wanted.then(|| "…".to_owned()).into_iter().collect();
    let endpoint_variable = manifest.endpoint.iter().filter_map(|endpoint| endpoint.env.as_ref());
    let fallbacks = manifest.settings.iter().flat_map(|setting| &setting.env).chain(endpoint_variable);
    let fallbacks = fallbacks.chain(manifest.stand_ins.iter().filter(|name| name.starts_with(char::is_uppercase)));
    let unlisted = fallbacks.filter(|name| !manifest.wants.env.iter().any(|glob| variables::matches(glob, name)));
    Needs {
        endpoint: manifest
            .endpoint
            .as_ref()
            .map(|endpoint| endpoint.default.clone().unwrap_or_else(|| "https://…".into())),
        settings: BTreeSet::new(),
        allow_hosts: manifest.wants.hosts.iter().cloned().collect(),
        allow_env: manifest.wants.env.iter().chain(unlisted).cloned().collect(),
        read_dirs: folder(manifest.wants.read_files && !manifest.wants.write_files),
        write_dirs: folder(manifest.wants.write_files),
    }
}

/// The provider block that supplies these needs. `named` is the name of a named provider.
pub fn block(needs: &Needs, manifest: &Manifest, named: Option<&str>) -> String {
    let wrapped = |head: &str, lines: Vec<String>| -> Vec<String> {
        let body = lines.into_iter().map(|line| format!("  {line}"));
        [format!("{head} {{")].into_iter().chain(body).chain(["}".to_owned()]).collect()
    };
    let lists = [
        ("allow_env", &needs.allow_env),
        ("allow_hosts", &needs.allow_hosts),
        ("read_dirs", &needs.read_dirs),
        ("write_dirs", &needs.write_dirs),
    ];
    let list = |(name, items): (&str, &BTreeSet<String>)| {
        format!("{name} = [{}]", items.iter().map(|item| hcl_string(item)).collect::<Vec<_>>().join(", "))
    };
    let grants: Vec<_> = lists.into_iter().filter(|(_, items)| !items.is_empty()).map(list).collect();
    let mut lines: Vec<_> =
        needs.endpoint.iter().map(|url| format!("{} = {}", manifest.endpoint_name(), hcl_string(url))).collect();
    lines.extend(needs.settings.iter().map(|name| format!("{name} = \"…\"")));
    if !grants.is_empty() {
        lines.extend(wrapped("sandbox", grants));
    }
    if named.is_none() {
        lines = wrapped(&manifest.name, lines);
    }
    wrapped(&format!("provider {}", hcl_string(named.unwrap_or("wasm"))), lines).join("\n")
}

impl Grants {
    /// The block that lifts a refusal, with whatever else the plugin would be refused next.
    pub fn advice(&self, refused: &Needs, manifest: &Manifest, around: &Surroundings) -> String {
        let (mut needs, wanted) = (refused.clone(), wanted_by(manifest));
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
        let is_granted = self.network.endpoint.as_ref().is_some_and(|url| self.network.origins.reach(url).is_some());
        if from_variable.is_some() {
            needs.endpoint = None;
        } else if !is_granted && wanted.endpoint.is_some() {
            needs.endpoint = wanted.endpoint;
        }
        let endpoint = from_variable.or(self.network.endpoint.clone());
        if let Some(endpoint) = &endpoint {
            needs.allow_hosts.remove(&origin_of(endpoint));
            // An API with a login step tends to list its other services on other ports of the same host.
            let beside = format!("{}://{}:", endpoint.scheme(), endpoint.host_str().unwrap_or_default());
            let refused_beside = needs.allow_hosts.iter().any(|origin| origin.starts_with(&beside));
            if manifest.login && (refused_beside || (endpoint_variable.is_some() && endpoint.port().is_some())) {
                needs.allow_hosts.retain(|origin| !origin.starts_with(&beside));
                needs.allow_hosts.insert(format!("{beside}*"));
            }
        }
        let is_open = |pattern: &String| pattern.parse().is_ok_and(|pattern| self.network.origins.covers(&pattern));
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
        block(&needs, manifest, around.named.as_deref())
    }
}
