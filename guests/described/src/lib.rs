//! The component of every plugin that has no code. It maps a resource's attributes to and from the
//! API's JSON, and leaves the requests to the engine library.

#![cfg(target_family = "wasm")]

mod exports;
mod learning;
mod object;
mod places;
mod receive;
mod removal;
mod send;

use tfwasm_description::parts::{self, MARK, MAX_BYTES};

/// Zeros take no space in the file. `tfwasm build` adds a data segment that fills them.
static mut ROOM: [u8; MAX_BYTES] = [0; MAX_BYTES];

/// By this, `tfwasm build` finds the room's address.
#[repr(C)]
struct Signpost([u8; MARK.len()], *const [u8; MAX_BYTES]);

static mut SIGNPOST: Signpost = Signpost(MARK, &raw const ROOM);

fn part(name: &str) -> Option<&'static [u8]> {
    // SAFETY: nothing writes to either. The volatile read keeps the compiler from assuming zeros.
    let room = unsafe { &*(&raw const SIGNPOST).read_volatile().1 };
    parts::find(room, name)
}
