//! Structs: the table that they are read, written, checked and built from.

use quote::{format_ident, quote};

use super::construct::method;
use super::print::{Table, quoted};
use super::rule::pattern;
use super::{Code, Emitter, literal, one_line, unboxed, validate_method};
use crate::ir::{Content, DefId, Member, Record};
use crate::names::Scope;

/// Where a member is kept while its object is being read.
pub(super) struct Slot<'a> {
    pub(super) member: &'a Member,
    /// The Rust type of its field; none for a constant or a forbidden member.
    pub(super) ty: Option<&'a syn::Type>,
}

impl Emitter<'_> {
    pub(super) fn slots<'a>(&'a self, id: DefId, record: &'a Record) -> Vec<Slot<'a>> {
        let mut types = self.parts(id).iter();
        record
            .members
            .iter()
            .map(|member| Slot {
                member,
                ty: member.ty().map(|_| types.next().expect("each field is a part")),
            })
            .collect()
    }

    pub(super) fn record(&self, id: DefId, record: &Record) -> Code {
        let (name, slots) = (self.paths.of(id), self.slots(id, record));
        let (constructors, rules) =
            (self.constructors(id, record), self.rules_method(&self.program[id].shape));
        let flags = [
            (record.extra.is_some(), " open(extra)"),
            (self.keeps_order(), " ordered(_order)"),
            (rules.is_some(), " checked(rules)"),
        ];
        let flags: String =
            flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
        let maps = record
            .patterned
            .iter()
            .map(|it| format!("[{}: {}]", it.name, one_line(&pattern(&it.pattern))));
        let rows = maps.chain(slots.iter().map(|slot| self.row(slot)));
        let mut tables = vec![Table::rows("record", format!("{},{flags}", one_line(name)), rows)];

        let optional = || {
            slots
                .iter()
                .filter(|slot| slot.member.is_optional())
                .filter_map(|slot| Some((slot.member, slot.ty?)))
        };
        let builders = optional().map(|(member, ty)| {
            let (with, field, input) = (
                method("with", member),
                format_ident!("{}", member.name),
                self.accepted(member, ty).0,
            );
            quote!(pub fn #with(self, #field: #input) -> Self {})
        });
        let mut methods = Scope::default();
        for (member, prefix) in record.members.iter().flat_map(|it| [(it, "with"), (it, "from")]) {
            methods.try_claim(&method(prefix, member).to_string());
        }
        let (mut defaults, mut getters) = (Vec::new(), Vec::new());
        for (member, ty) in optional() {
            let Some(default) = self.valid_default(member) else { continue };
            let getter = format_ident!(
                "{}",
                methods.claim(format!("{}_or_default", member.name.trim_end_matches('_')))
            );
            defaults.push(format!(
                "{getter}: {} = {} or {};",
                self.one_line(ty),
                member.name,
                quoted(&default.to_string())
            ));
            getters.push(quote!(pub fn #getter(&self) -> #ty {}));
        }
        tables.extend(
            (!defaults.is_empty()).then(|| Table::rows("defaults", one_line(name), defaults)),
        );

        let (validate, default) = (validate_method(), self.default_impl(id, record));
        Code {
            items: quote!(impl #name { #constructors #rules } #default),
            tables,
            signatures: quote!(impl #name { #(#builders)* #(#getters)* #validate }),
        }
    }

    fn row(&self, Slot { member, ty }: &Slot<'_>) -> String {
        let content = match (&member.content, ty) {
            (Content::Constant(value), _) => format!("constant({})", one_line(&literal(value))),
            (Content::Required(_), Some(ty)) => format!("required({})", self.one_line(ty)),
            (Content::Optional(_), Some(ty)) => {
                let deprecated = if member.deprecated { "#[deprecated] " } else { "" };
                let boxing = unboxed(ty)
                    .map(|_| format!(" in {}", self.one_line(&quote!(Box::new))))
                    .unwrap_or_default();
                let (with, input) =
                    (method("with", member), self.one_line(&self.accepted(member, ty).0));
                format!("optional({}, {deprecated}{with}({input}){boxing})", self.one_line(ty))
            }
            (Content::Forbidden, _) => "forbidden(rt::Never)".to_owned(),
            (Content::Required(_) | Content::Optional(_), None) => {
                unreachable!("a field has a type")
            }
        };
        format!("{} {}: {content};", quoted(&member.key), member.name)
    }
}
