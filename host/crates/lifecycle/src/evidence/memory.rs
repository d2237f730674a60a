//! What one run remembers about the objects of one type.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    sync::{Arc, Mutex},
};

use tfwasm_call::locked;
use tfwasm_model::Value;
use tokio::sync::OwnedMutexGuard;

use super::witness::Witnesses;

#[derive(Default)]
pub struct Memory {
    /// States, by key.
    pub created: Mutex<HashMap<Value, Value>>,
    pub deleted: Mutex<HashSet<Value>>,
    /// Creates and deletes that are about one name go one at a time.
    pub turns: Turns<Value, ()>,
    pub(super) witnesses: Witnesses,
}

/// A lock, and a value under it, for each key.
pub struct Turns<K, V>(Mutex<HashMap<K, Arc<tokio::sync::Mutex<V>>>>);

impl<K, V> Default for Turns<K, V> {
    fn default() -> Self {
        Turns(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Default> Turns<K, V> {
    pub async fn take(&self, key: K) -> OwnedMutexGuard<V> {
        let lock = locked(&self.0).entry(key).or_default().clone();
        lock.lock_owned().await
    }
}
