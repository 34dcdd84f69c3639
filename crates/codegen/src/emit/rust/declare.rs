//! The declarations of structs and enums.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::docs::{self, doc};
use super::emitter::{Emitter, Slot};
use crate::ir::{DefId, Record, Shape, Type};

impl Emitter<'_> {
    pub(super) fn declaration(&self, id: DefId) -> TokenStream {
        let definition = &self.program[id];
        let (name, docs, derives) =
            (format_ident!("{}", definition.name), docs::of_type(definition), self.derives(id));
        let deprecated = deprecated(definition.deprecated);
        let item = match &definition.shape {
            Shape::Record(record) => {
                let fields = self.fields(id, record);
                quote!(#[non_exhaustive] pub struct #name { #(#fields,)* })
            }
            Shape::Tuple(tuple) => {
                let fields = self.tuple_fields(id, tuple);
                quote!(pub struct #name(#(#fields),*);)
            }
            Shape::Newtype(_) => {
                let inner = &self.parts(id)[0];
                quote!(pub struct #name { inner: #inner })
            }
            shape @ (Shape::Enum(_) | Shape::Tagged(_) | Shape::Union(_)) => {
                let mut held = shape.parts().into_iter().zip(self.parts(id));
                let variants = docs::of_variants(shape).into_iter().map(|(name, text)| {
                    let (name, docs) = (format_ident!("{name}"), doc(&text));
                    let value = held
                        .next()
                        .filter(|(ty, _)| **ty != Type::Null)
                        .map(|(_, ty)| quote!((#ty)));
                    quote!(#(#docs)* #name #value)
                });
                quote!(#[non_exhaustive] pub enum #name { #(#variants,)* })
            }
        };
        quote!(#(#docs)* #deprecated #[derive(#(#derives),*)] #item)
    }

    fn fields(&self, id: DefId, record: &Record) -> Vec<TokenStream> {
        let mut fields = Vec::new();
        for Slot { member, name, ty } in self.slots(id, record) {
            let Some(ty) = ty else { continue };
            let docs = doc(&docs::of_member(member));
            let ty = if member.is_optional() { quote!(Option<#ty>) } else { quote!(#ty) };
            let deprecated = deprecated(member.deprecated);
            fields.push(quote!(#(#docs)* #deprecated pub #name: #ty));
        }
        for (map, name) in record.patterned.iter().zip(self.maps(id)) {
            let docs = doc(&format!("The other members whose keys match `{}`.", map.pattern));
            let ty = self.paths.map_of(&self.paths.ty(&map.ty));
            fields.push(quote!(#(#docs)* pub #name: #ty));
        }
        if let Some(ty) = &record.extra {
            let argument =
                Some(ty).filter(|ty| **ty != Type::Any).map(|ty| self.paths.ty(ty)).into_iter();
            fields.push(quote! {
                /// The members that the schema does not name.
                pub extra: rt::Extra #(<#argument>)*
            });
        }
        fields.extend(self.keeps_order().then(|| quote!(_order: rt::Order)));
        fields
    }

    pub(super) fn keeps_order(&self) -> bool {
        !self.types.sorted_maps
    }

    fn derives(&self, id: DefId) -> Vec<TokenStream> {
        let definition = &self.program[id];
        let mut names = match &definition.shape {
            Shape::Record(record) if record.has_default() => {
                vec!["Clone", "Debug", "Default", "PartialEq"]
            }
            Shape::Record(_) | Shape::Tuple(_) | Shape::Tagged(_) | Shape::Union(_) => {
                vec!["Clone", "Debug", "PartialEq"]
            }
            Shape::Enum(_) => {
                vec!["Clone", "Copy", "Debug", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]
            }
            Shape::Newtype(it) if it.inner == Type::Number => {
                vec!["Clone", "Copy", "PartialEq", "Eq", "PartialOrd", "Ord"]
            }
            Shape::Newtype(it) if it.inner.is_number() => {
                vec!["Clone", "Copy", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]
            }
            Shape::Newtype(it) if it.inner == Type::String => {
                vec!["Clone", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]
            }
            Shape::Newtype(_) => vec!["Clone", "PartialEq"],
        };
        if !self.unhashable.contains(&id) {
            names.extend(
                ["Eq", "Hash"].into_iter().filter(|name| !names.contains(name)).collect::<Vec<_>>(),
            );
        }
        // Every type has `Debug` in one way or another.
        let is_new = |path: &syn::Path| {
            path.segments.last().is_some_and(|last| {
                last.ident != "Debug" && !names.iter().any(|name| last.ident == name)
            })
        };
        let further = self.types.derives[&id].iter();
        let further =
            further.map(|path| syn::parse_str(path).expect("the options have been checked"));
        let further = further.filter(is_new).map(ToTokens::into_token_stream);
        names
            .iter()
            .map(|name| format_ident!("{name}").into_token_stream())
            .chain(further)
            .collect()
    }
}

pub(super) fn deprecated(is_deprecated: bool) -> Option<TokenStream> {
    is_deprecated.then(|| quote!(#[deprecated]))
}
