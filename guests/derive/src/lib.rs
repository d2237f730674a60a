//! The macros of `tfwasm-sdk`, which re-exports them. Depend on that crate.

mod enums;
mod field;
mod function;
mod literal;
mod model;
mod plugin;
mod type_checks;

use proc_macro::TokenStream;
use quote::quote;

fn emit(expanded: darling::Result<proc_macro2::TokenStream>) -> TokenStream {
    expanded.unwrap_or_else(darling::Error::write_errors).into()
}

/// Makes a struct's fields attributes, a newtype its inner value, a unit enum a choice of strings, or
/// an enum with data an object of which exactly one attribute is set. Doc comments become
/// descriptions. `#[tf(…)]` says what Terraform sees and `#[api(…)]` what the API does; both are
/// listed in `docs/declarations.md`.
#[proc_macro_derive(Model, attributes(tf, api))]
pub fn derive_model(input: TokenStream) -> TokenStream {
    emit(model::expand(&syn::parse_macro_input!(input)))
}

/// Makes a Rust function a Terraform function, to be listed in `plugin!`.
///
/// It returns a value or a `Result`. An `Option` parameter accepts null, and a `Json` one any type.
/// `#[tf(variadic)]` on a last `Vec` or slice parameter takes the remaining arguments. Doc comments,
/// on parameters too, become descriptions. The macro takes `name = "…"` and `deprecated = "…"`.
#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    let item = syn::parse_macro_input!(item);
    emit(function::expand(options.into(), item))
}

/// Names the plugin, lists what it offers and exports it. It defines `PLUGIN`, for native tests.
///
/// `resources`, `data_sources`, `ephemeral_resources`, `actions` and `functions` are lists, in which
/// `Type as other_name` renames. The other options are in `docs/declarations.md`.
#[proc_macro]
pub fn plugin(input: TokenStream) -> TokenStream {
    emit(plugin::expand(input.into()))
}

/// Generates the SDK's bindings from the WIT that `tfwasm-model` carries.
#[doc(hidden)]
#[proc_macro]
pub fn bindings(_: TokenStream) -> TokenStream {
    let wit = tfwasm_model::WIT;
    quote!(::wit_bindgen::generate!({ inline: #wit, world: "plugin", pub_export_macro: true });)
        .into()
}
