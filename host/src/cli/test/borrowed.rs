//! Objects that the configuration's own `import` blocks bring in. The test did not make them, and never destroys them.

use std::fs;

use anyhow::{Result, bail};
use serde_json::Value as Json;

use super::{
    scratch::{Scratch, files_in, is_configuration},
    state::{array, text},
};

impl Scratch {
    /// Before an apply: notes what it would import, and refuses to replace any such object.
    pub fn guard_borrowed(&mut self, options: &[&str]) -> Result<()> {
        // Few configurations have the word at all, and the rest are spared a plan.
        let may_import = |file| fs::read_to_string(file).is_ok_and(|text| text.contains("import"));
        if !files_in(&self.path(""), is_configuration).iter().any(may_import) {
            return Ok(());
        }
        let plan = self.plan(options)?;
        for planned in array(&plan["resource_changes"]) {
            let (address, change): (_, &Json) = (text(&planned["address"]), &planned["change"]);
            self.borrowed.extend(change["importing"].is_object().then(|| address.to_owned()));
            if self.borrowed.contains(address) && array(&change["actions"]).iter().any(|action| action == "delete") {
                bail!(
                    "this would destroy {address}, which was imported and is not the test's. Change the configuration so that it stays"
                );
            }
        }
        Ok(())
    }
}
