//! Makes the examples in the SDK's manual doctests. It is a crate of its own, so that the SDK needs
//! no file outside its package.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust-sdk.md")]
mod rust_sdk {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/declarations.md")]
mod declarations {}
