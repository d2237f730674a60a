//! `tfwasm`, the tool for people. Each command has a file.

mod add;
mod build;
mod call;
mod docs;
mod folder;
mod inspect;
mod install;
mod language;
mod mock;
mod new;
mod oci;
mod offers;
mod output;
mod package;
mod plugins;
mod progress;
mod provider;
mod push;
mod requests;
mod sdk;
mod shipped;
mod stamp;
mod test;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Build, test, install and share WebAssembly plugins for Terraform and OpenTofu.
#[derive(Parser)]
#[command(name = "tfwasm", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Test(test::Args),
    Install(install::Args),
    New(new::Args),
    Build(build::Args),
    UpdateSdk(sdk::Args),
    Inspect(inspect::Args),
    Call(call::Args),
    Mock(mock::Args),
    Docs(docs::Args),
    Package(package::Args),
    Push(push::Args),
    Add(add::Args),
    #[command(hide = true)]
    Stamp(stamp::Args),
}

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Test(args) => test::run(args).await,
        Command::Install(args) => install::run(args),
        Command::New(args) => new::run(args),
        Command::Build(args) => build::run(args).await,
        Command::UpdateSdk(args) => sdk::run(args),
        Command::Inspect(args) => inspect::run(args).await,
        Command::Call(args) => call::run(args).await,
        Command::Mock(args) => mock::run(args).await,
        Command::Docs(args) => docs::run(args).await,
        Command::Package(args) => package::run(args).await,
        Command::Push(args) => push::run(args).await,
        Command::Add(args) => add::run(args).await,
        Command::Stamp(args) => stamp::run(args).await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
