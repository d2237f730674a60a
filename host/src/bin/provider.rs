//! The provider that Terraform starts. It is kept lean: Terraform hashes it on every command.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use tfwasm::protocol;

/// Guests that wait hold no thread, and a large runner would otherwise start dozens on each launch.
const MAX_THREADS: usize = 8;

const USAGE: &str = "Terraform or OpenTofu starts this program. To run it yourself and have Terraform attach to it:

  terraform-provider-wasm --debug [HOST/NAMESPACE/NAME]";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> anyhow::Result<()> {
    // The name as it was called, links unresolved, picks the mode.
    let program = PathBuf::from(env::args_os().next().unwrap_or_default());
    let arguments: Vec<_> = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .on_thread_park(tfwasm_runtime::use_idle_time)
        .thread_stack_size(8 << 20)
        .build()?;
    // Under `ulimit -f`, a write that is too large is then an error, and not the end of the process.
    #[cfg(unix)]
    let _ignored = {
        use tokio::signal::unix::{SignalKind, signal};
        let _inside = runtime.enter();
        signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?
    };
    let debug = |address: &str| {
        let name = address.rsplit('/').next().unwrap_or_default();
        runtime.block_on(protocol::serve_debug(program.with_file_name(format!("terraform-provider-{name}")), address))
    };
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => runtime.block_on(protocol::serve(program)),
        ["--debug" | "-debug"] => debug(tfwasm::catalog::GENERAL_ADDRESS),
        ["--debug" | "-debug", address] => debug(address),
        ["--version"] => Ok(writeln!(io::stdout(), "terraform-provider-wasm {}", env!("CARGO_PKG_VERSION"))?),
        ["--help" | "-h"] => Ok(writeln!(io::stdout(), "{USAGE}")?),
        _ => anyhow::bail!(USAGE),
    };
    // A compiler that is still at work is not waited for.
    runtime.shutdown_background();
    outcome
}
