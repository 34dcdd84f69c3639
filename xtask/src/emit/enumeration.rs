//! Enums of constants.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{Emitter, literal};
use crate::ir::{Constant, DefId, Type, alternatives};

impl Emitter<'_> {
    pub(super) fn enumeration(&self, id: DefId, constants: &[Constant]) -> TokenStream {
        let name = self.paths.of(id);
        let variants: Vec<_> = constants.iter().map(|it| format_ident!("{}", it.name)).collect();
        let rule = format!("must be {}", alternatives(constants.iter().map(|it| &it.value)));
        let (spelling, completion) = if self.program.is_text(&Type::Named(id)) {
            let texts = constants.iter().filter_map(|it| it.value.as_str());
            let spelling = quote! {
                /// The value as it is spelled on the wire.
                pub const fn as_str(self) -> &'static str {
                    match self { #(Self::#variants => #texts,)* }
                }
            };
            (spelling, quote!(string_enum))
        } else {
            let literals = constants.iter().map(|it| literal(&it.value));
            let spelling = quote! {
                const fn literal(self) -> rt::Literal {
                    match self { #(Self::#variants => #literals,)* }
                }
            };
            (spelling, quote!(literal_enum))
        };
        quote! {
            impl #name {
                /// Every value, in the schema's order.
                pub const ALL: &'static [Self] = &[#(Self::#variants),*];
                const RULE: &'static str = #rule;

                #spelling
            }

            rt::#completion!(#name);
        }
    }
}
