//! A root module in a temporary folder, with its own home, cache, provider mirror and environment.

use crate::process::{copy_program, drop_privileges, temp_dir};
use crate::{Api, Launch, Outcome, Reply, artifacts, root};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::{env, fs};
use tempfile::TempDir;
use xtask::shell::{entries, executable, prepend_to_path};
use xtask::tools::{self, Tool};

pub const WASM_ADDRESS: &str = "tfwasm.local/tfwasm/wasm";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Core {
    /// Terraform 1.15.
    Terraform,
    /// OpenTofu 1.11.
    OpenTofu,
    /// Terraform 1.11.
    OldTerraform,
}

impl Core {
    pub fn tool(self) -> Tool {
        match self {
            Self::Terraform => tools::TERRAFORM,
            Self::OpenTofu => tools::OPENTOFU,
            Self::OldTerraform => tools::OLD_TERRAFORM,
        }
    }
}

pub struct Workspace {
    pub core: Core,
    /// The canonical path of `_temp`.
    base: PathBuf,
    _temp: TempDir,
    unprivileged: bool,
    env: Mutex<BTreeMap<String, OsString>>,
    /// The addresses in the mirror, by local name.
    providers: Mutex<BTreeMap<String, String>>,
}

/// Setting up.
impl Workspace {
    /// A workspace whose only source of providers is its own mirror, which holds [`WASM_ADDRESS`].
    pub fn new(core: Core) -> Self {
        let workspace = Self::empty_mirror(core);
        workspace.provider(WASM_ADDRESS, env!("CARGO_PKG_VERSION"));
        workspace
    }

    /// Like [`Self::new`], before any provider is added.
    pub fn empty_mirror(core: Core) -> Self {
        let workspace = Self::create(core, core.tool(), false);
        let mirror = serde_json::json!(workspace.mirror());
        workspace.cli_config(&format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror} }}\n}}\n"));
        workspace
    }

    /// A new user's machine: no provider and no CLI configuration, so the implied mirrors apply.
    pub fn bare(core: Core) -> Self {
        Self::create(core, core.tool(), false).offline()
    }

    /// Like [`Self::bare`], with every command run by a user who is not root.
    pub fn unprivileged(core: Core) -> Self {
        Self::create(core, core.tool(), true).offline()
    }

    /// Like [`Self::bare`], under whichever Terraform is on `PATH`. Only if there is none is one installed.
    pub fn any_terraform() -> Self {
        Self::create(Core::Terraform, tools::TERRAFORM.or_on_path("Terraform v1."), false).offline()
    }

    fn create(core: Core, tool: Tool, unprivileged: bool) -> Self {
        let temp = temp_dir();
        let base = dunce::canonicalize(temp.path()).unwrap();
        for dir in ["bin", "home", "mirror", "module", "tmp"] {
            fs::create_dir(base.join(dir)).unwrap();
        }
        let workspace =
            Self { core, base, _temp: temp, unprivileged, env: Mutex::default(), providers: Mutex::default() };
        workspace
            .env("PATH", prepend_to_path(&workspace.base.join("bin"), &env::var_os("PATH").unwrap_or_default()))
            .env("HOME", workspace.home())
            .env("TMPDIR", workspace.base.join("tmp"))
            .env("TFWASM_CACHE", workspace.cache())
            .env("TEMP", workspace.base.join("tmp"))
            // Without it, Windows gives a program no sockets.
            .envs(env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)))
            .env("CHECKPOINT_DISABLE", "1")
            .env("TF_IN_AUTOMATION", "1")
            .env("TF_INPUT", "0");
        workspace.tool(tool);
        workspace.link_program(&artifacts::tfwasm(), &workspace.bin("tfwasm"));
        if unprivileged {
            workspace.link_program(&artifacts::provider(), &workspace.bin("terraform-provider-wasm"));
        }
        workspace
    }

    /// Core asks a registry for a provider that no implied mirror has. This keeps that request on loopback.
    fn offline(self) -> Self {
        static DEAD_END: LazyLock<Api> = LazyLock::new(|| Api::start(|_| Reply::status(502)));
        self.env("HTTPS_PROXY", DEAD_END.url()).env("NO_PROXY", "127.0.0.1,localhost");
        self
    }

    /// Puts our provider into the mirror as `HOST/NAMESPACE/NAME`.
    pub fn provider(&self, address: &str, version: &str) -> &Self {
        self.add_to_mirror(address, version, &artifacts::provider())
    }

    /// Puts a Go provider, such as [`tools::PEER_TIME`], into the mirror as `registry.terraform.io/hashicorp/NAME`.
    pub fn peer(&self, peer: Tool) -> &Self {
        self.add_to_mirror(&peer_address(peer), peer.version, &artifacts::peer(peer))
    }

    /// Puts any program into the mirror as a provider.
    pub fn add_to_mirror(&self, address: &str, version: &str, program: &Path) -> &Self {
        let name = address.rsplit('/').next().unwrap();
        let package = self.mirror().join(address).join(version).join(platform());
        fs::create_dir_all(&package).unwrap();
        self.link_program(program, &package.join(executable(&format!("terraform-provider-{name}"))));
        self.providers.lock().unwrap().insert(name.to_owned(), address.to_owned());
        self
    }

    /// Copies a shipped plugin or a test guest to `plugins/NAME.wasm`.
    pub fn plugin(&self, name: &str) -> &Self {
        self.write(format!("plugins/{name}.wasm"), fs::read(artifacts::plugin(name)).unwrap())
    }

    /// Writes `main.tf`. Unless it has a `required_providers` block, `versions.tf` gets one for all of the mirror.
    pub fn config(&self, hcl: impl AsRef<str>) -> &Self {
        let mut versions = String::new();
        if !hcl.as_ref().contains("required_providers") {
            let providers = self.providers.lock().unwrap();
            let lines = providers.iter().map(|(name, address)| format!("    {name} = {{ source = \"{address}\" }}\n"));
            versions = format!("terraform {{\n  required_providers {{\n{}  }}\n}}\n", lines.collect::<String>());
        }
        self.write("versions.tf", versions).write("main.tf", hcl.as_ref())
    }

    /// Copies `examples/NAME` into the root module, without what running it in place leaves behind.
    pub fn example(&self, name: &str) -> &Self {
        let example = root().join("examples").join(name);
        assert!(example.is_dir(), "there is no {}", example.display());
        for file in files_under(&example) {
            let relative = file.strip_prefix(&example).unwrap();
            let text = relative.to_string_lossy();
            if !(text.starts_with(".terraform") || text.contains(".tfstate") || text.ends_with(".wasm")) {
                self.write(relative, fs::read(&file).unwrap());
            }
        }
        self
    }

    /// Forgets the state, and writes `imports.tf` with a block for each address and id.
    pub fn reimport(&self, ids: &[(&str, &str)]) -> &Self {
        let block = |(address, id): &(&str, &str)| format!("import {{\n  to = {address}\n  id = {id:?}\n}}\n");
        self.remove("terraform.tfstate").write("imports.tf", ids.iter().map(block).collect::<String>())
    }

    /// Replaces the CLI configuration, `~/.terraformrc`.
    pub fn cli_config(&self, hcl: &str) -> &Self {
        let file = self.home().join(".terraformrc");
        self.write(&file, hcl).env("TF_CLI_CONFIG_FILE", file)
    }

    /// Sets a variable for all later commands.
    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> &Self {
        self.env.lock().unwrap().insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn envs(&self, variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<OsStr>)>) -> &Self {
        variables.into_iter().fold(self, |_, (name, value)| self.env(name.as_ref(), value))
    }

    pub fn unset(&self, name: &str) -> &Self {
        self.env.lock().unwrap().remove(name);
        self
    }

    /// Puts a tool first on `PATH`.
    pub fn tool(&self, tool: Tool) -> &Self {
        self.link_program(&artifacts::tool(tool), &self.bin(tool.name));
        self
    }

    /// Puts a Rust toolchain with the WASI targets on `PATH`, with this user's crate registry and its settings.
    /// All projects build into the guests' target folder, so those of one test file need different names.
    pub fn rust(&self) -> &Self {
        let bin = tools::guest_rust_bin().unwrap_or_else(|error| panic!("{error:#}"));
        let path = prepend_to_path(&bin, &self.env.lock().unwrap()["PATH"]);
        let homes = [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")];
        let homes =
            homes.map(|(name, dir)| (name, env::var_os(name).unwrap_or(env::home_dir().unwrap().join(dir).into())));
        let network = ["SSL_CERT_", "CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTRIES_"];
        let network = env::vars().filter(|(name, _)| network.iter().any(|prefix| name.starts_with(prefix)));
        self.env("CARGO_TARGET_DIR", root().join("guests/target")).env("CARGO_PROFILE_DEV_DEBUG", "false");
        self.env("PATH", path).envs(homes).envs(network)
    }

    fn link_program(&self, from: &Path, to: &Path) {
        let _ = fs::remove_file(to);
        #[cfg(unix)]
        if !self.unprivileged {
            return std::os::unix::fs::symlink(from, to).unwrap();
        }
        copy_program(from, to);
    }
}

/// Files. A relative path starts at the root module.
impl Workspace {
    /// The root module.
    pub fn dir(&self) -> PathBuf {
        self.base.join("module")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir().join(path)
    }

    /// A path beside the root module, outside the home folder and the cache.
    pub fn outside(&self, path: impl AsRef<Path>) -> PathBuf {
        self.base.join(path)
    }

    pub fn home(&self) -> PathBuf {
        self.outside("home")
    }

    pub fn cache(&self) -> PathBuf {
        self.outside("cache")
    }

    pub fn mirror(&self) -> PathBuf {
        self.outside("mirror")
    }

    fn bin(&self, name: &str) -> PathBuf {
        self.base.join("bin").join(executable(name))
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, contents)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    #[track_caller]
    pub fn remove(&self, path: impl AsRef<Path>) -> &Self {
        let path = self.path(path);
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
        self
    }

    /// Replaces `from`, which must be there, in a file.
    #[track_caller]
    pub fn edit(&self, path: impl AsRef<Path>, from: &str, to: &str) -> &Self {
        let text = self.read(&path);
        assert!(text.contains(from), "{from:?} is not in:\n{text}");
        self.write(path, text.replace(from, to))
    }
}

/// Commands.
impl Workspace {
    /// Any program, in the root module, with the workspace's environment and no other.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir()).env_clear().envs(&*self.env.lock().unwrap());
        if self.unprivileged {
            drop_privileges(&mut command, &self.base);
        }
        command
    }

    /// Terraform or OpenTofu, to adjust and then [`Launch`]. It runs no `init` first.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(self.bin(self.core.tool().name));
        command.args(args);
        command
    }

    /// `tfwasm`, to adjust and then [`Launch`].
    pub fn tfwasm_command(&self, args: &[&str]) -> Command {
        let mut command = self.program(self.bin("tfwasm"));
        command.args(args);
        command
    }

    #[track_caller]
    #[must_use = "assert that it `succeeds` or `fails`"]
    pub fn tfwasm(&self, args: &[&str]) -> Outcome {
        self.tfwasm_command(args).outcome()
    }

    /// Starts the provider with `--debug`, and returns it with the value of `TF_REATTACH_PROVIDERS`.
    pub fn debug_provider(&self) -> (crate::Running, String) {
        let mut provider = self.program(artifacts::provider()).arg("--debug").start();
        let line = provider.wait_for("}'").stdout();
        (provider, line.trim().strip_prefix("TF_REATTACH_PROVIDERS=").unwrap().trim_matches('\'').to_owned())
    }

    #[track_caller]
    pub fn init(&self) -> Outcome {
        self.command(&["init"]).outcome().succeeds()
    }

    /// Starts Terraform or OpenTofu, after an `init` if there has been none. All the methods below go through this.
    #[track_caller]
    pub fn start(&self, args: &[&str]) -> crate::Running {
        if args.first() != Some(&"init") && !self.path(".terraform.lock.hcl").exists() {
            self.init();
        }
        self.command(args).start()
    }

    #[track_caller]
    #[must_use = "assert that it `succeeds` or `fails`"]
    pub fn run(&self, args: &[&str]) -> Outcome {
        self.start(args).finish()
    }

    #[track_caller]
    pub fn plan(&self) -> Outcome {
        self.run(&["plan"]).succeeds()
    }

    #[track_caller]
    pub fn plan_fails(&self) -> Outcome {
        self.run(&["plan"]).fails()
    }

    #[track_caller]
    pub fn apply(&self) -> Outcome {
        self.run(&["apply", "-auto-approve"]).succeeds()
    }

    #[track_caller]
    pub fn apply_fails(&self) -> Outcome {
        self.run(&["apply", "-auto-approve"]).fails()
    }

    #[track_caller]
    pub fn destroy(&self) -> Outcome {
        self.run(&["destroy", "-auto-approve"]).succeeds()
    }

    #[track_caller]
    pub fn assert_empty_plan(&self) -> Outcome {
        self.run(&["plan", "-detailed-exitcode"]).succeeds()
    }
}

/// Terraform's name for this platform, such as `linux_amd64`.
pub fn platform() -> String {
    let os = env::consts::OS.replace("macos", "darwin");
    format!("{os}_{}", env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64"))
}

/// Every file below `dir`, in order.
pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    entries(dir).into_iter().flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn peer_address(peer: Tool) -> String {
    format!("registry.terraform.io/hashicorp/{}", peer.name)
}
