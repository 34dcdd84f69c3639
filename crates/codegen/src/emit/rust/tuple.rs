//! Arrays with a type for each position, as tuple structs.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Index;

use super::docs::doc;
use super::emitter::{Code, Emitter, unboxed, validate_method};
use super::print::Table;
use crate::ir::{DefId, Tuple};

impl Emitter<'_> {
    /// The required items, then an `Option` for each of the others, then a `Vec` for the rest.
    pub(super) fn tuple_fields(&self, id: DefId, tuple: &Tuple) -> Vec<TokenStream> {
        let fields = self.parts(id).iter().enumerate().map(|(at, ty)| match tuple.items.get(at) {
            Some(_) if at < tuple.required => (format!("The item at index {at}."), quote!(#ty)),
            Some(_) => (
                format!("The item at index {at}, which needs those before it."),
                quote!(Option<#ty>),
            ),
            None => ("The further items, which need all before them.".to_owned(), quote!(Vec<#ty>)),
        });
        let fields = fields.map(|(text, ty)| {
            let docs = doc(&text);
            quote!(#(#docs)* pub #ty)
        });
        fields.collect()
    }

    pub(super) fn tuple(&self, id: DefId, tuple: &Tuple) -> Code {
        let (name, rules, length) = (self.paths.of(id), self.rules_method(id), tuple.items.len());
        let required = (0..tuple.required).map(Index::from);
        let optional = (tuple.required..length).map(Index::from);
        let rest = tuple.rest.iter().map(|_| Index::from(length));
        let checked = rules.is_some().then(|| quote!(, checked(rules)));
        let row = quote!(required(#(#required)*) optional(#(#optional)*) #(rest(#rest))*);
        let (conversions, validate, rules) =
            (self.tuple_conversions(id, tuple), validate_method(), rules.into_iter());
        Code {
            items: quote!(#(impl #name { #rules })* #conversions),
            tables: vec![Table::rows("tuple", quote!(#name #checked), [row])],
            signatures: quote!(impl #name { #validate }),
        }
    }

    /// From a Rust tuple of all the positions, and to one if there is nothing else.
    fn tuple_conversions(&self, id: DefId, tuple: &Tuple) -> TokenStream {
        let (name, stored) = (self.paths.of(id), &self.parts(id)[..tuple.items.len()]);
        let types: Vec<_> = stored.iter().map(|ty| unboxed(ty).unwrap_or(ty)).collect();
        let items: Vec<_> = (0..stored.len()).map(|at| format_ident!("item{at}")).collect();
        let fields = stored.iter().zip(&items).enumerate().map(|(at, (ty, item))| {
            let value = if unboxed(ty).is_some() { quote!(Box::new(#item)) } else { quote!(#item) };
            if at < tuple.required { value } else { quote!(Some(#value)) }
        });
        let rest = tuple.rest.is_some().then(|| quote!(Vec::new()));
        let back = (tuple.required == stored.len() && rest.is_none()).then(|| {
            let values = stored.iter().enumerate().map(|(at, ty)| {
                let (at, star) = (Index::from(at), unboxed(ty).map(|_| quote!(*)));
                quote!(#star value.#at)
            });
            quote! {
                impl From<#name> for (#(#types,)*) {
                    fn from(value: #name) -> Self { (#(#values,)*) }
                }
            }
        });
        quote! {
            impl From<(#(#types,)*)> for #name {
                fn from((#(#items,)*): (#(#types,)*)) -> Self { Self(#(#fields,)* #rest) }
            }
            #back
        }
    }
}
