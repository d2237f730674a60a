//! Compiled code and manifests, kept by content in a folder private to the user.
//!
//! The cache only ever saves time: an entry that is missing, damaged or cannot be written is made
//! again in memory.

use std::{
    fs::{self, File},
    io,
    ops::Deref,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use memmap2::Mmap;
use tfwasm_call::{
    Level, Log,
    files::{Readers, write_atomically},
};

const MAX_BYTES: u64 = 1 << 30;

/// The least that a file counts for, which bounds the number of files too.
const MIN_ENTRY_BYTES: u64 = 64 << 10;

const CHECKSUM_BYTES: usize = 4;

/// Where the cache is, whether or not it can be used.
pub fn location() -> Option<PathBuf> {
    let chosen = std::env::var_os("TFWASM_CACHE").filter(|path| !path.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("tfwasm")))
}

pub(super) struct Cache {
    folder: PathBuf,
    max_bytes: u64,
    log: Log,
}

/// An entry whose checksum holds.
pub(super) struct Entry {
    pub path: PathBuf,
    bytes: Mmap,
}

impl Deref for Entry {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - CHECKSUM_BYTES]
    }
}

impl Cache {
    pub fn of_this_user(log: &Log) -> Option<Cache> {
        let folder = location()?.join("compiled");
        let unusable = |cause: &io::Error| {
            let folder = folder.display();
            log.host(
                Level::Warn,
                format_args!("not caching in {folder}: {cause}; set TFWASM_CACHE to a folder of your own"),
            );
        };
        Cache::open(folder.clone(), MAX_BYTES, log.clone()).inspect_err(unusable).ok()
    }

    fn open(folder: PathBuf, max_bytes: u64, log: Log) -> io::Result<Cache> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        check_private(&fs::metadata(&folder)?)?;
        Ok(Cache { folder, max_bytes, log })
    }

    fn path(&self, digest: &str, kind: &str) -> PathBuf {
        self.folder.join(format!("{}-{}.{kind}", digest.trim_start_matches("sha256:"), env!("CARGO_PKG_VERSION")))
    }

    pub fn get(&self, digest: &str, kind: &str) -> Option<Entry> {
        let path = self.path(digest, kind);
        let file = File::open(&path).ok()?;
        let metadata = file.metadata().ok()?;
        check_private(&metadata).ok()?;
        // SAFETY: only this user can write the file, and entries are replaced, never changed in place.
        #[allow(unsafe_code)]
        let bytes = unsafe { Mmap::map(&file) }.ok()?;
        let (content, stored) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        if *stored != checksum(digest, content) {
            self.log.host(Level::Warn, format_args!("{} is damaged, and will be made again", path.display()));
            return None;
        }
        // The least recently used go first. A day is close enough, and saves a write on most runs.
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > Duration::from_secs(24 * 3600)) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(Entry { path, bytes })
    }

    pub fn put(&self, digest: &str, kind: &str, content: &[u8]) {
        let write = || {
            self.evict(content.len() as u64)?;
            write_atomically(&self.path(digest, kind), &[content, &checksum(digest, content)], Readers::Owner)
        };
        if let Err(cause) = write() {
            self.log.host(Level::Warn, format_args!("cannot write to {}: {cause}", self.folder.display()));
        }
    }

    /// Waits for whoever is compiling the same plugin, and keeps others waiting until dropped.
    pub fn claim(&self, digest: &str) -> Option<File> {
        let file = File::create(self.path(digest, "lock")).ok()?;
        // A holder that was suspended must not hang every other run.
        let patience = std::time::Instant::now() + Duration::from_secs(60);
        while matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) && std::time::Instant::now() < patience {
            std::thread::sleep(Duration::from_millis(5));
        }
        Some(file)
    }

    fn evict(&self, room: u64) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().max(MIN_ENTRY_BYTES), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect();
        entries.sort_unstable();
        let mut total = room;
        for (_, bytes, path) in entries.into_iter().rev() {
            total += bytes;
            if total > self.max_bytes {
                // Another process may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Covers the digest too, so that an entry under another's name counts as damaged.
fn checksum(digest: &str, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(digest.as_bytes());
    hasher.update(content);
    hasher.finalize().to_le_bytes()
}

/// Compiled code runs outside the sandbox's checks, so nobody else may be able to write it.
#[cfg(unix)]
fn check_private(metadata: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    let private = metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0;
    private.then_some(()).ok_or_else(|| io::Error::other("other users can write to it"))
}

/// The platform's cache folder is the user's own.
#[cfg(not(unix))]
fn check_private(_: &fs::Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().join("cache"), 3 * MIN_ENTRY_BYTES, Log::default()).unwrap();
        for (age, digest) in [(40, "a"), (30, "b"), (20, "c"), (10, "d")] {
            cache.put(digest, "code", &[7; MIN_ENTRY_BYTES as usize - CHECKSUM_BYTES]);
            let file = File::options().write(true).open(cache.path(digest, "code")).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(["a", "b", "c", "d"].map(|digest| cache.get(digest, "code").is_some()), [false, true, true, true]);
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(folder.path().into(), MAX_BYTES, Log::default()).is_err());
    }
}
