//! Nova: servers, and what they are made of.

mod attach;
mod flavor;
mod instance;
mod interface;
mod keypair;
mod server;

pub use attach::VolumeAttach;
pub use flavor::Flavor;
pub use instance::Instance;
pub use keypair::{Keypair, PublicKey};
