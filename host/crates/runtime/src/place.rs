//! Where the cache may be.
//!
//! Its entries run as native code, past the sandbox and the policy. So neither another user nor a commit may have
//! a say in what the folder holds, or in where any step of its path leads.

use std::{
    env, fs, io,
    path::{Component, Path, PathBuf},
};

const CHECKOUT_MARKS: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The folders that the cache may be in, best first, whether or not they can be used.
pub fn locations() -> Vec<PathBuf> {
    if let Some(chosen) = env::var_os("TFWASM_CACHE").filter(|path| !path.is_empty()) {
        return vec![chosen.into()];
    }
    let usual = dirs::cache_dir().map(|folder| folder.join("tfwasm"));
    // A home that is a checkout of dotfiles cannot be told from a job that points HOME at its own checkout.
    let is_at_home = usual.as_ref().zip(dirs::home_dir()).is_none_or(|(usual, home)| usual.starts_with(home));
    usual.into_iter().chain(is_at_home.then(|| env::temp_dir().join(temporary_name()))).collect()
}

pub enum Unfit {
    /// Says who else could put code there.
    Unsafe(String),
    Unavailable(io::Error),
}

impl From<io::Error> for Unfit {
    fn from(cause: io::Error) -> Self {
        Unfit::Unavailable(cause)
    }
}

/// Makes `folder` if need be, and returns its path without links. Nothing is made in an unsafe place.
pub fn secure(folder: &Path, root_module: &Path) -> Result<PathBuf, Unfit> {
    if !folder.is_absolute() {
        return Err(Unfit::Unsafe("the path is relative, so a commit could put files there".into()));
    }
    let mut walk = Walk { here: PathBuf::new(), root_module: dunce::canonicalize(root_module)?, links: 0 };
    walk.follow(folder)?;
    walk.check_here(false)?;
    Ok(walk.here)
}

/// Resolves a path as the system does, and checks each folder in which a name is looked up.
struct Walk {
    here: PathBuf,
    root_module: PathBuf,
    links: usize,
}

impl Walk {
    fn follow(&mut self, path: &Path) -> Result<(), Unfit> {
        for step in path.components() {
            match step {
                Component::Prefix(_) | Component::RootDir => self.here.push(step),
                Component::CurDir => {}
                Component::ParentDir => drop(self.here.pop()),
                Component::Normal(name) => {
                    self.check_here(true)?;
                    self.enter(self.here.join(name))?;
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, next: PathBuf) -> Result<(), Unfit> {
        let metadata = fs::symlink_metadata(&next).or_else(|_| {
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            // Being recursive, it does not mind that another process was first.
            builder.recursive(true).create(&next)?;
            fs::symlink_metadata(&next)
        })?;
        if belongs_to_another(&metadata) {
            return Err(Unfit::Unsafe(format!("{} belongs to another user", next.display())));
        }
        if !metadata.is_symlink() {
            // Where the file system ignores case, this gives the spelling that the root module's path has.
            self.here = dunce::canonicalize(next)?;
            return Ok(());
        }
        self.links += 1;
        if self.links > MAX_LINKS {
            return Err(io::Error::other("its links go in a circle").into());
        }
        self.follow(&fs::read_link(next)?)
    }

    fn check_here(&self, is_parent: bool) -> Result<(), Unfit> {
        let here = self.here.display();
        let danger = if self.here == self.root_module {
            format!("it is reached through the root module {here}, so a commit could put files there")
        } else if CHECKOUT_MARKS.iter().any(|mark| self.here.join(mark).exists()) {
            format!("it is reached through the checkout {here}, so a commit could put files there")
        } else if others_can_write(&fs::metadata(&self.here)?, is_parent) {
            format!("other users can write to {here}")
        } else {
            return Ok(());
        };
        Err(Unfit::Unsafe(danger))
    }
}

#[cfg(unix)]
pub use unix::*;

#[cfg(unix)]
mod unix {
    use std::{fs::Metadata, os::unix::fs::MetadataExt};

    use rustix::process::{getegid, geteuid};

    pub fn temporary_name() -> String {
        format!("tfwasm-cache-{}", geteuid().as_raw())
    }

    pub fn belongs_to_another(metadata: &Metadata) -> bool {
        ![0, geteuid().as_raw()].contains(&metadata.uid())
    }

    pub fn others_can_write(folder: &Metadata, is_parent: bool) -> bool {
        // In a sticky folder, such as the temporary one, nobody can replace what is another's.
        let is_sticky = folder.mode() & 0o1000 != 0;
        // Many systems give each user a group of their own, with the same number, and a umask of 002.
        let is_own_group = folder.gid() == getegid().as_raw() && folder.gid() == geteuid().as_raw();
        !(is_parent && is_sticky) && folder.mode() & if is_parent && is_own_group { 0o002 } else { 0o022 } != 0
    }

    /// Whether a file has the owner and mode of an entry. A copy of a repository may bear no mark of a checkout,
    /// but under the usual umasks anyone can read its files.
    pub fn is_private(file: &Metadata) -> bool {
        file.uid() == geteuid().as_raw() && file.mode() & 0o077 == 0
    }
}

#[cfg(not(unix))]
pub use elsewhere::*;

/// Access lists are not read: the platform's cache and temporary folders are the user's own.
#[cfg(not(unix))]
mod elsewhere {
    use std::fs::Metadata;

    pub fn temporary_name() -> String {
        "tfwasm-cache".into()
    }

    pub fn belongs_to_another(_: &Metadata) -> bool {
        false
    }

    pub fn others_can_write(_: &Metadata, _: bool) -> bool {
        false
    }

    pub fn is_private(_: &Metadata) -> bool {
        true
    }
}
