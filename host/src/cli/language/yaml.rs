//! Projects with no code: a `plugin.yaml`, whose description is joined to the engine.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use tfwasm_openapi::{FILE, Plugin};

use super::{File, Language};
use crate::{shipped, stamp::write_atomically};

pub const YAML: Language = Language {
    name: "yaml",
    marker: FILE,
    main_file: FILE,
    test_command: "",
    source_extensions: &["yaml", "yml", "json"],
    generated_folders: &["build"],
    sdk_folder: None,
    is_reproducible: true,
    files: |name| vec![File::new(FILE, include_str!("../new/plugin.yaml.in").replace("{name}", name))],
    compile,
};

fn compile(project: &Path) -> anyhow::Result<PathBuf> {
    let component = Plugin::load(project)?.join(&shipped::engine()?)?;
    let folder = project.join(YAML.generated_folders[0]);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    let file = folder.join("plugin.wasm");
    write_atomically(&file, &component).map(|()| file)
}
