//! Reading on in a plugin's file, past its stamp.

use std::{
    io::{BufReader, Read},
    path::Path,
    sync::Arc,
};

use tfwasm_runtime::source::{CHANGED, Reader, Summary};

use super::{file, stamp::Head};

const SKIM_BYTES: usize = 32 << 10;

/// What is read later must belong to the stamp that was read first.
pub(super) struct Continuation {
    pub head: Option<Arc<Head>>,
    /// Whether the stamp fits, which shows that the file is a whole plugin.
    pub fits: bool,
}

impl Reader for Continuation {
    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        let bytes = file::read_plugin(path)?;
        self.head.iter().all(|head| bytes.starts_with(&head.bytes)).then_some(bytes).ok_or_else(|| CHANGED.into())
    }

    fn skim(&self, path: &Path) -> Option<Summary> {
        let head = self.head.as_ref().filter(|_| self.fits)?;
        let length = head.bytes.len() as u64 + head.rest_length;
        let mut file = BufReader::with_capacity(SKIM_BYTES, file::open(path).ok()?.0.take(length + 1));
        let mut part = [0; 4096];
        let mut is_next = |known: &[u8]| file.read_exact(&mut part[..known.len()]).is_ok() && part.starts_with(known);
        head.bytes.chunks(4096).all(&mut is_next).then_some(())?;
        Summary::of(head.bytes.as_slice().chain(file)).ok().filter(|summary| summary.length == length)
    }
}
