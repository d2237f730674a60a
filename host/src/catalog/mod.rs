//! Finding plugins, and the names under which Terraform sees what they declare.

mod additions;
mod continuation;
mod deferred;
mod file;
pub mod lock;
mod modules;
pub mod package;
pub mod stamp;
mod standing;

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::future::try_join_all;
use tfwasm_call::{Diagnostic, GENERAL_NAME};
use tfwasm_grants::{Limits, Policy, Surroundings};
use tfwasm_model::Manifest;
use tfwasm_runtime::{self as runtime, Code, Runtime};

use crate::signals::Interruptions;
use continuation::Continuation;
use deferred::Deferred;
pub use file::{MAX_PLUGIN_BYTES, next_section, read_plugin};
use standing::Standing;

/// Where `tfwasm install` puts the provider that serves every plugin.
pub const GENERAL_ADDRESS: &str = "tfwasm.local/tfwasm/wasm";

pub struct Plugin {
    /// In the provider it may lack its resources and data sources; see [`Plugin::whole`].
    pub manifest: Arc<Manifest>,
    deferred: Option<Deferred>,
    pub code: Arc<Code>,
    standing: Standing,
}

pub struct Catalog {
    /// Sorted by name. A named provider has exactly one.
    pub plugins: Vec<Arc<Plugin>>,
    /// Why files in modules' folders are not among them.
    pub passed_over: Vec<Diagnostic>,
    pub around: Arc<Surroundings>,
    pub runtime: Arc<Runtime>,
}

/// Where plugins come from.
pub enum Origin {
    /// The plugins folders, and then those of the installed modules.
    Folders,
    /// One folder in their place.
    Folder(PathBuf),
    /// A packaged provider's own folder.
    Package(PathBuf),
    /// One file, under the lock of its folder.
    File(PathBuf),
}

/// A plugin file that has not run yet.
struct Candidate {
    code: Arc<Code>,
    stamped: Option<(Manifest, Option<Deferred>)>,
}

fn unloadable(path: &Path, cause: String) -> Diagnostic {
    Diagnostic::error(format!("Cannot load the plugin {}", path.display()), cause)
}

fn invalid_schema(path: &Path, cause: String) -> Diagnostic {
    unloadable(path, format!("its schema is invalid: {cause}. Correct the plugin and build it again"))
}

fn digest_of(code: &Code) -> Result<&str, Diagnostic> {
    code.digest().map_err(|cause| unloadable(&code.path, cause))
}

impl Candidate {
    fn open(runtime: &Arc<Runtime>, path: PathBuf) -> Result<Candidate, Diagnostic> {
        let head = stamp::read(&path).map_err(|cause| unloadable(&path, cause))?.map(Arc::new);
        let stamped = head.as_ref().and_then(|head| Some((head.outline()?, Deferred::of(head))));
        let code = Code::new(runtime, path, Continuation { head, fits: stamped.is_some() });
        Ok(Candidate { code, stamped })
    }

    fn digest(&self) -> Result<&str, Diagnostic> {
        digest_of(&self.code)
    }

    async fn load(self, limits: Limits) -> Result<Plugin, Diagnostic> {
        let fault = |cause| unloadable(&self.code.path, cause);
        let (manifest, deferred) = match self.stamped {
            Some(stamped) => stamped,
            None => (runtime::describe(&self.code, limits).await.map_err(fault)?, None),
        };
        manifest.check().map_err(|cause| invalid_schema(&self.code.path, cause))?;
        Ok(Plugin { manifest: Arc::new(manifest), deferred, code: self.code, standing: Standing::Trusted })
    }
}

impl Plugin {
    pub fn digest(&self) -> Result<&str, Diagnostic> {
        digest_of(&self.code)
    }

    /// Loads one file with all the host's checks, trusting no stamp, and leaves its code in the cache.
    pub async fn verify(runtime: &Arc<Runtime>, path: &Path) -> Result<Plugin, Diagnostic> {
        let candidate = Candidate { stamped: None, ..Candidate::open(runtime, path.to_owned())? };
        candidate.load(Limits::default()).await
    }
}

/// The folders that hold plugins, and whether the user listed them.
pub fn folders() -> (Vec<PathBuf>, bool) {
    let listed = env::var_os("TFWASM_PLUGINS").unwrap_or_default();
    let listed: Vec<_> = env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()).collect();
    if listed.is_empty() { (vec!["plugins".into()], false) } else { (listed, true) }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn data_folder() -> PathBuf {
    path_in("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into())
}

impl Catalog {
    /// Loads what the provider that was started as `program` serves.
    pub async fn for_program(runtime: &Arc<Runtime>, program: &Path) -> Result<Catalog, Diagnostic> {
        // Terraform passes no Ctrl-C on while it asks for a schema, or plans for an apply.
        let compiling = runtime.clone();
        tokio::spawn(async move {
            if let Ok(interruptions) = Interruptions::catch() {
                interruptions.first().await;
                compiling.interrupt();
            }
        });
        let file = program.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let name = file.strip_prefix("terraform-provider-").and_then(|rest| rest.split(['_', '.']).next());
        let package = program.parent().filter(|folder| folder.join(package::GRANTS_FILE).exists());
        let origin = package.map_or(Origin::Folders, |folder| Origin::Package(folder.to_owned()));
        let mut catalog = Catalog::open(runtime, origin, name.filter(|name| *name != GENERAL_NAME)).await?;
        catalog.plugins.iter_mut().filter_map(Arc::get_mut).for_each(Plugin::declare_others);
        Ok(catalog)
    }

    /// `named` is the provider's name, if it serves just one plugin.
    pub async fn load(runtime: &Arc<Runtime>, origin: Origin, named: Option<&str>) -> Result<Catalog, Diagnostic> {
        let mut catalog = Catalog::open(runtime, origin, named).await?;
        catalog.plugins.iter_mut().filter_map(Arc::get_mut).try_for_each(Plugin::read_all)?;
        Ok(catalog)
    }

    /// As [`Self::load`], but the types of large plugins are left unread.
    async fn open(runtime: &Arc<Runtime>, origin: Origin, named: Option<&str>) -> Result<Catalog, Diagnostic> {
        let mut around = surroundings(runtime, named)?;
        let candidates = match &origin {
            Origin::Folders => in_folders(runtime, folders())?,
            Origin::Folder(folder) => in_folders(runtime, (vec![folder.clone()], false))?,
            Origin::File(path) => vec![lock::open_alone(runtime, path)?],
            Origin::Package(folder) => {
                around.defaults = package::default_grants(folder)?;
                vec![Candidate::open(runtime, folder.join(package::PLUGIN_FILE))?]
            }
        };
        if let Origin::Folder(place) | Origin::File(place) = &origin {
            around.protected.push(("the plugin's place", place.clone()));
        }
        if let Some(policy) = around.policy.as_ref().filter(|policy| policy.pins_plugins()) {
            for candidate in &candidates {
                policy.check_plugin(candidate.digest()?).map_err(|cause| unloadable(&candidate.code.path, cause))?;
            }
        }
        let limits = around.default_limits();
        let mut plugins = by_name(try_join_all(candidates.into_iter().map(|candidate| candidate.load(limits))).await?)?;
        around.plugin_names = plugins.keys().cloned().collect();
        let modules::Found { plugins: carried, passed_over } = match origin {
            Origin::Folders => modules::find(runtime, &mut around).await,
            _ => Default::default(),
        };
        for (_, rival) in &carried {
            plugins.get_mut(&rival.manifest.name).map(Plugin::read_all).transpose()?;
        }
        standing::join(&mut plugins, carried);
        if let (Origin::Folders, Some(name)) = (&origin, named) {
            plugins.retain(|other, _| other == name);
        }
        if plugins.is_empty() {
            let explain = |fault: Diagnostic, reason: &Diagnostic| fault.and(&reason.to_string());
            return Err(passed_over.iter().fold(none_found(named, &origin, &around), explain));
        }
        let plugins = plugins.into_values().map(Arc::new).collect();
        Ok(Catalog { plugins, passed_over, around: Arc::new(around), runtime: runtime.clone() })
    }

    /// The name by which Terraform knows one of a plugin's functions.
    pub fn function_name(&self, plugin: &Plugin, name: &str) -> String {
        if self.around.named.is_some() { name.to_owned() } else { format!("{}_{name}", plugin.manifest.name) }
    }

    /// The name by which Terraform knows one of a plugin's types.
    pub fn type_name(&self, plugin: &Plugin, name: &str) -> String {
        format!("{}_{}", self.provider_name(), self.function_name(plugin, name))
    }

    pub fn provider_name(&self) -> &str {
        self.around.named.as_deref().unwrap_or(GENERAL_NAME)
    }

    /// The position of the plugin that a function's name points to, and the name within it.
    pub fn split_function<'a>(&self, full: &'a str) -> Option<(usize, &'a str)> {
        if self.around.named.is_some() {
            return Some((0, full));
        }
        let (plugin, name) = full.split_once('_')?;
        Some((self.plugins.binary_search_by_key(&plugin, |plugin| &plugin.manifest.name).ok()?, name))
    }

    pub fn split_type<'a>(&self, full: &'a str) -> Option<(usize, &'a str)> {
        self.split_function(full.strip_prefix(self.provider_name())?.strip_prefix('_')?)
    }
}

fn surroundings(runtime: &Runtime, named: Option<&str>) -> Result<Surroundings, Diagnostic> {
    let root =
        env::current_dir().map_err(|cause| Diagnostic::error("Cannot find the root module", cause.to_string()))?;
    let variables: BTreeMap<_, _> = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    let policy = path_in("TFWASM_POLICY").map(|path| Policy::read(&path)).transpose();
    let policy = policy.map_err(|cause| Diagnostic::error("Invalid tfwasm policy", cause))?;

    let plugin_folders = folders().0.into_iter().chain(["plugins".into()]);
    let mut protected: Vec<_> = plugin_folders.map(|folder| ("a plugins folder", folder)).collect();
    protected.push(("Terraform's data folder", data_folder()));
    protected.extend(path_in("TF_PLUGIN_CACHE_DIR").map(|folder| ("Terraform's provider cache", folder)));
    protected.extend(runtime.cache_folders().map(|folder| ("tfwasm's cache", folder)));
    protected.extend(policy.as_ref().map(|policy| ("the policy", policy.path.clone())));
    let (named, defaults) = (named.map(str::to_owned), Default::default());
    Ok(Surroundings { named, root, variables, plugin_names: Vec::new(), protected, defaults, policy })
}

fn in_folders(runtime: &Arc<Runtime>, (folders, listed): (Vec<PathBuf>, bool)) -> Result<Vec<Candidate>, Diagnostic> {
    let mut all = Vec::new();
    for folder in folders {
        let paths = match file::plugin_paths(&folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound && !listed => continue,
            paths => paths.map_err(|cause| {
                let remedy = if listed { "Correct TFWASM_PLUGINS" } else { "Make it a folder that this user can read" };
                Diagnostic::error(
                    format!("Cannot read the plugins folder {}", folder.display()),
                    format!("{cause}. {remedy}"),
                )
            })?,
        };
        let candidates: Vec<_> =
            paths.into_iter().map(|path| Candidate::open(runtime, path)).collect::<Result<_, _>>()?;
        lock::enforce(&folder, &candidates)?;
        all.extend(candidates);
    }
    Ok(all)
}

/// Identical copies count once.
fn by_name(plugins: Vec<Plugin>) -> Result<BTreeMap<String, Plugin>, Diagnostic> {
    let mut named = BTreeMap::<String, Plugin>::new();
    for plugin in plugins {
        let Some(first) = named.get(&plugin.manifest.name) else {
            named.insert(plugin.manifest.name.clone(), plugin);
            continue;
        };
        if first.digest()? != plugin.digest()? {
            let describe =
                |plugin: &Plugin| format!("{} (version {})", plugin.code.path.display(), plugin.manifest.version);
            return Err(Diagnostic::error(
                format!("Two different plugins are named {:?}", plugin.manifest.name),
                format!("{} and {} declare the same name. Remove one of them", describe(first), describe(&plugin)),
            ));
        }
    }
    Ok(named)
}

fn none_found(named: Option<&str>, origin: &Origin, around: &Surroundings) -> Diagnostic {
    let folders = if let Origin::Folder(folder) = origin { vec![folder.clone()] } else { folders().0 };
    let searched: Vec<_> = folders.iter().map(|folder| around.root.join(folder).display().to_string()).collect();
    let found = match around.plugin_names.is_empty() {
        true => "no .wasm file".to_owned(),
        false => format!("only {}", around.plugin_names.join(", ")),
    };
    Diagnostic::error(
        named.map_or("No plugins were found".to_owned(), |name| format!("No plugin named {name:?} was found")),
        format!(
            "Searched {} and found {found}. Put the plugin's file there, or list its folder in TFWASM_PLUGINS",
            searched.join(" and ")
        ),
    )
}
