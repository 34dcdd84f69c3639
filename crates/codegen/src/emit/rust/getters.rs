//! Methods that reach a member of a tagged enum whatever its variant.

use indexmap::IndexSet;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::arm::Arm;
use super::docs::{self, doc};
use super::emitter::{Emitter, Slot, unboxed};
use super::names;
use crate::ir::{Case, Content, Shape, Tagged, Variant};
use crate::names::Scope;

impl Emitter<'_> {
    /// `arms` is there if every variant is a struct.
    pub(super) fn getters(&self, tagged: &Tagged, arms: Option<&[&Arm<'_>]>) -> TokenStream {
        let mut scope = Scope::reserving(&["validate", "clone", "into", "from", "reads_back"]);
        let tag =
            self.tag_by_enum(tagged).or_else(|| self.tag_by_text(tagged)).map(|(ty, values)| {
                let name = format_ident!(
                    "{}",
                    scope.claim(names::snake(&tagged.path[tagged.path.len() - 1]))
                );
                let docs = doc(&format!("The value of `{}`.", tagged.path.join(".")));
                quote!(#(#docs)* pub fn #name(&self) -> #ty { match self { #(#values,)* } })
            });
        let arms = arms.unwrap_or_default();
        let keys: IndexSet<_> = arms
            .iter()
            .flat_map(|arm| &arm.slots)
            .filter(|slot| slot.member.content != Content::Forbidden)
            .map(|slot| &slot.member.key)
            .collect();
        let keys = keys.into_iter().filter(|key| **key != tagged.path[0]);
        let shared: Vec<_> =
            keys.clone().filter_map(|key| getter(key, tagged, arms, &mut scope)).collect();
        let mutable = keys.filter_map(|key| mutable_getter(key, arms, &mut scope));
        quote!(#tag #(#shared)* #(#mutable)*)
    }

    fn tag_by_enum(&self, tagged: &Tagged) -> Option<(TokenStream, Vec<TokenStream>)> {
        let id = tagged.tag_type?;
        let Shape::Enum(constants) = &self.program[id].shape else { return None };
        let ty = self.paths.of(id);
        let arm = |variant: &Variant<Case>| {
            let constant =
                constants.iter().find(|it| variant.selector == Case::Is(it.value.clone()))?;
            let (variant, constant) =
                (format_ident!("{}", variant.name), format_ident!("{}", constant.name));
            Some(quote!(Self::#variant(_) => #ty::#constant))
        };
        Some((quote!(#ty), tagged.variants.iter().map(arm).collect::<Option<_>>()?))
    }

    fn tag_by_text(&self, tagged: &Tagged) -> Option<(TokenStream, Vec<TokenStream>)> {
        let arm = |variant: &Variant<Case>| {
            let name = format_ident!("{}", variant.name);
            if let Case::Is(value) = &variant.selector {
                let text = value.as_str()?;
                return Some(quote!(Self::#name(_) => #text));
            }
            let slots = self.slots(variant.ty.definition()?, self.program.record(&variant.ty)?);
            let Slot { member, name: field, .. } =
                slots.iter().find(|it| it.member.key == tagged.path[0])?;
            self.program
                .is_text(member.ty()?)
                .then(|| quote!(Self::#name(value) => value.#field.as_str()))
        };
        Some((quote!(&str), tagged.variants.iter().map(arm).collect::<Option<_>>()?))
    }
}

/// A member gets a getter if a new variant would not take it away again: all variants have it
/// with one type, or it is declared for all and those that allow it leave its type alone.
fn getter(key: &str, tagged: &Tagged, arms: &[&Arm<'_>], scope: &mut Scope) -> Option<TokenStream> {
    let slots: Vec<_> = arms.iter().filter_map(|arm| arm.slot(key)).collect();
    let first = slots.first()?;
    let rust = first.ty.filter(|ty| slots.iter().all(|slot| slot.ty == Some(ty)))?;
    let inherited =
        tagged.inherited.iter().any(|(it, ty)| it == key && first.member.ty() == Some(ty));
    if slots.len() < arms.len() && !inherited {
        return None;
    }

    let always = slots.len() == arms.len() && slots.iter().all(|slot| !slot.member.is_optional());
    let values = arms.iter().map(|arm| {
        let variant = format_ident!("{}", arm.variant.name);
        let Some(slot) = arm.slot(key) else { return quote!(Self::#variant(_) => None) };
        let field = &slot.name;
        let value = match (slot.member.is_optional(), unboxed(rust)) {
            (true, Some(_)) => quote!(value.#field.as_deref()),
            (true, None) => quote!(value.#field.as_ref()),
            (false, _) if always => quote!(&value.#field),
            (false, _) => quote!(Some(&value.#field)),
        };
        quote!(Self::#variant(value) => #value)
    });
    let ty = unboxed(rust).unwrap_or(rust);
    let ty = if always { quote!(&#ty) } else { quote!(Option<&#ty>) };
    let name = format_ident!("{}", scope.claim(first.name.to_string()));
    let docs = doc(&docs::of_member(first.member));
    Some(quote!(#(#docs)* pub fn #name(&self) -> #ty { match self { #(#values,)* } }))
}

/// For a member that is the same field in every variant.
fn mutable_getter(key: &str, arms: &[&Arm<'_>], scope: &mut Scope) -> Option<TokenStream> {
    let slots: Vec<_> = arms.iter().map(|arm| arm.slot(key)).collect::<Option<_>>()?;
    let (member, ty) = (slots[0].member, slots[0].ty?);
    if slots.iter().any(|it| it.ty != Some(ty) || it.member.is_optional() != member.is_optional()) {
        return None;
    }
    let variants = arms.iter().map(|arm| format_ident!("{}", arm.variant.name));
    let fields = slots.iter().map(|slot| &slot.name);
    let ty = if member.is_optional() { quote!(Option<#ty>) } else { quote!(#ty) };
    let name = format_ident!("{}", scope.claim(format!("{}_mut", slots[0].stem())));
    let docs = doc(&format!("The field `{}` of whichever variant this is.", slots[0].name));
    Some(quote! {
        #(#docs)*
        pub fn #name(&mut self) -> &mut #ty {
            match self { #(Self::#variants(value) => &mut value.#fields,)* }
        }
    })
}
