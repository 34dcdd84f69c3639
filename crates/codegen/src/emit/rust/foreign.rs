//! The user's own types, which the options put in place of generated ones.

use std::collections::{HashMap, HashSet};

use super::names::is_identifier;
use crate::ir::{DefId, Program, Type};
use crate::schema::NodeId;

/// One of the user's types.
#[derive(PartialEq)]
pub(crate) struct Foreign {
    pub(crate) path: String,
    /// The type arguments that `x-rust-type` gives it.
    pub(super) parameters: Vec<Parameter>,
}

#[derive(PartialEq)]
pub(super) enum Parameter {
    Plain(Type),
    /// One of `Program::named`.
    Definition(NodeId),
    Foreign(Foreign),
}

impl Foreign {
    pub(super) fn new(path: &str) -> Self {
        Self { path: path.to_owned(), parameters: Vec::new() }
    }

    /// Without its parameters.
    /// A path into another crate gets its `::`, since a module may have that name.
    pub(super) fn bare(&self) -> syn::Type {
        let mut ty: syn::TypePath = syn::parse_str(&self.path).expect("each path has been checked");
        let segments = &ty.path.segments;
        if segments.len() > 1 && is_identifier(&segments[0].ident.to_string()) {
            ty.path.leading_colon.get_or_insert_default();
        }
        ty.into()
    }
}

/// Whether the runtime reads one of the user's types already.
pub(super) fn is_built_in(path: &str) -> bool {
    const WORDS: [&str; 26] = [
        "std",
        "core",
        "primitive",
        "boxed",
        "Box",
        "string",
        "String",
        "bool",
        "u8",
        "u16",
        "u32",
        "u64",
        "i8",
        "i16",
        "i32",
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
pub(super) fn known_crate(path: &str) -> Option<(&'static str, &'static str)> {
    const VERSIONS: [(&str, &str); 4] =
        [("chrono", "0.4"), ("jiff", "0.2"), ("url", "2"), ("uuid", "1")];
    VERSIONS
        .into_iter()
        .find(|(name, _)| path.trim_start_matches("::").split("::").next() == Some(name))
}

/// The types that hold, at any depth, one of the user's that is not known to be `Eq` and `Hash`.
pub(super) fn unhashable(program: &Program, types: &[Foreign]) -> HashSet<DefId> {
    let (mut holders, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (id, definition) in &program.definitions {
        for part in definition.shape.parts().into_iter().map(Type::core) {
            if let Type::Named(part) = part {
                holders.entry(*part).or_default().push(*id);
            } else if let Type::Foreign(it) = part
                && known_crate(&types[it.0].path).is_none()
                && !is_built_in(&types[it.0].path)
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
