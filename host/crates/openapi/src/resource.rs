//! One entry of `plugin.yaml`, made into its parts of the manifest and of the description.

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use tfwasm_model::{self as manifest, Attribute, Equal, Hook, List, Manifest, Type, check_attribute};

use crate::{
    correct,
    document::Document,
    infer::{self, Call, Inferred, declarations},
    model::{self, Field, Shape, pointer},
    names,
    route::{Route, parameters_in},
    source::{At, Choice, Entry, Header, Send, Texts},
};

pub struct Resource {
    pub route: Route,
    pub description: tfwasm_description::Resource<model::Declared>,
    pub declared: manifest::Resource,
    pub data_source: Option<manifest::Shape>,
}

impl Resource {
    pub fn new(document: &Document, header: &Header, name: &str, entry: &Entry, at: &At<'_>) -> Result<Resource> {
        let route = Route::new(&entry.path);
        let example = "write the path of one object under the endpoint, such as /shelves/{id}";
        ensure!(entry.path.starts_with('/'), at.key("path").error(example));
        let written = entry.attributes.clone().unwrap_or_default();
        if header.openapi.is_some() && document.operation("GET", &route).is_none() && entry.read.path.is_none() {
            let paths: Vec<_> = document.routes().iter().map(ToString::to_string).collect();
            let hint = || names::suggestion(&entry.path, paths.iter().map(|path| &**path));
            let remedy = "Correct the path, or declare each attribute with its type";
            let is_declared = !written.is_empty() && written.values().all(|words| words.get("type").is_some());
            ensure!(is_declared, at.key("path").error(format!("the document has no GET here.{} {remedy}", hint())));
        }
        let mut inferred = infer::resource(document, entry, at)?;
        let is_open = !inferred.is_documented;
        correct::apply(&mut inferred.fields, &written, is_open, &at.key("attributes"))?;
        bind_marks(&mut inferred, header, at)?;
        let update = inferred.calls.update.as_ref().map(|update| update.method == "PUT");
        settle(&mut inferred.fields, update, true, &at.key("attributes"))?;

        let attributes: Vec<_> = inferred.fields.iter().map(model::attribute).collect();
        let description = entry.description.clone().unwrap_or(inferred.description.clone());
        let declared = manifest::Resource {
            name: name.into(),
            description: description.clone(),
            deprecated: entry.deprecated.clone(),
            update: update.is_some(),
            timeouts: entry.timeouts.clone(),
            hooks: Vec::from_iter(any_field(&inferred.fields, &|field| field.removable).then_some(Hook::Plan)),
            list: filters(&inferred),
            attributes,
            appears_within: entry.appears_within.clone(),
            idempotency_header: entry.idempotency_header.clone().or(inferred.calls.create.idempotency_header()),
            ..Default::default()
        };
        ensure!(
            declared.list.is_some() || !matches!(entry.list, Choice::Given(_)),
            at.key("list").error("a listed object must hold its id. Say where, with `receive` on the id's attribute")
        );
        let data_source = entry.data_source.unwrap_or(true).then(|| manifest::Shape {
            name: name.into(),
            description,
            attributes: inferred.fields.iter().filter_map(looked_up).collect(),
            ..Default::default()
        });
        let data_source = data_source.filter(|shape| !shape.attributes.is_empty());

        // One resource that Terraform cannot use would disable them all.
        let mut alone =
            Manifest { name: "alone".into(), version: "1".into(), resources: vec![declared], ..Default::default() };
        alone.check().map_err(|cause| at.error(cause))?;
        let api = api(&inferred, header, entry);
        let description = tfwasm_description::Resource { api, fields: inferred.fields, learning: false };
        Ok(Resource { route, description, declared: alone.resources.remove(0), data_source })
    }

    pub fn fields(&self) -> &[Field] {
        &self.description.fields
    }
}

fn any_field(fields: &[Field], test: &impl Fn(&Field) -> bool) -> bool {
    fields.iter().any(|field| test(field) || any_field(field.shape.fields(), test))
}

/// Makes a parameter of each attribute that a query, header or body names as `{name}`.
fn bind_marks(inferred: &mut Inferred<'_>, header: &Header, at: &At<'_>) -> Result<()> {
    for (step, call) in inferred.calls.each() {
        let values = [&call.request.query, &call.request.headers, &header.query, &header.headers];
        let values = values.into_iter().flat_map(Texts::values).map(|text| text.0.clone());
        let body = call.request.body.to_string();
        let marks =
            values.chain(body.split('"').skip(1).step_by(2).map(Into::into)).flat_map(|text| parameters_in(&text));
        for mark in marks.filter(|mark| mark != "etag" && !mark.starts_with("object.")) {
            if inferred.fields.iter().all(|field| field.parameter.as_ref() != Some(&mark)) {
                let field =
                    inferred.fields.iter_mut().find(|field| field.name == mark && model::is_simple(&field.shape));
                let field = field.ok_or_else(|| at.key(step).error(format!("{{{mark}}} names no simple attribute")))?;
                field.extra.attribute.key |= step == "read";
                field.parameter = Some(mark);
            }
        }
    }
    Ok(())
}

/// Makes each field's place agree with its declarations. `update` says whether that is a PUT, if there is one.
fn settle(fields: &mut [Field], update: Option<bool>, can_clear: bool, at: &At<'_>) -> Result<()> {
    model::join_variants(fields);
    for field in fields {
        if !field.extra.attribute.configurable() {
            declarations::make_computed(field);
        }
        let holds_write_only = any_field(field.shape.fields(), &|inner| inner.extra.attribute.write_only);
        let attribute = &mut field.extra.attribute;
        attribute.computed &= !holds_write_only;
        if attribute.write_only {
            field.shape.fields_mut().into_iter().flatten().for_each(declarations::make_plain);
        }
        // A PUT holds the whole object, but other updates may refuse what cannot change.
        field.in_update &= update.is_some_and(|is_put| is_put || !attribute.replace || field.needed);
        field.in_create |= field.send.is_some() && !field.in_update;
        attribute.stable = attribute.stable.filter(|_| attribute.computed);
        attribute.stable = attribute.stable.or((attribute.computed && attribute.replace).then_some(true));
        field.computed = attribute.computed;
        field.stable = attribute.computed && attribute.stable.unwrap_or(field.name == "id");
        field.withheld = attribute.sensitive || attribute.unreturned;
        let can_clear = can_clear && field.in_update && !attribute.replace && !attribute.key;
        field.removable = can_clear && field.computed && !field.stable;
        let at = at.key(&field.name);
        check_attribute(&Attribute { name: field.name.clone(), ..attribute.clone() })
            .map_err(|cause| at.error(cause))?;
        let (update, is_set) = (update.filter(|_| field.in_update), field.extra.is_set);
        if let Some(inner) = field.shape.fields_mut() {
            settle(inner, update, can_clear && !is_set, &at.key("attributes"))?;
        }
    }
    Ok(())
}

/// The parameters of the list's request, if what it finds can be identified.
fn filters(inferred: &Inferred<'_>) -> Option<List> {
    let list = inferred.calls.list.as_ref()?;
    let values = list.request.query.values().chain(list.request.headers.values()).map(|text| &text.0);
    let marks: Vec<_> = values.chain([&list.template]).flat_map(|text| parameters_in(text)).collect();
    let is_filter = |field: &&Field| field.parameter.as_ref().is_some_and(|name| marks.contains(name));
    let mut key = inferred.fields.iter().filter(|field| field.extra.attribute.key).peekable();
    let is_identified = key.peek().is_some() && key.all(|field| is_filter(&field) || field.receive.is_some());
    let filter = |field: &Field| {
        let Attribute { name, ty, description, .. } = model::attribute(field);
        Attribute { name, ty, description, required: true, ..Attribute::default() }
    };
    is_identified
        .then(|| List { attributes: inferred.fields.iter().filter(is_filter).map(filter).collect(), ..List::default() })
}

/// A field as the data source declares it. Only the top level is described, since Terraform loads it all.
fn looked_up(field: &Field) -> Option<Attribute> {
    fn computed(own: &Attribute) -> Attribute {
        Attribute { computed: true, sensitive: own.sensitive, ..Attribute::new(&own.name, bare(&own.ty)) }
    }
    fn bare(ty: &Type) -> Type {
        match ty {
            Type::Object(attributes) => Type::Object(attributes.iter().map(computed).collect()),
            Type::List(element) | Type::Set(element) => Type::list(bare(element)),
            Type::Map(element) => Type::map(bare(element)),
            simple => simple.clone(),
        }
    }
    let own = model::attribute(field);
    let shown =
        Attribute { required: own.key, computed: !own.key, description: own.description.clone(), ..computed(&own) };
    (own.key || field.receive.is_some()).then_some(shown)
}

/// The engine library's description.
fn api(inferred: &Inferred<'_>, header: &Header, entry: &Entry) -> Json {
    let Inferred { calls, fields, .. } = inferred;
    let key = || fields.iter().filter(|field| field.extra.attribute.key);
    let key_fields: Json = key().filter_map(|field| Some((field.parameter.clone()?, field.receive.clone()?))).collect();
    let import_id: Vec<_> = key().filter_map(|field| Some(format!("{{{}}}", field.parameter.as_ref()?))).collect();
    let gone = entry.gone.iter().map(|(field, value)| match &*value.0 {
        "empty" | "set" => json!({ &value.0: field }),
        _ => json!({"is": [field, [value]]}),
    });
    let is_own_spelling = |field: &&Field| {
        let has_rule = field.extra.attribute.equal.iter().any(|rule| *rule != Equal::Order);
        field.withheld || has_rule || field.send != field.receive || matches!(field.shape, Shape::Scalar { .. })
    };
    let is_unordered = |field: &&Field| field.extra.is_set || field.extra.attribute.equal.contains(&Equal::Order);
    let places = |test: &dyn Fn(&&Field) -> bool| -> Json {
        fields.iter().filter(test).filter_map(|field| field.send.clone().filter(|place| !place.is_empty())).collect()
    };
    let operation = |call: &Call<'_>| operation(call, header);
    json!({
        "id": inferred.id,
        "key_fields": key_fields,
        "import_id": import_id.join("/"),
        "create": operation(&calls.create),
        "read": operation(&calls.read),
        "update": calls.update.as_ref().map(|call| with_send(operation(call), call, inferred)),
        "delete": calls.delete.as_ref().map(operation),
        "list": calls.list.as_ref().map(operation),
        "paging": calls.list.as_ref().and_then(|list| list.request.paging.as_ref()),
        "whole_list": calls.list.as_ref().is_some_and(|list| list.request.whole || list.request.sparse),
        "sparse_list": calls.list.as_ref().is_some_and(|list| list.request.sparse),
        "overwrite": calls.create.request.overwrite,
        "poll": inferred.poll,
        "gone": gone.collect::<Json>(),
        "bare_reads": inferred.has_bare_reads,
        "ignore_drift": places(&is_own_spelling),
        "ignore_order": places(&is_unordered),
    })
}

fn operation(call: &Call<'_>, header: &Header) -> Json {
    let request = &call.request;
    let joined = |shared: &Texts, own: &Texts| shared.clone().into_iter().chain(own.clone()).collect::<Texts>();
    json!({
        "method": call.method,
        "path": call.template,
        "query": joined(&header.query, &request.query),
        "headers": joined(&header.headers, &request.headers),
        "body": request.body,
        "request_envelope": request.request_envelope.as_deref().unwrap_or_default(),
        "response_envelope": request.response_envelope.as_deref().unwrap_or_default(),
        "echo": request.echo,
        "omit": request.omit,
        "job": request.job.clone().or_infer(|| None),
    })
}

/// A PUT replaces all that it does not hold, so it is laid over a fresh read wherever that is the same object.
fn with_send(mut operation: Json, call: &Call<'_>, inferred: &Inferred<'_>) -> Json {
    let is_whole_body = |field: &Field| field.variant.is_none() && field.send.as_deref() == Some("");
    let can_merge = !inferred.has_bare_reads && !inferred.fields.iter().any(is_whole_body);
    let send = call.request.send.unwrap_or(if call.method == "PUT" && can_merge { Send::Merged } else { Send::Whole });
    operation["send"] = json!(send);
    if send == Send::Merged {
        let updated = inferred.fields.iter().filter(|field| field.in_update).filter_map(|field| field.send.clone());
        let kept: Vec<_> = updated.chain(call.request.echo.iter().map(|place| pointer(place))).collect();
        let fixed = inferred.fields.iter().filter(|field| !field.in_update).filter_map(|field| field.send.clone());
        let left_out = inferred
            .not_updated
            .iter()
            .cloned()
            .chain(fixed)
            .filter(|place| !place.is_empty() && !kept.contains(place));
        operation["omit"] = call.request.omit.iter().cloned().chain(left_out).collect();
    }
    operation
}
