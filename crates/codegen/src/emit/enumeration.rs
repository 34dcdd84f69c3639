//! Enums of constants.

use quote::quote;

use super::print::{Table, quoted};
use super::{Code, Emitter, literal, spell};
use crate::ir::{Constant, DefId, Type, alternatives};

/// An error that lists more values than this would bury its place.
const MAX_LISTED: usize = 40;

impl Emitter<'_> {
    pub(super) fn enumeration(&self, id: DefId, constants: &[Constant]) -> Code {
        let (name, is_text) = (self.paths.of(id), self.program.is_text(&Type::Named(id)));
        let rule = match constants.len() {
            ..=MAX_LISTED => {
                format!("must be {}", alternatives(constants.iter().map(|it| &it.value)))
            }
            count => format!("must be one of the {count} values of `{}`", self.program[id].place),
        };
        let values = constants.iter().map(|Constant { name, value, by_spelling, .. }| match value
            .as_str()
        {
            Some(text) if is_text => format!("{name} = {},", quoted(text)),
            _ if *by_spelling => {
                format!("{name} = rt::Literal::Integer({}),", quoted(&value.to_string()))
            }
            _ => format!("{name} = {},", spell(&literal(value))),
        });
        let table = Table::words(
            if is_text { "string_enum" } else { "literal_enum" },
            format!("{}, {}", spell(name), quoted(&rule)),
            values,
        );
        let promised =
            is_text.then(|| quote!(impl #name { pub const fn as_str(self) -> &'static str {} }));
        Code { tables: vec![table], promised: promised.unwrap_or_default(), ..Code::default() }
    }
}
