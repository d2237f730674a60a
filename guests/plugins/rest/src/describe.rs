//! The options, as the engine's description.

use tfwasm_engine::{Description, Gone, Job, Key, Operation, Send, Status, Texts};
use tfwasm_sdk::prelude::*;

use crate::{Object, lists::Listing, options};

/// The one parameter of the paths.
pub const ID: &str = "id";

pub fn key(id: &str) -> Key {
    Key::from([(ID.into(), id.into())])
}

impl Object {
    pub(crate) fn describe(&self) -> Description {
        match self.awaits_adoption() {
            true => self.describe_unadopted(),
            false => self.describe_options(),
        }
    }

    pub(crate) fn describe_options(&self) -> Description {
        let (create, read) = (
            self.create.clone().unwrap_or_default(),
            self.read.clone().unwrap_or_default(),
        );
        let (update, delete) = (
            self.update.clone().unwrap_or_default(),
            self.delete.clone().unwrap_or_default(),
        );
        let (send, update_method) = match update.send {
            None | Some(options::Send::Whole) => (Send::Whole, "PUT"),
            Some(options::Send::Changed) => (Send::Changed, "PATCH"),
            Some(options::Send::Merged) => (Send::Merged, "PUT"),
        };
        let mut api = Description {
            key_fields: Texts::from([(ID.into(), self.id_field.clone())]),
            create: create.over(Operation {
                path: self.path.clone(),
                request_envelope: self.request_envelope.clone(),
                idempotency_header: create.idempotency_header.clone(),
                ..self.usual("POST")
            }),
            read: read.over(self.usual("GET")),
            update: Some(update.over(Operation {
                request_envelope: self.request_envelope.clone(),
                send,
                echo: update.echo.clone(),
                omit: update.omit.clone(),
                ..self.usual(update_method)
            })),
            delete: (delete.skip != Some(true)).then(|| delete.over(self.usual("DELETE"))),
            overwrite: create.overwrite == Some(true),
            poll: self
                .poll
                .as_ref()
                .filter(|poll| poll.job.is_none())
                .map(status),
            gone: self.signs_of_deletion(read.gone),
            verify: true,
            ignore_drift: self.ignore_drift.clone(),
            ignore_order: self.ignore_order.clone(),
            shared_lists: update.shared_lists,
            outputs: [&self.export[..], &self.export_sensitive].concat(),
            ..Description::default()
        };
        let has_id = api.operations().any(|operation| operation.mentions(ID));
        api.id = has_id.then(|| ID.into());
        api
    }

    /// As `describe`, with the list that may answer a read.
    pub(crate) fn describe_listed(&self, list: Option<Listing>) -> Description {
        let mut api = self.describe();
        let usual = Operation {
            path: self.path.clone(),
            ..self.usual("GET")
        };
        if let Some(list) = list {
            list.add_to(&mut api, usual);
        }
        api
    }

    /// An operation at the object's own path.
    fn usual(&self, method: &str) -> Operation {
        let path = match &self.object_path {
            Some(path) => path.clone(),
            None if self.path.len() > 1 && self.path.ends_with('/') => {
                format!("{}{{id}}/", self.path)
            }
            None => format!("{}/{{id}}", self.path.trim_end_matches('/')),
        };
        let job = |poll: &options::Poll| {
            Some(Job {
                at: poll.job.clone()?,
                status: status(poll),
                id_field: poll.id_field.clone(),
            })
        };
        Operation {
            method: method.into(),
            path,
            query: self.query.clone(),
            headers: self.headers.clone(),
            response_envelope: self.response_envelope.clone(),
            job: self.poll.as_ref().and_then(job),
            ..Operation::default()
        }
    }

    fn signs_of_deletion(&self, gone: Option<options::Gone>) -> Vec<Gone> {
        let in_read = gone.map(|gone| match gone.empty {
            Some(true) => Gone::Empty(gone.field),
            _ if gone.values.is_empty() => Gone::Set(gone.field),
            _ => Gone::Is(gone.field, gone.values),
        });
        let in_poll = self
            .poll
            .iter()
            .map(|poll| Gone::Is(poll.field.clone(), poll.gone.clone()));
        in_poll.chain(in_read).collect()
    }

    pub(crate) fn id_of(&self, object: &Json) -> Option<String> {
        tfwasm_engine::fields::text(object, &self.id_field)
    }
}

fn status(poll: &options::Poll) -> Status {
    Status {
        field: poll.field.clone(),
        ready: poll.ready.clone(),
        failed: poll.failed.clone(),
        pending: Vec::new(),
    }
}
