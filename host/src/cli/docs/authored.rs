//! The author's own examples, where the Registry's tools look for them.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tfwasm_call::text;

use super::pages::folder;
use crate::offers::{self, Offer};

const MAX_BYTES: u64 = 1 << 20;

pub struct Authored(pub PathBuf);

impl Authored {
    /// Such as `resources/wasm_desk_drawer/resource.tf`.
    pub fn of(&self, offer: &Offer<'_>) -> Result<Option<String>> {
        let name = if *offer.kind == offers::FUNCTION { &offer.local_name } else { &offer.full_name };
        let ending = if *offer.kind == offers::LIST { "tfquery.hcl" } else { "tf" };
        let folder = folder(offer.kind);
        read(&self.0.join(&folder).join(name).join(format!("{}.{ending}", folder.trim_end_matches('s'))))
    }

    pub fn of_provider(&self) -> Result<Option<String>> {
        read(&self.0.join("provider").join("provider.tf"))
    }
}

fn read(file: &Path) -> Result<Option<String>> {
    match text::read_at_most(file, MAX_BYTES) {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        text => Ok(Some(text.with_context(|| format!("cannot read the example {}", file.display()))?.trim().into())),
    }
}
