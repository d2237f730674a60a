//! Writes the manifest from the registry's tables.

use crate::{
    Json, Plugin,
    registry::{Entry, Function, Lookup, Managed},
    schema::{Field, Object, Type, object, parse_static},
    text,
};

/// Where an attribute stands, which decides which of its declarations apply.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Top,
    Nested,
    /// Inside a value that only the plugin sets.
    Output,
}

/// All that still means something on an output.
const OUTPUT_DECLARATIONS: &[&str] = &[
    "name",
    "description",
    "deprecated",
    "sensitive",
    "unreturned",
    "keep_empty",
    "equal",
];

/// What a struct declares only where it serves as a resource.
const RESOURCE_DECLARATIONS: &[&str] = &[
    "version",
    "timeouts",
    "appears_within",
    "idempotency_header",
];

impl Plugin {
    /// The manifest that the host reads.
    pub fn manifest(&self) -> Json {
        let parts = &self.parts;
        let mut manifest = parse_static(parts.declared);
        manifest["version"] = parts.version.into();
        manifest["description"] = parts.description.into();
        manifest["login"] = parts.login.is_some().into();
        manifest["settings"] = attributes(parts.settings, Role::Top);
        manifest["resources"] = each(parts.resources, resource);
        manifest["data_sources"] = each(parts.data_sources, data_source);
        manifest["ephemeral_resources"] = each(parts.ephemeral_resources, shape);
        manifest["actions"] = each(parts.actions, shape);
        manifest["functions"] = each(parts.functions, function);
        manifest
    }
}

fn each<T>(items: &[T], write: impl Fn(&T) -> Json) -> Json {
    Json::Array(items.iter().map(write).collect())
}

fn retain(json: &mut Json, keep: &dyn Fn(&str) -> bool) {
    let members = json.as_object().into_iter().flatten();
    let kept = members.filter(|(name, _)| keep(name));
    *json = object(kept.map(|(name, member)| (name.as_str(), member.clone())));
}

fn shape<T>(entry: &Entry<T>) -> Json {
    let mut shape = parse_static(entry.model.declared);
    retain(&mut shape, &|name| !RESOURCE_DECLARATIONS.contains(&name));
    shape["name"] = entry.name.into();
    shape["attributes"] = attributes(entry.model, Role::Top);
    shape["hooks"] = hooks(&[("validate", validates(entry))]);
    shape
}

fn validates<T>(entry: &Entry<T>) -> bool {
    entry.validate.is_some() || text::is_configurable_in(entry.input)
}

fn hooks(hooks: &[(&str, bool)]) -> Json {
    let present = hooks.iter().filter(|(_, present)| *present);
    Json::Array(present.map(|(name, _)| Json::from(*name)).collect())
}

fn resource(entry: &Entry<Managed>) -> Json {
    let extras = &entry.calls.extras;
    let mut resource = parse_static(entry.model.declared);
    resource["name"] = entry.name.into();
    resource["attributes"] = attributes(entry.model, Role::Top);
    resource["update"] = extras.update.is_some().into();
    resource["hooks"] = hooks(&[
        ("validate", validates(entry)),
        ("plan", extras.plan.is_some()),
        ("upgrade", extras.upgrade.is_some()),
        ("import", extras.import.is_some()),
    ]);
    if let Some((sources, _)) = extras.moves {
        resource["moved_from"] = each(sources, |source| Json::from(*source));
    }
    if let Some((filter, _)) = extras.list {
        resource["list"] = parse_static(filter.declared);
        retain(&mut resource["list"], &|name| name == "description");
        resource["list"]["attributes"] = attributes(filter, Role::Top);
    }
    resource
}

fn data_source(entry: &Entry<Lookup>) -> Json {
    let (model, query) = (entry.model, entry.input);
    let mut shape = shape(entry);
    if model.id == query.id {
        return shape;
    }
    let declared = parse_static(query.declared);
    for name in ["description", "deprecated"] {
        if !declared[name].is_null() {
            shape[name] = declared[name].clone();
        }
    }
    let inputs = query.fields.iter().map(|field| {
        let mut input = attribute(field, Role::Top);
        if let Some(output) = model.field(field.name) {
            let declared = output.declarations();
            for name in ["description", "sensitive"] {
                if input[name].is_null() && !declared[name].is_null() {
                    input[name] = declared[name].clone();
                }
            }
            if !field.required && input["default"].is_null() && input["block"].is_null() {
                input["computed"] = true.into();
            }
        }
        input
    });
    let outputs = model.fields.iter();
    let outputs = outputs.filter(|field| !field.write_only && query.field(field.name).is_none());
    let outputs = outputs.map(|field| attribute(field, Role::Output));
    shape["attributes"] = Json::Array(inputs.chain(outputs).collect());
    shape
}

fn function(function: &Function) -> Json {
    let mut json = parse_static(function.declared);
    json["name"] = function.name.into();
    json["returns"] = type_of(function.returns, Role::Nested);
    for (position, ty) in function.parameters.iter().enumerate() {
        let parameter = match json["parameters"].get(position) {
            Some(_) => &mut json["parameters"][position],
            None => &mut json["variadic"],
        };
        parameter["type"] = type_of(ty, Role::Nested);
        parameter["nullable"] = ty.is_nullable().into();
    }
    json
}

fn attributes(model: &Object, role: Role) -> Json {
    let fields = model.fields.iter();
    let fields = fields.filter(|field| role != Role::Output || !field.write_only);
    Json::Array(fields.map(|field| attribute(field, role)).collect())
}

fn attribute(field: &Field, role: Role) -> Json {
    let mut attribute = field.declarations();
    match role {
        Role::Top => {}
        Role::Nested => retain(&mut attribute, &|name| !["key", "unique"].contains(&name)),
        Role::Output => {
            retain(&mut attribute, &|name| OUTPUT_DECLARATIONS.contains(&name));
            attribute["computed"] = true.into();
        }
    }
    if attribute["computed"] == true && attribute["optional"] != true {
        attribute["type"] = type_of(field.ty, Role::Output);
        return attribute;
    }
    attribute["type"] = type_of(field.ty, Role::Nested);
    match field.ty.innermost() {
        Type::Integer { min, max } => {
            for (name, bound) in [("min", min), ("max", max)] {
                if attribute["range"][name].is_null() {
                    attribute["range"][name] = parse_static(bound);
                }
            }
        }
        Type::Text(_) => {
            let mut rules = attribute["equal"].as_array().cloned().unwrap_or_default();
            rules.retain(|rule| rule != "plugin");
            rules.push("plugin".into());
            attribute["equal"] = Json::Array(rules);
        }
        Type::Choice(choices) if attribute["one_of"].is_null() => {
            attribute["one_of"] = each(choices, |choice| choice.name.into());
        }
        _ => {}
    }
    attribute
}

fn type_of(ty: &Type, role: Role) -> Json {
    let (kind, inner) = match ty {
        Type::String | Type::Text(_) | Type::Choice(_) => return "string".into(),
        Type::Number => return "number".into(),
        Type::Integer { .. } => return "integer".into(),
        Type::Bool => return "bool".into(),
        Type::Dynamic => return "dynamic".into(),
        Type::Nullable(inner) => return type_of(inner, role),
        Type::List(element) => ("list", type_of(element, role)),
        Type::Set(element) => ("set", type_of(element, role)),
        Type::Map(element) => ("map", type_of(element, role)),
        Type::Tuple(types) => ("tuple", each(types, |ty| type_of(ty, role))),
        Type::Object(model) => ("object", attributes(model, role)),
    };
    object([(kind, inner)])
}

#[cfg(not(target_family = "wasm"))]
pub(crate) fn top_attributes(model: &Object) -> Json {
    attributes(model, Role::Top)
}
