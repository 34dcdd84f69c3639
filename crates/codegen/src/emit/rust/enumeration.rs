//! Enums of constants.

use quote::{format_ident, quote};

use super::emitter::{Code, Emitter, literal};
use super::print::Table;
use crate::ir::{Constant, DefId, Type, alternatives};

/// An error that lists more values than this would bury its location.
const MAX_LISTED: usize = 40;

impl Emitter<'_> {
    pub(super) fn enumeration(&self, id: DefId, constants: &[Constant]) -> Code {
        let (name, is_text) = (self.paths.of(id), self.program.is_text(&Type::Named(id)));
        let rule = match constants.len() {
            ..=MAX_LISTED => {
                format!("must be {}", alternatives(constants.iter().map(|it| &it.value)))
            }
            count => {
                format!("must be one of the {count} values of `{}`", self.program[id].location)
            }
        };
        let values = constants.iter().map(|Constant { name, value, is_strict_integer, .. }| {
            let (name, json) = (format_ident!("{name}"), value.to_string());
            let value = match value.as_str() {
                Some(text) if is_text => quote!(#text),
                _ if *is_strict_integer => quote!(rt::Literal::Integer(#json)),
                _ => literal(value),
            };
            quote!(#name = #value,)
        });
        let table = Table::wrapped(
            if is_text { "string_enum" } else { "literal_enum" },
            quote!(#name, #rule),
            values,
        );
        let text = is_text.then(|| {
            quote! {
                impl #name { pub const fn as_str(self) -> &'static str {} }
                impl FromStr for #name {}
            }
        });
        let signatures = quote! {
            impl #name { pub const ALL: &'static [Self] = &[]; }
            impl Display for #name {}
            #text
        };
        Code { tables: vec![table], signatures, ..Code::default() }
    }
}
