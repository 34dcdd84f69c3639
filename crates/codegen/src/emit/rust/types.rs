//! The types as Rust has them: with its names, and with the options that only Rust has.

use std::collections::HashMap;

use anyhow::{Result, anyhow, ensure};

use super::foreign::{Foreign, is_built_in};
use super::names::{self, Fields, is_identifier};
use super::substitutes;
use crate::Options;
use crate::customise::{Finder, rename_part};
use crate::ir::{DefId, Program, Root, Shape};
use crate::lower::lower;
use crate::refusal::{Location, Refusal};
use crate::schema::Model;

/// A larger field or variant is boxed, unless the options have another limit. Nested structs multiply,
/// and some published schemas would otherwise come to megabytes.
const MAX_INLINE_BYTES: usize = 1024;

pub(crate) struct Types {
    /// With the user's own types in it, and the names of types and variants as Rust has them.
    pub(crate) program: Program,
    /// One for each of [`Program::roots`].
    pub(crate) modules: Vec<String>,
    /// By `ForeignId`.
    pub(crate) foreign: Vec<Foreign>,
    /// Those that concern only Rust.
    pub(crate) warnings: Vec<Refusal>,
    pub(crate) sorted_maps: bool,
    pub(super) wide_integers: bool,
    pub(super) max_inline_bytes: usize,
    pub(super) fields: HashMap<DefId, Fields>,
    /// The paths of those that the options add.
    pub(super) derives: HashMap<DefId, Vec<String>>,
}

/// Options become code, so each has to be what it claims.
pub(crate) fn check_options(options: &Options) -> Result<()> {
    for path in options.formats.values().chain(options.replace.values()) {
        syn::parse_str::<syn::TypePath>(path)
            .map_err(|_| anyhow!("`{path}` in the options is not the path of a Rust type"))?;
    }
    for path in options.derives_for.values().flatten().chain(&options.derives) {
        syn::parse_str::<syn::Path>(path)
            .map_err(|_| anyhow!("`{path}` in the options is not the path of a derive"))?;
    }
    for name in options.rename.values() {
        ensure!(
            is_identifier(name) && !name.starts_with('_'),
            "`{name}` in `rename` is not a name for Rust code"
        );
    }
    if let Some(name) = &options.runtime {
        ensure!(
            is_identifier(name) && name.is_ascii() && !["lib", "main"].contains(&&**name),
            "`runtime` is the name of a module, such as `runtime`, which `{name}` is not"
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

impl Types {
    /// `neutral` is `model` as it is lowered for any language, with nothing renamed.
    pub(crate) fn new(model: &Model, neutral: &Program, options: &Options) -> Result<Self> {
        let modules = names::modules(neutral);
        let finder = Finder { modules: &modules, is_lenient: options.is_for_base };
        let mut warnings = Vec::new();
        let (foreign, substitutes) =
            substitutes::chosen(model, neutral, options, finder, &mut warnings)?;
        let mut program =
            if foreign.is_empty() { neutral.clone() } else { lower(model, options, &substitutes)? };
        let derives = derives(&program, options, finder)?;
        let fields = fields(&program, options, finder)?;
        let outdated = finder.rename(&mut program, &options.rename)?;
        warnings.extend(outdated);
        names::escape(&mut program);
        let mut types = Self {
            program,
            modules,
            foreign,
            sorted_maps: options.sorted_maps,
            wide_integers: options.wide_integers,
            max_inline_bytes: options.max_inline_bytes.unwrap_or(MAX_INLINE_BYTES),
            fields,
            derives,
            warnings,
        };
        let unshared = types.unshared(options).filter(|_| options.runtime.is_some()).map(|it| {
            let reason = format!(
                "is not used, since a module that has `{}` needs a runtime of its own",
                it.path
            );
            Location::root("options").refuse("runtime", reason)
        });
        types.warnings.extend(unshared);
        Ok(types)
    }

    /// One of the user's types that keeps a module from sharing a runtime. The runtime's traits are
    /// implemented for it with the checks of this module's schema, and another module may have it too.
    pub(super) fn unshared(&self, options: &Options) -> Option<&Foreign> {
        let mut used =
            self.program.foreign.iter().map(|(id, replaced)| (&self.foreign[id.0], replaced));
        let is_format = |it: &Foreign| options.formats.values().any(|path| *path == it.path);
        let own = used.find(|(it, replaced)| {
            !is_built_in(&it.path) && (replaced.is_some() || !is_format(it))
        });
        own.map(|(it, _)| it)
    }

    pub(crate) fn module(&self, root: &Root) -> &str {
        let at = self.program.roots.iter().position(|it| it.source.file == root.source.file);
        &self.modules[at.expect("the file is one of this program")]
    }
}

fn derives(
    program: &Program,
    options: &Options,
    finder: Finder<'_>,
) -> Result<HashMap<DefId, Vec<String>>> {
    let common = &options.derives;
    let mut derives: HashMap<_, _> =
        program.definitions.keys().map(|id| (*id, common.clone())).collect();
    for (name, own) in &options.derives_for {
        if let Some(id) = finder.unless_lenient(finder.definition(program, name, "derives_for"))? {
            derives
                .entry(id)
                .or_default()
                .extend(own.iter().filter(|it| !common.contains(it)).cloned());
        }
    }
    Ok(derives)
}

fn fields(
    program: &Program,
    options: &Options,
    finder: Finder<'_>,
) -> Result<HashMap<DefId, Fields>> {
    let record =
        |id: DefId| if let Shape::Record(it) = &program[id].shape { Some(it) } else { None };
    let records = program.definitions.keys().filter_map(|id| Some((*id, Fields::of(record(*id)?))));
    let mut fields: HashMap<_, _> = records.collect();
    for (old, new) in &options.rename {
        let Some((owner, part)) = old.split_once('.') else { continue };
        // Renaming the types and variants reports an owner that is not there.
        let Ok(id) = finder.definition(program, owner, "rename") else { continue };
        let Some((record, Fields { members, maps })) = record(id).zip(fields.get_mut(&id)) else {
            continue;
        };
        let keys = record.members.iter().map(|it| Some(&*it.key));
        let parts = keys.zip(members).chain(maps.iter_mut().map(|name| (None, name)));
        finder.unless_lenient(rename_part(&program[id].name, parts.collect(), part, new))?;
    }
    Ok(fields)
}
