//! A growing set of secrets, and where they lie in a text.

use std::{collections::HashSet, iter, ops::Range, sync::Arc};

use aho_corasick::{Input, automaton::Automaton, nfa::noncontiguous::NFA};

/// A piece this long, the start of a token or a line of a key, is hidden without the rest.
pub const MIN_PIECE_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sought {
    Whole,
    /// Also a token that was cut short.
    Pieces,
}

#[derive(Default)]
pub struct Known {
    all: HashSet<Arc<[u8]>>,
    unindexed: Vec<Arc<[u8]>>,
    /// Each finds the starts of its secrets. Smaller ones are merged, so no secret is indexed often.
    indexes: Vec<(NFA, Vec<Arc<[u8]>>)>,
}

impl Known {
    /// Returns whether it is new.
    pub fn insert(&mut self, secret: &[u8]) -> bool {
        let is_new = !self.all.contains(secret);
        if is_new {
            self.unindexed.push(secret.into());
            self.all.extend(self.unindexed.last().cloned());
        }
        is_new
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.all.iter().map(|secret| &**secret)
    }

    pub fn find(&mut self, bytes: &[u8], sought: Sought) -> Vec<Range<usize>> {
        self.index();
        let mut found = Vec::new();
        for (starts, secrets) in &self.indexes {
            for hit in starts.try_find_overlapping_iter(Input::new(bytes)).expect("a standard automaton") {
                let (secret, rest) = (&secrets[hit.pattern()], &bytes[hit.start()..]);
                let length = iter::zip(rest, secret.iter()).take_while(|(a, b)| a == b).count();
                // A URL or a document starts as much else does.
                let is_token = || secret.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~+/=".contains(byte));
                if length == secret.len() || (sought == Sought::Pieces && is_token()) {
                    found.push(hit.start()..hit.start() + length);
                }
            }
        }
        found
    }

    fn index(&mut self) {
        if self.unindexed.is_empty() {
            return;
        }
        let mut secrets = std::mem::take(&mut self.unindexed);
        while let Some((_, older)) = self.indexes.pop_if(|(_, older)| older.len() <= 2 * secrets.len()) {
            secrets.extend(older);
        }
        let starts = secrets.iter().map(|secret| &secret[..secret.len().min(MIN_PIECE_BYTES)]);
        self.indexes.push((NFA::new(starts).expect("short patterns"), secrets));
    }
}
