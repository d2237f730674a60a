//! Plugins in Python and TypeScript.

use crate::trial::Trial;
use tfwasm_tests::Launch;
use tfwasm_tests::tools::{self, Tool};

/// The name for `--lang`, the source file and the tool that builds it.
pub type Language = (&'static str, &'static str, Tool);
pub const PYTHON: Language = ("python", "plugin.py", tools::COMPONENTIZE_PY);
pub const TYPESCRIPT: Language = ("typescript", "plugin.ts", tools::JCO);

/// The plugin that `tfwasm new` and `tfwasm build` make, perhaps from other source.
pub fn built((language, file, builder): Language, name: &str, source: Option<&str>) -> Trial {
    let trial = Trial::ours();
    let (ws, project) = (&trial.ws, trial.ws.path(name));
    ws.tool(builder).tfwasm(&["new", name, "--lang", language]).succeeds();
    if let Some(source) = source {
        ws.write(project.join(file), source);
    }
    ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(project).outcome().succeeds();
    trial
}
