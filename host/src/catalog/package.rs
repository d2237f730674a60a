//! The files beside a packaged provider's binary, all under Terraform's lock hash.

use std::path::Path;

use tfwasm_call::{Diagnostic, text};
use tfwasm_grants::DefaultGrants;

pub const PLUGIN_FILE: &str = "plugin.wasm";

/// The publisher's [`DefaultGrants`] as JSON. Its presence makes a provider a packaged one.
pub const GRANTS_FILE: &str = "tfwasm-package.json";

pub(super) fn default_grants(folder: &Path) -> Result<DefaultGrants, Diagnostic> {
    let path = folder.join(GRANTS_FILE);
    let read = text::read(&path).and_then(|json| Ok(serde_json::from_str(&json)?));
    read.map_err(|cause| {
        Diagnostic::error(
            "Damaged provider package",
            format!("{}: {cause}. Install the provider again", path.display()),
        )
    })
}
