//! The ways to change a list or a map that has a name.

use quote::quote;

use super::emitter::{Code, Emitter};
use super::print::Table;
use crate::ir::{Check, DefId, Newtype, Type};

impl Emitter<'_> {
    pub(super) fn collection(&self, id: DefId, newtype: &Newtype) -> Option<Code> {
        let (Type::List(item) | Type::Map(item)) = &newtype.inner else { return None };
        let (name, is_list) = (self.paths.of(id), matches!(newtype.inner, Type::List(_)));
        let (inner, item) =
            (self.qualified(&self.parts(id)[0]), self.qualified(&self.paths.ty(item)));
        let (mut abilities, mut methods) = (quote!(), quote!());
        let mut add = |ability, signatures| {
            abilities.extend(ability);
            methods.extend(signatures);
        };
        let error = quote!(rt::DecodeError);
        let update = quote! {
            pub fn try_update<R>(&mut self, change: impl FnOnce(&mut #inner) -> R) -> Result<R, #error> {}
        };
        if newtype.rules.is_empty() {
            add(quote!(plain), quote!(pub fn inner_mut(&mut self) -> &mut #inner {}));
        } else if is_list {
            add(
                quote!(checked),
                quote! {
                    pub fn try_from_iter(items: impl IntoIterator<Item = impl Into<#item>>) -> Result<Self, #error> {}
                    pub fn try_push(&mut self, item: impl Into<#item>) -> Result<(), #error> {}
                    pub fn try_remove(&mut self, index: usize) -> Result<Option<#item>, #error> {}
                    #update
                },
            );
        } else {
            add(
                quote!(checked),
                quote! {
                    pub fn try_from_iter(members: impl IntoIterator<Item = (impl Into<String>, impl Into<#item>)>) -> Result<Self, #error> {}
                    pub fn try_insert(&mut self, key: impl Into<String>, value: impl Into<#item>) -> Result<Option<#item>, #error> {}
                    pub fn try_remove(&mut self, key: &str) -> Result<Option<#item>, #error> {}
                    #update
                },
            );
        }
        let mut checks = self.program[id].shape.checks();
        let is_mutable = checks
            .all(|it| matches!(it, Check::Size(..) | Check::KeysFit(_) | Check::KeysMatch(_)));
        if is_mutable && is_list {
            add(quote!(mutable), quote!(pub fn as_mut_slice(&mut self) -> &mut [#item] {}));
        } else if is_mutable {
            add(
                quote!(mutable),
                quote! {
                    pub fn get_mut(&mut self, key: &str) -> Option<&mut #item> {}
                    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut #item> {}
                },
            );
        }
        let kind = if is_list { quote!(list) } else { quote!(map) };
        Some(Code {
            tables: vec![Table::rows(
                "collection",
                quote!(#name, #inner),
                [quote!(#kind(#item) #abilities)],
            )],
            signatures: quote!(impl #name { #methods } impl IntoIterator for #name {}),
            ..Code::default()
        })
    }
}
