//! `#[function]`.

use darling::{Error, FromAttributes, FromMeta, Result, ast::NestedMeta};
use proc_macro2::TokenStream;
use quote::quote;
use serde_json::{Value as Json, json};
use syn::{
    FnArg, GenericArgument, Pat, PathArguments, ReturnType, Type, ext::IdentExt, parse_quote,
};

use crate::literal::{check_manifest, docs};

#[derive(Default, FromMeta)]
#[darling(default)]
struct Options {
    name: Option<String>,
    deprecated: Option<String>,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(tf), default)]
struct Declared {
    variadic: bool,
}

struct Parameter {
    declared: Json,
    variadic: bool,
    /// The type of one argument.
    ty: Type,
    /// The expression that passes it.
    argument: TokenStream,
}

/// The type to decode for a parameter, and whether the function takes a reference to it.
fn owned(ty: &Type) -> (Type, bool) {
    let Type::Reference(reference) = ty else {
        return (ty.clone(), false);
    };
    let owned = match &*reference.elem {
        Type::Path(path) if path.path.is_ident("str") => parse_quote!(::std::string::String),
        Type::Slice(syn::TypeSlice { elem, .. }) => parse_quote!(::std::vec::Vec<#elem>),
        other => other.clone(),
    };
    (owned, true)
}

fn vec_element(ty: &Type) -> Option<Type> {
    let Type::Path(path) = ty else { return None };
    let last = path
        .path
        .segments
        .last()
        .filter(|last| last.ident == "Vec")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(element) => Some(element.clone()),
        _ => None,
    }
}

/// Reads a parameter, and takes off the attributes that Rust would refuse there.
fn parameter(input: &mut FnArg, position: usize, last: bool) -> Result<Parameter> {
    let unnamed = Error::custom("each parameter needs a plain name").with_span(input);
    let FnArg::Typed(input) = input else {
        return Err(unnamed);
    };
    let Pat::Ident(pattern) = &*input.pat else {
        return Err(unnamed);
    };
    let Declared { variadic } = Declared::from_attributes(&input.attrs)?;
    let name = pattern.ident.unraw().to_string();
    let declared = json!({"name": name.trim_start_matches('_'), "description": docs(&input.attrs), "type": "dynamic"});
    input
        .attrs
        .retain(|a| !a.path().is_ident("doc") && !a.path().is_ident("tf"));

    let (mut ty, borrowed) = owned(&input.ty);
    let mut read = quote!(argument);
    if variadic {
        let misplaced = || {
            Error::custom("`variadic` goes on the last parameter, a Vec or a slice")
                .with_span(&input.pat)
        };
        ty = vec_element(&ty).filter(|_| last).ok_or_else(misplaced)?;
        read = quote!(variadic);
    }
    let borrow = borrowed.then(|| quote!(&));
    let argument = quote!(#borrow ::tfwasm_sdk::__private::#read::<#ty>(_arguments, #position)?);
    Ok(Parameter {
        declared,
        variadic,
        ty,
        argument,
    })
}

pub fn expand(options: TokenStream, mut item: syn::ItemFn) -> Result<TokenStream> {
    let options = Options::from_list(&NestedMeta::parse_meta_list(options)?)?;
    let count = item.sig.inputs.len();
    let inputs = item.sig.inputs.iter_mut().enumerate();
    let parameters =
        inputs.map(|(position, input)| parameter(input, position, position + 1 == count));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    let (visibility, ident) = (&item.vis, &item.sig.ident);
    let ReturnType::Type(_, returns) = &item.sig.output else {
        return Err(Error::custom("a function must return a value").with_span(ident));
    };

    let name = options.name.unwrap_or_else(|| ident.unraw().to_string());
    let declared = |variadic| {
        parameters
            .iter()
            .filter(move |p| p.variadic == variadic)
            .map(|p| &p.declared)
    };
    let declared = json!({
        "name": name,
        "description": docs(&item.attrs),
        "deprecated": options.deprecated,
        "parameters": declared(false).collect::<Vec<_>>(),
        "variadic": declared(true).next(),
        "returns": "dynamic",
    });
    check_manifest(json!({"functions": [declared]}))
        .map_err(|cause| Error::custom(cause).with_span(ident))?;
    let declared = declared.to_string();
    let types = parameters.iter().map(|parameter| &parameter.ty);
    let arguments = parameters.iter().map(|parameter| &parameter.argument);
    // Types have a namespace of their own, so one path names both the function and its description.
    Ok(quote! {
        #item

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility enum #ident {}

        impl ::tfwasm_sdk::__private::Declared for #ident {
            const FUNCTION: ::tfwasm_sdk::__private::Function = ::tfwasm_sdk::__private::Function {
                name: #name,
                declared: #declared,
                parameters: &[#(<#types as ::tfwasm_sdk::Value>::TYPE),*],
                returns: <#returns as ::tfwasm_sdk::__private::Outcome>::RETURNS,
                invoke: |_arguments| ::tfwasm_sdk::__private::Outcome::into_json(#ident(#(#arguments),*)),
            };
        }
    })
}
