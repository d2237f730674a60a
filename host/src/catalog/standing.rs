//! How far the root module trusts a plugin: what a module's may do, and which of several files of one name counts.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use semver::Version;
use tfwasm_call::{Diagnostic, text};
use tfwasm_grants::Surroundings;
use tfwasm_lifecycle::Category;
use tfwasm_model::Manifest;
use tfwasm_runtime::Code;

use super::{Plugin, additions, data_folder, digest_of, folders, lock, unloadable};

pub(super) enum Standing {
    /// The root's own.
    Trusted,
    /// The root's own, of which a module has a newer build.
    Outdated { own: Arc<Manifest>, newer: Carrier },
    /// Only modules have it. The first one's file is the one that runs.
    Carried { carriers: Vec<Carrier>, may_run: OnceLock<Result<(), Diagnostic>> },
}

/// A module, and its file of a plugin.
pub(super) struct Carrier {
    module: String,
    path: PathBuf,
    manifest: Arc<Manifest>,
}

impl Carrier {
    pub fn new(module: &str, plugin: &Plugin) -> Self {
        Carrier { module: module.to_owned(), path: plugin.code.path.clone(), manifest: plugin.manifest.clone() }
    }

    /// The command that copies the file into one of the root's folders.
    fn command(&self, folder: Option<&Path>) -> String {
        let dir = folder.map(|folder| format!("--dir {} ", shell_word(folder))).unwrap_or_default();
        text::indented(&format!("tfwasm add {dir}{}", shell_word(&self.path)))
    }
}

impl fmt::Display for Carrier {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} carries version {}", self.module, version(&self.manifest))
    }
}

/// A module's author chose it, so it must not pass for our own words.
fn version(manifest: &Manifest) -> String {
    text::shortened(manifest.version.replace(char::is_whitespace, "_"), 40)
}

/// A path as one argument, for a POSIX shell or on Windows for PowerShell.
fn shell_word(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    if path.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c)) {
        return path;
    }
    format!("'{}'", path.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
}

/// Under one version, as when an author forgot to raise it, a build that adds no less than it lacks is the newer.
fn is_newer(one: &Manifest, other: &Manifest) -> bool {
    match (Version::parse(&one.version), Version::parse(&other.version)) {
        (Ok(ours), Ok(theirs)) if ours != theirs => ours > theirs,
        _ => one != other && additions::names(other, one).len() >= additions::names(one, other).len().max(1),
    }
}

/// Adds modules' plugins to the root's, which win.
pub(super) fn join(plugins: &mut BTreeMap<String, Plugin>, carried: Vec<(Carrier, Plugin)>) {
    for (carrier, plugin) in carried {
        let first = match plugins.entry(plugin.manifest.name.clone()) {
            Entry::Occupied(first) => first.into_mut(),
            Entry::Vacant(place) => {
                let standing = Standing::Carried { carriers: Vec::new(), may_run: OnceLock::new() };
                place.insert(Plugin { standing, ..plugin })
            }
        };
        match &mut first.standing {
            Standing::Carried { carriers, .. } => carriers.push(carrier),
            Standing::Outdated { newer, .. } if is_newer(&carrier.manifest, &newer.manifest) => *newer = carrier,
            Standing::Trusted if is_newer(&carrier.manifest, &first.manifest) => {
                first.standing = Standing::Outdated { own: first.manifest.clone(), newer: carrier }
            }
            _ => {}
        }
    }
}

/// Checks a module's file against the policy and the lock beside it, as the root's are checked at the launch.
pub(super) fn may_run(code: &Code, around: &Surroundings) -> Result<(), Diagnostic> {
    let digest = digest_of(code)?;
    let allowed = around.policy.iter().try_for_each(|policy| policy.check_plugin(digest));
    allowed.map_err(|cause| unloadable(&code.path, cause))?;
    lock::enforce_in_module(&code.path, digest)
}

impl Plugin {
    /// Takes into its manifest what only other files of its name declare. Terraform then asks about such a type or
    /// function, and gets our reason for refusing it.
    pub(super) fn declare_others(&mut self) {
        let others = match &self.standing {
            Standing::Trusted => &[],
            Standing::Outdated { newer, .. } => std::slice::from_ref(newer),
            Standing::Carried { carriers, .. } => &carriers[1..],
        };
        for other in others {
            if other.manifest != self.manifest {
                additions::merge(Arc::make_mut(&mut self.manifest), &other.manifest);
            }
        }
    }

    /// The module that carries it, unless it is the root's.
    pub fn module(&self) -> Option<&str> {
        let Standing::Carried { carriers, .. } = &self.standing else { return None };
        Some(&carriers[0].module)
    }

    /// Only the root's plugins get a block, credentials and grants, or look after objects.
    pub fn check_trusted(&self) -> Result<(), Diagnostic> {
        let Standing::Carried { carriers, .. } = &self.standing else { return Ok(()) };
        self.check_alike(carriers)?;
        let summary = format!("The plugin {} has not been added to the root module", self.manifest.name);
        let cause = format!(
            "{} of it, and a module's plugin can serve only functions. If you trust it, run this in the root module:",
            carriers[0]
        );
        let effect = "That copies and locks it, so its objects can be destroyed after the module is gone.";
        Err(Diagnostic::error(summary, cause).and(&carriers[0].command(None)).and(effect))
    }

    /// Whether one of its types, or with no category one of its functions, may be used.
    pub fn check_use(&self, category: Option<Category>, name: &str, around: &Surroundings) -> Result<(), Diagnostic> {
        match &self.standing {
            Standing::Outdated { own, newer }
                if !additions::declares(own, category, name)
                    && additions::declares(&newer.manifest, category, name) =>
            {
                let summary = format!("The plugin {} is too old to have {name}", own.name);
                Err(Diagnostic::error(summary, self.upgrade_advice(own, newer)))
            }
            Standing::Carried { carriers, may_run: verdict } if category.is_none() => {
                verdict.get_or_init(|| self.check_alike(carriers).and_then(|()| may_run(&self.code, around))).clone()
            }
            _ => self.check_trusted(),
        }
    }

    /// A warning, if a module has a newer build. Terraform refuses an unknown argument without asking the provider,
    /// so this is what leads from that error to the version.
    pub fn hint(&self) -> Option<Diagnostic> {
        let Standing::Outdated { own, newer } = &self.standing else { return None };
        let summary = format!("A module carries a newer build of the plugin {}", own.name);
        Some(Diagnostic::warning(summary, self.upgrade_advice(own, newer)))
    }

    fn upgrade_advice(&self, own: &Manifest, newer: &Carrier) -> String {
        let names = text::shortened(additions::names(own, &newer.manifest).join(", "), 600);
        let adds = if names.is_empty() { names } else { format!(", which adds {names}") };
        let folder = self.code.path.parent().filter(|folder| *folder != folders().0[0]);
        format!(
            "The root module's {}, version {}, is the one in use. {newer}{adds}. To use that, run this in the root \
             module:\n\n{}\n\nIt then gets the plugin's credentials and grants, so do it only if you trust the module.",
            self.code.path.display(),
            version(own),
            newer.command(folder),
        )
    }

    fn check_alike(&self, carriers: &[Carrier]) -> Result<(), Diagnostic> {
        let (first, digest) = (&carriers[0], self.digest()?);
        let Some(other) = carriers[1..].iter().find(|other| !lock::has_digest(&other.path, &[digest])) else {
            return Ok(());
        };
        let summary = format!("Modules carry two different plugins named {:?}", self.manifest.name);
        let cause = format!("{first}, and {other}. Choose one for both, by running its command in the root module:");
        let stale = format!(
            "Terraform keeps a module installed after its block is gone. If that is so of either, delete {} and run \
             `init` again instead.",
            data_folder().join("modules").display()
        );
        let commands = format!("{}\n{}", first.command(None), other.command(None));
        Err(Diagnostic::error(summary, cause).and(&commands).and(&stale))
    }
}
