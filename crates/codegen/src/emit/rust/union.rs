//! Enums whose variants hold a value: what they all share, and those that have no tag.

use std::cmp::Reverse;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::emitter::{Code, Emitter, unboxed, validate_method};
use super::print::Table;
use crate::ir::{Choice, DefId, Type, Union, Variant, series};
use crate::schema::Kinds;

impl Emitter<'_> {
    pub(super) fn union(&self, id: DefId, union: &Union) -> Code {
        let name = self.paths.of(id);
        let mut variants: Vec<_> = union.variants.iter().collect();
        let choose = match &union.choice {
            Choice::ByKind => None,
            Choice::AnyOf => {
                variants.sort_by_key(|variant| self.looseness(&variant.ty));
                Some(quote!(rt::any_of))
            }
            Choice::OneOf => Some(quote!(rt::one_of)),
            Choice::If(premise) => {
                let premise = self.qualified(&self.paths.ty(premise));
                Some(quote!(rt::if_fits::<#premise, _>))
            }
        };
        let reads_back = matches!(union.choice, Choice::OneOf | Choice::If(_));
        let is_text = self.takes_every(&Type::Named(id), &Type::String);
        let mut code = self.variants(
            id,
            &union.variants,
            reads_back,
            is_text.then_some(Type::String).as_slice(),
        );
        code.add(self.conversions(id, union));
        code.tables.push(match choose {
            Some(choose) => Table::wrapped(
                "choice",
                quote!(#name, #choose),
                variants.iter().map(|it| named(it)),
            ),
            None => by_kind(name, union),
        });
        code
    }

    /// Of branches that explain a document equally well, the one that requires most comes first, and then
    /// the one that leaves the fewest members unused.
    fn looseness(&self, ty: &Type) -> (Reverse<usize>, usize) {
        self.program.record(ty).map_or((Reverse(0), 0), |record| {
            (Reverse(record.required.len()), record.members.len())
        })
    }

    /// Conversions, writing and validating. With `reads_back`, a value has to decode again to be valid.
    /// A value of a type in `decoded` does not go to its own variant, but to the one that decoding picks.
    pub(super) fn variants<S>(
        &self,
        id: DefId,
        variants: &[Variant<S>],
        reads_back: bool,
        decoded: &[Type],
    ) -> Code {
        let (name, validate) = (self.paths.of(id), validate_method());
        let (mut rows, mut conversions) = (Vec::new(), Vec::new());
        for (variant, ty) in variants.iter().zip(self.parts(id)) {
            let (own, plain) = (named(variant), unboxed(ty).unwrap_or(ty));
            if variant.ty == Type::Null {
                rows.insert(0, quote!([#own]));
            } else if !decoded.contains(&variant.ty)
                && self
                    .parts(id)
                    .iter()
                    .filter(|other| unboxed(other).unwrap_or(other) == plain)
                    .count()
                    == 1
            {
                let plain = self.qualified(plain);
                rows.push(quote!(#own <= #plain;));
                conversions.push(quote!(impl From<#plain> for #name {}));
            } else {
                rows.push(quote!(#own;));
            }
        }
        let checked = reads_back.then(|| quote!(, checked(reads_back)));
        Code {
            tables: vec![Table::wrapped("variants", quote!(#name #checked), rows)],
            signatures: quote!(impl #name { #validate } #(#conversions)*),
            ..Code::default()
        }
    }
}

fn named<S>(variant: &Variant<S>) -> TokenStream {
    let name = format_ident!("{}", variant.name);
    quote!(#name)
}

fn by_kind(name: &syn::Path, union: &Union) -> Table {
    let kinds = union.variants.iter().flat_map(|variant| variant.selector.each());
    let expected = format!("of type {}", series(kinds.map(|(name, _)| name.to_owned()), "or"));
    let rows = Kinds::ALL.each().into_iter().filter_map(|(word, kinds)| {
        let variant = union.variants.iter().find(|variant| variant.selector.intersects(kinds))?;
        let (word, variant) = (format_ident!("{word}"), named(variant));
        Some(quote!(#word: #variant,))
    });
    Table::wrapped("by_kind", quote!(#name, #expected), rows)
}
