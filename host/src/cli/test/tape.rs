//! The test's side of recording and replay.

use std::{ffi::OsString, fs, path::PathBuf};

use anyhow::{Context, Result};
use serde_json::Value as Json;
use tempfile::TempDir;
use tfwasm_call::Secrets;
use tfwasm_gateway::recording::{self, Call, Entry, Recording, Step};
use tfwasm_model::{Type, Undeclared, Value};

pub struct Tape {
    path: PathBuf,
    /// Shared with the provider processes. It holds secrets, and goes when the test ends.
    folder: TempDir,
    script: Option<Recording>,
    /// The steps so far.
    heard: Recording,
    saves: bool,
    pub secrets: Secrets,
}

impl Tape {
    pub fn new(path: PathBuf, record: bool, live: bool) -> Result<Tape> {
        let replays = !record && !live && path.exists();
        let script = replays.then(|| Recording::read(&path)).transpose().map_err(anyhow::Error::msg)?;
        Ok(Tape {
            path,
            folder: super::scratch::private_folder(&std::env::temp_dir())?,
            script,
            heard: Recording::default(),
            saves: record,
            secrets: Secrets::default(),
        })
    }

    pub fn is_replay(&self) -> bool {
        self.script.is_some()
    }

    /// A recording has no steps that are newer than it, or that were skipped.
    pub fn can_run(&self, name: &str) -> bool {
        self.script.as_ref().is_none_or(|script| script.steps.iter().any(|step| step.step == name))
    }

    /// Whether such a call has made a request in a step that has ended.
    pub fn has_heard(&self, label: &str) -> bool {
        self.heard.steps.iter().flat_map(|step| &step.calls).any(|call| call.call == label)
    }

    /// For Terraform. A replay needs no endpoint of the user's.
    pub fn environment(&self) -> Vec<(String, OsString)> {
        let endpoints = self.script.iter().flat_map(|script| &script.endpoints);
        let variables = endpoints.map(|(plugin, url)| (format!("{}_ENDPOINT", plugin.to_uppercase()), url.into()));
        let unset = variables.filter(|(name, _)| std::env::var_os(name).is_none_or(|value| value.is_empty()));
        unset.chain([(recording::VARIABLE.into(), self.folder.path().into())]).collect()
    }

    pub fn begin(&mut self, name: &str) -> Result<()> {
        self.heard.steps.push(Step { step: name.into(), calls: Vec::new() });
        fs::write(self.folder.path().join(recording::JOURNAL), "")?;
        let Some(script) = &self.script else { return Ok(()) };
        super::scratch::files_in(self.folder.path(), |name| name.starts_with(recording::TAKEN))
            .iter()
            .try_for_each(fs::remove_file)?;
        Ok(fs::write(self.folder.path().join(recording::SCRIPT), script.only(name).to_json())?)
    }

    /// The calls of the current step that made requests.
    pub fn collect(&mut self) -> Result<&[Call]> {
        let step = self.heard.steps.last_mut().context("no step has begun")?;
        let journal = fs::read_to_string(self.folder.path().join(recording::JOURNAL))
            .context("the provider could not note its requests")?;
        step.calls.clear();
        for line in journal.lines() {
            let entry: Entry = tfwasm_model::parse_json(line.as_bytes()).map_err(anyhow::Error::msg)?;
            entry.secrets.iter().for_each(|secret| self.secrets.conceal(secret));
            entry.unstorable.iter().for_each(|secret| self.secrets.conceal_unstorable(secret));
            self.heard.endpoints.extend(entry.endpoint);
            step.calls.extend(Some(entry.call).filter(|call| !call.exchanges.is_empty()));
        }
        Ok(&step.calls)
    }

    /// Writes the recording, if one was asked for. Only now are all the secrets known.
    pub fn save(mut self) -> Result<Option<PathBuf>> {
        if !self.saves {
            return Ok(None);
        }
        recording::mask(&mut self.heard, &self.secrets);
        crate::stamp::write_atomically(&self.path, self.heard.to_json().as_bytes())?;
        Ok(Some(self.path))
    }
}

/// Providers are not told which variables are sensitive, but a plan says.
pub fn conceal_variables(plan: &Json, secrets: &Secrets) {
    let declared = plan["configuration"]["root_module"]["variables"].as_object().into_iter().flatten();
    for (name, _) in declared.filter(|(_, declaration)| declaration["sensitive"] == true) {
        secrets
            .conceal_all(&Value::salvage_json(&plan["variables"][name]["value"], &Type::Dynamic, Undeclared::Drop).0);
    }
}
