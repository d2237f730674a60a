//! The limits that `ulimit` puts on this process.

use std::io;

#[cfg(unix)]
use rustix::process::{Resource, getrlimit};

/// `ulimit -v`.
pub fn limits_address_space() -> bool {
    #[cfg(all(unix, not(target_os = "openbsd")))]
    return getrlimit(Resource::As).current.is_some();
    #[cfg(not(all(unix, not(target_os = "openbsd"))))]
    false
}

/// `ulimit -f`, in bytes. It binds files that are only in memory too.
pub fn max_file_size() -> Option<u64> {
    #[cfg(unix)]
    return getrlimit(Resource::Fsize).current;
    #[cfg(not(unix))]
    None
}

/// A write past the limit would raise a signal that ends the process.
pub fn check_file_size(bytes: u64) -> io::Result<()> {
    if max_file_size().is_some_and(|limit| bytes > limit) { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
}
