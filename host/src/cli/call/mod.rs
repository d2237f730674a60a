//! `tfwasm call`: one function or operation, with this command in Terraform's place.

mod json;
mod session;

use std::{
    path::PathBuf,
    sync::{Arc, mpsc},
};

use anyhow::bail;
use json::Input;
use session::Session;
use tfwasm::Provider;
use tfwasm_call::{Diagnostic, Level, Log, Remedy, Secrets};
use tfwasm_gateway::recording::Tape;
use tfwasm_runtime::Runtime;

use crate::{output, plugins, requests};

/// Run one function or operation on JSON input, without Terraform
///
/// The plugin runs in the same sandbox, and changes real objects. The result goes to standard output as JSON, and the
/// HTTP requests to standard error. Give JSON as text, as @FILE, or as - for standard input. A name may leave out the
/// provider and the plugin: shelf, for wasm_inventory_shelf.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    operation: Operation,
    /// The plugin file [default: those in the plugins folder, else this project's build]
    #[arg(long, global = true, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// The plugin's block of the provider configuration, such as {"endpoint": "https://example.com"}
    #[arg(long, global = true, value_name = "JSON")]
    settings: Option<Input>,
    /// Print sensitive and ephemeral values in the result
    #[arg(long, global = true)]
    show_sensitive: bool,
    /// Afterwards, show each request's body and its reply, without secrets
    #[arg(long, global = true)]
    show_requests: bool,
    /// Do not show HTTP requests
    #[arg(long, short, global = true)]
    quiet: bool,
}

#[derive(clap::Subcommand)]
enum Operation {
    /// Call a function
    Function {
        /// The function
        name: String,
        /// Each argument as JSON, so a string is in double quotes
        #[arg(allow_negative_numbers = true)]
        arguments: Vec<Input>,
    },
    /// Create an object, and print its state
    Create(Configured),
    /// Print an object's state, or null if it is gone
    Read(Existing),
    /// Change an object in place, and print its state
    Update {
        #[command(flatten)]
        object: Existing,
        /// The whole new configuration, as JSON
        config: Input,
    },
    /// Delete an object
    Delete(Existing),
    /// List a resource's objects
    List {
        #[command(flatten)]
        filters: Configured,
        /// The most objects to list
        #[arg(long, default_value_t = 100)]
        limit: u64,
    },
    /// Read a data source
    Data(Configured),
    /// Open an ephemeral resource, and close it again
    Ephemeral(Configured),
    /// Run an action
    Action(Configured),
}

#[derive(clap::Args)]
struct Configured {
    /// The type
    name: String,
    /// Its configuration, as JSON
    #[arg(default_value = "{}")]
    config: Input,
}

#[derive(clap::Args)]
struct Existing {
    /// The resource type
    name: String,
    /// An import id, or as JSON the object's key or its state from an earlier call
    object: Input,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let log = Log::to_terminal(if args.quiet { Level::Warn } else { Level::Debug });
    let (catalog, (ended, calls)) =
        (plugins::load(&Runtime::new(log.clone()), args.plugin, None).await?, mpsc::channel());
    let tape = args.show_requests.then(|| Tape::listening(&log, move |entry| _ = ended.send(entry.call)));
    let provider = Arc::new(Provider::with_tape(catalog, &log, tape));
    tokio::spawn(stop_on_interrupt(provider.clone()));

    let mut session = Session {
        provider: &provider,
        settings: args.settings,
        show_sensitive: args.show_sensitive,
        report: Vec::new(),
    };
    let result = session.perform(&args.operation).await;
    if args.show_requests {
        requests::show(calls.try_iter().collect(), &provider.catalog, &log.secrets);
    }
    // A failed create or update can leave an object, whose state the user must not lose.
    let printed = result.as_ref().ok().and_then(Option::as_ref).map_or(Ok(()), output::print_json);

    let (errors, warnings): (Vec<_>, Vec<_>) = session.report.into_iter().partition(|diagnostic| diagnostic.is_error);
    let explained = |diagnostic: &Diagnostic| explained(diagnostic.clone(), &log.secrets);
    warnings.iter().for_each(|warning| eprintln!("warning: {}", explained(warning)));
    let failure = result.err().map(|error| error.downcast_ref().map_or_else(|| format!("{error:#}"), explained));
    let errors: Vec<_> = errors.iter().map(explained).chain(failure).collect();
    if !errors.is_empty() {
        bail!(errors.join("\nerror: "));
    }
    printed
}

/// As under Terraform, the first Ctrl-C lets a write finish and the second does not.
async fn stop_on_interrupt(provider: Arc<Provider>) -> std::io::Result<()> {
    tokio::signal::ctrl_c().await?;
    eprintln!("Stopping. Press Ctrl-C again to quit at once, and perhaps lose track of an object.");
    provider.stop();
    tokio::signal::ctrl_c().await?;
    std::process::exit(130)
}

/// The host's advice is for someone who runs Terraform.
fn explained(mut diagnostic: Diagnostic, secrets: &Secrets) -> String {
    let own_advice = diagnostic.remedies.iter().filter_map(|remedy| match remedy {
        Remedy::Tainted => Some("\n\nThe object exists, with the state printed above. Delete it before you try again."),
        Remedy::Grant(_) => Some("\n\nHere, give the plugin's block as JSON with --settings."),
        Remedy::MayExist(_) => None,
    });
    let own_advice: String = own_advice.collect();
    diagnostic.remedies.retain(|remedy| *remedy != Remedy::Tainted);
    let (summary, detail, path) =
        (diagnostic.summary(secrets), diagnostic.detail(secrets), diagnostic.path.to_string());
    let place =
        if diagnostic.path.0.is_empty() || detail.contains(&path) { String::new() } else { format!(" ({path})") };
    format!("{summary}{place}: {detail}{own_advice}")
}
