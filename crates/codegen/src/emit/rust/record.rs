//! Structs: the table that they are read, written, checked and built from.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::emitter::{Code, Emitter, Slot, literal, unboxed, validate_method};
use super::print::Table;
use super::rule::pattern;
use crate::ir::{Content, DefId, Record};
use crate::names::Scope;

impl Emitter<'_> {
    pub(super) fn record(&self, id: DefId, record: &Record) -> Code {
        let (name, slots) = (self.paths.of(id), self.slots(id, record));
        let (constructors, rules) = (self.constructors(id, record), self.rules_method(id));
        let open = record.extra.is_some().then(|| quote!(open(extra)));
        let ordered = self.keeps_order().then(|| quote!(ordered(_order)));
        let checked = rules.is_some().then(|| quote!(checked(rules)));
        let maps = record.patterned.iter().zip(self.maps(id)).map(|(map, name)| {
            let pattern = pattern(&map.pattern);
            quote!([#name: #pattern])
        });
        let rows = maps.chain(slots.iter().map(|slot| self.row(slot)));
        let mut tables = vec![Table::rows("record", quote!(#name, #open #ordered #checked), rows)];

        let optional = || {
            slots
                .iter()
                .filter(|slot| slot.member.is_optional())
                .filter_map(|slot| Some((slot, slot.ty?)))
        };
        let builders = optional().map(|(slot, ty)| {
            let (with, field, input) =
                (slot.method("with"), &slot.name, self.accepted(slot.member, ty).0);
            quote!(pub fn #with(self, #field: #input) -> Self {})
        });
        let mut methods = Scope::default();
        for (slot, prefix) in slots.iter().flat_map(|it| [(it, "with"), (it, "from")]) {
            methods.try_claim(&slot.method(prefix).to_string());
        }
        let (mut defaults, mut getters) = (Vec::new(), Vec::new());
        for (slot, ty) in optional() {
            let Some(default) = self.valid_default(slot.member) else { continue };
            let getter = format_ident!("{}", methods.claim(format!("{}_or_default", slot.stem())));
            let (field, json, ty) = (&slot.name, default.to_string(), self.qualified(ty));
            defaults.push(quote!(#getter: #ty = #field or #json;));
            getters.push(quote!(pub fn #getter(&self) -> #ty {}));
        }
        tables.extend(
            (!defaults.is_empty()).then(|| Table::rows("defaults", quote!(#name), defaults)),
        );

        let (validate, default) = (validate_method(), self.default_impl(id, record));
        Code {
            items: quote!(impl #name { #constructors #rules } #default),
            tables,
            signatures: quote!(impl #name { #(#builders)* #(#getters)* #validate }),
        }
    }

    fn row(&self, slot @ Slot { member, name, ty }: &Slot<'_>) -> TokenStream {
        let content = match (&member.content, ty) {
            (Content::Constant(value), _) => {
                let value = literal(value);
                quote!(constant(#value))
            }
            (Content::Required(_), Some(ty)) => {
                let ty = self.qualified(ty);
                quote!(required(#ty))
            }
            (Content::Optional(_), Some(ty)) => {
                let deprecated = member.deprecated.then(|| quote!(#[deprecated]));
                let boxing = unboxed(ty).map(|_| self.qualified(&quote!(Box::new))).into_iter();
                let (with, input) =
                    (slot.method("with"), self.qualified(&self.accepted(member, ty).0));
                let ty = self.qualified(ty);
                quote!(optional(#ty, #deprecated #with(#input) #(in #boxing)*))
            }
            (Content::Forbidden, _) => quote!(forbidden(rt::Never)),
            (Content::Required(_) | Content::Optional(_), None) => {
                unreachable!("a field has a type")
            }
        };
        let key = &member.key;
        quote!(#key #name: #content;)
    }
}
