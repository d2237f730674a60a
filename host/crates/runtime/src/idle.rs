//! Work that can wait until a reply is on its way.

use std::sync::Mutex;

use tfwasm_call::locked;

/// Only the latest is kept, so a busy process piles none up. Each must be as good dropped as done.
static CHORE: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

pub(crate) fn defer(chore: impl FnOnce() + Send + 'static) {
    let _dropped_once_unlocked = locked(&CHORE).replace(Box::new(chore));
}

/// For a thread that has nothing else to do. A task would wake a second thread, which takes longer than the work.
pub fn use_idle_time() {
    let chore = locked(&CHORE).take();
    if let Some(chore) = chore {
        chore();
    }
}
