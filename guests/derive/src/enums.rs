//! `#[derive(Model)]` on an enum: a choice of strings, or with data, a union.

use darling::{Error, FromAttributes, Result};
use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{DataEnum, DeriveInput, Fields, Variant, ext::IdentExt, parse_quote};

use crate::{
    field::{Field, pointer},
    literal::optional,
    model::{Api, Case, check_names, structure, value_impl},
};

#[derive(Default, FromAttributes)]
#[darling(attributes(tf), default)]
struct VariantName {
    name: Option<String>,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(api), default)]
struct VariantApi {
    name: Option<String>,
    /// Of its fields.
    case: Option<Case>,
}

fn refuse_declarations(input: &DeriveInput) -> Result<()> {
    match input.attrs.iter().find(|a| a.path().is_ident("tf")) {
        Some(stray) => {
            Err(Error::custom("declare this on the field that holds the enum").with_span(stray))
        }
        None => Ok(()),
    }
}

fn snake_case(variant: &Variant) -> String {
    variant.ident.unraw().to_string().to_snake_case()
}

fn api_name(variant: &Variant, name: &str, api: &Api) -> Result<String> {
    let own = VariantApi::from_attributes(&variant.attrs)?.name;
    Ok(own.unwrap_or_else(|| api.spell(name)))
}

pub fn choice(input: &DeriveInput, data: &DataEnum, api: &Api) -> Result<TokenStream> {
    refuse_declarations(input)?;
    let (mut names, mut api_names) = (Vec::new(), Vec::new());
    for variant in &data.variants {
        let name = VariantName::from_attributes(&variant.attrs)?.name;
        let name = name.unwrap_or_else(|| snake_case(variant));
        if names.contains(&name) {
            return Err(
                Error::custom(format!("two variants are named `{name}`")).with_span(&variant.ident)
            );
        }
        api_names.push(api_name(variant, &name, api)?);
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

/// What a variant holds, and the code that moves it to and from JSON.
struct Shape {
    ty: syn::Type,
    /// The hidden struct, if the variant has named fields.
    items: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

fn shape(variant: &Variant, position: usize) -> Result<Shape> {
    let ident = &variant.ident;
    let arm = |pattern: TokenStream, data: TokenStream| quote!(Self::#ident #pattern => (#position, #data));
    let read = quote!(::tfwasm_sdk::__private::read_field(json, &OBJECT.fields[#position])?);
    Ok(match &variant.fields {
        fields if fields.is_empty() => Shape {
            ty: parse_quote!(bool),
            items: quote!(),
            write: arm(quote!({}), quote!(::tfwasm_sdk::Json::Bool(true))),
            read: quote!(Self::#ident {}),
        },
        Fields::Named(fields) => {
            let hidden = format_ident!("__{}", ident.unraw());
            let input: DeriveInput = parse_quote!(#[tf(name = "variant")] struct #hidden #fields);
            let api = Api {
                case: VariantApi::from_attributes(&variant.attrs)?.case,
                ..Api::default()
            };
            let model = structure(&input, &variant.fields, &api)?;
            let names: Vec<_> = fields.named.iter().map(|field| &field.ident).collect();
            let types = fields.named.iter().map(|field| &field.ty);
            let data = quote!(::tfwasm_sdk::__private::write_object(
                <#hidden as ::tfwasm_sdk::Model>::OBJECT,
                &mut [#(::tfwasm_sdk::Value::to_json(#names)),*],
            ));
            Shape {
                ty: parse_quote!(#hidden),
                items: quote!(struct #hidden { #(#names: #types),* } #model),
                write: arm(quote!({ #(#names),* }), data),
                read: quote!({
                    let data: #hidden = #read;
                    Self::#ident { #(#names: data.#names),* }
                }),
            }
        }
        Fields::Unnamed(fields) if fields.unnamed.len() == 1 => Shape {
            ty: fields.unnamed[0].ty.clone(),
            items: quote!(),
            write: arm(quote!((data)), quote!(::tfwasm_sdk::Value::to_json(data))),
            read: quote!(Self::#ident(#read)),
        },
        _ => return Err(Error::custom("give this variant's fields names").with_span(ident)),
    })
}

/// The optional field that stands for a variant.
fn as_field(variant: &Variant, ty: &syn::Type) -> syn::Field {
    let attributes = variant.attrs.iter().filter(|a| !a.path().is_ident("api"));
    let mut field: syn::Field = parse_quote!(#(#attributes)* variant: ::core::option::Option<#ty>);
    field.ident = Some(syn::Ident::new(&snake_case(variant), variant.ident.span()));
    field
}

fn tagging(input: &DeriveInput, api: &Api) -> Result<TokenStream> {
    let mistake = |message| Err(Error::custom(message).with_span(&input.ident));
    let content = optional(api.content.as_deref().map(pointer));
    match (api.tag.as_deref().map(pointer), api.untagged) {
        (Some(_), true) => mistake("`tag` and `untagged` do not go together"),
        (Some(tag), false) => Ok(quote!(Tag { tag: #tag, content: #content })),
        (None, _) if api.content.is_some() => mistake("`content` needs a `tag`"),
        (None, true) => Ok(quote!(Untagged)),
        (None, false) => Ok(quote!(External)),
    }
}

/// Compile-time assertions that a variant's data suits a union with this tagging.
fn data_checks(variant: &Variant, ty: &syn::Type, api: &Api) -> TokenStream {
    let ty = quote!(<#ty as ::tfwasm_sdk::Value>::TYPE);
    let shares_the_tags = api.tag.is_some() && api.content.is_none() && !variant.fields.is_empty();
    quote_spanned!(variant.ident.span()=> const _: () = {
        assert!(!#ty.is_nullable(), "a variant cannot hold an Option; add a variant with no data");
        assert!(!#shares_the_tags || #ty.has_members(), "beside a `tag`, a variant holds a struct; for other data, add `content`");
    };)
}

pub fn union(input: &DeriveInput, data: &DataEnum, api: &Api) -> Result<TokenStream> {
    refuse_declarations(input)?;
    let tagging = tagging(input, api)?;
    if data.variants.len() < 2 {
        return Err(Error::custom("use a struct, or add a second variant").with_span(&input.ident));
    }
    let variants = || data.variants.iter();
    let shapes = variants().enumerate().map(|(at, it)| shape(it, at));
    let shapes = shapes.collect::<Result<Vec<_>>>()?;
    let with_types = || variants().zip(shapes.iter().map(|shape| &shape.ty));
    let sources: Vec<_> = with_types().map(|(it, ty)| as_field(it, ty)).collect();
    let mut fields = Vec::new();
    for (variant, source) in variants().zip(&sources) {
        let field = Field::parse(source, str::to_owned)?;
        let api_name = api_name(variant, &field.attribute.name, api)?;
        fields.push(field.into_variant(api_name, variant.fields.is_empty())?);
    }
    let names: Vec<_> = fields.iter().map(|it| it.attribute.name.clone()).collect();
    for index in 0..fields.len() {
        check_names(&fields[index], &fields[..index], &fields)?;
        fields[index].attribute.exactly_one_of = [&names[..index], &names[index + 1..]].concat();
    }

    let ident = &input.ident;
    let rows = fields.iter().map(|field| field.row(false));
    let checks = fields.iter().map(Field::type_checks);
    let checks = checks.chain(with_types().map(|(it, ty)| data_checks(it, ty, api)));
    let items = shapes.iter().map(|shape| &shape.items);
    let writes = shapes.iter().map(|shape| &shape.write);
    let (positions, reads) = (0..shapes.len(), shapes.iter().map(|shape| &shape.read));
    let value = value_impl(
        ident,
        quote!(Object(OBJECT)),
        quote! {
            let (position, data) = match self { #(#writes),* };
            ::tfwasm_sdk::__private::write_variant(OBJECT, position, data)
        },
        quote!(match ::tfwasm_sdk::__private::read_variant(json, OBJECT)? {
            #(#positions => #reads,)*
            _ => unreachable!(),
        }),
    );
    Ok(quote! {
        const _: () = {
            const OBJECT: &::tfwasm_sdk::__private::Object = &::tfwasm_sdk::__private::Object {
                id: concat!(module_path!(), "::", stringify!(#ident)),
                name: "",
                declared: "{}",
                fields: &[#(#rows),*],
                union: ::core::option::Option::Some(::tfwasm_sdk::__private::Tagging::#tagging),
            };

            #(#items)*
            #value
            #(#checks)*
        };
    })
}
