//! One random history: a user, an outsider and the weather, and then calm.

use std::sync::{Arc, Mutex};

use fastrand::Rng;

use crate::{
    api::{Api, Style, Thing, Weather},
    core::{Core, Verdict},
    plugin::{Guard, Gullible, Habit, Kind, Rule},
};

const ADDRESSES: usize = 3;
const STEPS: usize = 8;
const STYLES: [Style; 3] = [Style::Json, Style::Text, Style::Html];

pub struct History {
    rng: Rng,
    pub core: Core,
    /// Commands that ended in an error.
    pub failures: usize,
}

impl History {
    pub fn new(seed: u64, without: Option<Rule>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let kind = Kind {
            by_name: rng.bool(),
            guard: rng.choice([Guard::None, Guard::Unique, Guard::Header]).unwrap(),
            habit: rng.choice([Habit::Plan, Habit::Reply, Habit::Read]).unwrap(),
            without,
        };
        let theirs = Thing { id: 99, name: "theirs".into(), size: 99, is_ours: false };
        let api = Arc::new(Mutex::new(Api {
            rng: rng.fork(),
            millis: 1_000_000,
            lag_millis: rng.choice([0, 0, 1000, 3000]).unwrap(),
            by_name: kind.by_name,
            not_found: rng.choice(STYLES).unwrap(),
            mixes_up_creates: (kind.by_name || kind.guard == Guard::Unique) && kind.habit != Habit::Plan,
            things: [(theirs.id, theirs)].into(),
            past: Vec::new(),
            last_id: 100,
            idempotent: Default::default(),
            weather: Weather::default(),
            requests: 0,
            stop: Default::default(),
            log: vec![format!("{kind:?}")],
            harmed: None,
        }));
        let (config, state, told) = Default::default();
        History { rng, core: Core { kind, plugin: Gullible::new(kind, &api), api, config, state, told }, failures: 0 }
    }

    pub async fn live(&mut self) -> Verdict {
        for _ in 0..STEPS {
            let address = self.rng.usize(..ADDRESSES);
            let name = format!("s{address}-{}", self.rng.u8(..2));
            let size = self.rng.u64(1..4);
            match self.rng.u8(..10) {
                0..5 => _ = self.core.config.insert(address, (name, size)),
                5 => _ = self.core.config.remove(&address),
                6 => self.core.config.clear(),
                7 => self.meddle(address, size),
                _ => self.meet(address, name, size).await,
            }
            self.forecast(true);
            // Without a refresh, as when a saved plan is applied.
            let refresh = self.rng.u8(..4) > 0;
            self.failures += usize::from(self.core.apply(refresh).await?.is_none());
            if !self.core.told.is_empty() {
                self.core.api().settle();
            }
            self.core.api().millis += self.rng.choice([0, 2000, 30_000]).unwrap();
        }
        self.converge().await
    }

    fn forecast(&mut self, mixes_up: bool) {
        let (rng, mut api) = (&mut self.rng, self.core.api.lock().unwrap());
        let start = rng.u64(1..8);
        let outage = (start..start + rng.choice([1, 2, 5, 1000]).unwrap(), rng.choice(STYLES).unwrap());
        api.weather = Weather {
            mishap_rate: rng.choice([0.0, 0.2, 0.4]).unwrap(),
            outage: (rng.u8(..4) == 0).then_some(outage),
            interrupt_at: (rng.u8(..8) == 0).then(|| rng.u64(1..8)),
            mixes_up,
        };
        (api.requests, api.stop) = Default::default();
        api.log.push(format!("apply {:?}", self.core.config));
    }

    /// Someone edits or deletes an object of ours.
    fn meddle(&mut self, address: usize, size: u64) {
        let (id, mut api) = (self.core.state.get(&address).and_then(|stored| stored.id), self.core.api());
        let Some(thing) = id.and_then(|id| api.things.get(&id)).cloned() else { return };
        api.log.push(format!("meddle with {thing:?}"));
        api.change(thing.id, (size > 1).then_some(Thing { size, ..thing }));
        api.settle();
    }

    /// Another team takes a name. The user wants it too, and may import it first.
    async fn meet(&mut self, address: usize, name: String, size: u64) {
        if self.core.state.contains_key(&address) || self.core.api().things.values().any(|thing| thing.name == name) {
            return;
        }
        let thing = Thing { id: self.core.api().new_id(), name: name.clone(), size, is_ours: false };
        self.core.api().log.push(format!("another team makes {thing:?}"));
        self.core.api().change(thing.id, Some(thing.clone()));
        self.core.api().settle();
        self.core.config.insert(address, (name, size));
        if self.rng.bool() {
            // An import takes its key from the first read, whatever that gives.
            self.forecast(false);
            self.core.import(address, &thing).await;
        }
    }

    /// The user follows the errors' advice, and then one apply must leave nothing to do.
    async fn converge(&mut self) -> Verdict {
        self.forecast(false);
        self.core.api().weather = Weather::default();
        self.core.api().settle();
        for (address, (name, _)) in self.core.config.clone() {
            let is_stored = |thing: &Thing| self.core.state.values().any(|stored| stored.id == Some(thing.id));
            let holder = self.core.api().things.values().find(|thing| thing.name == name && !is_stored(thing)).cloned();
            match holder {
                Some(orphan) if orphan.is_ours && !self.core.state.contains_key(&address) => {
                    _ = self.core.import(address, &orphan).await
                }
                Some(_) => self.core.config.get_mut(&address).unwrap().0 = format!("s{address}-free"),
                None => {}
            }
        }
        let first = self.core.apply(true).await?;
        let second = self.core.apply(true).await?;
        let api = self.core.api();
        let held = |address| {
            self.core
                .state
                .get(address)?
                .id
                .and_then(|id| api.things.get(&id))
                .map(|thing| (thing.name.clone(), thing.size))
        };
        let holds = self.core.config.iter().all(|(address, wanted)| held(address).as_ref() == Some(wanted));
        match first.is_some() && second == Some(0) && holds && self.core.state.len() == self.core.config.len() {
            true => Ok(()),
            false => Err((4, format!("no convergence: {first:?}, then {second:?} changes"))),
        }
    }
}
