//! The named locks that a plugin's calls share.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, Weak},
};

use tfwasm_call::{Deadline, locked};
use tokio::sync::OwnedMutexGuard;

type Lock = tokio::sync::Mutex<()>;

/// One call's locks, by name.
pub type Held = HashMap<String, OwnedMutexGuard<()>>;

#[derive(Default)]
pub struct Locks {
    by_name: Mutex<HashMap<String, Weak<Lock>>>,
    /// For each lock whose holder is waiting, the lock that it waits for.
    awaited: Mutex<HashMap<String, String>>,
}

impl Locks {
    /// Adds `name` to `held`. It fails at once if the wait could never end.
    pub(crate) async fn take(&self, name: String, held: &mut Held, deadline: &Deadline) -> Result<(), String> {
        // No input is known to make the host panic, so the test of that has this one, in dev builds.
        debug_assert!(name != "\0panic", "as asked");
        if held.contains_key(&name) {
            return Ok(());
        }
        let waiting = self.start_waiting(&name, held)?;
        let guard = deadline.interruptible(self.named(&name).lock_owned()).await?;
        drop(waiting);
        held.insert(name, guard);
        Ok(())
    }

    fn start_waiting(&self, name: &str, held: &Held) -> Result<Waiting<'_>, String> {
        let mut awaited = locked(&self.awaited);
        let chain: BTreeSet<_> = std::iter::successors(Some(name), |lock| awaited.get(*lock).map(String::as_str))
            .take(awaited.len() + 1)
            .collect();
        if chain.iter().any(|lock| held.contains_key(*lock)) {
            let names: Vec<_> = chain.iter().map(|lock| format!("{lock:?}")).collect();
            return Err(format!(
                "calls hold the locks {} and wait for each other. The plugin must take its locks in one order; \
                 until it does, use -parallelism=1",
                names.join(" and ")
            ));
        }
        awaited.extend(held.keys().map(|lock| (lock.clone(), name.to_owned())));
        Ok(Waiting { locks: self, held: held.keys().cloned().collect() })
    }

    fn named(&self, name: &str) -> Arc<Lock> {
        let mut locks = locked(&self.by_name);
        locks.retain(|_, lock| lock.strong_count() > 0);
        locks.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let lock = Arc::default();
            locks.insert(name.to_owned(), Arc::downgrade(&lock));
            lock
        })
    }
}

struct Waiting<'a> {
    locks: &'a Locks,
    held: Vec<String>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        locked(&self.locks.awaited).retain(|lock, _| !self.held.contains(lock));
    }
}
