//! Random histories through the real lifecycle and gateway, against an API that misbehaves. After each step:
//!
//! 1. No live object of ours has left the state, unless the user was told that its request was in doubt.
//! 2. No object that we did not make or import was changed or deleted.
//! 3. No run reported success for a change that the server does not hold.
//! 4. Once the faults stop, one apply converges. No create makes two objects, or a second of a `unique` name.
//!
//! `TFWASM_SEEDS=0..100000` runs other seeds than the usual ones.

mod api;
mod core;
mod history;
mod plugin;

use std::{collections::BTreeSet, ops::Range};

use history::History;
use plugin::Rule;

fn seeds() -> Range<u64> {
    let chosen = std::env::var("TFWASM_SEEDS").unwrap_or("0..1000".into());
    let (start, end) = chosen.split_once("..").expect("a range such as 0..1000");
    start.parse().unwrap()..end.parse().unwrap()
}

#[tokio::test]
async fn the_state_tells_the_truth() {
    let (mut failures, mut broken) = (0, Vec::new());
    for seed in seeds() {
        let mut history = History::new(seed, None);
        if let Err((invariant, how)) = history.live().await {
            broken.push((history.core.api().log.clone(), format!("seed {seed} broke invariant {invariant}: {how}")));
        }
        failures += history.failures;
    }
    // The shortest histories are the easiest to read.
    broken.sort_by_key(|(log, _)| log.len());
    broken.iter().take(20).for_each(|(log, how)| println!("{}\n{how}\n", log.join("\n")));
    assert!(broken.is_empty(), "{} histories broke an invariant", broken.len());
    assert!(failures >= seeds().count(), "only {failures} commands met a fault");
}

/// A refusal in a 200 after an outside edit, and a tainted object that the API does not show yet.
#[tokio::test]
async fn rare_deletes_leave_no_orphan() {
    for seed in [56454, 89977] {
        assert_eq!(History::new(seed, None).live().await, Ok(()), "seed {seed}");
    }
}

#[tokio::test]
async fn each_rule_is_missed_when_it_is_taken_out() {
    for (rule, expected) in [
        (Rule::Witness, &[1, 3][..]),
        (Rule::Lag, &[1]),
        (Rule::ConfirmingWrites, &[2, 3]),
        (Rule::SameObject, &[1]),
        (Rule::UniqueLook, &[4]),
    ] {
        let mut missing = BTreeSet::from_iter(expected);
        for seed in 0..5000 {
            if let Err((invariant, _)) = History::new(seed, Some(rule)).live().await {
                missing.remove(&invariant);
            }
            if missing.is_empty() {
                break;
            }
        }
        assert!(missing.is_empty(), "without {rule:?}, no history broke {missing:?}");
    }
}
