//! Generated code and its runtime as files: two folders of a crate, or one module for somebody else's.

use std::path::Path;

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::emitter::Emitter;
use super::foreign::known_crate;
use super::module::Module;
use super::modules::Embedding;
use super::print::print_tokens;
use super::runtime::Runtime;
use super::shared::Shared;
use crate::codegen::Generated;
use crate::files::Files;

/// The `generated` module of some schemas, for a program in which several have one runtime.
#[cfg(feature = "cli")]
pub(crate) struct Unit {
    /// It expects `runtime` beside it.
    pub(crate) code: String,
    /// The type of the first file.
    pub(crate) root: String,
    pub(crate) uses: super::runtime::Uses,
}

#[cfg(feature = "cli")]
impl Unit {
    pub(crate) fn new(generated: &Generated) -> Self {
        let (module, uses) = Emitter::new(&generated.rust).generated(Embedding::Inline, false);
        let program = &generated.rust.program;
        Self { code: module.contents(), root: program[program.roots[0].id].name.clone(), uses }
    }
}

/// The parts of a crate that follow from the schemas.
pub(crate) struct Sources {
    /// The folders `generated` and `runtime`.
    pub(crate) files: Files,
    /// The items of the crate's root that export what is in them.
    pub(crate) exports: String,
    /// Lines for `[dependencies]`.
    pub(crate) dependencies: Vec<String>,
}

impl Generated {
    fn modules(&self, embedding: Embedding, is_shared: bool) -> (Module, Runtime) {
        let (generated, uses) = Emitter::new(&self.rust).generated(embedding, is_shared);
        (generated, Runtime::new([&uses], &self.rust, embedding == Embedding::Beside))
    }

    /// The folders `generated` and `runtime` below `source`, for a crate that has a root of its own.
    pub fn source_files(&self, source: &str, notice: &str) -> Files {
        self.sources(source, notice).files
    }

    pub(crate) fn sources(&self, source: &str, notice: &str) -> Sources {
        let (generated, runtime) = self.modules(Embedding::Beside, false);
        let roots = self.rust.program.roots.iter();
        let schemas = roots.map(|root| (self.rust.embedded_path(root), root.source.text.clone()));
        let mut files = Files::default();
        files.add_folder(
            &format!("{source}/generated"),
            generated.files(notice).into_iter().chain(schemas),
        );
        files.add_folder(&format!("{source}/runtime"), runtime.module().files(notice));
        let exports = self.exports(&runtime, &quote!(#[rustfmt::skip]));
        Sources { files, exports, dependencies: self.dependencies(&runtime) }
    }

    /// The module `file` and any runtime that it shares, by their names in its folder; and the dependencies of
    /// the crate that gets them.
    pub(crate) fn module_files(&self, file: &Path, notice: &str) -> Result<(Files, Vec<String>)> {
        let shared = Shared::new(&self.rust, &self.options);
        let (generated, runtime) = self.modules(Embedding::Inline, shared.is_some());
        let attributes = quote!(#[rustfmt::skip] #[allow(unreachable_pub, unused_imports)]);
        let text = format!(
            "// {notice}\n\n{}\n#[rustfmt::skip]\n#[allow(dead_code)]\n{}\n#[rustfmt::skip]\n{}",
            self.exports(&runtime, &attributes),
            generated.inline(),
            shared.as_ref().map_or_else(|| runtime.module(), |it| it.import(&runtime)).inline(),
        );
        let mut files = Files::default();
        files
            .contents
            .insert(file.file_name().unwrap_or_default().to_string_lossy().into_owned(), text);
        let Some(shared) = shared else { return Ok((files, self.dependencies(&runtime))) };
        files.contents.insert(shared.file_name(file)?, format!("// {notice}\n\n{}", shared.text()));
        Ok((
            files,
            self.dependencies_of(&[&runtime, &shared.runtime], shared.formats.iter().copied()),
        ))
    }

    /// A schema's own names come first. What the runtime calls the same gets a prefix.
    fn exports(&self, runtime: &Runtime, attributes: &TokenStream) -> String {
        let program = &self.rust.program;
        let names = runtime.exports().map(|name| {
            let aliases = program.aliases.iter().map(|it| &it.name);
            let is_taken =
                program.definitions.values().map(|it| &it.name).chain(aliases).any(|it| it == name);
            let (name, other) = (format_ident!("{name}"), format_ident!("Runtime{name}"));
            if is_taken { quote!(#name as #other) } else { quote!(#name) }
        });
        print_tokens(quote! {
            #attributes pub use self::generated::*;
            #attributes pub use self::runtime::{#(#names),*};
        })
    }

    pub(crate) fn dependencies(&self, runtime: &Runtime) -> Vec<String> {
        self.dependencies_of(&[runtime], [])
    }

    /// `further` has the paths of more of the user's types than these schemas have.
    fn dependencies_of<'a>(
        &'a self,
        runtimes: &[&Runtime],
        further: impl IntoIterator<Item = &'a str>,
    ) -> Vec<String> {
        let own = &self.options.dependencies;
        let used = self.rust.program.foreign.keys().map(|id| &*self.rust.foreign[id.0].path);
        let known = used.chain(further).filter_map(known_crate).map(|(name, version)| {
            (name, format!(r#"{{ version = "{version}", features = ["serde"] }}"#))
        });
        let needed = runtimes.iter().flat_map(|it| it.dependencies()).chain(known);
        let needed = needed.filter(|(name, _)| !own.contains_key(*name));
        let mut lines: Vec<_> = needed.map(|(name, value)| format!("{name} = {value}")).collect();
        lines.extend(own.iter().map(|(name, value)| format!("{name} = {value}")));
        lines.sort();
        lines.dedup();
        lines
    }
}
