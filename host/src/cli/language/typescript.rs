//! TypeScript projects, built by jco. Its QuickJS engine is an eighth of the size of its default one,
//! and a plugin's first start takes time in proportion.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Context;
use include_dir::{Dir, include_dir};

use super::{File, Language, build_folder, packaged_tool, run_tool};

pub const TYPESCRIPT: Language = Language {
    name: "typescript",
    marker: "plugin.ts",
    main_file: "plugin.ts",
    test_command: "npm install && npm test",
    source_extensions: &["ts", "js", "mjs", "json"],
    generated_folders: &["build", "node_modules"],
    sdk_folder: Some("tfwasm"),
    is_reproducible: false,
    files,
    compile,
};

const JCO: &str = if cfg!(windows) { "jco.cmd" } else { "jco" };
const INSTALL: &str = "with `npm install` in the plugin's folder";
const WIT: &str = "tfwasm/component/wit";
const PLUGIN_WIT: &str = "deps/tfwasm/plugin.wit";

static SDK: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../guests/typescript/tfwasm");

fn files(name: &str) -> Vec<File> {
    let template = |path: &str, text: &str| {
        File::new(path, text.replace("\"inventory\"", &format!("\"{name}\"")).replace("\"../tfwasm/", "\"./tfwasm/"))
    };
    let mut files = vec![
        template(TYPESCRIPT.main_file, include_str!("../../../../guests/typescript/template/plugin.ts")),
        template("plugin.test.ts", include_str!("../../../../guests/typescript/template/plugin.test.ts")),
        template("package.json", include_str!("../../../../guests/typescript/template/package.json")),
        File::new("tsconfig.json", include_str!("../../../../guests/typescript/tsconfig.json")),
        File::new(Path::new(WIT).join(PLUGIN_WIT), tfwasm_model::WIT),
        File::new("tfwasm/LICENSE", include_str!("../../../../LICENSE-MIT")),
    ];
    files.extend(File::all_in(&SDK, Path::new("tfwasm")));
    files
}

fn compile(project: &Path) -> anyhow::Result<PathBuf> {
    let build = build_folder(project, &format!("{WIT}/{PLUGIN_WIT}"))?;
    let (component, wit) = (build.join("plugin.wasm"), build.join("wit"));
    // jco adds imports to the world that it is given, which would outlast the code that needed them.
    for file in ["world.wit", PLUGIN_WIT, "deps/wasi-cli-0.2.12/package.wit", "deps/wasi-random-0.2.12/package.wit"] {
        let (original, copy) = (project.join(WIT).join(file), wit.join(file));
        fs::create_dir_all(copy.parent().unwrap_or(&wit))
            .and_then(|()| fs::copy(&original, copy))
            .with_context(|| format!("cannot copy {} to {}", original.display(), wit.display()))?;
    }
    let installed =
        project.ancestors().map(|folder| folder.join("node_modules/.bin").join(JCO)).find(|jco| jco.is_file());
    let mut command = Command::new(installed.unwrap_or_else(|| packaged_tool("TFWASM_JCO", JCO)));
    command
        .current_dir(project)
        .args(["componentize", "tfwasm/component/exports.ts", "--wit", "build/wit"])
        .args(["--bundle-config", "tfwasm/component/bundle.mjs", "--backend", "quickjs", "--backend-qjs-disable-async"])
        .arg("--out")
        .arg(&component);
    run_tool(&mut command, INSTALL)?;
    Ok(component)
}
