//! Reading values written in attributes.

use darling::{Error, FromMeta, Result};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use serde_json::Value as Json;
use syn::{Expr, Lit, RangeLimits, UnOp};

/// Joins the lines of doc comments.
pub fn docs(attributes: &[syn::Attribute]) -> String {
    let docs = attributes.iter().filter(|a| a.path().is_ident("doc"));
    let lines: Vec<_> = docs
        .filter_map(|doc| String::from_meta(&doc.meta).ok())
        .collect();
    let lines: Vec<_> = lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect();
    lines.join("\n").trim().to_owned()
}

pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// Runs the host's check on a manifest that holds only `members`.
pub fn check_manifest(mut members: Json) -> std::result::Result<(), String> {
    members["version"] = "0".into();
    if members["name"].is_null() {
        members["name"] = "plugin".into();
    }
    let manifest = serde_json::from_value::<tfwasm_model::Manifest>(members);
    manifest.map_err(|cause| cause.to_string())?.check()
}

/// A string, number, bool, array of those, or `json!(…)`.
pub struct Literal(pub Json);

impl FromMeta for Literal {
    fn from_expr(expr: &Expr) -> Result<Self> {
        let wrong = || Error::custom("expected a literal, an array or `json!(…)`").with_span(expr);
        let parse = |text: &str| serde_json::from_str(text).map_err(|_| wrong());
        Ok(Literal(match expr {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Str(text) => text.value().into(),
                Lit::Bool(flag) => flag.value.into(),
                Lit::Int(number) => parse(number.base10_digits())?,
                Lit::Float(number) => parse(number.base10_digits())?,
                _ => return Err(wrong()),
            },
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                parse(&format!("-{}", Literal::from_expr(&unary.expr)?.0))?
            }
            Expr::Array(array) => {
                let items = array
                    .elems
                    .iter()
                    .map(|item| Ok(Literal::from_expr(item)?.0));
                items.collect::<Result<_>>()?
            }
            Expr::Macro(call) if call.mac.path.is_ident("json") => {
                parse(&call.mac.tokens.to_string())?
            }
            Expr::Group(group) => return Literal::from_expr(&group.expr),
            _ => return Err(wrong()),
        }))
    }
}

/// One value or an array of them.
pub struct Several<T>(pub Vec<T>);

impl<T> Default for Several<T> {
    fn default() -> Self {
        Several(Vec::new())
    }
}

impl<T: FromMeta> FromMeta for Several<T> {
    fn from_expr(expr: &Expr) -> Result<Self> {
        let read = |item| T::from_expr(item).map_err(|error| error.with_span(item));
        match expr {
            Expr::Array(array) => array.elems.iter().map(read).collect(),
            single => read(single).map(|item| vec![item]),
        }
        .map(Several)
    }
}

/// `1..=50`, `1..` or `..=50`, as the manifest's `min` and `max`.
pub struct Bounds(pub Json);

impl FromMeta for Bounds {
    fn from_expr(expr: &Expr) -> Result<Self> {
        let range = match expr {
            Expr::Range(range) => Some(range),
            _ => None,
        };
        let range = range
            .filter(|range| range.end.is_none() || matches!(range.limits, RangeLimits::Closed(_)))
            .ok_or_else(|| Error::custom("expected `1..=50`, `1..` or `..=50`").with_span(expr))?;
        let mut bounds = serde_json::Map::new();
        for (name, bound) in [("min", &range.start), ("max", &range.end)] {
            if let Some(bound) = bound {
                bounds.insert(name.to_owned(), Literal::from_expr(bound)?.0);
            }
        }
        Ok(Bounds(bounds.into()))
    }
}
