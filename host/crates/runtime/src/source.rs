//! A plugin's bytes and their digest. What was checked by its digest is what is compiled.

use std::{
    io::{self, BufRead},
    path::Path,
    sync::OnceLock,
};

use ring::digest::{Context, Digest, SHA256};

/// The bytes that run, and their digest.
pub struct Source {
    pub bytes: Vec<u8>,
    /// `sha256:` and 64 hexadecimal digits.
    pub digest: String,
}

impl Source {
    pub fn new(bytes: Vec<u8>) -> Self {
        Source { digest: Source::digest_of(&bytes), bytes }
    }

    pub fn digest_of(bytes: &[u8]) -> String {
        spelt(ring::digest::digest(&SHA256, bytes))
    }
}

fn spelt(digest: Digest) -> String {
    format!("sha256:{}", hex::encode(digest))
}

/// All that is needed of a plugin whose code is cached.
pub struct Summary {
    pub digest: String,
    pub length: u64,
}

impl Summary {
    /// Keeps none of the bytes, since new memory for them takes longer than the hash.
    pub fn of(mut bytes: impl BufRead) -> io::Result<Summary> {
        let (mut hash, mut length) = (Context::new(&SHA256), 0);
        while let part @ [_, ..] = bytes.fill_buf()? {
            let taken = part.len();
            hash.update(part);
            bytes.consume(taken);
            length += taken as u64;
        }
        Ok(Summary { digest: spelt(hash.finish()), length })
    }
}

/// How a plugin's file is read.
pub trait Reader: Send + Sync {
    /// An error says what is wrong with the file.
    fn read(&self, path: &Path) -> Result<Vec<u8>, String>;

    /// None if the file has to be read to tell that it is a plugin.
    fn skim(&self, path: &Path) -> Option<Summary>;
}

pub const CHANGED: &str = "it changed during this run. Run the command again";

/// A file that is summed up once and read at most once.
pub(crate) struct Pinned {
    reader: Box<dyn Reader>,
    summary: OnceLock<Result<Summary, String>>,
    source: OnceLock<Result<Source, String>>,
}

impl Pinned {
    pub fn new(reader: impl Reader + 'static) -> Self {
        Pinned { reader: Box::new(reader), summary: OnceLock::new(), source: OnceLock::new() }
    }

    pub fn summary(&self, path: &Path) -> Result<&Summary, String> {
        let make = || self.reader.skim(path).map_or_else(|| self.read(path).map(summed_up), Ok);
        self.summary.get_or_init(make).as_ref().map_err(String::clone)
    }

    pub fn source(&self, path: &Path) -> Result<&Source, String> {
        let source = self.read(path)?;
        match self.summary.get_or_init(|| Ok(summed_up(source))) {
            Ok(summary) if summary.digest == source.digest => Ok(source),
            _ => Err(CHANGED.into()),
        }
    }

    fn read(&self, path: &Path) -> Result<&Source, String> {
        self.source.get_or_init(|| self.reader.read(path).map(Source::new)).as_ref().map_err(String::clone)
    }
}

fn summed_up(source: &Source) -> Summary {
    Summary { digest: source.digest.clone(), length: source.bytes.len() as u64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file that holds the first bytes when it is skimmed, and the second when it is read.
    struct Swapped(&'static [u8], &'static [u8]);

    impl Reader for Swapped {
        fn read(&self, _: &Path) -> Result<Vec<u8>, String> {
            Ok(self.1.into())
        }

        fn skim(&self, _: &Path) -> Option<Summary> {
            Summary::of(io::BufReader::with_capacity(2, self.0)).ok()
        }
    }

    #[test]
    fn only_the_bytes_whose_digest_was_checked_are_given_out() {
        let path = Path::new("a.wasm");
        for (later, expected) in [(b"first", Ok(b"first".to_vec())), (b"other", Err(CHANGED.to_owned()))] {
            let file = Pinned::new(Swapped(b"first", later));
            let summary = file.summary(path).unwrap();
            assert_eq!((&summary.digest, summary.length), (&Source::digest_of(b"first"), 5));
            assert_eq!(file.source(path).map(|source| source.bytes.clone()), expected);
        }
    }
}
