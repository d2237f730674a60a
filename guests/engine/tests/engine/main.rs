//! The engine, against scripted replies.

mod lifecycle;
mod projection;
