//! The generator from end to end.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::customise::{Finder, UnknownName};
use crate::emit::rust::{self, Emitter, TypeApi};
pub use crate::files::notice;
use crate::ir::{Check, Program, Type};
use crate::lower::Substitutes;
use crate::migration::FormerShapes;
use crate::refusal::Refusals;
use crate::sample::{Depth, Sampler};
use crate::schema::{Input, Keyword, Model};
use crate::{Location, Options, Refusal, Style, lower, reference, typify};

/// Runs `work` on a stack that fits: the generator recurses along references, and a chain of them can
/// be thousands long.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let worker =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        worker.join().map_err(|_| anyhow!("the generator panicked"))?
    })
}

/// The types that some schemas come to.
pub struct Generated {
    pub(crate) options: Options,
    pub(crate) model: Model,
    /// For any language: it has none of the user's own types.
    pub(crate) program: Program,
    pub(crate) rust: rust::Types,
    /// In that style, these are written in place of `rust`.
    pub(crate) typify: Option<typify::Types>,
}

impl Generated {
    /// Loads and lowers the schemas.
    pub fn new(input: impl Into<Input>, options: &Options) -> Result<Self> {
        let input = input.into().in_version_order();
        let error = match Self::of(&input, options) {
            Ok(generated) => return Ok(generated),
            Err(error) => error,
        };
        let Some(UnknownName { option, name, .. }) = error.downcast_ref() else {
            return Err(error);
        };
        let migrated = FormerShapes::ALL.into_iter().find_map(|shapes| {
            let mut generated = Self::of(&input, &shapes.added_to(options)?).ok()?;
            generated.model.warnings.push(shapes.warning(option, name));
            Some(generated)
        });
        migrated.ok_or(error)
    }

    fn of(input: &Input, options: &Options) -> Result<Self> {
        let options = &mut options.clone();
        let migration = options.migrate()?;
        rust::check_options(options)?;
        let mut model = Model::load(input, options)?;
        model.warnings.extend(migration);
        let directed = model.directed();
        let typed = directed.as_ref().unwrap_or(&model);
        let is_typify = options.style == Style::Typify;
        let exact = if is_typify { &options.beside_typify() } else { &*options };
        let mut program = lower::lower(typed, exact, &Substitutes::default())?;
        let rust = rust::Types::new(typed, &program, exact)?;
        // Rust's types have shown that each name is there, though some only beside the user's own types.
        Finder { modules: &rust.modules, is_lenient: true }.rename(&mut program, &exact.rename)?;
        let typify =
            is_typify.then(|| typify::lay_out(typed, options, &rust.warnings)).transpose()?;
        Ok(Self { options: options.clone(), model, program, rust, typify })
    }

    /// The keywords that have no effect where their author may expect one.
    pub fn warnings(&self) -> &[Refusal] {
        &self.model.warnings
    }

    /// The keywords that have no Rust shape, and are left to the jsonschema crate.
    pub fn library_checks(&self) -> BTreeSet<Location> {
        let locations = self.rust.program.checks().filter_map(|(_, check)| {
            let Check::Library(library) = check else { return None };
            Some(library.location.join(library.keyword))
        });
        locations.collect()
    }

    /// Refuses the keywords that need a crate other than serde and serde_json.
    pub fn ensure_serde_suffices(&self) -> Result<()> {
        const REASON: &str = "needs another crate, and this one depends on serde alone";
        let refusals = self.rust.program.checks().filter_map(|(definition, check)| {
            if let Check::Library(library) = check {
                return Some(library.location.refuse(library.keyword, REASON));
            }
            matches!(check, Check::Pattern(_) | Check::KeysMatch(_))
                .then(|| definition.location.refuse(Keyword::Pattern, REASON))
        });
        let refusals: Vec<_> = refusals.collect();
        if refusals.is_empty() { Ok(()) } else { Err(Refusals(refusals).into()) }
    }

    /// The public types that each schema file gives rise to, by the file's name.
    pub fn api(&self) -> BTreeMap<&str, Vec<TypeApi>> {
        if let Some(typify) = &self.typify {
            // Its types are all in one module.
            return BTreeMap::from([("", typify.api())]);
        }
        let files = Emitter::new(&self.rust).api().into_iter();
        files.map(|(root, types)| (root.source.name(), types)).collect()
    }

    /// Valid documents of the schema `name`, which between them use each member, variant and bound.
    pub fn samples(&self, name: &str) -> Vec<Value> {
        let root = self.program.roots.iter().find(|root| root.source.name() == name);
        let root = root.expect("the caller names a schema of its own input");
        Sampler::new(&self.program).of(&Type::Named(root.id), Depth::ALL)
    }

    /// A Markdown page for each file, and an index. `sources` is the path from them to the schemas.
    pub fn reference(&self, notice: &str, sources: &str) -> Vec<(String, String)> {
        reference::pages(&self.rust, notice, sources)
    }

    /// Two files for the `generated` folder, from which `JsonSchema` can be implemented.
    pub fn json_schemas(&self, notice: &str) -> Result<[(String, String); 2]> {
        rust::json_schemas(&self.rust.program, notice)
    }
}
