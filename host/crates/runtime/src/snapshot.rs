//! A file's bytes as they were when it was read.
//!
//! Code that is mapped from the cache itself would change under a running call when the cache is restored in place.

use std::{
    fs::File,
    io::{self, Read, Seek},
    ops::Deref,
    path::PathBuf,
};

pub enum Snapshot {
    /// A file that has no name. Wasmtime maps code and each instance's memory from it, which saves two more copies.
    #[cfg(target_os = "linux")]
    Anonymous(File, memmap2::Mmap),
    Plain(Vec<u8>),
}

impl Snapshot {
    pub fn of(mut file: &File) -> io::Result<Snapshot> {
        #[cfg(target_os = "linux")]
        if let Ok(snapshot) = Snapshot::anonymous(file) {
            return Ok(snapshot);
        }
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(Snapshot::Plain(bytes))
    }

    #[cfg(target_os = "linux")]
    fn anonymous(mut file: &File) -> io::Result<Snapshot> {
        use rustix::fs::{MemfdFlags, memfd_create};
        crate::machine::check_file_size(file.metadata()?.len())?;
        let mut copy = File::from(memfd_create("tfwasm-cache", MemfdFlags::CLOEXEC)?);
        io::copy(&mut file, &mut copy)?;
        // SAFETY: the copy is this process's alone, and is not written again.
        #[allow(unsafe_code)]
        let bytes = unsafe { memmap2::MmapOptions::new().populate().map(&copy) }?;
        Ok(Snapshot::Anonymous(copy, bytes))
    }

    /// A name by which this process can open the snapshot while it lives.
    pub fn path(&self) -> Option<PathBuf> {
        match self {
            #[cfg(target_os = "linux")]
            Snapshot::Anonymous(file, _) => {
                Some(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into())
            }
            Snapshot::Plain(_) => None,
        }
    }
}

impl Deref for Snapshot {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            #[cfg(target_os = "linux")]
            Snapshot::Anonymous(_, bytes) => bytes,
            Snapshot::Plain(bytes) => bytes,
        }
    }
}
