//! Measuring the rows, and printing them as Markdown.

use crate::Options;
use crate::objects::Side;
use crate::rows::Row;
use crate::trial::{Sample, medians};
use crate::wide::Case;
use tfwasm_tests::{artifacts, tools};

pub const COMPARISON_HEAD: &[&str] = &["Work", "By", "Wall", "Requests", "Provider CPU", "Provider memory", "Target"];
pub const SIZE_HEAD: &[&str] = &["restapi's binary", "Ours", "Limit"];
pub const GROWTH_HEAD: &[&str] =
    &["Input", "Command", "Sizes", "Wall", "Provider CPU", "Growth", "Provider memory", "Growth", "Threads", "Met"];

const MAX_BINARY_BYTES: f64 = 18e6;
/// "About tenfold" for ten times the input.
const MAX_GROWTH: f64 = 12.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Wall,
    Requests,
    Cpu,
    Memory,
}

const MEASURES: [Measure; 4] = [Measure::Wall, Measure::Requests, Measure::Cpu, Measure::Memory];

impl Measure {
    fn name(self) -> &'static str {
        match self {
            Self::Wall => "wall",
            Self::Requests => "requests",
            Self::Cpu => "CPU",
            Self::Memory => "memory",
        }
    }

    fn of(self, sample: &Sample) -> f64 {
        match self {
            Self::Wall => sample.wall_seconds,
            Self::Requests => sample.requests,
            Self::Cpu => sample.usage.cpu_seconds,
            Self::Memory => sample.usage.peak_bytes,
        }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Requests if value == 0.0 => String::new(),
            Self::Requests => format!("{value:.0}"),
            Self::Memory => format!("{:.1} MB", value / 1e6),
            _ if value < 1.0 => format!("{:.0} ms", value * 1e3),
            _ => format!("{value:.2} s"),
        }
    }
}

/// A line for what we are measured beside, then one for each of our sides, with its gains.
pub fn comparison(row: &Row, options: &Options) -> Vec<Vec<String>> {
    eprintln!("Measuring {}", row.name);
    let sides = [Side::Go].into_iter().chain(row.ours.iter().map(|(side, _)| *side));
    let trials = sides.map(|side| (row.trial)(side, options.size(row.size)));
    let trials: Vec<_> = trials.map(|trial| if options.floor { trial.with_floor() } else { trial }).collect();
    let samples = medians(&trials, options.runs(row.runs));
    let theirs = MEASURES.map(|measure| measure.show(measure.of(&samples[0])));
    let floor = |sample: &Sample| {
        let (seconds, theirs) = (sample.floor_seconds, samples[0].wall_seconds);
        (seconds > 0.0).then(|| format!("floor {} ({:.2}×)", Measure::Wall.show(seconds), theirs / seconds))
    };
    let mut lines = vec![
        [row.work, row.beside]
            .map(str::to_owned)
            .into_iter()
            .chain(theirs)
            .chain([floor(&samples[0]).unwrap_or_default()])
            .collect(),
    ];
    for ((side, targets), ours) in row.ours.iter().zip(&samples[1..]) {
        let gain = |measure: Measure| measure.of(&samples[0]) / measure.of(ours);
        let figures = MEASURES.map(|measure| match measure.show(measure.of(ours)) {
            figure if figure.is_empty() => figure,
            figure => format!("{figure} ({:.2}×)", gain(measure)),
        });
        let judged = |&(measure, least): &(Measure, f64)| {
            format!("{} {}×: {}", measure.name(), (least * 100.0).round() / 100.0, verdict(gain(measure) >= least))
        };
        let name = match side {
            Side::Generated => "generated",
            Side::Rest => "`rest`",
            _ => "typed",
        };
        let targets = targets.iter().map(judged).chain(floor(ours)).collect::<Vec<_>>().join("; ");
        lines.push([String::new(), name.to_owned()].into_iter().chain(figures).chain([targets]).collect());
    }
    lines
}

pub fn binary_size() -> Vec<String> {
    let files = [artifacts::peer(tools::PEER_RESTAPI), artifacts::provider()];
    let [theirs, ours] = files.map(|file| file.metadata().unwrap().len() as f64);
    let show = |bytes| Measure::Memory.show(bytes);
    vec![show(theirs), show(ours), format!("{}: {}", show(MAX_BINARY_BYTES), verdict(ours <= MAX_BINARY_BYTES))]
}

pub fn growth(case: &Case, options: &Options) -> Vec<Vec<String>> {
    let large = options.size(case.size);
    let sizes = [large.div_ceil(10), large];
    let line = |(command, prepare): &(&str, crate::wide::Prepare)| {
        eprintln!("Measuring {}: {command}", case.name);
        let trials = sizes.map(|size| prepare((case.workspace)(size), size));
        let [small, large] = medians(&trials, options.runs(3))[..] else { unreachable!() };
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

pub fn verdict(met: bool) -> String {
    if met { "yes" } else { "**no**" }.to_owned()
}

pub fn print_table(head: &[&str], lines: &[Vec<String>]) {
    if !lines.is_empty() {
        println!("\n| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
        lines.iter().for_each(|line| println!("| {} |", line.join(" | ")));
    }
}
