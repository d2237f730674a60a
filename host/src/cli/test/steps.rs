//! The steps of a test in their order, and cleaning up after one that fails.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::{
    Args, Part, checks, leaks, outside, scratch::Scratch, state::instances, tape::Tape, upgrade::Earlier, var_file,
};
use crate::requests;

pub const CREATE: &str = "create";
pub const EMPTY_PLAN: &str = "empty plan";

#[derive(Serialize)]
pub struct StepResult {
    step: String,
    passed: bool,
    seconds: f64,
    detail: String,
}

pub struct Test {
    pub scratch: Scratch,
    pub tape: Tape,
    pub results: Vec<StepResult>,
    pub seeks_leaks: bool,
    shows_requests: bool,
    interrupted: Arc<AtomicBool>,
    /// Stays set while the clean-up runs.
    pub was_interrupted: bool,
}

impl Test {
    pub fn new(scratch: Scratch, tape: Tape, args: &Args, interrupted: Arc<AtomicBool>) -> Test {
        let (seeks_leaks, shows_requests) = (!args.skip.contains(&Part::Secrets), args.show_requests);
        Test { scratch, tape, results: Vec::new(), seeks_leaks, shows_requests, interrupted, was_interrupted: false }
    }

    pub fn all(&mut self, args: &Args, folder: &Path, updates: &[PathBuf], earlier: Option<&Earlier>) -> Result<()> {
        let runs = |part| !args.skip.contains(&part);
        if runs(Part::Lifecycle) {
            if let Some(earlier) = earlier {
                self.upgrade(earlier, folder)?;
            } else {
                self.step(CREATE, |test| test.scratch.apply(&[]))?;
                self.step(EMPTY_PLAN, |test| checks::empty_plan(&test.scratch))?;
            }
            if runs(Part::Import) {
                self.step("import", |test| checks::import(&test.scratch))?;
            }
            for (index, update) in updates.iter().enumerate() {
                // Updates build on each other, as edits do.
                self.scratch.variables.push(var_file(update));
                let name = format!("update {}, {}", index + 1, update.file_name().unwrap_or_default().display());
                self.step(&name, |test| test.scratch.apply(&[]))?;
                self.step(&format!("empty plan after {name}"), |test| checks::empty_plan(&test.scratch))?;
            }
            if runs(Part::Edit) && self.can_run(outside::EDIT) {
                self.outside_edit(updates.len())?;
            }
            if runs(Part::Deletion) && runs(Part::Gone) && self.can_run(outside::DELETION) {
                self.outside_deletion()?;
            }
            let before = self.scratch.made()?;
            self.step("destroy", |test| test.scratch.destroy(&[]))?;
            if runs(Part::Gone) {
                self.step("gone", |test| checks::gone(&test.scratch, &test.tape, &before))?;
            }
            self.scratch.variables.truncate(self.scratch.variables.len() - updates.len());
        }
        if runs(Part::Tftest) && self.scratch.has_test_files() {
            self.step("tftest files", |test| {
                if !runs(Part::Lifecycle) {
                    // The files may give variables that a plan of the configuration alone lacks.
                    _ = test.scratch.guard_borrowed(&[]);
                }
                ensure!(
                    test.scratch.borrowed.is_empty(),
                    "`terraform test` would destroy what the import blocks bring in. Remove them, or add --skip tftest"
                );
                Ok(test.scratch.run_with_variables(&["test"])?.lines().last().unwrap_or_default().into())
            })?;
        }
        ensure!(
            !self.results.is_empty(),
            "nothing was tested: the folder has no .tftest.hcl file, and the rest was skipped"
        );
        Ok(())
    }

    fn can_run(&self, name: &str) -> bool {
        let can_run = self.tape.can_run(name);
        if !can_run {
            eprintln!("  {name} ... skipped: the recording lacks it. Record again to add it");
        }
        can_run
    }

    pub fn step(&mut self, name: &str, work: impl FnOnce(&mut Test) -> Result<String>) -> Result<()> {
        self.step_as(name, name, work)
    }

    /// `recorded` is the step's name in a recording.
    pub fn step_as(
        &mut self,
        name: &str,
        recorded: &str,
        work: impl FnOnce(&mut Test) -> Result<String>,
    ) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            bail!("interrupted");
        }
        eprint!("  {name} ... ");
        let started = Instant::now();
        self.tape.begin(recorded)?;
        let outcome = work(self).and_then(|detail| self.examine().map(|()| detail));
        let seconds = started.elapsed().as_secs_f64();
        match &outcome {
            Ok(detail) => eprintln!("ok in {seconds:.1} s{}{detail}", if detail.is_empty() { "" } else { ": " }),
            Err(_) if self.shows_requests => {
                eprintln!("FAILED");
                self.show_requests();
            }
            Err(_) => eprintln!("FAILED (--show-requests shows its requests and replies)"),
        }
        let detail = outcome.as_ref().map_or_else(|failure| format!("{failure:#}"), String::clone);
        self.results.push(StepResult { step: name.into(), passed: outcome.is_ok(), seconds, detail });
        outcome.map(drop).with_context(|| format!("the step {name:?} failed"))
    }

    /// What must hold after every step.
    fn examine(&mut self) -> Result<()> {
        self.tape.collect()?;
        if self.seeks_leaks { leaks::check(&self.scratch.state()?, &self.tape.secrets) } else { Ok(()) }
    }

    fn show_requests(&mut self) {
        let calls = self.tape.collect().map(<[_]>::to_vec);
        // Only a plan says which variables are sensitive, and there may have been none yet.
        _ = self.scratch.plan(&["-refresh=false"]).or_else(|_| self.scratch.saved_plan());
        match calls {
            Ok(calls) => requests::show(calls, &self.scratch.plugins.catalog, &self.tape.secrets),
            Err(cause) => eprintln!("{cause:#}"),
        }
    }

    /// Destroys what a failed test made. If that fails too, the state is kept.
    pub fn clean_up(&mut self, failure: anyhow::Error) -> anyhow::Error {
        self.was_interrupted = self.interrupted.swap(false, Ordering::Relaxed);
        // In a replay, other providers still make real objects.
        let (is_replay, made) = (self.tape.is_replay(), self.scratch.made());
        let left = made.map(|made| if is_replay { checks::without_replayed(&self.scratch, &made) } else { made });
        if left.as_ref().is_ok_and(|left| instances(left).is_empty()) {
            return failure;
        }
        let destroy = |test: &mut Test| {
            test.seeks_leaks = false;
            test.scratch.set_state(&left?)?;
            // What failed may be the read itself.
            let refreshed = (!is_replay).then(|| test.scratch.destroy(&[]).ok()).flatten();
            refreshed.map_or_else(|| test.scratch.destroy(&["-refresh=false"]), Ok)
        };
        match self.step("clean up", destroy) {
            Ok(()) => failure,
            Err(also) => {
                let kept = self.scratch.keep();
                anyhow::anyhow!(
                    "{failure:#}\n\nThen {also:#}\n\nObjects may be left. Their state is in {}; run `terraform init` and `terraform destroy` there.",
                    kept.display()
                )
            }
        }
    }
}
