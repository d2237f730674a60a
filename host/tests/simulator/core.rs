//! What Terraform does with a provider's answers, and what must hold after each one.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
};

use serde_json::json;
use tfwasm_call::{Plugin, Remedy, Report};
use tfwasm_lifecycle::{Category, ImportBy, Object, PlanRequest, Subject};
use tfwasm_model::{Undeclared, Value};

use crate::{
    api::{Api, Thing},
    plugin::{Guard, Gullible, Kind},
};

/// The invariant that broke, by its number.
pub type Verdict<T = ()> = Result<T, (u8, String)>;

#[derive(Clone)]
pub struct Stored {
    object: Object,
    tainted: bool,
    /// The object that it really stands for.
    pub id: Option<u64>,
}

pub struct Core {
    pub kind: Kind,
    pub plugin: Gullible,
    pub api: Arc<Mutex<Api>>,
    /// Each address's name and size.
    pub config: BTreeMap<usize, (String, u64)>,
    pub state: BTreeMap<usize, Stored>,
    /// Objects that are in no state, of which the user was told, with the address that made each.
    pub told: BTreeMap<u64, usize>,
}

impl Core {
    pub fn api(&self) -> MutexGuard<'_, Api> {
        self.api.lock().unwrap()
    }

    /// Each command is a run of its own.
    fn run(&self) -> Subject {
        Subject::new(self.plugin.manifest(), Arc::new(self.plugin.clone()), Category::Managed, "thing", "p_thing")
            .unwrap()
    }

    /// Whether there was no error.
    fn note(&self, report: &Report) -> bool {
        self.api().log.extend(report.iter().map(|said| format!("    ! {}", said.to_string().replace('\n', " "))));
        !report.iter().any(|said| said.is_error)
    }

    pub async fn import(&mut self, address: usize, thing: &Thing) -> bool {
        let (run, report) = (self.run(), &mut Report::new());
        let id = if self.kind.by_name { thing.name.clone() } else { thing.id.to_string() };
        let stub = run.import(ImportBy::Id(id), report).await.unwrap();
        let Some(object) = run.refresh(stub, report).await.ok().filter(|object| !object.state.is_null()) else {
            return false;
        };
        self.api().things.get_mut(&thing.id).unwrap().is_ours = true;
        self.told.remove(&thing.id);
        self.state.insert(address, Stored { object, tainted: false, id: Some(thing.id) });
        true
    }

    /// Plans and applies. Returns how many changes it made, or none if anything failed.
    pub async fn apply(&mut self, refresh: bool) -> Verdict<Option<usize>> {
        let run = self.run();
        if refresh {
            let mut refreshed = BTreeMap::new();
            for (address, stored) in &self.state {
                let outcome = run.refresh(stored.object.clone(), &mut Report::new()).await;
                let Ok(object) = outcome.map_err(|fault| self.note(&vec![fault])) else { return Ok(None) };
                refreshed.extend((!object.state.is_null()).then(|| (*address, Stored { object, ..stored.clone() })));
            }
            self.state = refreshed;
            self.check_tracked()?;
        }
        let (run, mut changes) = (self.run(), Some(0));
        for address in BTreeSet::from_iter(self.state.keys().chain(self.config.keys()).copied()) {
            let (stored, wanted) = (self.state.get(&address).cloned(), self.config.get(&address).cloned());
            let mut steps = vec![wanted.clone()];
            if wanted.is_some() && stored.is_some_and(|stored| stored.tainted) {
                steps.insert(0, None);
            }
            for wanted in steps {
                let made =
                    if self.api().stop.is_cancelled() { None } else { self.change(&run, address, wanted).await? };
                changes = changes.zip(made).map(|(before, more)| before + more);
                if made.is_none() {
                    break;
                }
            }
        }
        Ok(changes)
    }

    async fn change(&mut self, run: &Subject, address: usize, wanted: Option<(String, u64)>) -> Verdict<Option<usize>> {
        let stored = self.state.get(&address).cloned();
        let prior = stored.clone().map(|stored| stored.object).unwrap_or_default();
        let written = wanted.as_ref().map(|(name, size)| json!({"name": name, "size": size})).unwrap_or_default();
        let config = Value::from_json(&written, &run.outer, Undeclared::Refuse).unwrap();
        let (mut report, last_id) = (Report::new(), self.api().last_id);
        // Terraform gives the delete of a tainted object that it replaces the private bytes of the new one's plan.
        let is_replaced = stored.as_ref().is_some_and(|stored| stored.tainted) && self.config.contains_key(&address);
        let request = match is_replaced {
            true => PlanRequest { prior: Object::default(), config: prior.state.clone(), saved_private: Vec::new() },
            false => PlanRequest { prior: prior.clone(), config: config.clone(), saved_private: Vec::new() },
        };
        let mut planned = run.plan(request, &mut report).await.unwrap().object;
        if is_replaced {
            planned.state = Value::Null;
        }
        if planned.state == prior.state {
            return Ok(Some(0));
        }
        let object = run.apply(prior.state.clone(), planned, config, &mut report).await;
        let succeeded = self.note(&report);

        let made: Vec<_> = (last_id + 1..=self.api().last_id).collect();
        let name = wanted.as_ref().map(|(name, _)| name);
        let namesakes = self.api().things.values().filter(|thing| Some(&thing.name) == name).count();
        if made.len() > 1 || (self.kind.guard == Guard::Unique && !made.is_empty() && namesakes > 1) {
            return Err((4, format!("a create made {made:?}, and {namesakes} objects have that name")));
        }
        let id = stored.as_ref().map_or(made.first().copied(), |stored| stored.id);
        if object.state.is_null() {
            self.state.remove(&address);
        } else if wanted.is_some() {
            self.state.insert(address, Stored { object, tainted: stored.is_none() && !succeeded, id });
        }
        if report.iter().flat_map(|said| &said.remedies).any(|remedy| matches!(remedy, Remedy::MayExist(_))) {
            self.told.extend(made.iter().map(|id| (*id, address)));
        }
        let held = id.and_then(|id| self.api().things.get(&id).map(|thing| (thing.name.clone(), thing.size)));
        if let Some(harmed) = &self.api().harmed {
            return Err((2, format!("{harmed:?} is not ours")));
        }
        if succeeded && held != wanted {
            return Err((3, format!("{wanted:?} was reported, and the server holds {held:?}")));
        }
        self.check_tracked()?;
        Ok(succeeded.then_some(1))
    }

    /// Every live object of ours is in the state under a key that leads to it, unless the user was told.
    fn check_tracked(&self) -> Verdict {
        let is_tracked = |thing: &Thing| {
            let leads_there = |stored: &Stored| {
                self.kind.by_name || stored.object.state.at(0).as_str() == Some(&thing.id.to_string())
            };
            self.told.contains_key(&thing.id)
                || self.state.values().any(|stored| stored.id == Some(thing.id) && leads_there(stored))
        };
        let api = self.api();
        let lost = api.things.values().find(|thing| thing.is_ours && !is_tracked(thing));
        lost.map_or(Ok(()), |thing| Err((1, format!("{thing:?} has left the state"))))
    }
}
