//! Generated code as a crate of its own, or as one file for somebody else's.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::codegen::{Generated, MARK};
use crate::emit::{Embedding, Emitter, embedded_path, known_crate};
use crate::files::Files;
use crate::module::Module;
use crate::runtime::Runtime;

/// Names come from the schemas, in whatever script those were written. Only a crate can allow these.
pub(crate) const ALLOWED_LINTS: &str =
    "#![allow(confusable_idents, mixed_script_confusables, uncommon_codepoints)]";

pub(crate) fn manifest(notice: &str, name: &str, dependencies: &[String]) -> String {
    format!(
        "# {notice}\n\n[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[dependencies]\n{}\n",
        dependencies.join("\n")
    )
}

impl Generated {
    fn modules(&self, embedding: Embedding) -> (Module, Runtime) {
        let generated = Emitter::new(&self.program).generated(embedding);
        let own =
            generated.children.iter().filter(|module| module.name != "schemas").chain([&generated]);
        let is_crate = embedding == Embedding::Beside;
        let runtime = Runtime::for_code(own.map(|it| &*it.body), &self.program, is_crate);
        (generated, runtime)
    }

    /// The folders `generated` and `runtime` below `source`, for a crate that has a root of its own.
    pub fn source_files(&self, source: &str, notice: &str) -> Files {
        self.folders(source, notice).0
    }

    fn folders(&self, source: &str, notice: &str) -> (Files, Runtime) {
        let (generated, runtime) = self.modules(Embedding::Beside);
        let schemas =
            self.program.roots.iter().map(|root| (embedded_path(root), root.source.text.clone()));
        let mut files = Files::default();
        files.add_folder(
            &format!("{source}/generated"),
            generated.files(notice).into_iter().chain(schemas),
        );
        files.add_folder(&format!("{source}/runtime"), runtime.module().files(notice));
        (files, runtime)
    }

    /// The files of a crate in the folder `out`, and named after it. With `is_detached`, it is its own workspace.
    pub(crate) fn crate_files(&self, out: &Path, notice: &str, is_detached: bool) -> Result<Files> {
        let out = std::path::absolute(out)?;
        let out = out.canonicalize().unwrap_or(out);
        ensure_ours(&out)?;
        let (mut files, runtime) = self.folders("src", notice);
        let manifest = manifest(notice, &package_name(&out)?, &self.dependencies(&runtime));
        files.contents.insert(
            "Cargo.toml".to_owned(),
            manifest + if is_detached { "\n[workspace]\n" } else { "" },
        );
        let root = format!(
            "// {notice}\n\n//! Types that accept exactly the documents that their [`schemas`] do.\n\n{ALLOWED_LINTS}\n\n\
             #[rustfmt::skip]\nmod generated;\n#[rustfmt::skip]\nmod runtime;\n\n{}",
            self.exports(&runtime, "#[rustfmt::skip]")
        );
        files.contents.insert("src/lib.rs".to_owned(), root);
        Ok(files)
    }

    /// The text of a module that needs no other file, and the dependencies of the crate that gets it.
    pub(crate) fn module_file(&self, notice: &str) -> (String, Vec<String>) {
        let (generated, runtime) = self.modules(Embedding::Inline);
        let text = format!(
            "// {notice}\n\n{}\n#[rustfmt::skip]\n#[allow(dead_code)]\n{}\n#[rustfmt::skip]\n{}",
            self.exports(&runtime, "#[rustfmt::skip]\n#[allow(unreachable_pub, unused_imports)]"),
            generated.inline(),
            runtime.module().inline(),
        );
        (text, self.dependencies(&runtime))
    }

    /// A schema's own names come first. What the runtime calls the same gets a prefix.
    fn exports(&self, runtime: &Runtime, attributes: &str) -> String {
        let own = || {
            self.program
                .definitions
                .values()
                .map(|it| &it.name)
                .chain(self.program.aliases.iter().map(|it| &it.name))
        };
        let names = runtime.exports().map(|name| {
            if own().any(|it| it == name) {
                format!("    {name} as Runtime{name},\n")
            } else {
                format!("    {name},\n")
            }
        });
        format!(
            "{attributes}\npub use self::generated::*;\n{attributes}\npub use self::runtime::{{\n{}}};\n",
            names.collect::<String>()
        )
    }

    pub(crate) fn dependencies(&self, runtime: &Runtime) -> Vec<String> {
        let own = &self.options.dependencies;
        let known = self.program.foreign.keys().filter_map(|path| known_crate(path));
        let known = known.map(|(name, version)| {
            format!(r#"{name} = {{ version = "{version}", features = ["serde"] }}"#)
        });
        let mut lines: Vec<_> = runtime.dependencies().into_iter().chain(known).collect();
        lines.retain(|line| line.split(' ').next().is_some_and(|name| !own.contains_key(name)));
        lines.extend(own.iter().map(|(name, value)| format!("{name} = {value}")));
        lines.sort();
        lines.dedup();
        lines
    }
}

fn package_name(out: &Path) -> Result<String> {
    let folder = out.file_name().unwrap_or_default().to_string_lossy();
    let name = folder.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let name = name.trim_matches('-');
    ensure!(
        name.starts_with(|c: char| !c.is_ascii_digit()),
        "the package is named after the folder {}, so that name must start with a letter",
        out.display()
    );
    Ok(name.to_owned())
}

/// Whether somebody wrote the file by hand.
pub(crate) fn is_handwritten(file: &Path) -> bool {
    file.exists()
        && !fs_err::read_to_string(file)
            .is_ok_and(|text| text.lines().next().is_none_or(|line| line.contains(MARK)))
}

fn ensure_ours(out: &Path) -> Result<()> {
    let marked = ["Cargo.toml", "src/lib.rs"].map(|file| out.join(file));
    let has_folders = ["generated", "runtime"].iter().any(|it| out.join("src").join(it).exists());
    ensure!(
        !marked.iter().any(|it| is_handwritten(it))
            && (marked.iter().any(|it| it.exists()) || !has_folders),
        "{} holds a crate that was not generated, and would be overwritten; choose another folder, or write a module into it",
        out.display()
    );
    Ok(())
}
