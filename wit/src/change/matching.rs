//! Pairs as many elements of two unordered collections as can be paired.

use std::collections::{HashMap, HashSet, VecDeque};

/// Gives each position, in `order`, one of its `candidates` that `fits`. There are `places` in all,
/// and none is given twice.
pub fn matching(
    order: &[usize],
    candidates: &[&[usize]],
    places: usize,
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let (mut pairs, mut holders) = (vec![None; candidates.len()], vec![None; places]);
    // A search that failed leaves places from which no later one can succeed either.
    let mut dead_ends = HashSet::new();
    for &start in order {
        let (mut wanted_by, mut queue) = (HashMap::new(), VecDeque::from([start]));
        let mut free = None;
        while let Some(position) = queue.pop_front() {
            let offered = candidates[position].iter().copied();
            free = offered.clone().find(|&place| holders[place].is_none() && fits(position, place));
            if let Some(place) = free {
                wanted_by.insert(place, position);
                break;
            }
            // All are taken, but a holder may be able to move.
            for place in offered.filter(|place| !dead_ends.contains(place)) {
                if let Some(holder) =
                    holders[place].filter(|_| !wanted_by.contains_key(&place) && fits(position, place))
                {
                    wanted_by.insert(place, position);
                    queue.push_back(holder);
                }
            }
        }
        if free.is_none() {
            dead_ends.extend(wanted_by.keys().copied());
        }
        while let Some(place) = free {
            let position = wanted_by[&place];
            holders[place] = Some(position);
            free = pairs[position].replace(place);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_choice_gives_way() {
        let candidates: [&[usize]; 4] = [&[0, 1], &[1, 2], &[0], &[0]];
        assert_eq!(matching(&[0, 1, 2, 3], &candidates, 3, |_, _| true), [Some(1), Some(2), Some(0), None]);
    }
}
