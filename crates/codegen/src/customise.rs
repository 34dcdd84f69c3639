//! Finds the types that options name, and renames types and variants. That holds for every language.
//!
//! An option that names nothing is an error, since a schema's change would otherwise switch it off
//! unnoticed. Every option goes by the names that there were before any was changed.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};

use crate::ir::{DefId, Definition, Program, Shape};
use crate::lower::is_abridged;
use crate::migration::outdated_rename;
use crate::refusal::Refusal;

/// An option names a type, a field or a variant that is not there.
#[derive(Debug, thiserror::Error)]
#[error("`{option}` names `{name}`, but {reason}")]
pub(crate) struct UnknownName {
    pub(crate) option: String,
    pub(crate) name: String,
    reason: String,
}

/// Looks types up by `Name`, or by `module::Name` where several files have the name.
#[derive(Clone, Copy)]
pub(crate) struct Finder<'a> {
    /// What options call each of [`Program::roots`].
    pub(crate) modules: &'a [String],
    /// Skips an option that names nothing. The base of a comparison may be older than what it names.
    pub(crate) is_lenient: bool,
}

impl Finder<'_> {
    pub(crate) fn unless_lenient<T>(self, found: Result<T>) -> Result<Option<T>> {
        if self.is_lenient { Ok(found.ok()) } else { found.map(Some) }
    }

    fn is_called(self, program: &Program, wanted: &str, name: &str, file: &str) -> bool {
        let full = program.unabridged.get(&(file.to_owned(), name.to_owned()));
        let is_name = |wanted: &str| is_name(wanted, name) || full.is_some_and(|it| it == wanted);
        let Some((module, own)) = wanted.split_once("::") else { return is_name(wanted) };
        let mut files = program.roots.iter().zip(self.modules);
        is_name(own) && files.any(|(root, it)| it == module && root.source.file == file)
    }

    /// The position among [`Program::aliases`].
    pub(crate) fn alias(self, program: &Program, name: &str) -> Option<usize> {
        let mut aliases = program.aliases.iter();
        aliases.position(|it| self.is_called(program, name, &it.name, &it.location.file))
    }

    /// `option` is the one that has the name.
    pub(crate) fn definition(self, program: &Program, name: &str, option: &str) -> Result<DefId> {
        let mut types = program.by_file().into_iter().flat_map(|(_, types)| types);
        if let Some((id, _)) =
            types.find(|(_, it)| self.is_called(program, name, &it.name, &it.location.file))
        {
            return Ok(id);
        }
        let public = program.definitions.values().filter(|it| !it.hidden);
        let nearest = public.min_by_key(|it| strsim::osa_distance(&it.name, name));
        let advice =
            nearest.map(|it| format!("; the nearest is `{}`", it.name)).unwrap_or_default();
        let reason = format!("no type is called that{advice}");
        bail!(UnknownName { option: option.to_owned(), name: name.to_owned(), reason })
    }

    /// Applies `rename`, but for the fields of structs, which each language names for itself. Returns
    /// a warning for each outdated entry.
    pub(crate) fn rename(
        self,
        program: &mut Program,
        names: &BTreeMap<String, String>,
    ) -> Result<Vec<Refusal>> {
        let (mut types, mut aliases, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (old, new) in names {
            let applied = match (old.split_once('.'), self.alias(program, old)) {
                (Some((owner, part)), _) => self
                    .definition(program, owner, "rename")
                    .and_then(|id| rename_variant(&mut program[id], part, new)),
                (None, Some(at)) => {
                    aliases.push((at, new));
                    Ok(())
                }
                (None, None) => {
                    self.definition(program, old, "rename").map(|id| types.push((id, new)))
                }
            };
            let is_unknown = applied.as_ref().is_err_and(|it| it.is::<UnknownName>());
            match outdated_rename(old).filter(|_| is_unknown) {
                Some(warning) => warnings.push(warning),
                None => _ = self.unless_lenient(applied)?,
            }
        }
        types.into_iter().for_each(|(id, new)| program[id].name.clone_from(new));
        aliases.into_iter().for_each(|(at, new)| program.aliases[at].name.clone_from(new));
        let names = program.definitions.values().map(|it| (&it.location.file, &it.name));
        let mut seen = HashSet::new();
        match names
            .chain(program.aliases.iter().map(|it| (&it.location.file, &it.name)))
            .find(|it| !seen.insert(*it))
        {
            Some((_, name)) => bail!("`rename` leaves two types that are called `{name}`"),
            None => Ok(warnings),
        }
    }
}

/// A language puts `_` after a name that it reserves, and an option may spell it that way.
fn is_name(wanted: &str, name: &str) -> bool {
    wanted == name || wanted.strip_suffix('_') == Some(name)
}

fn rename_variant(definition: &mut Definition, old: &str, new: &str) -> Result<()> {
    if matches!(definition.shape, Shape::Record(_)) {
        return Ok(());
    }
    rename_part(&definition.name, definition.shape.variant_names_mut(), old, new)
}

/// Renames one of the fields or variants of `owner`. Each comes with what it is called in JSON.
pub(crate) fn rename_part(
    owner: &str,
    mut parts: Vec<(Option<&str>, &mut String)>,
    old: &str,
    new: &str,
) -> Result<()> {
    ensure!(
        new != "extra" && new != "ALL" && parts.iter().all(|(_, name)| *name != new),
        "`rename` gives `{owner}` a second `{new}`"
    );
    let exact = parts.iter().position(|(key, name)| is_name(old, name) || *key == Some(old));
    let mut shortened = (0..parts.len()).filter(|at| is_abridged(old, parts[*at].1));
    let Some(at) = exact.or_else(|| shortened.next().filter(|_| shortened.next().is_none())) else {
        let reason = format!("`{owner}` has no such field or variant");
        bail!(UnknownName { option: "rename".to_owned(), name: format!("{owner}.{old}"), reason })
    };
    new.clone_into(parts[at].1);
    Ok(())
}
