//! The host holds credentials, sends each only where it belongs, and renews those that expire.

mod advice;
mod leaks;
mod oracles;
mod query;
mod renewal;
mod schemes;
mod signatures;
mod stand_ins;
mod tokens;

use base64::{Engine, prelude::BASE64_STANDARD};
use tfwasm_tests::{Value, Workspace, puppet::Cases};

/// Every secret holds this, which no way of escaping changes.
const MARK: &str = "Zebra";

/// A provider with an alias, and these lines in a plugin's block.
fn provider(alias: &str, plugin: &str, lines: &str) -> String {
    format!("provider \"wasm\" {{\n alias = \"{alias}\"\n {plugin} {{\n {lines}\n}}\n}}\n")
}

/// A block, with `;` for each line break.
fn block(name: &str, lines: &str) -> String {
    format!("{name} {{\n{}\n}}\n", lines.replace("; ", "\n"))
}

fn auth(lines: &str) -> String {
    block("auth", lines)
}

/// The bytes that a plugin left beside an object.
fn private(cases: &Cases, case: &str) -> String {
    let decode = |text: &Value| BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    let envelope: Value = serde_json::from_slice(&decode(&cases.instance(case).unwrap()["private"])).unwrap();
    String::from_utf8(decode(&envelope["data"])).unwrap()
}

/// Adds a script for a `token_command`.
fn script(ws: &Workspace, path: impl AsRef<std::path::Path>, lines: &str) {
    ws.write(&path, format!("#!/bin/sh\n{lines}\n"));
    #[cfg(unix)]
    std::fs::set_permissions(ws.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
