//! Folder grants. WASI keeps a guest inside an opened folder; this decides which are opened.

use std::path::{Path, PathBuf};

use tfwasm_call::text::hcl_string;

use crate::{
    Surroundings,
    paths::{self, absolute, may_lie_within, real},
};

#[derive(Default)]
pub struct Folders {
    root: PathBuf,
    granted: Vec<Folder>,
    /// The Windows network shares that the user named.
    shares: Vec<String>,
}

pub struct Folder {
    /// With links resolved.
    pub real: PathBuf,
    pub writable: bool,
}

/// Why a file has no path in the guest.
pub enum Unresolved {
    /// The folder that the user would have to grant.
    Ungranted(String),
    /// What is wrong with the path, and what to do.
    Unfit(String),
}

impl Folders {
    pub fn new(read_dirs: &[String], write_dirs: &[String], around: &Surroundings) -> Result<Self, String> {
        let grant = |dir: &String| match refusal(dir, around) {
            Some(reason) => Err(format!("the folder {dir:?} cannot be granted: {reason}")),
            None => Ok(real(&around.root, dir.as_ref())),
        };
        let writable = write_dirs.iter().map(grant).collect::<Result<Vec<_>, _>>()?;
        let mut readable = read_dirs.iter().map(grant).collect::<Result<Vec<_>, _>>()?;
        // A guest opens a file through the innermost folder, which must not take away from an outer one.
        readable.retain(|inner| !writable.iter().any(|outer| inner.starts_with(outer)));
        let folders = |paths: Vec<PathBuf>, writable| paths.into_iter().map(move |real| Folder { real, writable });
        let named = read_dirs.iter().chain(write_dirs).map(Path::new).chain([&*around.root]);
        Ok(Folders {
            shares: named.filter_map(|dir| paths::share(&absolute(&around.root, dir))).collect(),
            root: around.root.clone(),
            granted: folders(writable, true).chain(folders(readable, false)).collect(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Folder> {
        self.granted.iter()
    }

    /// The guest's path to `file`.
    pub fn resolve(&self, file: &str, write: bool) -> Result<String, Unresolved> {
        let path = absolute(&self.root, file.as_ref());
        if let Some(reason) = paths::oddity(&path) {
            return Err(Unresolved::Unfit(reason));
        }
        // Just looking there would connect to a server of the plugin's choice, and sign in as the user.
        if paths::share(&path).is_some_and(|share| !self.shares.contains(&share)) {
            return Err(Unresolved::Unfit("no granted folder is on its network share. Grant its folder".into()));
        }
        let target = real(&self.root, &path);
        let granted = |path: &Path| {
            self.iter().filter(|folder| folder.writable || !write).find_map(|folder| {
                let rest = path.strip_prefix(&folder.real).ok()?;
                Some(rest.iter().fold(folder.guest_path(), |path, part| format!("{path}/{}", part.to_string_lossy())))
            })
        };
        // Deleting a link must leave what it leads to.
        let entry = path.parent().zip(path.file_name()).map(|(parent, name)| real(&self.root, parent).join(name));
        let entry = entry.filter(|_| write).and_then(|entry| granted(&entry));
        granted(&target).map(|target| entry.unwrap_or(target)).ok_or_else(|| {
            let folder = if target.is_dir() { &target } else { target.parent().unwrap_or(&target) };
            Unresolved::Ungranted(with_slashes(folder.strip_prefix(&self.root).unwrap_or(folder)))
        })
    }
}

impl Folder {
    /// Where the guest sees the folder: at its real path, in WASI's notation.
    pub fn guest_path(&self) -> String {
        format!("/{}", with_slashes(&self.real).trim_start_matches('/'))
    }

    /// One that does not exist yet holds nothing; one that became a link is not what was granted.
    pub fn is_in_place(&self) -> bool {
        paths::canonical(&self.real).is_ok_and(|now| now == self.real)
    }
}

/// As WASI writes paths, and as a configuration must that several systems share.
fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Why a folder cannot be granted, and what to do.
pub(super) fn refusal(dir: &str, around: &Surroundings) -> Option<String> {
    if Path::new(dir).starts_with("~") {
        return Some(format!("~ is not expanded here. Write pathexpand({})", hcl_string(dir)));
    }
    paths::oddity(&absolute(&around.root, dir.as_ref())).or_else(|| {
        let danger = danger(&real(&around.root, dir.as_ref()), around)?;
        Some(format!("it {danger}. Grant a folder of its own"))
    })
}

/// Why a folder would give a plugin control of the run, or the user's secrets.
fn danger(folder: &Path, around: &Surroundings) -> Option<String> {
    let located = |path: &Path| real(&around.root, path);
    // macOS shows them a second time, through no link.
    let volumes = cfg!(target_os = "macos").then(|| ("the home folders", "/System/Volumes/Data/Users".into()));
    let mut protected = around.protected.iter().cloned().chain(volumes);
    let enclosing = [
        ("the root module", Some(around.root.clone())),
        ("the home folder", dirs::home_dir()),
        ("Terraform's settings", dirs::config_dir().filter(|_| cfg!(windows))),
    ];
    let enclosing = enclosing.into_iter().filter_map(|(what, path)| Some((what, path?)));
    if let Some((what, _)) = enclosing.chain(protected.clone()).find(|(_, path)| may_lie_within(&located(path), folder))
    {
        return Some(format!("contains {what}"));
    }
    let is_special =
        |part: &str| [".git", "terraform.d", ".terraform.d"].iter().any(|name| part.eq_ignore_ascii_case(name));
    let special = folder.iter().filter_map(|part| part.to_str()).find(|part| is_special(part));
    let protected = protected.find(|(_, path)| may_lie_within(folder, &located(path))).map(|(what, _)| what);
    special.or(protected).or(folder.starts_with("/proc").then_some("/proc")).map(|what| format!("lies within {what}"))
}
