//! `tfwasm test`: a configuration's whole life under real Terraform, with no test to write.

mod borrowed;
mod checks;
mod leaks;
mod learn;
mod outside;
mod scratch;
mod state;
mod steps;
mod tape;
mod upgrade;

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use scratch::Scratch;
use steps::Test;
use tape::Tape;
use upgrade::Earlier;

/// Take a configuration through create, import, updates, outside changes and destroy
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
    /// Create with this earlier build of the plugin, and check that today's keeps its objects and stored values
    #[arg(long, value_name = "OLD.wasm", conflicts_with_all = ["record", "learn"])]
    from: Option<PathBuf>,
    /// A folder with the .tf files as they were for that build [default: today's]
    #[arg(long, value_name = "DIR", requires = "from")]
    from_config: Option<PathBuf>,
    /// A variable file to apply as an update; repeat for more [default: the folder's update*.tfvars]
    #[arg(long, value_name = "FILE")]
    update: Vec<PathBuf>,
    /// A variable for every step
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// A variable file for every step
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
    /// Parts to leave out
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    skip: Vec<Part>,
    /// The program to run [default: terraform, else tofu]
    #[arg(long, env = "TFWASM_TERRAFORM", value_name = "PROGRAM")]
    terraform: Option<PathBuf>,
    /// Show the requests and replies of a step that fails, without secrets
    #[arg(long)]
    show_requests: bool,
    /// Print the steps as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// All but the .tftest.hcl files
    Lifecycle,
    Import,
    /// The outside edit
    Edit,
    /// The outside deletion
    Deletion,
    /// The check that destroyed objects are gone, and with it the outside deletion
    Gone,
    /// The search of the state for credentials and write-only values
    Secrets,
    Tftest,
}

pub async fn run(args: Args) -> Result<()> {
    let is_cut_out = args.from.is_some() && args.skip.contains(&Part::Lifecycle);
    ensure!(!is_cut_out, "--from is part of the lifecycle steps. Leave out --skip lifecycle");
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
    let earlier = match &args.from {
        Some(file) => Some(Earlier::load(file, args.from_config.as_ref().unwrap_or(&folder)).await?),
        None => None,
    };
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
        Ok(Test::new(scratch, tape, &args, interrupted.clone()))
    };
    if args.learn {
        learn::run(&folder, &updates, async || start(false).await).await?;
    }

    let mut test = start(args.record).await?;
    eprintln!("Testing {} {}", folder.display(), if test.tape.is_replay() { "against its recording" } else { "live" });
    let outcome = tokio::task::block_in_place(|| {
        test.all(&args, &folder, &updates, earlier.as_ref()).map_err(|failure| test.clean_up(failure))
    });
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
