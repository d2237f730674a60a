//! A copy of the configuration with a state of its own, and Terraform run in it.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tfwasm::{
    Provider,
    catalog::{Catalog, Origin},
};
use tfwasm_call::{GENERAL_NAME, Log, Secrets, text::hcl_string};
use tfwasm_runtime::Runtime;

use super::{
    state::without,
    tape::{Tape, conceal_variables},
};

const STATE: &str = "terraform.tfstate";
const LOCK: &str = ".terraform.lock.hcl";

pub const OVERRIDE_FILE: &str = "zz_tfwasm_override.tf";

/// Whatever backend the configuration names, the test must not touch its state.
const OVERRIDE: &str = "terraform {\n  backend \"local\" {}\n}\n";

/// Terraform's own files, and what is large and no part of a configuration.
const NOT_COPIED: &[&str] = &[LOCK, ".git", ".terraform", ".venv", "node_modules", "target", "terraform.tfstate.d"];

/// These would send the test to the user's data or state, or change what its commands do.
const NOT_INHERITED: &[&str] = &["TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_REATTACH_PROVIDERS"];

pub struct Scratch {
    folder: TempDir,
    program: PathBuf,
    pub environment: Vec<(String, OsString)>,
    secrets: Secrets,
    /// Arguments that set variables.
    pub variables: Vec<String>,
    /// The configuration's plugins, under their `wasm_` names.
    pub plugins: Provider,
    /// The providers in the configuration that tfwasm serves.
    pub addresses: Vec<String>,
    /// The addresses of objects that were there before the test.
    pub borrowed: BTreeSet<String>,
}

/// The files of a folder whose names pass `wanted`, in order.
pub fn files_in(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter(|entry| wanted(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect();
    files.sort();
    files
}

pub fn is_configuration(name: &str) -> bool {
    [".tf", ".tofu"].iter().any(|ending| name.trim_end_matches(".json").ends_with(ending))
}

pub fn private_folder(parent: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(".tfwasm-test-").tempdir_in(parent)
}

impl Scratch {
    pub async fn new(source: &Path, program: Option<&Path>, variables: Vec<String>, tape: &Tape) -> Result<Scratch> {
        ensure!(
            !files_in(source, is_configuration).is_empty(),
            "{} has no .tf file; name the configuration's folder",
            source.display()
        );
        let program = find_program(program)?;
        // Beside the original, paths such as ../modules lead where they should.
        let folder =
            private_folder(source.parent().unwrap_or(source)).or_else(|_| private_folder(&std::env::temp_dir()))?;
        copy(source, folder.path()).with_context(|| format!("cannot copy {}", source.display()))?;
        fs::write(folder.path().join(OVERRIDE_FILE), OVERRIDE)?;
        // Plugins are found from the root module. Those in the original are named in errors.
        std::env::set_current_dir(source)?;
        let plugins = Provider::new(Catalog::load(&Runtime::quiet(), Origin::Folders, None).await?, &Log::default());
        let (environment, secrets) = (tape.environment(), tape.secrets.clone());
        let mut scratch = Scratch {
            folder,
            program,
            environment,
            secrets,
            variables,
            plugins,
            addresses: Vec::new(),
            borrowed: BTreeSet::new(),
        };
        scratch.init(source)?;
        Ok(scratch)
    }

    /// Installs the other providers in the user's own way, and has this tfwasm serve the plugins,
    /// whether or not it is installed.
    fn init(&mut self, source: &Path) -> Result<()> {
        self.run(&["get"])?;
        // Before init, only `validate` names the required providers, as missing. A lock file would stop it sooner.
        let complaint = self.run(&["validate"]).err().map(|fault| fault.to_string()).unwrap_or_default();
        if source.join(LOCK).exists() {
            fs::copy(source.join(LOCK), self.path(LOCK))?;
        }
        self.addresses = self.own_addresses(&complaint);
        ensure!(
            !self.addresses.is_empty(),
            "the configuration requires no provider named `wasm` or named after one of its plugins. {complaint}"
        );
        // Terraform installs no provider that it believes to be running already.
        let running = json!({"Protocol": "grpc", "ProtocolVersion": 6, "Pid": std::process::id(), "Addr": {"Network": "unix", "String": "unused"}});
        let running: Json = self.addresses.iter().map(|address| (address.clone(), running.clone())).collect();
        self.environment.push(("TF_REATTACH_PROVIDERS".into(), running.to_string().into()));
        self.run(&["init", "-input=false"])?;
        self.environment.pop();

        let (programs, provider) = (self.path(".terraform/tfwasm"), crate::provider::this_host_path()?);
        fs::create_dir_all(&programs)?;
        let mut overrides = String::new();
        for address in &self.addresses {
            let program =
                programs.join(format!("terraform-provider-{}{}", type_of(address), std::env::consts::EXE_SUFFIX));
            if !program.exists() {
                fs::hard_link(&provider, &program).or_else(|_| fs::copy(&provider, &program).map(drop))?;
            }
            overrides += &format!("    {} = {}\n", hcl_string(address), hcl_string(&programs.to_string_lossy()));
        }
        let settings = programs.join("cli.tfrc");
        fs::write(&settings, format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"))?;
        self.environment.push(("TF_CLI_CONFIG_FILE".into(), settings.into()));
        Ok(())
    }

    /// Beside the `wasm` provider, one named like a plugin is the official provider that it adds to.
    fn own_addresses(&self, complaint: &str) -> Vec<String> {
        let mut all: Vec<_> =
            complaint.split([' ', '\n', ',']).filter(|word| word.split('/').count() == 3).map(str::to_owned).collect();
        all.sort();
        all.dedup();
        let has_general = all.iter().any(|address| type_of(address) == GENERAL_NAME);
        let is_plugin = |name: &str| self.plugins.catalog.plugins.iter().any(|plugin| plugin.manifest.name == name);
        all.retain(|address| {
            type_of(address) == GENERAL_NAME
                || (is_plugin(type_of(address)) && (!has_general || address.starts_with("tfwasm.local/")))
        });
        all
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Leaves the copy in place when the test ends.
    pub fn keep(&mut self) -> &Path {
        self.folder.disable_cleanup(true);
        self.folder.path()
    }

    pub fn has_test_files(&self) -> bool {
        let is_test = |name: &str| name.contains(".tftest.") || name.contains(".tofutest.");
        ["", "tests"].iter().any(|folder| !files_in(&self.path(folder), is_test).is_empty())
    }

    /// Returns what the command printed.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.program);
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| NOT_INHERITED.iter().any(|start| name.to_string_lossy().starts_with(start)))
        {
            command.env_remove(name);
        }
        command
            .arg(arguments[0])
            .arg("-no-color")
            .args(&arguments[1..])
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command.env("TF_IN_AUTOMATION", "1").env("CHECKPOINT_DISABLE", "1").envs(self.environment.iter().cloned());
        let output = command.output().with_context(|| format!("cannot run {}", self.program.display()))?;
        let [printed, errors] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned());
        let name = format!("`{} {}`", self.program.display(), arguments[0]);
        match output.status.success() {
            true => Ok(printed),
            false if arguments[0] == "test" || errors.is_empty() => bail!("{name} said:\n\n{printed}\n{errors}"),
            false => bail!("{name} said:\n\n{errors}"),
        }
    }

    pub fn run_with_variables(&self, arguments: &[&str]) -> Result<String> {
        self.run(&arguments.iter().copied().chain(self.variables.iter().map(String::as_str)).collect::<Vec<_>>())
    }

    /// Saves a plan as `plan`, and returns its JSON form.
    pub fn plan(&self, options: &[&str]) -> Result<Json> {
        self.run_with_variables(&[&["plan", "-input=false", "-out=.terraform/plan"], options].concat())?;
        self.saved_plan()
    }

    /// Terraform saves even a plan that fails.
    pub fn saved_plan(&self) -> Result<Json> {
        let plan: Json = parse(self.run(&["show", "-json", ".terraform/plan"])?.as_bytes())?;
        conceal_variables(&plan, &self.secrets);
        Ok(plan)
    }

    pub fn apply(&mut self, options: &[&str]) -> Result<String> {
        self.guard_borrowed(options)?;
        Ok(tally(&self.run_with_variables(&[&["apply", "-input=false", "-auto-approve"], options].concat())?))
    }

    /// Destroys what the test made.
    pub fn destroy(&self, options: &[&str]) -> Result<String> {
        Ok(tally(&self.run_destroy(options)?))
    }

    /// As [`Self::destroy`], and returns all that Terraform printed.
    pub fn run_destroy(&self, options: &[&str]) -> Result<String> {
        if !self.borrowed.is_empty() {
            self.set_state(&self.made()?)?;
        }
        self.run_with_variables(&[&["destroy", "-input=false", "-auto-approve"], options].concat())
    }

    /// The state, with only the objects that the test made.
    pub fn made(&self) -> Result<Json> {
        Ok(without(&self.state()?, |instance| self.borrowed.contains(&instance.address)))
    }

    /// The state file's JSON; null before the first apply.
    pub fn state(&self) -> Result<Json> {
        match fs::read(self.path(STATE)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Json::Null),
            bytes => parse(&bytes?),
        }
    }

    pub fn set_state(&self, state: &Json) -> Result<()> {
        crate::stamp::write_atomically(&self.path(STATE), state.to_string().as_bytes())
    }
}

pub fn type_of(address: &str) -> &str {
    address.rsplit('/').next().unwrap_or_default()
}

fn parse(json: &[u8]) -> Result<Json> {
    tfwasm_model::parse_json(json).map_err(|cause| anyhow::anyhow!("what Terraform wrote {cause}"))
}

/// Such as `1 added, 0 changed, 0 destroyed`.
fn tally(printed: &str) -> String {
    printed
        .lines()
        .rev()
        .find_map(|line| line.split_once("complete! Resources: "))
        .unwrap_or_default()
        .1
        .trim_end_matches('.')
        .into()
}

fn find_program(chosen: Option<&Path>) -> Result<PathBuf> {
    if let Some(program) = chosen {
        return Ok(program.into());
    }
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let on_path = |name: &&str| {
        folders.iter().any(|folder| folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)).is_file())
    };
    let found = ["terraform", "tofu"].into_iter().find(on_path);
    found.map(PathBuf::from).context("neither terraform nor tofu is on PATH; install one, or name it with --terraform")
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let text = name.to_string_lossy();
        if NOT_COPIED.contains(&&*text) || text.contains(".tfstate") || text.starts_with(".tfwasm-test-") {
            continue;
        }
        if path.is_dir() {
            copy(&path, &to.join(name))?;
        } else if path.is_file() {
            fs::copy(&path, to.join(name))?;
        }
    }
    Ok(())
}
