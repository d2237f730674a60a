//! What only the compiler can check of a field.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use serde_json::Value as Json;
use tfwasm_model::{Block, Equal};

use crate::field::Field;

impl Field<'_> {
    /// Compile-time assertions that the declarations suit the field's type.
    pub fn type_checks(&self) -> TokenStream {
        let (a, ty) = (&self.attribute, &self.source.ty);
        let textual = a
            .equal
            .iter()
            .any(|rule| matches!(rule, Equal::Case | Equal::Json | Equal::Trim));
        let left_out = a.optional && a.default.is_none() && a.block != Some(Block::Group);
        let string_default = a.default.as_ref().is_some_and(Json::is_string);
        let number_default = a.default.as_ref().is_some_and(Json::is_number);
        let checks = [
            (
                self.flatten,
                quote!(is_union()),
                "`flatten` applies to an enum with data",
            ),
            (
                a.range.is_some(),
                quote!(innermost().is_number()),
                "`range` applies to numbers",
            ),
            (
                a.pattern.is_some(),
                quote!(innermost().is_string()),
                "`pattern` applies to strings",
            ),
            (
                textual,
                quote!(innermost().is_string()),
                "this `equal` applies to strings",
            ),
            (
                a.equal.contains(&Equal::Order),
                quote!(is_list()),
                "`equal = \"order\"` applies to a Vec",
            ),
            (
                a.length.is_some(),
                quote!(has_length()),
                "`length` applies to a string or a collection",
            ),
            (
                a.key,
                quote!(is_primitive()),
                "a `key` must be a string, number or bool",
            ),
            (
                !a.env.is_empty(),
                quote!(is_primitive()),
                "`env` applies to a string, number or bool",
            ),
            (
                a.block.is_some(),
                quote!(can_be_block()),
                "a block holds a model, or a collection of models",
            ),
            (
                left_out,
                quote!(can_be_empty()),
                "make this optional field an Option, or give it a `default`",
            ),
            (
                a.optional && a.computed,
                quote!(is_nullable()),
                "make this optional and computed field an Option",
            ),
            (
                (a.computed || a.write_only || a.unreturned) && a.default.is_none(),
                quote!(has_blank()),
                "make this field an Option: it does not always have a value",
            ),
            (
                string_default,
                quote!(takes_string()),
                "the `default` does not fit the field's type",
            ),
            (
                number_default,
                quote!(takes_number()),
                "the `default` does not fit the field's type",
            ),
        ];
        let checks = checks.into_iter().filter(|(applies, ..)| *applies);
        let assert = |(_, test, message)| quote_spanned!(self.ident.span()=> const _: () = assert!(<#ty as ::tfwasm_sdk::Value>::TYPE.#test, #message););
        checks.map(assert).collect()
    }
}
