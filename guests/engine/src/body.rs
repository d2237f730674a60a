//! What a write sends.

use std::collections::BTreeSet;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use tfwasm_model::Gather;
use tfwasm_sdk::{http::Segment, merge_patch, prelude::*};

use crate::{Engine, Operation, Send, Write, fields, request::Marks};

impl Engine<'_> {
    pub(crate) fn body(&self, operation: &Operation, marks: &Marks, write: &Write) -> Result<Json> {
        let current = marks.current.map(|current| &*current.object);
        let mut body = match (operation.send, current) {
            (Send::Changed, _) => merge_patch(&write.before, &write.body),
            (Send::Merged, Some(current)) => {
                let mut merged = current.clone();
                forget(&mut merged, &write.before, &write.body);
                fields::lay_over(&mut merged, &write.body);
                merged
            }
            _ => write.body.clone(),
        };
        fields::lay_over(&mut body, &marks.json(&operation.body)?);
        fields::lay_over(&mut body, &write.write_only);
        if let Some(current) = current {
            self.keep_others(&mut body, write, current);
            for field in &operation.echo {
                match fields::get(current, field) {
                    Some(value) => fields::put(&mut body, field, value.clone()),
                    None => bail!("the object has no field {field} to echo"),
                }
            }
        }
        for field in &operation.omit {
            fields::remove(&mut body, field);
        }
        Ok(body)
    }

    /// Puts others' members back into the shared lists that a body would replace.
    fn keep_others(&self, body: &mut Json, write: &Write, current: &Json) {
        for (list, id_field) in &self.api.shared_lists {
            let items = |json| fields::get(json, list).and_then(Json::as_array);
            let ours = [&write.before, &write.body].into_iter().filter_map(items);
            let id = |item| fields::text(item, id_field);
            let ours: BTreeSet<_> = ours.flatten().filter_map(id).gather();
            let is_ours = |item| id(item).is_some_and(|id| ours.contains(&id));
            let others = items(current).into_iter().flatten();
            let others: Vec<_> = others.filter(|item| !is_ours(item)).cloned().collect();
            if let Some(Json::Array(sent)) = body.pointer_mut(&fields::pointer(list)) {
                // A merged body holds the list even if we declare none.
                if items(&write.body).is_some() || write.body.is_null() {
                    sent.splice(0..0, others);
                }
            }
        }
    }
}

/// Removes the members that `before` has and `after` lacks.
fn forget(json: &mut Json, before: &Json, after: &Json) {
    let (Json::Object(members), Json::Object(before)) = (json, before) else {
        return;
    };
    for (name, earlier) in before {
        match (after.get(name), members.get_mut(name)) {
            (Some(later), Some(member)) => forget(member, earlier, later),
            _ => drop(members.remove(name)),
        }
    }
}

/// Gives a request its body, written as the operation's content type says.
pub fn with_body<'a>(
    request: Request<'a>,
    operation: &Operation,
    body: Json,
) -> Result<Request<'a>> {
    let content_type = operation.header("content-type").unwrap_or("json");
    let members = body.as_object().into_iter().flatten();
    let mut parts = members.flat_map(|(name, member)| {
        let values = member
            .as_array()
            .map_or(std::slice::from_ref(member), Vec::as_slice);
        values.iter().map(move |value| (&**name, value))
    });
    Ok(match &body {
        Json::Null => request,
        Json::String(text) if !content_type.contains("json") => {
            request.bytes(content_type, &**text)
        }
        _ if content_type.starts_with("application/x-www-form-urlencoded") => request.form(parts),
        _ if content_type.starts_with("multipart/form-data") => {
            request.multipart(parts.try_fold(Multipart::new(), with_part)?)
        }
        _ => {
            let steps = fields::steps(&operation.request_envelope).into_iter().rev();
            request.json(&steps.fold(body.clone(), |inner, step| match &*step {
                "0" => json!([inner]),
                _ => json!({step: inner}),
            }))
        }
    })
}

fn with_part(form: Multipart, (name, value): (&str, &Json)) -> Result<Multipart> {
    Ok(match (value["content_base64"].as_str(), value.text()) {
        (Some(content), _) => {
            let bytes = BASE64_STANDARD.decode(content);
            let bytes = bytes.map_err(|_| Error::new(format!("{name} is not valid base64")))?;
            let file_name = value["file_name"].as_str().unwrap_or(name);
            form.file(name, file_name, "application/octet-stream", &bytes)
        }
        (None, Some(text)) => form.text(name, &text),
        (None, None) => form,
    })
}
