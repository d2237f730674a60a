//! What a refresh has learnt of one list: its items so far, and how far they can stand for reads.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use serde_json::Value as Json;
use tfwasm_call::http::{Listing, Response};

use super::{likeness, members::Members, pace::Pace};

/// No item is used until this many have been compared with their objects' own replies.
const MIN_COMPARED: usize = 2;

/// How many replies are kept until their items come.
const MAX_SAMPLES: usize = 40;
const MAX_SAMPLE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Collection {
    pub pace: Pace,
    /// Counts the times that the waiting reads were told to go on their own.
    pub dismissals: usize,
    /// JSON text, by id. None if two items have that id.
    items: HashMap<String, Option<String>>,
    /// The objects whose reads have begun, and whether an item answered.
    asked: HashMap<String, bool>,
    members: Members,
    samples: HashMap<String, Json>,
    compared: usize,
    differences: BTreeSet<String>,
    envelopes: Vec<String>,
    /// Replies have an ETag or the like, which an item cannot give.
    has_validators: bool,
}

impl Collection {
    /// Returns whether this is the object's first read. Any other needs the API's own answer.
    pub fn begin_read(&mut self, id: &str) -> bool {
        if let Some(was_spared) = self.asked.get_mut(id) {
            self.pace.wasted += usize::from(std::mem::take(was_spared));
            return false;
        }
        self.asked.insert(id.into(), false);
        self.pace.reads += 1;
        self.pace.found += usize::from(self.items.contains_key(id));
        true
    }

    /// Whether nothing that was seen speaks against using an item for this read.
    pub fn may_serve(&self, listing: &Listing, keeps_private: bool) -> bool {
        let may_keep_validator = self.has_validators && keeps_private;
        !may_keep_validator && !self.differences.iter().any(|place| likeness::matters(place, &listing.needs))
    }

    pub fn is_listed(&self, id: &str) -> bool {
        self.items.contains_key(id)
    }

    /// The body that the object's own read would get.
    pub fn answer(&mut self, id: &str, watched: &[String]) -> Option<String> {
        let item = self.items.get(id).filter(|_| self.compared >= MIN_COMPARED)?.clone()?;
        if !watched.is_empty() && self.members.blind_spot(&item.parse().ok()?, watched).is_some() {
            self.pace.wasted += 1;
            return None;
        }
        self.asked.insert(id.into(), true);
        Some(likeness::wrap(item, &self.envelopes))
    }

    pub fn add_page(&mut self, items: Vec<Json>, id_at: &str, took: Duration, is_early: bool) {
        self.dismissals += usize::from(self.pace.turn_page(took, is_early));
        for item in items {
            let Some(id) = likeness::id_at(&item, id_at) else { continue };
            if let Some(earlier) = self.items.get_mut(&id) {
                *earlier = None;
                continue;
            }
            self.pace.found += usize::from(self.asked.contains_key(&id));
            if let Some(object) = self.samples.remove(&id) {
                self.compare(&object, &item);
            }
            self.members.add(&item);
            self.items.insert(id, Some(item.to_string()));
        }
    }

    /// Learns from the reply to an object's own read.
    pub fn add_reply(&mut self, listing: &Listing, response: &Response, took: Duration) {
        self.pace.own_reads.add(took);
        self.has_validators |= response.headers.iter().any(|(name, _)| name == "etag" || name == "last-modified");
        let item = self.items.get(&listing.id).cloned().flatten();
        let is_wanted = item.is_some() || (self.samples.len() < MAX_SAMPLES && response.body.len() < MAX_SAMPLE_BYTES);
        if response.failure.is_some() || !is_wanted {
            return;
        }
        let reply = serde_json::from_slice(&response.body).unwrap_or_default();
        let Some((object, envelopes)) = likeness::unwrap(&reply, &listing.id_at, &listing.id) else { return };
        self.envelopes = envelopes;
        match item.and_then(|item| serde_json::from_str(&item).ok()) {
            Some(item) => self.compare(object, &item),
            None => drop(self.samples.insert(listing.id.clone(), object.clone())),
        }
    }

    fn compare(&mut self, object: &Json, item: &Json) {
        self.compared += 1;
        self.differences.extend(likeness::differences(object, item));
    }
}
