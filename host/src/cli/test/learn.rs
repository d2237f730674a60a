//! `tfwasm test --learn`: runs the configuration with a plugin that reports what the server does, and
//! corrects `plugin.yaml`.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;
use tfwasm_openapi::{
    FILE, Plugin,
    learn::{Departure, Evidence, corrected},
};

use super::{state::instances, steps::Test, var_file};
use crate::{
    build::build,
    language::{self, yaml::YAML},
    stamp::write_atomically,
};

/// One correction can let a step pass that then shows the next departure.
const ROUNDS: usize = 4;

/// `start` makes a fresh copy of `folder` to run in. Leaves the corrected plugin built in `folder`.
pub async fn run(folder: &Path, updates: &[PathBuf], start: impl AsyncFn() -> Result<Test>) -> Result<()> {
    let project = language::find_project(folder).ok().filter(|(_, language)| language.name == YAML.name);
    let (project, _) =
        project.with_context(|| format!("--learn corrects a {FILE}, and there is none above {}", folder.display()))?;
    ensure!(env::var_os("TFWASM_PLUGINS").is_none(), "--learn builds the plugin that it runs. Unset TFWASM_PLUGINS");
    let out = folder.join("plugins");
    build(project, &YAML, &out).await?;

    let mut told = BTreeSet::new();
    for round in 1..=ROUNDS {
        let (plugin, mut test, mut evidence) = (Plugin::load(project)?, start().await?, Evidence::default());
        // This build keeps all that the server said in the state.
        test.seeks_leaks = false;
        // The copy of the lock would refuse this build.
        drop(fs::remove_file(test.scratch.path("plugins/plugins.lock")));
        let file = test.scratch.path(&format!("plugins/{}.wasm", plugin.name()));
        write_atomically(&file, &plugin.join_for_learning(&crate::shipped::engine()?)?)?;

        eprintln!("Learning from {}", folder.display());
        let outcome = tokio::task::block_in_place(|| {
            test.watch(plugin.name(), updates, &mut evidence).map_err(|failure| test.clean_up(failure))
        });
        let departures = evidence.departures(&plugin);
        let has_learnt = write(project, &departures, &mut told)?;
        if has_learnt {
            build(project, &YAML, &out).await?;
        }
        if outcome.is_ok() || !has_learnt || round == ROUNDS || !test.may_start_again() {
            return outcome;
        }
    }
    Ok(())
}

/// Returns whether the file changed.
fn write(project: &Path, departures: &[Departure], told: &mut BTreeSet<String>) -> Result<bool> {
    let file = dunce::canonicalize(project.join(FILE))?;
    let mut has_changed = false;
    for departure in departures.iter().filter(|departure| told.insert(departure.to_string())) {
        let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        match corrected(&text, departure) {
            Ok(Some(text)) => {
                write_atomically(&file, text.as_bytes())?;
                has_changed = true;
                eprintln!("Learnt {departure}");
            }
            Ok(None) if departure.correction.is_none() => eprintln!("Undecided {departure}"),
            Ok(None) => eprintln!("Not written, since {FILE} says otherwise: {departure}"),
            Err(cause) => eprintln!("Not written: {departure}; {cause}"),
        }
    }
    Ok(has_changed)
}

impl Test {
    fn watch(&mut self, plugin: &str, updates: &[PathBuf], evidence: &mut Evidence) -> Result<()> {
        for update in [None].into_iter().chain(updates.iter().map(Some)) {
            self.scratch.variables.extend(update.map(|file| var_file(file)));
            let name = update
                .map_or("create".into(), |file| format!("update, {}", file.file_name().unwrap_or_default().display()));
            let applied = self.step(&name, |test| test.scratch.apply(&[]));
            add_objects(evidence, plugin, &self.scratch.state()?);
            applied?;
        }
        self.step("destroy", |test| {
            // Only this form shows each of several warnings.
            let events = test.scratch.run_destroy(&["-json"])?;
            for event in events.lines().filter_map(|line| serde_json::from_str::<Json>(line).ok()) {
                let texts = ["summary", "detail"].map(|part| event["diagnostic"][part].as_str().unwrap_or_default());
                texts.into_iter().for_each(|text| evidence.add_warning(text));
            }
            Ok(String::new())
        })
    }

    /// Whether the user still waits, and no object is left that another round would meet.
    fn may_start_again(&self) -> bool {
        let is_clean = self.scratch.made().is_ok_and(|state| instances(&state).is_empty());
        is_clean && !self.was_interrupted
    }
}

fn add_objects(evidence: &mut Evidence, plugin: &str, state: &Json) {
    for resource in state["resources"].as_array().into_iter().flatten() {
        let type_name = resource["type"].as_str().unwrap_or_default();
        let Some(name) = type_name.trim_start_matches("wasm_").strip_prefix(&format!("{plugin}_")) else { continue };
        for instance in resource["instances"].as_array().into_iter().flatten() {
            evidence.add_state(name, &instance["attributes"]);
        }
    }
}
