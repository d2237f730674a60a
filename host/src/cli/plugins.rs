//! Which plugins a command is about.

use std::{env, path::PathBuf, sync::Arc};

use anyhow::ensure;
use tfwasm::catalog::{self, Catalog, Origin};
use tfwasm_runtime::Runtime;

use crate::{build::default_out, language::find_project};

/// Loads `file`, else what Terraform would find here, else what `tfwasm build` made of this project.
///
/// `named` is the provider's name, unless it is the one that serves every plugin.
pub async fn load(runtime: &Arc<Runtime>, file: Option<PathBuf>, named: Option<&str>) -> anyhow::Result<Catalog> {
    let (here, (folders, listed)) = (env::current_dir()?, catalog::folders());
    let origin = match (file, find_project(&here)) {
        (Some(file), _) => Origin::File(file),
        (None, Ok((project, _))) if !listed && !folders.iter().any(|folder| folder.exists()) => {
            let built = default_out(project, &here);
            ensure!(built.is_dir(), "there is no {}. Run `tfwasm build` first, or name a plugin file", built.display());
            Origin::Folder(built)
        }
        (None, _) => Origin::Folders,
    };
    Ok(Catalog::load(runtime, origin, named).await?)
}
