//! Applies the options that name a type: `replace`, `rename` and derives.
//!
//! One that names nothing is an error, since a schema's change would otherwise switch it off unnoticed.
//! Only the base of a comparison skips it.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::Options;
use crate::ir::{DefId, Definition, Program, Shape};
use crate::names::is_identifier;
use crate::schema::{Model, NodeId};

/// Options become code, so each has to be what it claims.
pub(crate) fn check(options: &Options) -> Result<()> {
    for path in options.formats.values().chain(options.replace.values()) {
        syn::parse_str::<syn::TypePath>(path)
            .map_err(|_| anyhow!("`{path}` in the options is not the path of a Rust type"))?;
    }
    for name in options.rename.values() {
        ensure!(
            is_identifier(name) && !name.starts_with('_'),
            "`{name}` in `rename` is not a name for Rust code"
        );
    }
    for name in options.dependencies.keys() {
        ensure!(
            name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
            "`{name}` in `dependencies` is not the name of a crate"
        );
    }
    Ok(())
}

/// The schemas that `replace` names, going by the names that `program` gives them without it.
pub(crate) fn replaced(
    model: &Model,
    program: &Program,
    options: &Options,
) -> Result<HashMap<NodeId, String>> {
    let mut nodes = HashMap::new();
    for (name, path) in &options.replace {
        let alias = find_alias(program, name).map(|at| program.aliases[at].node);
        let label =
            || model.definitions().into_iter().find(|it| model[*it].label.as_ref() == Some(name));
        let node = match (alias.or_else(label), find(program, name, "replace")) {
            (Some(node), _) => node,
            (None, Err(_)) if options.is_for_base => continue,
            (None, id) => program[id?].node.with_context(|| {
                format!("`replace` names `{name}`, which is merged from several schemas")
            })?,
        };
        ensure!(
            model.files.iter().all(|(_, root)| *root != node),
            "`replace` names `{name}`, which is a whole file"
        );
        nodes.insert(node, path.clone());
    }
    Ok(nodes)
}

/// Every option goes by the names that there were before any was changed.
pub(crate) fn apply(program: &mut Program, options: &Options) -> Result<()> {
    let derives = |names: &[String]| -> Result<Vec<syn::Path>> {
        names
            .iter()
            .map(|name| {
                syn::parse_str(name)
                    .map_err(|_| anyhow!("`{name}` in the options is not the path of a derive"))
            })
            .collect()
    };
    let common = derives(&options.derives)?;
    program.definitions.values_mut().for_each(|it| it.derives.clone_from(&common));
    for (name, own) in &options.derives_for {
        let Some(id) = unless_base(find(program, name, "derives_for"), options)? else { continue };
        program[id].derives.extend(derives(own)?.into_iter().filter(|it| !common.contains(it)));
    }

    let (mut types, mut aliases) = (Vec::new(), Vec::new());
    for (old, new) in &options.rename {
        match (old.split_once('.'), find_alias(program, old)) {
            (Some((owner, part)), _) => {
                let id = find(program, owner, "rename");
                unless_base(id.and_then(|id| rename_part(&mut program[id], part, new)), options)?;
            }
            (None, Some(at)) => aliases.push((at, new)),
            (None, None) => {
                types.extend(unless_base(find(program, old, "rename"), options)?.zip(Some(new)))
            }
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
        None => Ok(()),
    }
}

fn unless_base<T>(found: Result<T>, options: &Options) -> Result<Option<T>> {
    if options.is_for_base { Ok(found.ok()) } else { found.map(Some) }
}

fn rename_part(definition: &mut Definition, old: &str, new: &str) -> Result<()> {
    // Each with what it is called in JSON.
    let mut parts: Vec<(Option<&str>, &mut String)> = match &mut definition.shape {
        Shape::Record(record) => {
            let maps = record.patterned.iter_mut().map(|it| (None, &mut it.name));
            record.members.iter_mut().map(|it| (Some(&*it.key), &mut it.name)).chain(maps).collect()
        }
        Shape::Enum(constants) => {
            constants.iter_mut().map(|it| (it.value.as_str(), &mut it.name)).collect()
        }
        Shape::Tagged(tagged) => {
            tagged.variants.iter_mut().map(|it| (None, &mut it.name)).collect()
        }
        Shape::Union(union) => union.variants.iter_mut().map(|it| (None, &mut it.name)).collect(),
        Shape::Newtype(_) => Vec::new(),
    };
    let owner = &definition.name;
    ensure!(
        new != "extra" && new != "ALL" && parts.iter().all(|(_, name)| *name != new),
        "`rename` gives `{owner}` a second `{new}`"
    );
    let part = parts.iter_mut().find(|(key, name)| *name == old || *key == Some(old));
    new.clone_into(
        part.with_context(|| {
            format!("`rename` names `{owner}.{old}`, but `{owner}` has no such field or variant")
        })?
        .1,
    );
    Ok(())
}

/// Whether `wanted` is the name, or `module::name` for the file's module.
fn is_called(program: &Program, wanted: &str, name: &str, file: &str) -> bool {
    match wanted.split_once("::") {
        Some((module, own)) => {
            own == name
                && program
                    .roots
                    .iter()
                    .any(|root| root.module == module && root.source.file == file)
        }
        None => wanted == name,
    }
}

fn find_alias(program: &Program, name: &str) -> Option<usize> {
    program.aliases.iter().position(|it| is_called(program, name, &it.name, &it.location.file))
}

fn find(program: &Program, name: &str, option: &str) -> Result<DefId> {
    let mut types = program.by_file().into_iter().flat_map(|(_, types)| types);
    if let Some((id, _)) =
        types.find(|(_, it)| is_called(program, name, &it.name, &it.location.file))
    {
        return Ok(id);
    }
    let nearest = program
        .definitions
        .values()
        .filter(|it| !it.hidden)
        .min_by_key(|it| strsim::osa_distance(&it.name, name));
    let advice = nearest.map(|it| format!("; the nearest is `{}`", it.name)).unwrap_or_default();
    bail!("`{option}` names `{name}`, but no type is called that{advice}")
}
