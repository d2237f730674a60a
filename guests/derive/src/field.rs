//! One field's declarations.

use darling::{Error, FromAttributes, FromMeta, Result};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use serde_json::Value as Json;
use syn::{ext::IdentExt, spanned::Spanned};
use tfwasm_model::{Attribute, Block, Equal};

use crate::literal::{Bounds, Literal, Several, docs, optional};

#[derive(Default, FromAttributes)]
#[darling(attributes(tf), default)]
struct Declared {
    name: Option<String>,
    deprecated: Option<String>,
    required: bool,
    optional: bool,
    computed: bool,
    default: Option<Literal>,
    block: bool,
    group: bool,
    key: bool,
    unique: bool,
    replace: bool,
    stable: Option<bool>,
    sensitive: bool,
    write_only: bool,
    unreturned: bool,
    keep_empty: bool,
    equal: Several<Spelling>,
    canonical: Option<syn::Path>,
    one_of: Several<Literal>,
    range: Option<Bounds>,
    pattern: Option<String>,
    length: Option<Bounds>,
    conflicts_with: Several<String>,
    requires: Several<String>,
    exactly_one_of: Several<String>,
    env: Several<String>,
}

#[derive(Clone, Copy, FromMeta)]
#[darling(rename_all = "snake_case")]
enum Spelling {
    Case,
    Json,
    Trim,
    Order,
    Server,
}

#[derive(Default, FromAttributes)]
#[darling(attributes(api), default)]
struct Api {
    name: Option<String>,
    send: Option<String>,
    receive: Option<String>,
    skip: bool,
    skip_send: bool,
    skip_receive: bool,
    flatten: bool,
}

pub struct Field<'a> {
    pub ident: &'a syn::Ident,
    pub source: &'a syn::Field,
    /// With a placeholder for its type, which only the compiler knows.
    pub attribute: Attribute,
    send: Option<String>,
    receive: Option<String>,
    canonical: Option<syn::Path>,
    pub flatten: bool,
    /// Whether it stands for a variant with no data.
    unit: bool,
}

/// The last name in a type's path, such as `Option`.
fn type_name(ty: &syn::Type) -> String {
    match ty {
        syn::Type::Group(group) => type_name(&group.elem),
        syn::Type::Path(path) => path
            .path
            .segments
            .last()
            .map_or(String::new(), |s| s.ident.to_string()),
        _ => String::new(),
    }
}

/// A place in a body, written as `a.b` or as a JSON Pointer.
pub fn pointer(place: &str) -> String {
    let steps = place
        .split('.')
        .map(|step| tfwasm_model::Step::Key(step.to_owned()));
    match place.starts_with('/') {
        true => place.to_owned(),
        false => tfwasm_model::Path(steps.collect()).pointer(),
    }
}

impl Declared {
    fn into_attribute(self, name: String, source: &syn::Field) -> serde_json::Result<Attribute> {
        let block = match (self.group, self.block) {
            (true, _) => Some(Block::Group),
            (_, nested) => nested.then_some(Block::Nested),
        };
        let type_name = type_name(&source.ty);
        let repeated = ["Vec", "BTreeSet", "HashSet", "BTreeMap", "HashMap"].contains(&&*type_name);
        let may_be_left_out = type_name == "Option"
            || self.default.is_some()
            || self.group
            || (self.block && repeated);
        let inferred = !self.required && !self.optional && !self.computed;
        let spellings = self.equal.0.iter().map(|spelling| match spelling {
            Spelling::Case => Equal::Case,
            Spelling::Json => Equal::Json,
            Spelling::Trim => Equal::Trim,
            Spelling::Order => Equal::Order,
            Spelling::Server => Equal::Server,
        });
        let bounds = |bounds: Option<Bounds>| bounds.map_or(Json::Null, |bounds| bounds.0);
        Ok(Attribute {
            name,
            ty: tfwasm_model::Type::Dynamic,
            description: docs(&source.attrs),
            deprecated: self.deprecated,
            required: self.required || (inferred && !may_be_left_out),
            optional: self.optional || (inferred && may_be_left_out),
            computed: self.computed,
            default: self.default.map(|default| default.0),
            block,
            key: self.key,
            unique: self.unique,
            replace: self.replace,
            stable: self.stable,
            sensitive: self.sensitive,
            write_only: self.write_only,
            unreturned: self.unreturned,
            keep_empty: self.keep_empty,
            equal: spellings
                .chain(self.canonical.map(|_| Equal::Plugin))
                .collect(),
            one_of: self.one_of.0.into_iter().map(|choice| choice.0).collect(),
            range: serde_json::from_value(bounds(self.range))?,
            pattern: self.pattern,
            length: serde_json::from_value(bounds(self.length))?,
            conflicts_with: self.conflicts_with.0,
            requires: self.requires.0,
            exactly_one_of: self.exactly_one_of.0,
            env: self.env.0,
            ..Attribute::default()
        })
    }
}

impl<'a> Field<'a> {
    /// `api_case` gives the API's name for a field that declares none.
    pub fn parse(source: &'a syn::Field, api_case: impl Fn(&str) -> String) -> Result<Self> {
        let ident = source.ident.as_ref().expect("the struct has named fields");
        let mistake = |message: String| Error::custom(message).with_span(ident);
        let (mut tf, api) = (
            Declared::from_attributes(&source.attrs)?,
            Api::from_attributes(&source.attrs)?,
        );
        let canonical = tf.canonical.clone();
        let name = tf.name.take().unwrap_or_else(|| ident.unraw().to_string());
        let attribute = tf
            .into_attribute(name, source)
            .map_err(|cause| mistake(cause.to_string()))?;
        tfwasm_model::check_attribute(&attribute).map_err(mistake)?;

        let usual = api.name.unwrap_or_else(|| api_case(&attribute.name));
        let place = |own: Option<String>, skip: bool| {
            (!api.skip && !skip).then(|| match api.flatten {
                true => String::new(),
                false => pointer(own.as_ref().unwrap_or(&usual)),
            })
        };
        Ok(Field {
            ident,
            source,
            send: place(api.send, api.skip_send || !attribute.configurable()),
            receive: place(api.receive, api.skip_receive || attribute.write_only),
            attribute,
            canonical,
            flatten: api.flatten,
            unit: false,
        })
    }

    /// Makes the field one variant of a union.
    pub fn into_variant(mut self, api_name: String, unit: bool) -> Result<Self> {
        let a = &mut self.attribute;
        let always_set =
            a.required || a.computed || a.default.is_some() || a.block == Some(Block::Group);
        if always_set || a.key || a.write_only || a.unreturned {
            let message =
                "declare this on the field that holds the enum, or on the variant's own fields";
            return Err(Error::custom(message).with_span(self.ident));
        }
        // An empty variant is still the chosen one.
        a.keep_empty = !unit;
        a.one_of.extend(unit.then_some(true.into()));
        (self.send, self.receive, self.unit) = (Some(api_name), None, unit);
        Ok(self)
    }

    /// The field's row in the model's table.
    pub fn row(&self, key: bool) -> TokenStream {
        let (a, ty) = (&self.attribute, &self.source.ty);
        let mut declared = serde_json::to_value(a).expect("an attribute is JSON");
        declared
            .as_object_mut()
            .and_then(|members| members.remove("type"));
        let declared = declared.to_string();
        let Attribute {
            name,
            required,
            write_only,
            unreturned,
            ..
        } = a;
        let omissible = a.optional && a.default.is_none();
        let (send, receive) = (
            optional(self.send.as_ref()),
            optional(self.receive.as_ref()),
        );
        let unit = self.unit;
        let rule = |rule| quote!(|json| ::tfwasm_sdk::__private::canonical(json, #rule));
        let canonical = optional(self.canonical.as_ref().map(rule));
        let ty = quote_spanned!(ty.span()=> <#ty as ::tfwasm_sdk::Value>::TYPE);
        quote!(::tfwasm_sdk::__private::Field {
            name: #name,
            ty: #ty,
            declared: #declared,
            send: #send,
            receive: #receive,
            key: #key,
            required: #required,
            omissible: #omissible,
            write_only: #write_only,
            unreturned: #unreturned,
            unit: #unit,
            canonical: #canonical,
        })
    }
}
