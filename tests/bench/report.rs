//! Measuring the rows, and printing them as Markdown.

use crate::Options;
use crate::rows::Row;
use crate::trial::{Sample, medians};
use crate::wide::Case;
use tfwasm_tests::{artifacts, tools};

pub const COMPARISON_HEAD: &[&str] = &["Work", "Beside", "Measure", "Theirs", "tfwasm", "Gain", "Target", "Met"];
pub const GROWTH_HEAD: &[&str] =
    &["Input", "Command", "Sizes", "Wall", "Provider CPU", "Growth", "Provider memory", "Growth", "Threads", "Met"];

const MAX_BINARY_BYTES: f64 = 18e6;
/// "About tenfold" for ten times the input.
const MAX_GROWTH: f64 = 12.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Wall,
    Cpu,
    Memory,
}

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Cpu => "provider CPU",
            Self::Memory => "provider memory",
        }
    }

    fn of(self, sample: &Sample) -> f64 {
        match self {
            Self::Wall => sample.wall_seconds,
            Self::Cpu => sample.usage.cpu_seconds,
            Self::Memory => sample.usage.peak_bytes,
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Memory => format!("{:.1} MB", value / 1e6),
            _ if value < 1.0 => format!("{:.0} ms", value * 1e3),
            _ => format!("{value:.2} s"),
        }
    }
}

pub fn comparison(row: &Row, options: &Options) -> Vec<Vec<String>> {
    eprintln!("Measuring {}", row.name);
    let trials = (row.trials)(options.size(row.size));
    let [theirs, ours] = medians(&trials, options.runs(row.runs));
    let line = |measure: Measure| {
        let (theirs, ours) = (measure.of(&theirs), measure.of(&ours));
        let gain = theirs / ours;
        let target = row.targets.iter().find(|(wanted, _)| *wanted == measure).map(|(_, least)| *least);
        let heading = |text: &str| if measure == Measure::Wall { text.to_owned() } else { String::new() };
        vec![
            heading(row.work),
            heading(row.beside),
            measure.name().to_owned(),
            measure.show(theirs),
            measure.show(ours),
            format!("{gain:.2}×"),
            target.map(|least| format!("≥ {least}×")).unwrap_or_default(),
            target.map(|least| verdict(gain >= least)).unwrap_or_default(),
        ]
    };
    [Measure::Wall, Measure::Cpu, Measure::Memory].map(line).into()
}

pub fn binary_size() -> Vec<String> {
    let files = [artifacts::peer(tools::PEER_RESTAPI), artifacts::provider()];
    let [theirs, ours] = files.map(|file| file.metadata().unwrap().len() as f64);
    let show = |bytes| Measure::Memory.show(bytes);
    let figures = [show(theirs), show(ours), format!("{:.2}×", theirs / ours), format!("≤ {}", show(MAX_BINARY_BYTES))];
    let heading = ["provider binary", "restapi", "size"].map(str::to_owned);
    heading.into_iter().chain(figures).chain([verdict(ours <= MAX_BINARY_BYTES)]).collect()
}

pub fn growth(case: &Case, options: &Options) -> Vec<Vec<String>> {
    let large = options.size(case.size);
    let sizes = [large.div_ceil(10), large];
    let line = |(command, prepare): &(&str, crate::wide::Prepare)| {
        eprintln!("Measuring {}: {command}", case.name);
        let trials = sizes.map(|size| prepare((case.workspace)(size), size));
        let [small, large] = medians(&trials, options.runs(1));
        let both =
            |measure: Measure| format!("{} → {}", measure.show(measure.of(&small)), measure.show(measure.of(&large)));
        let [cpu, memory] = [Measure::Cpu, Measure::Memory].map(|measure| measure.of(&large) / measure.of(&small));
        vec![
            case.input.to_owned(),
            command.to_string(),
            format!("{} → {}", sizes[0], sizes[1]),
            both(Measure::Wall),
            both(Measure::Cpu),
            format!("{cpu:.1}×"),
            both(Measure::Memory),
            format!("{memory:.1}×"),
            format!("{} → {}", small.usage.peak_threads, large.usage.peak_threads),
            verdict(cpu.max(memory) <= MAX_GROWTH),
        ]
    };
    case.commands.iter().map(line).collect()
}

fn verdict(met: bool) -> String {
    if met { "yes" } else { "**no**" }.to_owned()
}

pub fn print_table(head: &[&str], lines: &[Vec<String>]) {
    if !lines.is_empty() {
        println!("\n| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
        lines.iter().for_each(|line| println!("| {} |", line.join(" | ")));
    }
}
