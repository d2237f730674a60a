//! All that a plugin offers, as one list, for `inspect`, `call` and `docs`.

use tfwasm::catalog::{Catalog, Plugin};
use tfwasm_lifecycle::Category;
use tfwasm_model::{Attribute, Function, Hook, Parameter, Resource, Shape, Type};

/// A sort of thing that a plugin can offer.
#[derive(PartialEq)]
pub struct Kind {
    pub noun: &'static str,
    /// The block that uses one. Functions have none.
    pub keyword: &'static str,
    pub category: Option<Category>,
}

pub const RESOURCE: Kind = Kind { noun: "Resource", keyword: "resource", category: Some(Category::Managed) };
pub const DATA_SOURCE: Kind = Kind { noun: "Data Source", keyword: "data", category: Some(Category::DataSource) };
pub const EPHEMERAL: Kind =
    Kind { noun: "Ephemeral Resource", keyword: "ephemeral", category: Some(Category::Ephemeral) };
pub const LIST: Kind = Kind { noun: "List Resource", keyword: "list", category: Some(Category::List) };
pub const ACTION: Kind = Kind { noun: "Action", keyword: "action", category: Some(Category::Action) };
pub const FUNCTION: Kind = Kind { noun: "Function", keyword: "", category: None };

pub const KINDS: [&Kind; 6] = [&RESOURCE, &DATA_SOURCE, &EPHEMERAL, &LIST, &ACTION, &FUNCTION];

pub struct Offer<'a> {
    pub kind: &'static Kind,
    /// Within the plugin.
    pub name: &'a str,
    /// With the plugin's name, if the provider serves several, but without the provider's.
    pub local_name: String,
    /// As a configuration writes it.
    pub full_name: String,
    pub description: &'a str,
    pub deprecated: Option<&'a str>,
    pub hooks: &'a [Hook],
    pub detail: Detail<'a>,
}

pub enum Detail<'a> {
    Resource(&'a Resource),
    Attributes(&'a [Attribute]),
    Function(&'a Function),
}

impl<'a> Offer<'a> {
    /// A function has none.
    pub fn attributes(&self) -> Option<&'a [Attribute]> {
        match self.detail {
            Detail::Resource(resource) => Some(&resource.attributes),
            Detail::Attributes(attributes) => Some(attributes),
            Detail::Function(_) => None,
        }
    }

    /// The first paragraph of the description, on one line.
    pub fn summary(&self) -> String {
        summary(self.description)
    }
}

pub fn summary(description: &str) -> String {
    description.trim().lines().map(str::trim).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Those of a kind are together.
pub fn offers<'a>(catalog: &Catalog, plugin: &'a Plugin) -> Vec<Offer<'a>> {
    let offer = |kind: &'static Kind, name: &'a str, description: &'a str, deprecated: &'a Option<String>, detail| {
        let local_name = catalog.function_name(plugin, name);
        let full_name = match kind.category {
            Some(_) => catalog.type_name(plugin, name),
            None => format!("provider::{}::{local_name}", catalog.provider_name()),
        };
        Offer { kind, name, local_name, full_name, description, deprecated: deprecated.as_deref(), hooks: &[], detail }
    };
    let shapes = |kind, shapes: &'a [Shape]| {
        shapes.iter().map(move |s| Offer {
            hooks: &s.hooks,
            ..offer(kind, &s.name, &s.description, &s.deprecated, Detail::Attributes(&s.attributes))
        })
    };
    let manifest = &plugin.manifest;
    let resources = manifest.resources.iter().map(|r| Offer {
        hooks: &r.hooks,
        ..offer(&RESOURCE, &r.name, &r.description, &r.deprecated, Detail::Resource(r))
    });
    let lists = manifest.resources.iter().filter_map(|resource| {
        let list = resource.list.as_ref()?;
        Some(offer(
            &LIST,
            &resource.name,
            &list.description,
            &resource.deprecated,
            Detail::Attributes(&list.attributes),
        ))
    });
    let functions = manifest
        .functions
        .iter()
        .map(|f| offer(&FUNCTION, &f.name, &f.description, &f.deprecated, Detail::Function(f)));
    resources
        .chain(shapes(&DATA_SOURCE, &manifest.data_sources))
        .chain(shapes(&EPHEMERAL, &manifest.ephemeral_resources))
        .chain(lists)
        .chain(shapes(&ACTION, &manifest.actions))
        .chain(functions)
        .collect()
}

/// A function's parameters and result, as in `(url string) object`.
pub fn signature(function: &Function) -> String {
    let written = |parameter: &Parameter, mark| format!("{} {mark}{}", parameter.name, type_name(&parameter.ty));
    let fixed = function.parameters.iter().map(|parameter| written(parameter, ""));
    let parameters: Vec<_> = fixed.chain(function.variadic.iter().map(|rest| written(rest, "..."))).collect();
    format!("({}) {}", parameters.join(", "), type_name(&function.returns))
}

/// A type much as HCL writes it, without the attributes of objects.
pub fn type_name(ty: &Type) -> String {
    match ty {
        Type::String => "string".into(),
        Type::Number => "number".into(),
        Type::Integer => "integer".into(),
        Type::Bool => "bool".into(),
        Type::Dynamic => "any".into(),
        Type::List(element) => format!("list({})", type_name(element)),
        Type::Set(element) => format!("set({})", type_name(element)),
        Type::Map(element) => format!("map({})", type_name(element)),
        Type::Tuple(types) => format!("tuple([{}])", types.iter().map(type_name).collect::<Vec<_>>().join(", ")),
        Type::Object(_) => "object".into(),
    }
}
