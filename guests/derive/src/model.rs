//! `#[derive(Model)]`.

use darling::{Error, FromAttributes, FromMeta, Result};
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::json;
use syn::{Data, DeriveInput, Fields, ext::IdentExt};

use crate::{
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
struct Api {
    case: Option<Case>,
}

#[derive(Clone, Copy, FromMeta)]
enum Case {
    #[darling(rename = "camelCase")]
    Camel,
    #[darling(rename = "PascalCase")]
    Pascal,
    #[darling(rename = "kebab-case")]
    Kebab,
    #[darling(rename = "UPPER_CASE")]
    Upper,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(tf), default)]
struct VariantName {
    name: Option<String>,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(api), default)]
struct VariantApiName {
    name: Option<String>,
}

impl Api {
    fn spell(&self, name: &str) -> String {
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
    match &input.data {
        _ if !input.generics.params.is_empty() => {
            Err(Error::custom("a model cannot be generic").with_span(&input.generics))
        }
        Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => {
            structure(input, &data.fields, &api)
        }
        Data::Enum(data) if !data.variants.is_empty() => choice(input, data, &api),
        _ => Err(Error::custom(
            "a model is a struct with named fields, or an enum of plain variants",
        )
        .with_span(&input.ident)),
    }
}

fn value_impl(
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
        ..Default::default()
    };
    check_manifest(json!({"resources": [resource]}))
        .map_err(|cause| Error::custom(cause).with_span(&input.ident))?;
    resource.name.clear();
    Ok((name, json!(resource).to_string()))
}

fn check_names(field: &Field, earlier: &[Field], all: &[Field]) -> Result<()> {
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

fn structure(input: &DeriveInput, fields: &Fields, api: &Api) -> Result<TokenStream> {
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

fn choice(input: &DeriveInput, data: &syn::DataEnum, api: &Api) -> Result<TokenStream> {
    if let Some(stray) = input.attrs.iter().find(|a| a.path().is_ident("tf")) {
        return Err(
            Error::custom("declare this on the field that holds the enum").with_span(stray),
        );
    }
    let (mut names, mut api_names) = (Vec::new(), Vec::new());
    for variant in &data.variants {
        if !variant.fields.is_empty() {
            return Err(
                Error::custom("a variant of a model cannot hold data").with_span(&variant.ident)
            );
        }
        let name = VariantName::from_attributes(&variant.attrs)?.name;
        let name = name.unwrap_or_else(|| variant.ident.unraw().to_string().to_snake_case());
        if names.contains(&name) {
            return Err(
                Error::custom(format!("two variants are named `{name}`")).with_span(&variant.ident)
            );
        }
        let api_name = VariantApiName::from_attributes(&variant.attrs)?.name;
        api_names.push(api_name.unwrap_or_else(|| api.spell(&name)));
        names.push(name);
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let indices = 0..variants.len();
    let choices = quote!(&[#(::tfwasm_sdk::__private::Choice { name: #names, api: #api_names }),*]);
    Ok(value_impl(
        &input.ident,
        quote!(Choice(#choices)),
        quote!(::tfwasm_sdk::Json::from(match self { #(Self::#variants => #names),* })),
        quote!(match ::tfwasm_sdk::__private::read_choice(json, #choices)? {
            #(#indices => Self::#variants,)*
            _ => unreachable!(),
        }),
    ))
}
