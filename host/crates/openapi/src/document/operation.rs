//! An operation, in one form for both generations of document.

use anyhow::Result;
use serde_json::Value as Json;

use super::{Document, Schema, items, members};
use crate::route::Route;

#[derive(Clone)]
pub struct Operation<'a> {
    pub(super) document: &'a Document,
    /// With the names that its own parameters have.
    pub route: Route,
    pub(super) item: &'a Json,
    pub own: &'a Json,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    /// `path`, `query`, `header` and so on.
    pub place: &'a str,
    pub required: bool,
    pub description: &'a str,
    /// In Swagger 2.0, a parameter is its own schema.
    pub schema: &'a Json,
}

pub struct Body<'a> {
    pub media_type: &'a str,
    pub schema: Schema<'a>,
}

pub const JSON: &str = "application/json";

/// Lower is better.
fn rank(media_type: &str) -> u8 {
    match media_type.split(';').next().unwrap_or_default().trim() {
        JSON => 0,
        "application/merge-patch+json" => 1,
        "*/*" => 3,
        "application/json-patch+json" => 9,
        other if other.contains("json") => 2,
        "application/x-www-form-urlencoded" => 4,
        "multipart/form-data" => 5,
        _ => 6,
    }
}

fn concrete(media_type: &str) -> &str {
    if media_type.contains('*') { JSON } else { media_type }
}

impl<'a> Operation<'a> {
    /// Its own, then those of its path that it does not override.
    pub fn parameters(&self) -> Vec<Parameter<'a>> {
        let mut found = Vec::<Parameter<'a>>::new();
        for written in [self.own, self.item].into_iter().flat_map(|owner| items(&owner["parameters"])) {
            let Ok(json) = self.document.resolve(written) else { continue };
            let [name, place, description] = ["name", "in", "description"].map(|key| json[key].as_str().unwrap_or(""));
            if found.iter().all(|other| (other.name, other.place) != (name, place)) {
                let schema = json.get("schema").unwrap_or(json);
                found.push(Parameter { name, place, required: json["required"] == true, description, schema });
            }
        }
        found
    }

    /// A parameter's default, or the one value that it can have.
    pub fn fixed_value(&self, parameter: &Parameter<'a>) -> Option<&'a Json> {
        let schema = self.document.schema(&[parameter.schema]).ok()?;
        schema.get("default").or(schema.only_choice())
    }

    pub fn body(&self) -> Result<Option<Body<'a>>> {
        if let Some(body) = self.own.get("requestBody") {
            return self.content(self.document.resolve(body)?);
        }
        let parameters = self.parameters();
        let media_type = self.listed_type("consumes");
        if let Some(body) = parameters.iter().find(|parameter| parameter.place == "body") {
            return Ok(Some(Body { media_type, schema: self.document.schema(&[body.schema])? }));
        }
        let fields: Vec<_> = parameters.iter().filter(|parameter| parameter.place == "formData").collect();
        let has_file = fields.iter().any(|field| field.schema["type"] == "file");
        let media_type = match has_file || media_type.starts_with("multipart") {
            true => "multipart/form-data",
            false => "application/x-www-form-urlencoded",
        };
        Ok((!fields.is_empty()).then(|| Body { media_type, schema: Schema::of_form(self.document, &fields) }))
    }

    /// The successful responses by status, lowest first.
    fn successes(&self) -> impl Iterator<Item = (&'a str, &'a Json)> + use<'a> {
        let responses = &self.own["responses"];
        let has_success = members(responses).any(|(status, _)| status.starts_with('2'));
        members(responses).filter(move |(status, _)| status.starts_with('2') || (!has_success && *status == "default"))
    }

    /// The first successful response that has a schema.
    pub fn reply(&self) -> Result<Option<Body<'a>>> {
        for (_, response) in self.successes() {
            let response = self.document.resolve(response)?;
            if let Some(schema) = response.get("schema") {
                let schema = self.document.schema(&[schema])?;
                return Ok(Some(Body { media_type: self.listed_type("produces"), schema }));
            }
            if let Some(body) = self.content(response)? {
                return Ok(Some(body));
            }
        }
        Ok(None)
    }

    pub fn statuses(&self) -> Vec<&'a str> {
        self.successes().map(|(status, _)| status).collect()
    }

    /// The names of the headers in the response of this status.
    pub fn reply_headers(&self, status: &str) -> Vec<&'a str> {
        let response = self.document.resolve(&self.own["responses"][status]);
        response.iter().flat_map(|response| members(&response["headers"])).map(|(name, _)| name).collect()
    }

    pub fn is_deprecated(&self) -> bool {
        self.own["deprecated"] == true
    }

    fn content(&self, owner: &'a Json) -> Result<Option<Body<'a>>> {
        let best = members(&owner["content"]).min_by_key(|(media_type, _)| rank(media_type));
        let body = |(media_type, media): (&'a str, &'a Json)| {
            Ok(Body { media_type: concrete(media_type), schema: self.document.schema(&[&media["schema"]])? })
        };
        best.map(body).transpose()
    }

    fn listed_type(&self, key: &str) -> &'a str {
        let listed = items(self.own.get(key).unwrap_or(&self.document.root[key])).iter().filter_map(Json::as_str);
        listed.min_by_key(|media_type| rank(media_type)).map_or(JSON, concrete)
    }
}
