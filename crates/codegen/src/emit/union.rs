//! Enums whose variants hold a value: what they all share, and those that have no tag.

use std::cmp::Reverse;

use quote::quote;

use super::print::{Table, quoted};
use super::{Code, Emitter, one_line, unboxed, validate_method};
use crate::ir::{Choice, DefId, Type, Union, Variant, series};
use crate::schema::Kinds;

impl Emitter<'_> {
    pub(super) fn union(&self, id: DefId, union: &Union) -> Code {
        let name = one_line(self.paths.of(id));
        let mut variants: Vec<_> = union.variants.iter().collect();
        let choose = match &union.choice {
            Choice::ByKind => None,
            Choice::AnyOf => {
                variants.sort_by_key(|variant| self.looseness(&variant.ty));
                Some("rt::any_of".to_owned())
            }
            Choice::OneOf => Some("rt::one_of".to_owned()),
            Choice::If(premise) => {
                Some(format!("rt::if_fits::<{}, _>", self.one_line(&self.paths.ty(premise))))
            }
        };
        let mut code = self.variants(
            id,
            &union.variants,
            matches!(union.choice, Choice::OneOf | Choice::If(_)),
        );
        code.tables.push(match choose {
            Some(choose) => Table::wrapped(
                "choice",
                format!("{name}, {choose}"),
                variants.iter().map(|it| it.name.clone()),
            ),
            None => by_kind(&name, union),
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
    pub(super) fn variants<S>(&self, id: DefId, variants: &[Variant<S>], reads_back: bool) -> Code {
        let (name, validate) = (self.paths.of(id), validate_method());
        let (mut rows, mut conversions) = (Vec::new(), Vec::new());
        for (variant, ty) in variants.iter().zip(self.parts(id)) {
            let plain = unboxed(ty).unwrap_or(ty);
            if variant.ty == Type::Null {
                rows.insert(0, format!("[{}]", variant.name));
            } else if self
                .parts(id)
                .iter()
                .filter(|other| unboxed(other).unwrap_or(other) == plain)
                .count()
                == 1
            {
                rows.push(format!("{} <= {};", variant.name, self.one_line(plain)));
                conversions.push(quote!(impl From<#plain> for #name {}));
            } else {
                rows.push(format!("{};", variant.name));
            }
        }
        let head = one_line(name) + if reads_back { ", checked(reads_back)" } else { "" };
        Code {
            tables: vec![Table::wrapped("variants", head, rows)],
            signatures: quote!(impl #name { #validate } #(#conversions)*),
            ..Code::default()
        }
    }
}

fn by_kind(name: &str, union: &Union) -> Table {
    let kinds = union.variants.iter().flat_map(|variant| variant.selector.each());
    let expected = format!("of type {}", series(kinds.map(|(name, _)| name.to_owned()), "or"));
    let rows = Kinds::ALL.each().into_iter().filter_map(|(word, kinds)| {
        Some(format!(
            "{word}: {},",
            union.variants.iter().find(|variant| variant.selector.intersects(kinds))?.name
        ))
    });
    Table::wrapped("by_kind", format!("{name}, {}", quoted(&expected)), rows)
}
