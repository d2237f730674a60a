//! Manifests as the schemas that Terraform asks for.

use std::collections::HashMap;

use bytes::Bytes;
use prost::Message;
use tfwasm_call::Diagnostic;
use tfwasm_grants::block;
use tfwasm_lifecycle::with_timeouts;
use tfwasm_model::{Attribute, Block, Function, Manifest, Parameter, Resource, Shape, Type};

use super::{
    cached,
    proto::{self, Markup, Nesting},
};
use crate::{
    Provider,
    catalog::{Catalog, Plugin},
};

/// What a schema is for, which decides how some declarations are put to Terraform.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Managed,
    /// A data source or an ephemeral resource.
    Reading,
    /// Nothing comes back, so a default needs no room in the result.
    Input,
    /// An action's input, which Terraform saves in the plan unless it is write-only.
    Action,
}

pub fn provider(provider: &Provider) -> Result<proto::ProviderSchemas, Diagnostic> {
    let catalog = &provider.catalog;
    let mut all = proto::ProviderSchemas {
        provider: Some(proto::Schema { version: 0, block: Some(provider_block(provider)) }),
        abilities: Some(proto::ServerAbilities {
            plan_destroy: true,
            schema_optional: true,
            move_state: true,
            generate_config: true,
        }),
        functions: functions(catalog),
        ..Default::default()
    };
    for plugin in &catalog.plugins {
        let own = cached::message(catalog, plugin, "schemas", |manifest| types(catalog, plugin, manifest))?;
        all.resources.extend(own.resources);
        all.lists.extend(own.lists);
        all.data_sources.extend(own.data_sources);
        all.ephemeral_resources.extend(own.ephemeral_resources);
        all.actions.extend(own.actions);
    }
    Ok(all)
}

fn provider_block(provider: &Provider) -> proto::Block {
    let input = |attributes: &[Attribute], description| block(attributes, description, false, Role::Input);
    if provider.catalog.around.named.is_some() {
        return input(provider.config_type(|_, _| true).nested().unwrap_or_default(), "");
    }
    // Messages that follow one another are read as one, so what all plugins share is encoded once.
    let shared = input(&block::shared(), "").encode_to_vec();
    let blocks = provider.catalog.plugins.iter().map(|plugin| {
        let own =
            block(&block::own(&plugin.manifest), &plugin.manifest.description, false, Role::Input).encode_to_vec();
        let block = [&own[..], &shared].concat().into();
        proto::InnerBlock { name: plugin.manifest.name.clone(), block, nesting: Nesting::Single.into() }
    });
    proto::Block { blocks: blocks.collect(), ..input(&[], "") }
}

fn types(catalog: &Catalog, plugin: &Plugin, manifest: &Manifest) -> proto::ProviderSchemas {
    let mut schemas = proto::ProviderSchemas::default();
    for resource in &manifest.resources {
        let name = catalog.type_name(plugin, &resource.name);
        if let Some(list) = &resource.list {
            schemas.lists.insert(name.clone(), schema(&list.attributes, &list.description, false, Role::Input));
        }
        let attributes = with_timeouts(&resource.attributes);
        let managed = schema(&attributes, &resource.description, resource.deprecated.is_some(), Role::Managed);
        let managed = proto::Schema { version: resource.version as i64, ..managed };
        schemas.resources.insert(name, managed.encode_to_vec().into());
    }
    let named = |shape: &Shape, role| {
        (
            catalog.type_name(plugin, &shape.name),
            schema(&shape.attributes, &shape.description, shape.deprecated.is_some(), role),
        )
    };
    let data_sources = manifest.data_sources.iter().map(|shape| named(shape, Role::Reading));
    schemas.data_sources.extend(data_sources.map(|(name, schema)| (name, schema.encode_to_vec().into())));
    schemas.ephemeral_resources.extend(manifest.ephemeral_resources.iter().map(|shape| named(shape, Role::Reading)));
    let actions = manifest.actions.iter().map(|shape| named(shape, Role::Action));
    schemas.actions.extend(actions.map(|(name, schema)| (name, proto::ActionSchema { schema: Some(schema) })));
    schemas
}

pub fn identities(catalog: &Catalog) -> Result<proto::IdentitySchemas, Diagnostic> {
    let mut all = proto::IdentitySchemas::default();
    for plugin in &catalog.plugins {
        let named = |resource: &Resource| Some((catalog.type_name(plugin, &resource.name), identity(resource)?));
        let make = |manifest: &Manifest| proto::IdentitySchemas {
            schemas: manifest.resources.iter().filter_map(named).collect(),
        };
        all.schemas.extend(cached::message(catalog, plugin, "identities", make)?.schemas);
    }
    Ok(all)
}

fn identity(resource: &Resource) -> Option<proto::IdentitySchema> {
    let describe = |index: usize| {
        let attribute @ Attribute { name, ty, description, .. } = &resource.attributes[index];
        proto::IdentityAttribute {
            name: name.clone(),
            r#type: type_json(ty),
            required_for_import: !attribute.is_omissible(),
            optional_for_import: attribute.is_omissible(),
            description: description.clone(),
        }
    };
    let attributes: Vec<_> = resource.key().into_iter().map(describe).collect();
    (!attributes.is_empty()).then_some(proto::IdentitySchema { version: resource.version as i64, attributes })
}

pub fn functions(catalog: &Catalog) -> HashMap<String, proto::Function> {
    let all = catalog
        .plugins
        .iter()
        .flat_map(|plugin| plugin.manifest.functions.iter().map(move |declared| (plugin, declared)));
    all.map(|(plugin, declared)| (catalog.function_name(plugin, &declared.name), function(declared))).collect()
}

fn function(function: &Function) -> proto::Function {
    let parameter = |parameter: &Parameter| proto::Parameter {
        name: parameter.name.clone(),
        r#type: constraint_json(&parameter.ty),
        nullable: parameter.nullable,
        description: parameter.description.clone(),
        markup: Markup::Markdown.into(),
    };
    proto::Function {
        parameters: function.parameters.iter().map(parameter).collect(),
        variadic: function.variadic.as_ref().map(parameter),
        returns: Some(proto::Returns { r#type: type_json(&function.returns) }),
        summary: function.description.lines().next().unwrap_or_default().into(),
        description: function.description.clone(),
        markup: Markup::Markdown.into(),
        deprecation: function.deprecated.clone().unwrap_or_default(),
    }
}

fn type_json(ty: &Type) -> Bytes {
    ty.to_cty().to_string().into()
}

fn constraint_json(ty: &Type) -> Bytes {
    ty.to_cty_constraint().to_string().into()
}

fn schema(attributes: &[Attribute], description: &str, deprecated: bool, role: Role) -> proto::Schema {
    proto::Schema { version: 0, block: Some(block(attributes, description, deprecated, role)) }
}

fn nesting(attribute: &Attribute) -> i32 {
    match attribute.ty {
        _ if attribute.block == Some(Block::Group) => Nesting::Group,
        Type::List(_) => Nesting::List,
        Type::Set(_) => Nesting::Set,
        Type::Map(_) => Nesting::Map,
        _ => Nesting::Single,
    }
    .into()
}

fn block(attributes: &[Attribute], description: &str, deprecated: bool, role: Role) -> proto::Block {
    let inner = |a: &Attribute| proto::InnerBlock {
        name: a.name.clone(),
        block: block(a.ty.nested().unwrap_or_default(), &a.description, a.deprecated.is_some(), role)
            .encode_to_vec()
            .into(),
        nesting: nesting(a),
    };
    proto::Block {
        attributes: attributes.iter().filter(|a| a.block.is_none()).map(|a| attribute(a, role, None)).collect(),
        blocks: attributes.iter().filter(|a| a.block.is_some()).map(inner).collect(),
        description: description.into(),
        markup: Markup::Markdown.into(),
        deprecated,
    }
}

/// What is inside a computed or write-only attribute is so too, whatever it declares.
fn attribute(declared: &Attribute, role: Role, outer: Option<&proto::Attribute>) -> proto::Attribute {
    let read_only = outer.is_some_and(|outer| !outer.required && !outer.optional);
    let can_be_write_only = matches!(role, Role::Managed | Role::Action);
    // Terraform never shows a write-only value, yet stores its mark with every object, as it would for each of `rest`'s.
    // Taking a mark off plans an update of all those objects, so the common types keep theirs.
    let is_marked = declared.write_only && !(role == Role::Managed && declared.ty == Type::Dynamic);
    let mut attribute = proto::Attribute {
        name: declared.name.clone(),
        description: declared.description.clone(),
        markup: Markup::Markdown.into(),
        required: declared.required && !read_only,
        optional: declared.optional && !read_only,
        computed: declared.computed
            || read_only
            || (declared.default.is_some() && matches!(role, Role::Managed | Role::Reading)),
        sensitive: declared.sensitive || is_marked,
        write_only: can_be_write_only && (declared.write_only || outer.is_some_and(|outer| outer.write_only)),
        deprecated: declared.deprecated.is_some(),
        ..Default::default()
    };
    match declared.ty.nested() {
        Some(inner) => {
            let attributes = inner.iter().map(|inner| self::attribute(inner, role, Some(&attribute))).collect();
            attribute.nested = Some(proto::InnerAttributes { attributes, nesting: nesting(declared) });
        }
        None if attribute.required || attribute.optional => attribute.r#type = constraint_json(&declared.ty),
        None => attribute.r#type = type_json(&declared.ty),
    }
    attribute
}
