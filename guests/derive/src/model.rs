//! `#[derive(Model)]`.

use darling::{Error, FromAttributes, FromMeta, Result};
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::json;
use syn::{Data, DeriveInput, Fields, ext::IdentExt};

use crate::{
    enums,
    field::Field,
    literal::{check_manifest, docs},
};

#[derive(Default, FromAttributes)]
#[darling(attributes(tf), default)]
struct Declared {
    name: Option<String>,
    deprecated: Option<String>,
    version: u64,
    timeouts: Timeouts,
    appears_within: Option<String>,
    idempotency_header: Option<String>,
}

#[derive(Default, FromMeta)]
#[darling(default)]
struct Timeouts {
    create: Option<String>,
    read: Option<String>,
    update: Option<String>,
    delete: Option<String>,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(api), default)]
pub struct Api {
    pub case: Option<Case>,
    pub tag: Option<String>,
    pub content: Option<String>,
    pub untagged: bool,
}

#[derive(Clone, Copy, FromMeta)]
pub enum Case {
    #[darling(rename = "camelCase")]
    Camel,
    #[darling(rename = "PascalCase")]
    Pascal,
    #[darling(rename = "kebab-case")]
    Kebab,
    #[darling(rename = "UPPER_CASE")]
    Upper,
}

impl Api {
    pub fn spell(&self, name: &str) -> String {
        match self.case {
            None => name.to_owned(),
            Some(Case::Camel) => name.to_lower_camel_case(),
            Some(Case::Pascal) => name.to_upper_camel_case(),
            Some(Case::Kebab) => name.to_kebab_case(),
            Some(Case::Upper) => name.to_shouty_snake_case(),
        }
    }
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let api = Api::from_attributes(&input.attrs)?;
    let has_data = |data: &syn::DataEnum| data.variants.iter().any(|it| !it.fields.is_empty());
    let is_tagged = api.tag.is_some() || api.content.is_some() || api.untagged;
    match &input.data {
        _ if !input.generics.params.is_empty() => {
            Err(Error::custom("a model cannot be generic").with_span(&input.generics))
        }
        Data::Enum(data) if has_data(data) || is_tagged => enums::union(input, data, &api),
        _ if is_tagged => Err(Error::custom("only an enum has a tag").with_span(&input.ident)),
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => {
            structure(input, &data.fields, &api)
        }
        Data::Struct(data) if data.fields.len() == 1 => newtype(input, &data.fields),
        Data::Enum(data) if !data.variants.is_empty() => enums::choice(input, data, &api),
        _ => Err(
            Error::custom("a model is a struct with named fields, a newtype, or an enum")
                .with_span(&input.ident),
        ),
    }
}

/// A struct of one unnamed field is that field's value.
fn newtype(input: &DeriveInput, fields: &Fields) -> Result<TokenStream> {
    let mut attributes = input
        .attrs
        .iter()
        .chain(fields.iter().flat_map(|field| &field.attrs));
    if let Some(declared) =
        attributes.find(|it| it.path().is_ident("tf") || it.path().is_ident("api"))
    {
        return Err(
            Error::custom("declare this on the field that holds the newtype").with_span(declared),
        );
    }
    let (ident, inner) = (&input.ident, fields.iter().map(|field| &field.ty));
    Ok(quote! {
        impl ::tfwasm_sdk::Value for #ident {
            const TYPE: &'static ::tfwasm_sdk::__private::Type = <#(#inner)* as ::tfwasm_sdk::Value>::TYPE;

            fn to_json(&self) -> ::tfwasm_sdk::Json {
                ::tfwasm_sdk::Value::to_json(&self.0)
            }

            fn from_json(json: &::tfwasm_sdk::Json) -> ::tfwasm_sdk::Result<Self> {
                ::tfwasm_sdk::Value::from_json(json).map(Self)
            }
        }

        impl ::tfwasm_sdk::Key for #ident {
            type Borrowed = Self;
        }

        impl ::tfwasm_sdk::http::Segment for #ident {
            fn text(&self) -> ::core::option::Option<::std::string::String> {
                ::tfwasm_sdk::http::Segment::text(&::tfwasm_sdk::Value::to_json(self))
            }
        }
    })
}

pub fn value_impl(
    ident: &syn::Ident,
    ty: TokenStream,
    write: TokenStream,
    read: TokenStream,
) -> TokenStream {
    quote! {
        impl ::tfwasm_sdk::Value for #ident {
            const TYPE: &'static ::tfwasm_sdk::__private::Type = &::tfwasm_sdk::__private::Type::#ty;

            fn to_json(&self) -> ::tfwasm_sdk::Json {
                #write
            }

            fn from_json(json: &::tfwasm_sdk::Json) -> ::tfwasm_sdk::Result<Self> {
                ::core::result::Result::Ok(#read)
            }
        }
    }
}

/// The model's name, and the manifest's members for the struct as a whole.
fn heading(input: &DeriveInput) -> Result<(String, String)> {
    let Declared {
        name,
        deprecated,
        version,
        timeouts,
        appears_within,
        idempotency_header,
    } = Declared::from_attributes(&input.attrs)?;
    let Timeouts {
        create,
        read,
        update,
        delete,
    } = timeouts;
    let name = name.unwrap_or_else(|| input.ident.unraw().to_string().to_snake_case());
    let mut resource = tfwasm_model::Resource {
        name: name.clone(),
        description: docs(&input.attrs),
        deprecated,
        version,
        timeouts: tfwasm_model::Timeouts {
            create,
            read,
            update,
            delete,
        },
        appears_within,
        idempotency_header,
        ..Default::default()
    };
    check_manifest(json!({"resources": [resource]}))
        .map_err(|cause| Error::custom(cause).with_span(&input.ident))?;
    resource.name.clear();
    Ok((name, json!(resource).to_string()))
}

pub fn check_names(field: &Field, earlier: &[Field], all: &[Field]) -> Result<()> {
    let a = &field.attribute;
    if earlier.iter().any(|other| other.attribute.name == a.name) {
        return Err(
            Error::custom(format!("two fields are named `{}`", a.name)).with_span(field.ident)
        );
    }
    let names: Vec<_> = all
        .iter()
        .map(|field| field.attribute.name.as_str())
        .collect();
    let mut related = [&a.conflicts_with, &a.requires, &a.exactly_one_of]
        .into_iter()
        .flatten();
    match related.find(|name| !names.contains(&name.as_str())) {
        Some(name) => Err(Error::unknown_field_with_alts(name, &names).with_span(field.ident)),
        None => Ok(()),
    }
}

pub fn structure(input: &DeriveInput, fields: &Fields, api: &Api) -> Result<TokenStream> {
    let mut errors = Error::accumulator();
    let parse = |field| errors.handle(Field::parse(field, |name| api.spell(name)));
    let fields: Vec<_> = fields.iter().filter_map(parse).collect();
    errors.finish()?;
    for (index, field) in fields.iter().enumerate() {
        check_names(field, &fields[..index], &fields)?;
    }
    let (name, declared) = heading(input)?;

    // The placeholder type would hide an implicit `id`; the SDK checks the real one.
    let as_text = |field: &Field| tfwasm_model::Attribute {
        ty: tfwasm_model::Type::String,
        ..field.attribute.clone()
    };
    let key = tfwasm_model::Resource {
        attributes: fields.iter().map(as_text).collect(),
        ..Default::default()
    }
    .key();
    let rows = fields
        .iter()
        .enumerate()
        .map(|(index, field)| field.row(key.contains(&index)));
    let checks = fields.iter().map(Field::type_checks);
    let constants = fields.iter().map(constant);

    let ident = &input.ident;
    let idents: Vec<_> = fields.iter().map(|field| field.ident).collect();
    let indices = 0..fields.len();
    let object = quote!(<Self as ::tfwasm_sdk::Model>::OBJECT);
    let value = value_impl(
        ident,
        quote!(Object(#object)),
        quote!(::tfwasm_sdk::__private::write_object(#object, &mut [#(::tfwasm_sdk::Value::to_json(&self.#idents)),*])),
        quote!(Self { #(#idents: ::tfwasm_sdk::__private::read_field(json, &#object.fields[#indices])?),* }),
    );
    Ok(quote! {
        #value

        impl ::tfwasm_sdk::Model for #ident {
            const OBJECT: &'static ::tfwasm_sdk::__private::Object = &::tfwasm_sdk::__private::Object {
                id: concat!(module_path!(), "::", stringify!(#ident)),
                name: #name,
                declared: #declared,
                fields: &[#(#rows),*],
                union: ::core::option::Option::None,
            };
        }

        #[allow(dead_code)]
        impl #ident {
            #(#constants)*
        }

        #(#checks)*
    })
}

fn constant(field: &Field) -> TokenStream {
    let (visibility, ty, name) = (&field.source.vis, &field.source.ty, &field.attribute.name);
    let ident = format_ident!("{}", field.ident.unraw().to_string().to_uppercase());
    let (doc, pointer) = (format!("The attribute `{name}`."), format!("/{name}"));
    quote! {
        #[doc = #doc]
        #visibility const #ident: ::tfwasm_sdk::Attr<#ty> = ::tfwasm_sdk::Attr::new(#pointer);
    }
}
