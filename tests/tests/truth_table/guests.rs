//! One plugin, written in each SDK. Building and compiling are slow, so each is done once, on first use.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use tfwasm_tests::servers::Daemon;
use tfwasm_tests::{Core, Launch, Workspace, artifacts, root, tools};

pub const SDKS: &[&str] = &["rust", "python", "typescript"];
pub const ALL: &[&str] = &["rust", "python", "typescript", "rest"];

/// A static is never dropped, but a daemon's folder goes when the tests end.
static SHARED: LazyLock<Daemon> = LazyLock::new(|| Daemon::start(|_| Command::new("true")));
static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| build("python", "py", tools::COMPONENTIZE_PY));
static TYPESCRIPT: LazyLock<PathBuf> = LazyLock::new(|| build("typescript", "ts", tools::JCO));

pub fn source(language: &str, file: &str) -> String {
    fs::read_to_string(root().join("guests").join(language).join("tests").join(file)).unwrap()
}

fn build(language: &str, extension: &str, builder: tools::Tool) -> PathBuf {
    let ws = workspace(&[]);
    ws.tool(builder).tfwasm(&["new", language, "--lang", language]).succeeds();
    for (from, to) in [("truth", "plugin"), ("probe", "probe")] {
        let text = source(language, &format!("{from}.{extension}")).replace("\"../tfwasm/", "\"./tfwasm/");
        // As an editor on Windows may save it.
        ws.write(format!("{language}/{to}.{extension}"), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    ws.tfwasm_command(&["build", "--out"]).arg(SHARED.dir()).current_dir(ws.path(language)).outcome().succeeds();
    SHARED.dir().join(format!("{language}.wasm"))
}

/// A workspace that has these plugins.
pub fn workspace(plugins: &[&str]) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.env("TFWASM_CACHE", SHARED.dir().join("cache"));
    for &plugin in plugins {
        let file = match plugin {
            "python" => PYTHON.clone(),
            "typescript" => TYPESCRIPT.clone(),
            "rust" => artifacts::plugin("truth"),
            shipped => artifacts::plugin(shipped),
        };
        ws.write(format!("plugins/{plugin}.wasm"), fs::read(file).unwrap());
    }
    ws
}
