//! Rust's rules for names.

use crate::ir::{Definition, Program, Record, Shape};
use crate::names::{self, Scope};

/// syn does not know the keyword that edition 2024 added.
pub(super) fn is_identifier(name: &str) -> bool {
    name != "gen"
        && syn::parse_str::<syn::Ident>(name).is_ok_and(|ident| ident == name)
        && !name.starts_with("r#")
}

fn escaped(name: String) -> String {
    if is_identifier(&name) { name } else { name + "_" }
}

/// The name of a field or a method.
pub(super) fn snake(text: &str) -> String {
    escaped(names::snake(text))
}

/// The module of each file.
pub(super) fn modules(program: &Program) -> Vec<String> {
    const TAKEN: [&str; 9] = [
        "rt",
        "all",
        "schemas",
        "json_schemas",
        "std",
        "serde",
        "serde_json",
        "generated",
        "runtime",
    ];
    let mut scope = Scope::reserving(&TAKEN);
    let files = program.roots.iter().map(|root| root.source.name());
    files.map(|file| scope.claim(escaped(names::ascii_snake(file)))).collect()
}

/// The names within a struct.
pub(super) struct Fields {
    /// One for each of its members.
    pub(super) members: Vec<String>,
    /// One for each of its patterns.
    pub(super) maps: Vec<String>,
}

impl Fields {
    pub(super) fn of(record: &Record) -> Self {
        let mut scope = Scope::reserving(&["extra"]);
        Self {
            members: record.members.iter().map(|it| scope.claim(snake(&it.key))).collect(),
            maps: record.patterned.iter().map(|it| scope.claim(it.word().to_owned())).collect(),
        }
    }
}

/// Puts `_` after each name of a type or a variant that Rust has another use for.
pub(super) fn escape(program: &mut Program) {
    for Definition { name, shape, .. } in program.definitions.values_mut() {
        // The name of a tuple struct is also a function, which would hide a variable or one of these.
        let hides = ["Err", "None", "Ok", "Some"].contains(&&**name)
            || !name.starts_with(char::is_uppercase);
        if name == "Self" || hides && matches!(shape, Shape::Tuple(_)) {
            name.push('_');
        }
        let variants = shape.variant_names_mut().into_iter().map(|(_, name)| name);
        variants.filter(|name| *name == "Self" || *name == "ALL").for_each(|name| name.push('_'));
    }
    program.aliases.iter_mut().filter(|it| it.name == "Self").for_each(|it| it.name.push('_'));
}
