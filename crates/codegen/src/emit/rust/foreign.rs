//! The user's own types, which the options put in place of generated ones.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};

use super::names::is_identifier;
use crate::Options;
use crate::customise::Finder;
use crate::ir::{DefId, ForeignId, Program, Type};
use crate::lower::Substitutes;
use crate::schema::Model;

/// One of the user's types.
#[derive(PartialEq)]
pub(crate) struct Foreign {
    pub(crate) path: String,
}

impl Foreign {
    /// A path into another crate gets its `::`, since a module may have that name.
    pub(super) fn ty(&self) -> syn::Type {
        let mut ty: syn::TypePath = syn::parse_str(&self.path).expect("each path has been checked");
        let segments = &ty.path.segments;
        if segments.len() > 1 && is_identifier(&segments[0].ident.to_string()) {
            ty.path.leading_colon.get_or_insert_default();
        }
        ty.into()
    }
}

/// The user's types, and what each stands for. `replace` goes by the names that `neutral` has.
pub(super) fn chosen(
    model: &Model,
    neutral: &Program,
    options: &Options,
    finder: Finder<'_>,
) -> Result<(Vec<Foreign>, Substitutes)> {
    let (mut types, mut substitutes) = (Vec::new(), Substitutes::default());
    let mut number = |ty: Foreign| {
        ForeignId(types.iter().position(|it| *it == ty).unwrap_or_else(|| {
            types.push(ty);
            types.len() - 1
        }))
    };
    for (format, path) in &options.formats {
        substitutes.formats.insert(format.clone(), number(Foreign { path: path.clone() }));
    }
    for (name, path) in &options.replace {
        let alias = finder.alias(neutral, name).map(|at| neutral.aliases[at].node);
        let label =
            || model.definitions().into_iter().find(|it| model[*it].label.as_ref() == Some(name));
        let node = match (alias.or_else(label), finder.definition(neutral, name, "replace")) {
            (Some(node), _) => node,
            (None, Err(_)) if finder.is_lenient => continue,
            (None, id) => neutral[id?].node.with_context(|| {
                format!("`replace` names `{name}`, which is merged from several schemas")
            })?,
        };
        ensure!(
            model.files.iter().all(|(_, root)| *root != node),
            "`replace` names `{name}`, which is a whole file"
        );
        substitutes.schemas.insert(node, number(Foreign { path: path.clone() }));
    }
    Ok((types, substitutes))
}

/// Whether the runtime reads one of the user's types already.
pub(super) fn is_built_in(path: &str) -> bool {
    const WORDS: [&str; 22] = [
        "std",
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
