//! When a refresh may ask for another page of a list, and when its reads should wait for one.
//!
//! Terraform sends about ten reads at a time, in no order, and never says how many will come. So the reads so far
//! serve as a sample: the share of them that the pages hold tells how long the list is.

use std::time::Duration;

/// Terraform's usual parallelism: waiting for one page costs the time of this many reads.
const AT_ONCE: usize = 10;

/// The first reads go on their own, so that a small configuration never waits.
const UNDELAYED: usize = 2 * AT_ONCE;

/// A list this short is worth waiting for, however few the reads so far.
const SHORT_LIST: usize = 15;

/// The most pages that are requested beyond the next one, and so the most that can lie past the list's end.
const MAX_AHEAD: usize = 3;

#[derive(Default)]
pub struct Pace {
    /// Reads that have begun.
    pub reads: usize,
    /// Those whose object is in the pages so far.
    pub found: usize,
    /// Those whose item did not spare them after all.
    pub wasted: usize,
    pub waiting: usize,
    most_waiting: usize,
    pub pages: Timing,
    pub own_reads: Timing,
}

#[derive(Default)]
pub struct Timing {
    count: usize,
    total: Duration,
}

impl Timing {
    pub fn add(&mut self, took: Duration) {
        (self.count, self.total) = (self.count + 1, self.total + took);
    }

    pub fn mean(&self) -> Duration {
        self.total / self.count.max(1) as u32
    }
}

impl Pace {
    fn useful(&self) -> usize {
        self.found.saturating_sub(self.wasted)
    }

    /// A list that spares nothing adds a tenth to the requests, and no list more than a third.
    fn earned_pages(&self) -> usize {
        (self.reads / 3).min(self.reads / AT_ONCE + self.useful())
    }

    pub fn has_earned_page(&self) -> bool {
        self.pages.count < self.earned_pages()
    }

    /// How many pages beyond the next may be on their way. No more than have been read, so that a short list wastes
    /// few, and none that a rate limit would only keep waiting.
    pub fn pages_ahead(&self, spacing: Duration) -> usize {
        let unhindered = (self.pages.mean().as_micros() / spacing.as_micros().max(1)) as usize;
        self.earned_pages().saturating_sub(self.pages.count + 1).min(self.pages.count).min(unhindered).min(MAX_AHEAD)
    }

    /// Whether the whole list should take less time than twice the reads so far.
    pub fn is_worth_waiting(&self) -> bool {
        let slowness = (self.pages.mean().as_micros() / self.own_reads.mean().as_micros().max(1)).max(1) as usize;
        let affordable = SHORT_LIST.max(2 * self.reads / AT_ONCE);
        self.reads > UNDELAYED
            && self.useful() > 0
            && (self.reads * self.pages.count).saturating_mul(slowness) <= affordable * self.useful()
    }

    /// Counts a page, before its items are handed out. Returns whether the reads that it does not spare should
    /// stop waiting, because no new ones came in the place of those that earlier pages spared.
    pub fn turn_page(&mut self, took: Duration, is_early: bool) -> bool {
        self.pages.add(took);
        // It came with the one before, so new reads have had no time.
        if is_early && took < self.pages.mean() {
            return false;
        }
        let has_ebbed = self.waiting * 4 < self.most_waiting * 3;
        self.most_waiting = if has_ebbed { 0 } else { self.most_waiting.max(self.waiting) };
        has_ebbed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIP: Duration = Duration::from_millis(100);

    /// The round trips and requests of a refresh, whose objects lie at random in a list of so many pages.
    fn refresh(objects: usize, pages: usize, seed: u64) -> (usize, usize) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut unread = (0..objects).map(|_| random.usize(..pages));
        let (mut pace, mut seen, mut waiting) = (Pace::default(), Vec::new(), Vec::new());
        let (mut trips, mut requests, mut has_ebbed) = (0, 0, false);
        loop {
            let is_paging = |pace: &Pace| pace.pages.count < pages && pace.has_earned_page();
            let may_wait = |pace: &Pace| is_paging(pace) && pace.is_worth_waiting();
            waiting.retain(|page| *page >= pace.pages.count);
            let mut own = if has_ebbed || !may_wait(&pace) { waiting.drain(..).count() } else { 0 };
            while own + waiting.len() < AT_ONCE
                && let Some(page) = unread.next()
            {
                pace.reads += 1;
                seen.push(page);
                match page < pace.pages.count {
                    true => pace.found += 1,
                    false if may_wait(&pace) => waiting.push(page),
                    false => own += 1,
                }
            }
            if own + waiting.len() == 0 {
                return (trips, requests);
            }
            (trips, requests, pace.waiting, has_ebbed) = (trips + 1, requests + own, waiting.len(), false);
            (0..own).for_each(|_| pace.own_reads.add(TRIP));
            if is_paging(&pace) {
                pace.found += seen.iter().filter(|page| **page == pace.pages.count).count();
                (requests, has_ebbed) = (requests + 1, pace.turn_page(TRIP, false));
            }
        }
    }

    #[test]
    fn a_whole_collection_costs_little_more_than_its_pages() {
        let mut costs: Vec<_> = (0..100).map(|seed| refresh(1000, 10, seed)).collect();
        assert!(costs.iter().all(|(trips, _)| *trips <= 11), "{costs:?}");
        costs.sort_by_key(|(_, requests)| *requests);
        assert!(costs[50].1 <= 40 && costs[99].1 <= 75, "{costs:?}");
    }

    #[test]
    fn a_few_objects_ask_for_no_page() {
        assert_eq!(refresh(5, 1000, 0), (1, 5));
        assert_eq!(refresh(9, 1, 0), (1, 9));
    }

    #[test]
    fn no_list_costs_much_more_than_reading_each_object() {
        for objects in [10, 25, 40, 70, 100, 300, 1000] {
            for pages in [1, 3, 10, 15, 20, 30, 100, 300, 10_000] {
                for seed in 0..10 {
                    let (trips, requests) = refresh(objects, pages, seed);
                    let case = format!("{objects} objects in {pages} pages: {trips} trips, {requests} requests");
                    assert!(trips <= objects.div_ceil(AT_ONCE) * 3 / 2 + SHORT_LIST / 2, "{case}");
                    assert!(requests <= objects + objects / 5 + 2, "{case}");
                }
            }
        }
    }
}
