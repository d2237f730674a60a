//! `cargo xtask bench`: tfwasm and Go providers in turn, under the same Terraform and on the same loopback API.

mod commands;
mod floor;
mod meter;
mod objects;
mod report;
mod rows;
mod scripts;
mod servers;
mod trial;
mod wide;

use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser};
use std::num::NonZeroUsize;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", about = "Measures tfwasm beside Go providers")]
struct Options {
    /// What to measure [default: all but the large inputs]
    #[arg(value_name = "ROW", value_parser = choices())]
    rows: Vec<String>,
    /// Runs to take each median from [default: 9 or 21 for quick commands, 3 for slow ones]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Divide every count and size by N, to try the benchmark itself
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZeroUsize,
    /// Also time Terraform alone, with the provider's answers given from memory
    #[arg(long)]
    floor: bool,
}

impl Options {
    fn runs(&self, default: usize) -> usize {
        self.runs.map_or(default, NonZeroUsize::get)
    }

    fn size(&self, full: usize) -> usize {
        full.div_ceil(self.shrink.get())
    }

    fn names(&self, row: &str) -> bool {
        self.rows.iter().any(|name| name == row)
    }
}

fn choices() -> PossibleValuesParser {
    let rows = rows::ALL.iter().map(|row| (row.name, row.work));
    let groups = [
        ("size", "provider binary"),
        ("commands", "tfwasm's own commands"),
        ("wide", "all the large inputs below, each also at a tenth of its size"),
    ];
    let choices = rows.chain(groups).chain(wide::ALL.iter().map(|case| (case.name, case.input)));
    PossibleValuesParser::new(choices.map(|(name, help)| PossibleValue::new(name).help(help)))
}

fn main() -> ExitCode {
    if let Some(code) = meter::stand_in_for_provider() {
        return code;
    }
    let options = Options::parse();
    let chosen = |name| options.rows.is_empty() || options.names(name);

    let comparisons: Vec<_> =
        rows::ALL.iter().filter(|row| chosen(row.name)).flat_map(|row| report::comparison(row, &options)).collect();
    report::print_table(report::COMPARISON_HEAD, &comparisons);
    report::print_table(report::SIZE_HEAD, chosen("size").then(report::binary_size).as_slice());
    if chosen("commands") {
        report::print_table(commands::HEAD, &commands::all(options.runs(3)));
    }

    let cases = wide::ALL.iter().filter(|case| options.names("wide") || options.names(case.name));
    report::print_table(
        report::GROWTH_HEAD,
        &cases.flat_map(|case| report::growth(case, &options)).collect::<Vec<_>>(),
    );
    ExitCode::SUCCESS
}
