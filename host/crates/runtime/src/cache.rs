//! Compiled code, manifests and schemas, kept by content in a folder private to the user.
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

use tfwasm_call::{
    Diagnostic, Level, Log,
    files::{Readers, write_atomically},
};

use crate::{
    machine,
    place::{self, Unfit},
    snapshot::Snapshot,
};

const MAX_BYTES: u64 = 1 << 30;

/// The least that a file counts for, which bounds the number of files too.
const MIN_ENTRY_BYTES: u64 = 64 << 10;

const CHECKSUM_BYTES: usize = 4;

pub(super) struct Cache {
    pub folder: PathBuf,
    max_bytes: u64,
    log: Log,
}

/// An entry whose checksum holds.
pub(super) struct Entry {
    pub bytes: Snapshot,
}

impl Deref for Entry {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - CHECKSUM_BYTES]
    }
}

impl AsRef<[u8]> for Entry {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Cache {
    /// An error is a warning that the folder is unsafe. One that just cannot be made, as in a read-only home, is
    /// no news to the user.
    pub fn of_this_user(log: &Log) -> Result<Option<Cache>, Diagnostic> {
        let mut outcome = Ok(None);
        for location in place::locations() {
            let danger = match place::secure(&location.join("compiled"), ".".as_ref()) {
                Ok(folder) => return Ok(Some(Cache { folder, max_bytes: MAX_BYTES, log: log.clone() })),
                Err(Unfit::Unavailable(cause)) => {
                    log.host(Level::Warn, format_args!("not caching in {}: {cause}", location.display()));
                    break;
                }
                Err(Unfit::Unsafe(danger)) => danger,
            };
            log.host(Level::Warn, format_args!("not caching in {}: {danger}", location.display()));
            let detail = format!(
                "The cache holds native code, which runs outside the sandbox, and {danger}. Without it, each \
                 command compiles its plugins again. Set TFWASM_CACHE to an absolute path, outside any checkout, \
                 that only this user can write to."
            );
            let summary = format!("tfwasm does not use the cache in {}", location.display());
            outcome = outcome.and(Err(Diagnostic::warning(summary, detail)));
        }
        outcome
    }

    fn path(&self, digest: &str, kind: &str) -> PathBuf {
        self.folder.join(format!("{}-{}.{kind}", digest.trim_start_matches("sha256:"), env!("CARGO_PKG_VERSION")))
    }

    pub fn get(&self, digest: &str, kind: &str) -> Option<Entry> {
        let path = self.path(digest, kind);
        let file = File::open(&path).ok()?;
        let metadata = file.metadata().ok().filter(place::is_private)?;
        let bytes = Snapshot::of(&file).ok()?;
        let (content, stored) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
        if *stored != checksum(digest, content) {
            self.log.host(Level::Warn, format_args!("{} is damaged, and will be made again", path.display()));
            return None;
        }
        // The least recently used go first. A day is close enough, and saves a write on most runs.
        if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > Duration::from_secs(24 * 3600)) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(Entry { bytes })
    }

    pub fn put(&self, digest: &str, kind: &str, content: &[u8]) {
        let write = || {
            machine::check_file_size((content.len() + CHECKSUM_BYTES) as u64)?;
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
        if file.try_lock().is_ok() {
            return Some(file);
        }
        self.log.host(Level::Debug, format_args!("waiting for another process to compile {digest}"));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_entries_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), max_bytes: 3 * MIN_ENTRY_BYTES, log: Log::default() };
        for (age, digest) in [(40, "a"), (30, "b"), (20, "c"), (10, "d")] {
            cache.put(digest, "code", &[7; MIN_ENTRY_BYTES as usize - CHECKSUM_BYTES]);
            let file = File::options().write(true).open(cache.path(digest, "code")).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        assert_eq!(["a", "b", "c", "d"].map(|digest| cache.get(digest, "code").is_some()), [false, true, true, true]);
    }
}
