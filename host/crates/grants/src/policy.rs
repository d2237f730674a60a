//! The operator's ceiling, which no configuration or package can exceed. What it does not list is
//! refused.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::Deserialize;
use tfwasm_call::text;
use url::{Position, Url};

use crate::{Ceiling, Folders, Limits, OriginPattern, Origins, Reach, paths, pem::certificates, variables};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(skip)]
    pub path: PathBuf,
    /// Digests. Left out, any plugin may run.
    plugins: Option<Vec<String>>,
    #[serde(default)]
    allow_hosts: Origins,
    #[serde(default)]
    allow_env: Vec<String>,
    /// Variables that hold credentials, and where each may go.
    #[serde(default)]
    credentials: BTreeMap<String, Origins>,
    #[serde(default)]
    token_files: BTreeMap<PathBuf, Origins>,
    #[serde(default)]
    token_commands: Vec<TokenCommand>,
    #[serde(default)]
    read_dirs: Vec<PathBuf>,
    #[serde(default)]
    write_dirs: Vec<PathBuf>,
    #[serde(default)]
    proxies: Vec<Proxy>,
    /// Files of the certificates that a configuration may trust.
    #[serde(default)]
    ca_certs: Vec<PathBuf>,
    max_memory_mb: Option<u64>,
    max_cpu: Option<Span>,
    max_timeout: Option<Span>,
}

/// A command, word for word, and where its token may go.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokenCommand {
    command: Vec<String>,
    hosts: Origins,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Proxy(OriginPattern);

impl TryFrom<String> for Proxy {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        as_web(&text).parse().map(Proxy)
    }
}

/// A SOCKS proxy is judged as a plain HTTP one on its host and port would be.
fn as_web(origin: &str) -> String {
    let socks = ["socks5://", "socks5h://"].iter().find_map(|scheme| origin.trim().strip_prefix(scheme));
    let Some(address) = socks.map(|address| address.trim_end_matches('/')) else { return origin.to_owned() };
    let has_port = address.contains(':') && !address.ends_with(']');
    format!("http://{address}{}", if has_port { "" } else { ":1080" })
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Span(Duration);

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text::duration(&text).map(Span)
    }
}

type Verdict = Result<(), String>;

impl Policy {
    pub fn read(path: &Path) -> Result<Policy, String> {
        let fault = |cause: &dyn std::fmt::Display| {
            format!("The policy {}, named by TFWASM_POLICY, cannot be used: {cause}", path.display())
        };
        let text = text::read(path).map_err(|cause| fault(&format!("{cause}. It must be a readable UTF-8 file")))?;
        let policy: Policy = toml::from_str(&text).map_err(|cause| fault(&cause))?;
        Ok(Policy { path: std::path::absolute(path).map_err(|cause| fault(&cause))?, ..policy })
    }

    fn allows(&self, allowed: bool, what: impl FnOnce() -> String, key: &str) -> Verdict {
        let path = self.path.display();
        allowed.then_some(()).ok_or_else(|| {
            format!("the runner's policy does not allow {}. Its operator can change `{key}` in {path}", what())
        })
    }

    /// Paths in the policy start from here.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn locate(&self, path: &Path) -> PathBuf {
        paths::real(self.folder(), path)
    }

    pub(crate) fn ceiling(&self) -> Ceiling {
        Ceiling(Some(self.allow_hosts.clone()))
    }

    pub fn pins_plugins(&self) -> bool {
        self.plugins.is_some()
    }

    pub fn check_plugin(&self, digest: &str) -> Verdict {
        let is_ours = |listed: &String| {
            listed.trim_start_matches("sha256:").eq_ignore_ascii_case(digest.trim_start_matches("sha256:"))
        };
        let listed = self.plugins.as_ref().is_none_or(|digests| digests.iter().any(is_ours));
        self.allows(listed, || format!("a plugin with the digest {digest}"), "plugins")
    }

    pub fn check_origin(&self, origin: &OriginPattern) -> Verdict {
        self.allows(self.allow_hosts.covers(origin), || format!("the origin {origin}"), "allow_hosts")
    }

    /// A variable that the plugin itself reads, and so could send to any of `origins`.
    pub fn check_variable(&self, name: &str, origins: &Origins) -> Verdict {
        if self.credentials.keys().any(|glob| variables::matches(glob, name)) {
            self.check_credential(name, origins)?;
        }
        let listed = self.allow_env.iter().any(|glob| variables::matches(glob, name));
        self.allows(listed, || format!("the variable {name}"), "allow_env")
    }

    pub fn check_credential(&self, name: &str, destinations: &Origins) -> Verdict {
        let entries = self.credentials.iter().filter(|(glob, _)| variables::matches(glob, name));
        self.check_destinations(name, entries.map(|(_, origins)| origins).collect(), destinations, "credentials")
    }

    pub fn check_token_file(&self, root: &Path, file: &Path, destinations: &Origins) -> Verdict {
        let entries = self.token_files.iter().filter(|(listed, _)| self.locate(listed) == paths::real(root, file));
        let name = format!("the token file {}", file.display());
        self.check_destinations(&name, entries.map(|(_, origins)| origins).collect(), destinations, "token_files")
    }

    pub fn check_token_command(&self, words: &[String], destinations: &Origins) -> Verdict {
        let entries = self.token_commands.iter().filter(|listed| listed.command == words);
        let name = format!("the token_command {words:?}");
        self.check_destinations(&name, entries.map(|listed| &listed.hosts).collect(), destinations, "token_commands")
    }

    /// Every entry that names a credential binds it, so a glob cannot loosen an exact entry.
    fn check_destinations(&self, name: &str, entries: Vec<&Origins>, destinations: &Origins, key: &str) -> Verdict {
        self.allows(!entries.is_empty(), || format!("{name} to be used"), key)?;
        destinations.0.iter().try_for_each(|origin| {
            self.allows(entries.iter().all(|entry| entry.covers(origin)), || format!("{name} to go to {origin}"), key)
        })
    }

    pub fn check_folders(&self, folders: &Folders) -> Verdict {
        folders.iter().try_for_each(|folder| {
            let (also, key) =
                if folder.writable { (&[][..], "write_dirs") } else { (&self.read_dirs[..], "read_dirs") };
            let listed = self.write_dirs.iter().chain(also).any(|dir| folder.real.starts_with(self.locate(dir)));
            self.allows(listed, || format!("the folder {}", folder.real.display()), key)
        })
    }

    /// Returns where the proxy's name may lead.
    pub fn check_proxy(&self, proxy: &Url) -> Result<Reach, String> {
        let origin = format!("{}://{}", proxy.scheme(), &proxy[Position::BeforeHost..Position::AfterPort]);
        let listed = Origins(self.proxies.iter().map(|listed| listed.0.clone()).collect());
        let reach = Url::parse(&as_web(&origin)).ok().and_then(|url| listed.reach(&url));
        self.allows(reach.is_some(), || format!("the proxy {origin}"), "proxies")?;
        Ok(reach.unwrap_or(Reach::Wildcard))
    }

    pub fn check_authorities(&self, pem: &str) -> Verdict {
        let mut listed = Vec::new();
        for file in self.ca_certs.iter().map(|file| self.locate(file)) {
            let pem = text::read(&file)
                .map_err(|cause| format!("the policy's {} cannot be read: {cause}", file.display()))?;
            listed.extend(certificates(&pem)?);
        }
        let all_listed = certificates(pem)?.iter().all(|certificate| listed.contains(certificate));
        self.allows(all_listed, || "that ca_cert".into(), "ca_certs")
    }

    pub fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            memory_mb: self.max_memory_mb.unwrap_or(usual.memory_mb),
            is_elastic: self.max_memory_mb.is_none(),
            cpu: self.max_cpu.map_or(usual.cpu, |span| span.0),
        }
    }

    pub fn check_limits(&self, limits: Limits) -> Verdict {
        let ceiling = self.limits();
        let memory = || format!("more than {} MiB of memory", ceiling.memory_mb);
        self.allows(limits.memory_mb <= ceiling.memory_mb, memory, "max_memory_mb")?;
        let cpu = || format!("more than {} of CPU time", humantime::format_duration(ceiling.cpu));
        self.allows(limits.cpu <= ceiling.cpu, cpu, "max_cpu")
    }

    /// The longest that any operation or request may take.
    pub fn max_timeout(&self) -> Duration {
        self.max_timeout.map_or(Duration::MAX, |span| span.0)
    }
}
