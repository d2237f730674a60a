//! One command in one workspace, to be run again and again.

use crate::floor::Floor;
use crate::meter::{Usage, metered};
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;
use tfwasm_tests::tools::Tool;
use tfwasm_tests::{Api, Core, WASM_ADDRESS, Workspace, artifacts, peer_address};
use xtask::shell::remove_dir_if_present;

pub struct Trial {
    pub ws: Workspace,
    address: String,
    provider: PathBuf,
    args: Vec<&'static str>,
    /// What the command prints if it did all the work.
    proof: String,
    /// A command to run, untimed, before each run.
    before: Option<&'static [&'static str]>,
    /// Folders and files to remove before each run.
    forget: Vec<PathBuf>,
    /// With the least number of requests that a run must send it.
    api: Option<(Api, usize)>,
    floor: Option<Floor>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub wall_seconds: f64,
    pub usage: Usage,
    /// Zero unless the API is the benchmark's own.
    pub requests: f64,
    /// Zero unless it was asked for.
    pub floor_seconds: f64,
}

impl Trial {
    pub fn ours() -> Self {
        Self::new(Workspace::new(Core::Terraform), WASM_ADDRESS.to_owned(), artifacts::provider())
    }

    pub fn with_plugin(name: &str) -> Self {
        let trial = Self::ours();
        trial.ws.plugin(name);
        trial
    }

    pub fn peer(peer: Tool) -> Self {
        let ws = Workspace::empty_mirror(Core::Terraform);
        ws.peer(peer);
        Self::new(ws, peer_address(peer), artifacts::peer(peer))
    }

    fn new(ws: Workspace, address: String, provider: PathBuf) -> Self {
        Self {
            ws,
            address,
            provider,
            args: Vec::new(),
            proof: String::new(),
            before: None,
            forget: Vec::new(),
            api: None,
            floor: None,
        }
    }

    pub fn calling(self, api: Api, requests: usize) -> Self {
        Self { api: Some((api, requests)), ..self }
    }

    /// Writes a configuration in which `plugin` calls `api` over TLS, at least `requests` times in each run.
    pub fn configured(self, plugin: &str, api: Api, requests: usize, resources: &str) -> Self {
        self.ws.write("ca.pem", api.authority().pem()).config(format!(
            r#"provider "wasm" {{
                 {plugin} {{
                   endpoint = "{}"
                   http {{ ca_cert = file("ca.pem") }}
                 }}
               }}
               {resources}"#,
            api.url()
        ));
        self.calling(api, requests)
    }

    /// Adds a plugin as `tfwasm build` leaves it.
    pub fn stamped(&self, name: &str, bytes: &[u8]) {
        let file = format!("plugins/{name}.wasm");
        self.ws.write(&file, bytes).tfwasm(&["stamp", &file]).succeeds();
    }

    pub fn running(self, args: &[&'static str], proof: impl Into<String>) -> Self {
        self.ws.init();
        Self { args: args.to_vec(), proof: proof.into(), ..self }
    }

    /// The plan that follows an apply.
    pub fn planning(self) -> Self {
        self.ws.apply();
        self.running(&["plan"], "No changes.")
    }

    /// An apply from empty state.
    pub fn applying(mut self, objects: usize) -> Self {
        self.forget.push(self.ws.path("terraform.tfstate"));
        self.running(&["apply", "-auto-approve"], format!("Resources: {objects} added"))
    }

    pub fn with_arg(mut self, arg: &'static str) -> Self {
        self.args.push(arg);
        self
    }

    pub fn after(self, before: &'static [&'static str]) -> Self {
        Self { before: Some(before), ..self }
    }

    pub fn on_empty_cache(mut self) -> Self {
        self.forget.push(self.ws.cache());
        self
    }

    /// Has each sample time the [`Floor`] too, if the provider is ours.
    pub fn with_floor(mut self) -> Self {
        self.floor = (self.address == WASM_ADDRESS).then(|| Floor::start(&self.ws));
        self.floor.iter().for_each(|floor| _ = self.time_floor(floor));
        self
    }

    /// The seconds of the command, and the calls that were not answered from memory.
    fn time_floor(&self, floor: &Floor) -> (f64, usize) {
        let mut command = self.ws.command(&self.args);
        command.env("TF_REATTACH_PROVIDERS", &floor.reattach);
        (self.run(command), floor.take_misses())
    }

    /// The seconds and requests of the command, exactly as a user runs it.
    fn time(&self) -> (f64, usize) {
        let seconds = self.run(self.ws.command(&self.args));
        let (requests, least) = self.api.as_ref().map_or((0, 0), |(api, least)| (api.take_requests().len(), *least));
        assert!(requests >= least, "expected {least} requests from {:?}", self.args);
        (seconds, requests)
    }

    pub fn sample(&self) -> Sample {
        let command = self.ws.command(&self.args);
        let usage = metered(&self.ws, &self.address, &self.provider, command, |command| _ = self.run(command));
        let (wall_seconds, requests) = self.time();
        let (floor_seconds, misses) = self.floor.as_ref().map(|floor| self.time_floor(floor)).unwrap_or_default();
        assert_eq!(misses, 0, "the floor of {:?} includes work of the provider's", self.args);
        Sample { wall_seconds, usage, requests: requests as f64, floor_seconds }
    }

    fn run(&self, mut command: Command) -> f64 {
        self.before.inspect(|args| drop(self.ws.run(args).succeeds()));
        for path in &self.forget {
            std::fs::remove_file(path).or_else(|_| remove_dir_if_present(path)).unwrap();
        }
        self.api.iter().for_each(|(api, _)| drop(api.take_requests()));

        let start = Instant::now();
        let output = command.arg("-no-color").output().unwrap();
        let seconds = start.elapsed().as_secs_f64();

        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let worked = output.status.success() && stdout.contains(&self.proof);
        assert!(worked, "expected {:?} from {:?}:\n{stdout:.4000}\n{stderr:.4000}", self.proof, self.args);
        seconds
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// The median of each measure for each trial. Trials take turns, so that drift in the machine's speed affects all alike.
pub fn medians(trials: &[Trial], runs: usize) -> Vec<Sample> {
    // A first run fills the caches, the system's and ours.
    trials.iter().for_each(|trial| _ = trial.time());
    let rounds: Vec<Vec<_>> = (0..runs).map(|_| trials.iter().map(Trial::sample).collect()).collect();
    let of_trial = |trial: usize| {
        let median = |measure: fn(&Sample) -> f64| median(rounds.iter().map(|round| measure(&round[trial])).collect());
        let usage = Usage {
            cpu_seconds: median(|sample| sample.usage.cpu_seconds),
            peak_bytes: median(|sample| sample.usage.peak_bytes),
            peak_threads: median(|sample| sample.usage.peak_threads),
        };
        Sample {
            wall_seconds: median(|sample| sample.wall_seconds),
            usage,
            requests: median(|sample| sample.requests),
            floor_seconds: median(|sample| sample.floor_seconds),
        }
    };
    (0..trials.len()).map(of_trial).collect()
}
