//! Which of the user's types stand for which schemas: those of `formats`, `x-rust-type` and `replace`.

use anyhow::{Context, Result, ensure};

use super::extension::Extensions;
use super::foreign::Foreign;
use crate::Options;
use crate::customise::Finder;
use crate::ir::{ForeignId, Program};
use crate::lower::Substitutes;
use crate::refusal::Refusal;
use crate::schema::Model;

/// The user's types, and what each stands for. `replace` goes by the names that `neutral` has.
pub(super) fn chosen(
    model: &Model,
    neutral: &Program,
    options: &Options,
    finder: Finder<'_>,
    warnings: &mut Vec<Refusal>,
) -> Result<(Vec<Foreign>, Substitutes)> {
    let (mut types, mut substitutes) = (Vec::new(), Substitutes::default());
    let mut number = |ty: Foreign| {
        ForeignId(types.iter().position(|it| *it == ty).unwrap_or_else(|| {
            types.push(ty);
            types.len() - 1
        }))
    };
    for (format, path) in &options.formats {
        substitutes.formats.insert(format.clone(), number(Foreign::new(path)));
    }
    for found in (Extensions { model, neutral, options }).all() {
        match found {
            Ok((node, foreign)) => drop(substitutes.schemas.insert(node, number(foreign))),
            Err(warning) if !warnings.contains(&warning) => warnings.push(warning),
            Err(_) => {}
        }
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
        substitutes.schemas.insert(node, number(Foreign::new(path)));
    }
    Ok((types, substitutes))
}
