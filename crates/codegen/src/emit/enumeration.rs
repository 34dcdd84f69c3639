//! Enums of constants.

use quote::quote;

use super::print::{Table, quoted};
use super::{Code, Emitter, literal, one_line};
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
            match value.as_str() {
                Some(text) if is_text => format!("{name} = {},", quoted(text)),
                _ if *is_strict_integer => {
                    format!("{name} = rt::Literal::Integer({}),", quoted(&value.to_string()))
                }
                _ => format!("{name} = {},", one_line(&literal(value))),
            }
        });
        let table = Table::wrapped(
            if is_text { "string_enum" } else { "literal_enum" },
            format!("{}, {}", one_line(name), quoted(&rule)),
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
