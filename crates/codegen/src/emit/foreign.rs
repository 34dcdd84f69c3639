//! The user's own types, which the options put in place of generated ones.

use std::collections::{HashMap, HashSet};

use crate::ir::{DefId, Program, Type};

/// One of the user's types. A path into another crate gets its `::`, since a module may have that name.
pub(super) fn path(path: &str) -> syn::Type {
    let is_crate =
        path.split_once("::").is_some_and(|(first, _)| crate::names::is_identifier(first));
    let path = format!("{}{path}", if is_crate { "::" } else { "" });
    syn::Type::Path(syn::parse_str(&path).expect("the paths in the options have been checked"))
}

/// Whether the runtime reads one of the user's types already.
pub(super) fn is_built_in(path: &str) -> bool {
    const WORDS: [&str; 16] = [
        "std",
        "string",
        "String",
        "bool",
        "u64",
        "i64",
        "serde_json",
        "Value",
        "vec",
        "Vec",
        "option",
        "Option",
        "collections",
        "BTreeMap",
        "num",
        "NonZeroU64",
    ];
    path.split(|c: char| !c.is_alphanumeric() && c != '_')
        .all(|word| word.is_empty() || WORDS.contains(&word))
}

/// The dependency for a type of a crate that `format` is often mapped to. They are all `Eq` and `Hash`.
pub(crate) fn known_crate(path: &str) -> Option<(&'static str, &'static str)> {
    const VERSIONS: [(&str, &str); 4] =
        [("chrono", "0.4"), ("jiff", "0.2"), ("url", "2"), ("uuid", "1")];
    VERSIONS
        .into_iter()
        .find(|(name, _)| path.trim_start_matches("::").split("::").next() == Some(name))
}

/// The types that hold, at any depth, one of the user's that is not known to be `Eq` and `Hash`.
pub(super) fn unhashable(program: &Program) -> HashSet<DefId> {
    let (mut holders, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (id, definition) in &program.definitions {
        for part in definition.shape.parts().into_iter().map(Type::core) {
            if let Type::Named(part) = part {
                holders.entry(*part).or_default().push(*id);
            } else if matches!(part, Type::Foreign(path) if known_crate(path).is_none() && !is_built_in(path))
            {
                pending.push(*id);
            }
        }
    }
    let mut found = HashSet::new();
    while let Some(id) = pending.pop() {
        pending.extend(holders.remove(&id).unwrap_or_default());
        found.insert(id);
    }
    found
}
