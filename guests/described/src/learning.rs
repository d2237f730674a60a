//! What a plugin does besides, when it is built for `tfwasm test --learn`. It sends only values
//! that the example gives, and only to the object that the call is about.

use tfwasm_description::{
    Field, OUTLIVED, SIGHTINGS, Sighting, Write, contains, is_blank, is_zero,
};
use tfwasm_engine::{Found, Gather, Send};
use tfwasm_sdk::{Json, Result, bail, serde_json};

use crate::{object::Kind, receive};

impl Kind<'_> {
    /// Some creates write over what is there, which the destroy would then delete.
    pub fn check_vacant(&self, plan: &Json) -> Result<()> {
        let key = self.key(plan);
        let mut parameters = self
            .fields
            .iter()
            .filter_map(|field| field.parameter.as_ref());
        if parameters.any(|name| self.api.read.is_addressed_by(name) && !key.contains_key(name)) {
            return Ok(());
        }
        let Some(found) = self.engine().read(&key, &Json::Null)? else {
            return Ok(());
        };
        // Some APIs show what is absent as empty.
        let state = self.state(&found, &Json::Null);
        let is_content = |field: &&Field| field.parameter.is_none() && field.receive.is_some();
        let mut contents = self.fields.iter().filter(is_content).peekable();
        if contents.peek().is_none() || contents.any(|field| !is_zero(&state[&field.name])) {
            bail!(
                "this object exists already, and --learn touches only what it has made. Give the example another name, or leave it out"
            );
        }
        Ok(())
    }

    pub fn sighting(&self, write: Write, sent: &Json, found: &Found) -> Sighting {
        // Keys too are shown as the server has them.
        let mut read = receive::object(&self.fields, &found.object, &Json::Null);
        let state = self.state(found, &Json::Null);
        for field in self
            .fields
            .iter()
            .filter(|field| field.parameter.is_some() && field.computed)
        {
            read[&field.name] = state[&field.name].clone();
        }
        let sent = self
            .fields
            .iter()
            .map(|field| (field.name.clone(), sent[&field.name].clone()));
        Sighting {
            write,
            sent: Json::Object(sent.gather()),
            read,
        }
    }

    /// A state that Terraform accepts whatever the server did, and that holds what it did.
    pub fn reported(&self, plan: &Json, state: &Json, sightings: Vec<Sighting>) -> Json {
        let mut reported = receive::filled(&self.fields, plan, state);
        for field in self
            .fields
            .iter()
            .filter(|field| field.parameter.is_some() && field.stable)
        {
            reported[&field.name] = state[&field.name].clone();
        }
        reported[SIGHTINGS] = serde_json::to_string(&sightings)
            .expect("plain data")
            .into();
        reported
    }

    pub fn update_watchfully(&self, prior: &Json, plan: &Json) -> Result<Json> {
        let stored = prior[SIGHTINGS].as_str().unwrap_or_default();
        let mut sightings: Vec<Sighting> = serde_json::from_str(stored).unwrap_or_default();
        let is_changed = |field: &&Field| {
            !plan[&field.name].is_null() && plan[&field.name] != prior[&field.name]
        };
        let changed: Vec<_> = self.fields.iter().filter(is_changed).collect();

        // Shows whether the server blanks what an update leaves out. It may as well refuse such a one.
        if self
            .api
            .update
            .as_ref()
            .is_some_and(|update| update.send != Send::Merged)
        {
            let is_kept = |field: &&Field| field.needed || field.parameter.is_some();
            let partial = self
                .fields
                .iter()
                .filter(is_kept)
                .map(|field| (field.name.clone(), prior[&field.name].clone()));
            let partial = Json::Object(partial.gather());
            sightings.extend(
                self.write(&partial, &partial)
                    .map(|found| self.sighting(Write::Partial, &partial, &found)),
            );
        }
        let mut found = self.write(prior, plan)?;
        let last = self.sighting(Write::Update, plan, &found);
        let departs = changed
            .iter()
            .any(|field| !contains(&last.read[&field.name], &plan[&field.name]));
        sightings.push(last);

        // A rewriting gives each value its own answer, every time. A write that is ignored does not.
        if departs
            && self
                .key(prior)
                .iter()
                .all(|(name, part)| found.key.get(name) == Some(part))
        {
            let earlier = sightings
                .iter()
                .rev()
                .skip(1)
                .find(|seen| seen.write != Write::Partial);
            let earlier = earlier.map(|seen| seen.sent.clone()).unwrap_or_default();
            let now = self.state(&found, plan);
            if let Ok(back) = self.write(&now, &earlier) {
                sightings.push(self.sighting(Write::Update, &earlier, &back));
                found = self.write(prior, plan)?;
                sightings.push(self.sighting(Write::Update, plan, &found));
            }
        }
        Ok(self.reported(plan, &self.state(&found, prior), sightings))
    }

    /// Tells of an object that still reads after its delete.
    pub fn report_remains(&self, prior: &Json) {
        let Ok(Some(found)) = self.engine().read(&self.key(prior), &Json::Null) else {
            return;
        };
        let state = self.state(&found, &Json::Null);
        let is_emptied = |field: &&Field| {
            field.receive.is_some()
                && !field.withheld
                && !is_blank(&prior[&field.name])
                && is_blank(&state[&field.name])
        };
        let emptied: Vec<_> = self
            .fields
            .iter()
            .filter(is_emptied)
            .map(|field| &*field.name)
            .collect();
        self.cx
            .warn(format!("{OUTLIVED}{} {}", self.name, emptied.join(" ")));
    }
}
