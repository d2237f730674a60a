//! `plugin!`.

use std::collections::BTreeMap;

use darling::{Error, FromMeta, Result, ast::NestedMeta, util::SpannedValue};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use serde_json::json;
use syn::{Expr, spanned::Spanned};

use crate::literal::{Literal, Several, check_manifest, optional};

#[derive(FromMeta)]
struct Options {
    name: SpannedValue<String>,
    version: Option<String>,
    description: Option<String>,
    endpoint: Option<EndpointOption>,
    token: Option<Token>,
    hmac: Option<Hmac>,
    #[darling(default)]
    stand_ins: Several<String>,
    witness: Option<String>,
    #[darling(default)]
    wants: Wants,
    settings: Option<syn::Path>,
    login: Option<syn::Path>,
    #[darling(default)]
    resources: Several<Listed>,
    #[darling(default)]
    data_sources: Several<Listed>,
    #[darling(default)]
    ephemeral_resources: Several<Listed>,
    #[darling(default)]
    actions: Several<Listed>,
    #[darling(default)]
    functions: Several<Listed>,
}

/// `endpoint`, `endpoint(…)` or `endpoint = false`.
struct EndpointOption(Option<Endpoint>);

#[derive(Default, FromMeta)]
struct Endpoint {
    name: Option<String>,
    env: Option<String>,
    default: Option<String>,
}

#[derive(FromMeta)]
struct Token {
    header: Option<String>,
    prefix: Option<String>,
    query: Option<String>,
}

#[derive(FromMeta)]
struct Hmac {
    message: Option<String>,
    hash: Option<String>,
    encoding: Option<String>,
    key_encoding: Option<String>,
    #[darling(default)]
    headers: Templates,
    #[darling(default)]
    query: Templates,
}

/// `json!({"name": "template"})`.
#[derive(Default)]
struct Templates(BTreeMap<String, String>);

#[derive(Default, FromMeta)]
#[darling(default)]
struct Wants {
    hosts: Several<String>,
    env: Several<String>,
    read_files: bool,
    write_files: bool,
}

/// `Path` or `Path as name`.
struct Listed {
    path: syn::Path,
    name: Option<String>,
}

impl FromMeta for EndpointOption {
    fn from_word() -> Result<Self> {
        Self::from_bool(true)
    }

    fn from_bool(present: bool) -> Result<Self> {
        Ok(EndpointOption(present.then(Endpoint::default)))
    }

    fn from_list(items: &[NestedMeta]) -> Result<Self> {
        Endpoint::from_list(items).map(|endpoint| EndpointOption(Some(endpoint)))
    }
}

impl FromMeta for Templates {
    fn from_expr(expr: &Expr) -> Result<Self> {
        let templates = serde_json::from_value(Literal::from_expr(expr)?.0);
        let expected = r#"expected `json!({"name": "template"})`"#;
        templates
            .map(Templates)
            .map_err(|_| Error::custom(expected).with_span(expr))
    }
}

impl FromMeta for Listed {
    fn from_expr(expr: &Expr) -> Result<Self> {
        let Expr::Cast(cast) = expr else {
            return syn::Path::from_expr(expr).map(|path| Listed { path, name: None });
        };
        let name = cast.ty.to_token_stream().to_string();
        let name = name.trim_start_matches("r#");
        check_manifest(json!({"resources": [{"name": name}]}))
            .map_err(|cause| Error::custom(cause).with_span(&cast.ty))?;
        Ok(Listed {
            path: syn::Path::from_expr(&cast.expr)?,
            name: Some(name.to_owned()),
        })
    }
}

impl Options {
    /// The manifest's members that need no types.
    fn declared(&mut self) -> Result<String> {
        let calls_apis = [
            &self.resources,
            &self.data_sources,
            &self.ephemeral_resources,
            &self.actions,
        ];
        let usual = calls_apis
            .iter()
            .any(|listed| !listed.0.is_empty())
            .then(Endpoint::default);
        let endpoint = self.endpoint.take().map_or(usual, |written| written.0);
        let Wants {
            hosts,
            env,
            read_files,
            write_files,
        } = std::mem::take(&mut self.wants);
        let mut manifest = json!(tfwasm_model::Manifest {
            name: self.name.to_string(),
            endpoint: endpoint.map(|Endpoint { name, env, default }| tfwasm_model::Endpoint {
                name,
                env,
                default
            }),
            token: self.token.take().map(|token| tfwasm_model::Token {
                header: token.header,
                prefix: token.prefix,
                query: token.query,
            }),
            hmac: self.hmac.take().map(|hmac| tfwasm_model::Hmac {
                message: hmac.message,
                hash: hmac.hash,
                encoding: hmac.encoding,
                key_encoding: hmac.key_encoding,
                headers: hmac.headers.0,
                query: hmac.query.0,
            }),
            witness: self.witness.take(),
            wants: tfwasm_model::Wants {
                hosts: hosts.0,
                env: env.0,
                read_files,
                write_files
            },
            ..Default::default()
        });
        check_manifest(manifest.clone())
            .map_err(|cause| syn::Error::new(self.name.span(), cause))?;
        // These are checked with the settings and the login, which only the compiler knows.
        manifest["stand_ins"] = json!(self.stand_ins.0);
        Ok(manifest.to_string())
    }
}

fn resource(Listed { path, name }: &Listed) -> TokenStream {
    let name = optional(name.as_ref());
    let probe = quote!(__sdk::Probe::<#path>);
    quote_spanned!(path.span()=> {
        assert!(
            __sdk::key_fits::<#path>(),
            "`type Key` must be the type of the `key` field or `id`, or a tuple of the `key` fields' types",
        );
        __sdk::resource::<#path>(#name, #probe::VALIDATE, __sdk::Extras {
            update: #probe::UPDATE,
            plan: #probe::PLAN,
            upgrade: #probe::UPGRADE,
            import: #probe::IMPORT,
            moves: #probe::MOVE,
            list: #probe::LIST,
        })
    })
}

/// Entries made by `constructor`. `validated` gives the type that may have a `Validate` hook.
fn shapes(
    listed: &Several<Listed>,
    constructor: TokenStream,
    validated: fn(&syn::Path) -> TokenStream,
) -> TokenStream {
    let entries = listed.0.iter().map(|Listed { path, name }| {
        let (name, validated) = (optional(name.as_ref()), validated(path));
        quote_spanned!(path.span()=> __sdk::#constructor::<#path>(#name, __sdk::Probe::<#validated>::VALIDATE))
    });
    quote!(&[#(#entries),*])
}

fn function(Listed { path, name }: &Listed) -> TokenStream {
    let function = quote_spanned!(path.span()=> <#path as __sdk::Declared>::FUNCTION);
    match name {
        Some(name) => quote!(__sdk::Function { name: #name, ..#function }),
        None => function,
    }
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut options = Options::from_list(&NestedMeta::parse_meta_list(input)?)?;
    let declared = options.declared()?;
    let or_cargo = |text: Option<String>, variable: &str| {
        text.map_or(quote!(env!(#variable)), |text| quote!(#text))
    };
    let version = or_cargo(options.version, "CARGO_PKG_VERSION");
    let description = or_cargo(options.description, "CARGO_PKG_DESCRIPTION");
    let settings = options.settings.map_or(quote!(()), |path| quote!(#path));
    let login = optional(options.login);
    let resources = options.resources.0.iter().map(resource);
    let query = |path: &syn::Path| quote!(<#path as ::tfwasm_sdk::DataSource>::Query);
    let data_sources = shapes(&options.data_sources, quote!(data_source), query);
    let ephemeral = shapes(
        &options.ephemeral_resources,
        quote!(ephemeral),
        ToTokens::to_token_stream,
    );
    let actions = shapes(&options.actions, quote!(action), ToTokens::to_token_stream);
    let functions = options.functions.0.iter().map(function);
    Ok(quote! {
        /// All that this plugin offers.
        pub static PLUGIN: ::tfwasm_sdk::Plugin = {
            #[allow(unused_imports)]
            use ::tfwasm_sdk::__private::{self as __sdk, Absent as _};
            ::tfwasm_sdk::Plugin {
                parts: __sdk::Parts {
                    declared: #declared,
                    version: #version,
                    description: #description,
                    settings: <#settings as ::tfwasm_sdk::Model>::OBJECT,
                    login: #login,
                    resources: &[#(#resources),*],
                    data_sources: #data_sources,
                    ephemeral_resources: #ephemeral,
                    actions: #actions,
                    functions: &[#(#functions),*],
                },
            }
        };

        #[cfg(target_family = "wasm")]
        const _: () = {
            struct __Exports;

            impl ::tfwasm_sdk::__private::Exported for __Exports {
                const PLUGIN: &'static ::tfwasm_sdk::Plugin = &PLUGIN;
            }

            ::tfwasm_sdk::bindings::export!(__Exports with_types_in ::tfwasm_sdk::bindings);
        };
    })
}
