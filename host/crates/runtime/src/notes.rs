//! What a plugin's calls tell its later calls in the same run.

use std::{collections::HashSet, sync::Mutex};

use ring::digest::{SHA256, digest};
use tfwasm_call::locked;

const MAX_NOTES: usize = 10_000;

/// Only digests are kept, so a note's size does not matter.
#[derive(Default)]
pub struct Notes(Mutex<HashSet<Vec<u8>>>);

impl Notes {
    pub(crate) fn add(&self, note: &str) {
        let mut notes = locked(&self.0);
        if notes.len() < MAX_NOTES {
            notes.insert(digest(&SHA256, note.as_bytes()).as_ref().to_vec());
        }
    }

    pub(crate) fn has(&self, note: &str) -> bool {
        locked(&self.0).contains(digest(&SHA256, note.as_bytes()).as_ref())
    }
}
