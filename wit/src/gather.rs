//! Filling a map or a set, in code that plugins link.

/// Each `collect` into a B-tree links a sort of its own, and a plugin's size is part of every launch's time.
pub trait Gather: Iterator + Sized {
    /// As `collect`, but inserts one by one.
    fn gather<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> Gather for I {}
