//! `tfwasm test --learn`: from what a server was seen to do, to corrections in `plugin.yaml`.

mod edit;
mod judge;

use std::{collections::BTreeMap, fmt};

use anyhow::Result;
use serde_json::{Value as Json, json};
use tfwasm_description::{OUTLIVED, SIGHTINGS, Sighting};

use crate::Plugin;

/// All that a plugin from [`Plugin::join_for_learning`] has reported.
#[derive(Default)]
pub struct Evidence {
    /// For each resource, the life of each object.
    lives: BTreeMap<String, Vec<Vec<Sighting>>>,
    /// The resources whose objects still read after a delete, with the attributes that it emptied.
    outlived: BTreeMap<String, Vec<String>>,
}

/// A way in which the server departs from its document.
#[derive(Debug, PartialEq)]
pub struct Departure {
    pub resource: String,
    /// What was seen. It quotes no value, since any may be a secret.
    pub seen: String,
    /// The keys under the resource's entry, and the value to write there. None if the evidence is too thin.
    pub correction: Option<(Vec<String>, Json)>,
}

impl Evidence {
    /// Takes in a stored object. An earlier state of the same one adds nothing.
    pub fn add_state(&mut self, resource: &str, attributes: &Json) {
        let stored = attributes[SIGHTINGS].as_str().and_then(|text| serde_json::from_str::<Vec<Sighting>>(text).ok());
        let (Some(life), lives) = (stored, self.lives.entry(resource.into()).or_default()) else { return };
        lives.retain(|earlier| !life.starts_with(earlier));
        lives.push(life);
    }

    pub fn add_warning(&mut self, text: &str) {
        let report = text.split_once(OUTLIVED).map_or("", |(_, report)| report);
        let mut words = report
            .lines()
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .map(|word| word.trim_end_matches('.').to_owned());
        if let Some(resource) = words.next() {
            self.outlived.insert(resource, words.collect());
        }
    }

    pub fn departures(&self, plugin: &Plugin) -> Vec<Departure> {
        let mut all = Vec::new();
        for resource in &plugin.resources {
            let name = &resource.declared.name;
            let mut found = judge::lives(resource, self.lives.get(name).map_or(&[], Vec::as_slice));
            if let Some(emptied) = self.outlived.get(name) {
                let place = resource
                    .fields()
                    .iter()
                    .find(|field| emptied.contains(&field.name))
                    .and_then(|f| f.receive.clone());
                let correction = place.map(|place| (vec!["gone".into(), judge::dotted(&place)], json!("empty")));
                let remedy =
                    if correction.is_some() { "" } else { ". If a field shows that it is deleted, name it in `gone`" };
                found.push((format!("it still reads after its delete{remedy}"), correction));
            }
            all.extend(found.into_iter().map(|(seen, correction)| Departure {
                resource: name.clone(),
                seen,
                correction,
            }));
        }
        all
    }
}

/// Returns `text` with the departure's correction, or none if there is none or the user has written that word.
pub fn corrected(text: &str, departure: &Departure) -> Result<Option<String>> {
    let Some((keys, value)) = &departure.correction else { return Ok(None) };
    let keys = [&["resources".to_owned(), departure.resource.clone()], &keys[..]].concat();
    edit::insert(text, &keys, value)
}

impl fmt::Display for Departure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.resource, self.seen)?;
        let Some((keys, value)) = &self.correction else { return Ok(()) };
        let words = if keys[0] == "attributes" { &keys[2..] } else { keys };
        write!(out, ", so {}", edit::flow(words, value))
    }
}
