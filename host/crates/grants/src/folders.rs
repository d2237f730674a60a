//! Folder grants. WASI keeps a guest inside an opened folder; this decides which are opened.

use std::path::{Component, Path, PathBuf};

use tfwasm_call::text::hcl_string;

use crate::Surroundings;

#[derive(Default)]
pub struct Folders {
    root: PathBuf,
    granted: Vec<Folder>,
}

pub struct Folder {
    /// With links resolved.
    pub real: PathBuf,
    pub writable: bool,
}

/// Resolves `.` and `..` by name alone, as Terraform does.
pub(super) fn absolute(root: &Path, path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in root.join(path).components() {
        match part {
            Component::ParentDir => drop(clean.pop()),
            Component::CurDir => {}
            other => clean.push(other),
        }
    }
    clean
}

/// Resolves the links in as much of the path as exists.
pub(super) fn real(root: &Path, path: &Path) -> PathBuf {
    let path = absolute(root, path);
    let resolved = |ancestor: &Path| {
        let mut real = dunce::canonicalize(ancestor).ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone())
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
        Ok(Folders {
            root: around.root.clone(),
            granted: folders(writable, true).chain(folders(readable, false)).collect(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Folder> {
        self.granted.iter()
    }

    /// The guest's path to `file`, or else the folder that the user would have to grant.
    pub fn resolve(&self, file: &str, write: bool) -> Result<String, String> {
        let (path, target) = (absolute(&self.root, file.as_ref()), real(&self.root, file.as_ref()));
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
            folder.strip_prefix(&self.root).unwrap_or(folder).to_string_lossy().into_owned()
        })
    }
}

impl Folder {
    /// Where the guest sees the folder: at its real path, in WASI's notation.
    pub fn guest_path(&self) -> String {
        let path = self.real.to_string_lossy();
        if cfg!(windows) { format!("/{}", path.replace('\\', "/")) } else { path.into_owned() }
    }
}

/// Why a folder cannot be granted, and what to do.
pub(super) fn refusal(dir: &str, around: &Surroundings) -> Option<String> {
    if Path::new(dir).starts_with("~") {
        return Some(format!("~ is not expanded here. Write pathexpand({})", hcl_string(dir)));
    }
    danger(&real(&around.root, dir.as_ref()), around).map(|danger| format!("it {danger}. Grant a folder of its own"))
}

/// Why a folder would give a plugin control of the run, or the user's secrets.
fn danger(folder: &Path, around: &Surroundings) -> Option<String> {
    let located = |path: &Path| real(&around.root, path);
    let enclosing = [("the root module", Some(around.root.clone())), ("the home folder", dirs::home_dir())];
    let enclosing = enclosing.into_iter().filter_map(|(what, path)| Some((what, path?)));
    if let Some((what, _)) =
        enclosing.chain(around.protected.iter().cloned()).find(|(_, path)| located(path).starts_with(folder))
    {
        return Some(format!("contains {what}"));
    }
    let is_special =
        |part: &str| [".git", "terraform.d", ".terraform.d"].iter().any(|name| part.eq_ignore_ascii_case(name));
    let special = folder.iter().filter_map(|part| part.to_str()).find(|part| is_special(part));
    let protected = around.protected.iter().find(|(_, path)| folder.starts_with(located(path))).map(|(what, _)| *what);
    special.or(protected).or(folder.starts_with("/proc").then_some("/proc")).map(|what| format!("lies within {what}"))
}
