//! The lines that a user could add to lift a refusal. They go to the user and never to the guest.

use std::collections::BTreeSet;

use tfwasm_model::Manifest;

use crate::text::hcl_string;

const MAX_NOTED: usize = 20;
const MAX_NOTED_BYTES: usize = 500;

/// What a plugin lacks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    pub endpoint: Option<String>,
    pub settings: BTreeSet<String>,
    pub allow_hosts: BTreeSet<String>,
    pub allow_env: BTreeSet<String>,
    pub read_dirs: BTreeSet<String>,
    pub write_dirs: BTreeSet<String>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        *self == Needs::default()
    }

    /// Adds to one of the lists, which a guest must not be able to grow without end.
    pub fn note(list: &mut BTreeSet<String>, refused: String) {
        if list.len() < MAX_NOTED && refused.len() <= MAX_NOTED_BYTES {
            list.insert(refused);
        }
    }

    /// All that a manifest asks to reach.
    pub fn wanted_by(manifest: &Manifest) -> Needs {
        let folder = |wanted: bool| wanted.then(|| "…".to_owned()).into_iter().collect();
        let endpoint_variable = manifest.endpoint.iter().filter_map(|endpoint| endpoint.env.as_ref());
        let fallbacks = manifest.settings.iter().flat_map(|setting| &setting.env).chain(endpoint_variable);
        let unlisted =
            fallbacks.filter(|name| !manifest.wants.env.iter().any(|glob| super::variables::matches(glob, name)));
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

    pub fn add(&mut self, other: &Needs) {
        self.endpoint = self.endpoint.take().or_else(|| other.endpoint.clone());
        self.settings.extend(other.settings.iter().cloned());
        self.allow_hosts.extend(other.allow_hosts.iter().cloned());
        self.allow_env.extend(other.allow_env.iter().cloned());
        self.read_dirs.extend(other.read_dirs.iter().cloned());
        self.write_dirs.extend(other.write_dirs.iter().cloned());
    }

    /// The provider block that supplies these needs. `named` is the name of a named provider.
    pub fn block(&self, manifest: &Manifest, named: Option<&str>) -> String {
        let wrapped = |head: &str, lines: Vec<String>| -> Vec<String> {
            let body = lines.into_iter().map(|line| format!("  {line}"));
            [format!("{head} {{")].into_iter().chain(body).chain(["}".to_owned()]).collect()
        };
        let lists = [
            ("allow_env", &self.allow_env),
            ("allow_hosts", &self.allow_hosts),
            ("read_dirs", &self.read_dirs),
            ("write_dirs", &self.write_dirs),
        ];
        let list = |(name, items): (&str, &BTreeSet<String>)| {
            format!("{name} = [{}]", items.iter().map(|item| hcl_string(item)).collect::<Vec<_>>().join(", "))
        };
        let grants: Vec<_> = lists.into_iter().filter(|(_, items)| !items.is_empty()).map(list).collect();
        let mut lines: Vec<_> =
            self.endpoint.iter().map(|url| format!("{} = {}", manifest.endpoint_name(), hcl_string(url))).collect();
        lines.extend(self.settings.iter().map(|name| format!("{name} = \"…\"")));
        if !grants.is_empty() {
            lines.extend(wrapped("sandbox", grants));
        }
        if named.is_none() {
            lines = wrapped(&manifest.name, lines);
        }
        wrapped(&format!("provider {}", hcl_string(named.unwrap_or("wasm"))), lines).join("\n")
    }
}
