//! Pairs the declared items of an unordered list with the server's, which may hold more fields.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use tfwasm_model::Gather;
use tfwasm_sdk::prelude::*;

use crate::fields;

/// What two items must share to be paired. Each round takes what the one before it left.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    Values,
    /// Values in any letter case, and inner lists in any order.
    LooseValues,
    /// The names of the fields, so that a changed item shows as changed and not as missing.
    Names,
}

/// An item's values under the names of their fields.
type Leaves = BTreeMap<String, BTreeSet<String>>;

/// For each of `ours`, the index of its partner in `theirs`, which is at least as long.
/// `is_ignored` is asked about the dotted fields of `ours`.
pub fn partners(ours: &[Json], theirs: &[Json], is_ignored: &dyn Fn(&str) -> bool) -> Vec<usize> {
    let mut partners = vec![None; ours.len()];
    let mut free: BTreeSet<usize> = (0..theirs.len()).gather();
    for round in [Round::Values, Round::LooseValues, Round::Names] {
        let offers = free
            .iter()
            .map(|&at| (at, leaves(&theirs[at], round, &|_| false)));
        let offers: BTreeMap<usize, Leaves> = offers.gather();
        let mut holders = BTreeMap::<&String, Vec<usize>>::new();
        for (&at, leaves) in &offers {
            for name in leaves.keys() {
                holders.entry(name).or_default().push(at);
            }
        }
        let mut shapes = BTreeMap::<(Reverse<usize>, Vec<String>), Vec<(usize, Leaves)>>::new();
        for index in (0..ours.len()).filter(|&index| partners[index].is_none()) {
            let is_ignored = |name: &str| {
                is_ignored(fields::inside(&index.to_string(), name).trim_end_matches('.'))
            };
            let mut leaves = leaves(&ours[index], round, &is_ignored);
            // A field that no item returns cannot tell them apart.
            leaves.retain(|name, _| holders.contains_key(name));
            let shape = leaves.keys().cloned().collect();
            // An item that declares little must not take the partner of one that declares more.
            shapes
                .entry((Reverse(leaves.len()), shape))
                .or_default()
                .push((index, leaves));
        }
        for ((_, shape), items) in shapes {
            let rarest = shape
                .iter()
                .map(|name| &holders[name])
                .min_by_key(|holders| holders.len());
            let mut by_values = BTreeMap::<_, Vec<usize>>::new();
            for at in rarest
                .into_iter()
                .flatten()
                .rev()
                .filter(|at| free.contains(at))
            {
                by_values
                    .entry(values(&offers[at], &shape))
                    .or_default()
                    .push(*at);
            }
            for (index, leaves) in &items {
                if let Some(at) = by_values
                    .get_mut(&values(leaves, &shape))
                    .and_then(Vec::pop)
                {
                    free.remove(&at);
                    partners[*index] = Some(at);
                }
            }
        }
    }
    let partners = partners.into_iter();
    partners
        .filter_map(|at| at.or_else(|| free.pop_first()))
        .collect()
}

fn values<'a>(leaves: &'a Leaves, shape: &[String]) -> Vec<Option<&'a BTreeSet<String>>> {
    shape.iter().map(|name| leaves.get(name)).collect()
}

fn leaves(item: &Json, round: Round, is_ignored: &dyn Fn(&str) -> bool) -> Leaves {
    let mut leaves = Leaves::new();
    fields::each_scalar("", item, &mut |name, value| {
        if is_ignored(name) {
            return;
        }
        let is_name = |step: &&str| round == Round::Values || step.parse::<usize>().is_err();
        let name = name
            .split('.')
            .filter(is_name)
            .collect::<Vec<_>>()
            .join(".");
        let text = crate::projection::canonical(value);
        leaves.entry(name).or_default().insert(match round {
            Round::Values => text,
            Round::LooseValues => text.trim_matches('"').trim().to_lowercase(),
            Round::Names => String::new(),
        });
    });
    leaves
}
