//! Work in the background: a job that a write starts, or the object's own status.

use super::{Call, Calls, envelopes::descend};
use crate::{
    document::{Document, Kind, Schema, plain},
    model::place_of,
    names::{self, snake},
    route::Route,
    source::{Choice, Job, Status, Text},
};

const JOBS: &[&str] = &["jobs", "tasks", "operations", "actions", "requests"];
const STATUSES: &[&str] = &["status", "state", "phase", "provisioning_state"];
const DONE: &[&str] = &["success", "succeeded", "successful", "done", "completed", "complete", "finished"];
const FAILED: &[&str] = &["error", "errored", "failed", "failure", "canceled", "cancelled", "aborted"];

/// An object leaves these by itself. `pending` is not among them, since it may wait for a person.
const PASSING: &[&str] = &["creating", "provisioning", "initializing", "updating", "building", "deploying", "starting"];

/// The path at which jobs are read, and how they end.
struct Jobs {
    route: Route,
    noun: String,
    status: Status,
}

/// The place of an object's status, with the values that it can have.
fn statuses(schema: &Schema<'_>) -> Option<(String, Vec<String>)> {
    let mut named = schema.sound_properties().filter(|(name, _)| STATUSES.contains(&&*snake(name)));
    let (name, inner) = named.find(|(_, inner)| !inner.choices().is_empty())?;
    Some((place_of(name), inner.choices().into_iter().map(plain).collect()))
}

fn among(values: &[String], words: &[&str]) -> Vec<Text> {
    values.iter().filter(|value| words.contains(&&*snake(value))).cloned().map(Text).collect()
}

pub fn own_status(read: &Schema<'_>) -> Option<Status> {
    let (field, values) = statuses(read)?;
    let status = Status { field, pending: among(&values, PASSING), failed: among(&values, FAILED), ready: Vec::new() };
    (!status.pending.is_empty()).then_some(status)
}

fn jobs_at(document: &Document, route: Route) -> Option<Jobs> {
    let (reply, noun) = (document.operation("GET", &route)?.reply().ok()??.schema, names::noun(&route));
    let wrapped = [&*noun, "data", "result"].map(place_of);
    let (field, values) = [String::new()].iter().chain(&wrapped).find_map(|place| {
        let (field, values) = statuses(&descend(&reply, place).ok()??)?;
        Some((format!("{place}{field}"), values))
    })?;
    let status = Status { field, ready: among(&values, DONE), failed: among(&values, FAILED), pending: Vec::new() };
    (!status.ready.is_empty()).then_some(Jobs { route, noun, status })
}

pub fn find_jobs(document: &Document, calls: &mut Calls<'_>) {
    // Jobs are read at the top, or under one of the object's parents.
    let own = Route::new(&calls.read.template);
    let bases: Vec<_> = std::iter::successors(own.parent(), Route::parent).collect();
    let places = bases.iter().rev().flat_map(|base| JOBS.iter().map(|word| base.child(word).child("{}")));
    let places = places.filter(|route| route.outline() != own.outline());
    let jobs: Vec<_> = places.filter_map(|route| jobs_at(document, route)).collect();
    for (_, call) in calls.each().filter(|(step, _)| !["read", "list"].contains(step)) {
        if matches!(call.request.job, Choice::Inferred)
            && let Some(job) = jobs.iter().find_map(|jobs| started_by(call, jobs))
        {
            call.request.job = Choice::Given(job);
        }
    }
}

fn started_by(call: &Call<'_>, jobs: &Jobs) -> Option<Job> {
    let operation = call.documented.as_ref()?;
    let is_accepted = operation.statuses().contains(&"202");
    let in_body = operation.reply().ok().flatten().and_then(|reply| job_id(&reply.schema, &jobs.noun, is_accepted));
    let is_location = |name: &&str| ["location", "operation-location"].contains(&&*name.to_lowercase());
    let at = in_body.map(|field| jobs.route.to_string().replace("{}", &format!("{{{field}}}")));
    let at = at.or_else(|| operation.reply_headers("202").into_iter().find(is_location).map(Into::into))?;
    Some(Job { at, status: jobs.status.clone(), id_field: None })
}

/// The field of a write's reply that holds its job's id.
fn job_id(reply: &Schema<'_>, noun: &str, is_accepted: bool) -> Option<String> {
    let is_id = |name: &str| ["id", "uid", "uuid"].contains(&name);
    let named = reply.sound_properties().find_map(|(name, inner)| match snake(name).strip_prefix(noun)? {
        "" if inner.kind() == Kind::Object => {
            inner.properties.keys().find(|id| is_id(id)).map(|id| format!("{name}.{id}"))
        }
        rest => (is_accepted && is_id(rest.strip_prefix('_')?)).then(|| name.to_owned()),
    });
    let is_job = is_accepted && reply.name.is_some_and(|name| snake(name).contains(noun));
    named.or_else(|| reply.properties.keys().find(|name| is_job && is_id(name)).map(|name| name.to_string()))
}
