//! `tfwasm test`: a configuration's whole life under real Terraform, with no test to write.

mod borrowed;
mod checks;
mod learn;
mod scratch;
mod tape;

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};
use scratch::Scratch;
use serde::Serialize;
use tape::Tape;

/// Take a configuration through create, empty plan, import, updates and destroy
///
/// The test runs in a copy of the folder, with a state of its own. If the folder has a
/// recording.json, that is replayed and no server is needed. Any .tftest.hcl files run too.
#[derive(clap::Args)]
pub struct Args {
    /// The configuration [default: example if there is one, else this folder]
    folder: Option<PathBuf>,
    /// Run against the real API, and save the exchanges as recording.json
    #[arg(long)]
    record: bool,
    /// Run against the real API, and leave any recording alone
    #[arg(long, conflicts_with = "record")]
    live: bool,
    /// First run against a test server, and write into plugin.yaml where that departs from its document
    #[arg(long)]
    learn: bool,
    /// A variable file to apply as an update; repeat for more [default: the folder's update*.tfvars]
    #[arg(long, value_name = "FILE")]
    update: Vec<PathBuf>,
    /// A variable for every step
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// A variable file for every step
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// A part to leave out
    #[arg(long, value_name = "PART")]
    skip: Vec<Part>,
    /// The program to run [default: terraform, else tofu]
    #[arg(long, env = "TFWASM_TERRAFORM", value_name = "PROGRAM")]
    terraform: Option<PathBuf>,
    /// Print the steps as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// All but the .tftest.hcl files
    Lifecycle,
    Import,
    /// The check that destroyed objects are gone
    Gone,
    Tftest,
}

#[derive(Serialize)]
struct StepResult {
    step: String,
    passed: bool,
    seconds: f64,
    detail: String,
}

struct Test {
    scratch: Scratch,
    tape: Tape,
    results: Vec<StepResult>,
    interrupted: Arc<AtomicBool>,
    /// Stays set while the clean-up runs.
    was_interrupted: bool,
}

pub async fn run(args: Args) -> Result<()> {
    let folder =
        args.folder.clone().unwrap_or_else(|| if Path::new("example").is_dir() { "example" } else { "." }.into());
    let folder =
        dunce::canonicalize(&folder).with_context(|| format!("cannot find the folder {}", folder.display()))?;
    let updates = match args.update.is_empty() {
        true => scratch::files_in(&folder, |name| {
            name.starts_with("update") && name.trim_end_matches(".json").ends_with(".tfvars")
        }),
        false => existing(&args.update)?,
    };
    let mut variables: Vec<_> = existing(&args.var_file)?.iter().map(|file| var_file(file)).collect();
    variables.extend(args.var.iter().map(|assignment| format!("-var={assignment}")));

    // A start changes the current folder.
    let is_path = |program: &&PathBuf| program.components().count() > 1;
    let terraform = args.terraform.as_ref().filter(is_path).map(std::path::absolute).transpose()?;
    let terraform = terraform.or(args.terraform.clone());
    let interrupted = Arc::new(AtomicBool::new(false));
    let start = async |record: bool| {
        let tape = Tape::new(folder.join("recording.json"), record, !record && (args.live || args.learn))?;
        let scratch = Scratch::new(&folder, terraform.as_deref(), variables.clone(), &tape).await?;
        // Terraform hears Ctrl-C too, and stops. This process stays, to clean up.
        let flag = interrupted.clone();
        tokio::spawn(async move { flag.store(tokio::signal::ctrl_c().await.is_ok(), Ordering::Relaxed) });
        Ok(Test { scratch, tape, results: Vec::new(), interrupted: interrupted.clone(), was_interrupted: false })
    };
    if args.learn {
        learn::run(&folder, &updates, async || start(false).await).await?;
    }

    let mut test = start(args.record).await?;
    eprintln!("Testing {} {}", folder.display(), if test.tape.is_replay() { "against its recording" } else { "live" });
    let outcome = tokio::task::block_in_place(|| test.all(&args, &updates).map_err(|failure| test.clean_up(failure)));
    if args.json {
        writeln!(std::io::stdout(), "{:#}", serde_json::json!({"passed": outcome.is_ok(), "steps": test.results}))?;
    }
    outcome?;
    if let Some(path) = test.tape.save()? {
        eprintln!("Recorded in {}", path.display());
    }
    eprintln!("Passed");
    Ok(())
}

fn existing(files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    files
        .iter()
        .map(|file| {
            dunce::canonicalize(file).with_context(|| format!("cannot find the variable file {}", file.display()))
        })
        .collect()
}

fn var_file(path: &Path) -> String {
    format!("-var-file={}", path.display())
}

impl Test {
    fn all(&mut self, args: &Args, updates: &[PathBuf]) -> Result<()> {
        let runs = |part| !args.skip.contains(&part);
        if runs(Part::Lifecycle) {
            self.step("create", |test| test.scratch.apply())?;
            self.step("empty plan", |test| checks::empty_plan(&test.scratch))?;
            if runs(Part::Import) {
                self.step("import", |test| checks::import(&test.scratch))?;
            }
            for (index, update) in updates.iter().enumerate() {
                // Updates build on each other, as edits do.
                self.scratch.variables.push(var_file(update));
                let name = format!("update {}, {}", index + 1, update.file_name().unwrap_or_default().display());
                self.step(&name, |test| test.scratch.apply())?;
                self.step(&format!("empty plan after {name}"), |test| checks::empty_plan(&test.scratch))?;
            }
            let before = self.scratch.made()?;
            self.step("destroy", |test| test.scratch.destroy(&[]))?;
            if runs(Part::Gone) {
                self.step("gone", |test| checks::gone(&test.scratch, &mut test.tape, &before))?;
            }
            self.scratch.variables.truncate(self.scratch.variables.len() - updates.len());
        }
        if runs(Part::Tftest) && self.scratch.has_test_files() {
            self.step("tftest files", |test| {
                if !runs(Part::Lifecycle) {
                    // The files may give variables that a plan of the configuration alone lacks.
                    _ = test.scratch.guard_borrowed();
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

    fn step(&mut self, name: &str, work: impl FnOnce(&mut Test) -> Result<String>) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            bail!("interrupted");
        }
        eprint!("  {name} ... ");
        let started = Instant::now();
        self.tape.begin(name)?;
        let outcome = work(self).and_then(|detail| self.tape.collect().map(|_| detail));
        let seconds = started.elapsed().as_secs_f64();
        match &outcome {
            Ok(detail) => eprintln!("ok in {seconds:.1} s{}{detail}", if detail.is_empty() { "" } else { ": " }),
            Err(_) => eprintln!("FAILED"),
        }
        let detail = outcome.as_ref().map_or_else(|failure| format!("{failure:#}"), String::clone);
        self.results.push(StepResult { step: name.into(), passed: outcome.is_ok(), seconds, detail });
        outcome.map(drop).with_context(|| format!("the step {name:?} failed"))
    }

    /// Destroys what a failed test made. If that fails too, the state is kept.
    fn clean_up(&mut self, failure: anyhow::Error) -> anyhow::Error {
        self.was_interrupted = self.interrupted.swap(false, Ordering::Relaxed);
        // In a replay, other providers still make real objects.
        let (is_replay, made) = (self.tape.is_replay(), self.scratch.made());
        let left = made.map(|made| if is_replay { checks::without_replayed(&self.scratch, &made) } else { made });
        if left.as_ref().is_ok_and(|left| checks::instances(left).is_empty()) {
            return failure;
        }
        let destroy = |test: &mut Test| {
            test.scratch.set_state(&left?)?;
            test.scratch.destroy(if is_replay { &["-refresh=false"] } else { &[] })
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
