//! The generator as a library.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::codegen::{Generated, notice, on_deep_stack};
use crate::emit::{python, typescript};
use crate::files::{Files, Package};
use crate::package::crate_files;
use crate::schema::Input;
use crate::{Drift, Error, Location, Options, Refusal};

/// Where generated code goes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Output {
    /// A crate in this folder, and named after it.
    Crate(PathBuf),
    /// This one file, as a module of an existing crate.
    Module(PathBuf),
    /// TypeScript in this folder: `index.ts`, and the runtime that it imports.
    TypeScript(PathBuf),
    /// A Python package in this folder.
    Python(PathBuf),
}

/// Generated files that have not been written yet.
pub struct Code {
    /// The folder that the paths of the files start from.
    pub(crate) root: PathBuf,
    pub(crate) files: Files,
    pub(crate) dependencies: Vec<String>,
    pub(crate) warnings: Vec<Refusal>,
    pub(crate) library_checks: Vec<Location>,
    pub(crate) unenforced: Vec<Location>,
}

/// Generates types from a schema file, or from the schemas of a folder. Nothing is fetched or written.
///
/// # Errors
///
/// If a schema or an option can't be used, or `output` is a crate that somebody started by hand.
pub fn generate(
    schemas: impl AsRef<Path>,
    output: &Output,
    options: &Options,
) -> Result<Code, Error> {
    let schemas = schemas.as_ref();
    let work = || {
        Code::new(
            &Generated::new(Input::required(schemas)?, options)?,
            output,
            &notice(env!("CARGO_PKG_NAME")),
            false,
        )
    };
    on_deep_stack(work).map_err(Error)
}

/// For a build script: writes a module to the file `name` in `OUT_DIR`, passes warnings on to Cargo, and
/// has it run the script again when a schema changes.
///
/// # Errors
///
/// As for [`generate`], and if it is not called from a build script.
pub fn build(schemas: impl AsRef<Path>, name: &str, options: &Options) -> Result<(), Error> {
    let folder = std::env::var_os("OUT_DIR")
        .context("OUT_DIR is not set; call this from build.rs")
        .map_err(Error)?;
    // The whole folder, since a schema may refer to its neighbours.
    let (watched, only) = crate::schema::split(schemas.as_ref()).map_err(Error)?;
    let watched =
        if only.is_some() && watched == Path::new(".") { schemas.as_ref() } else { &watched };
    for path in options.map.values().map(PathBuf::as_path).chain([watched]) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let code = generate(&schemas, &Output::Module(Path::new(&folder).join(name)), options)?;
    for warning in code.warnings() {
        println!("cargo::warning={}", warning.to_string().replace(['\n', '\r'], " "));
    }
    code.write().map(drop)
}

impl Code {
    pub(crate) fn new(
        generated: &Generated,
        output: &Output,
        notice: &str,
        is_detached: bool,
    ) -> Result<Self> {
        let typify = generated.typify.as_ref();
        let (root, files, dependencies) = match (output, typify) {
            (Output::Crate(folder), _) => {
                let sources = typify
                    .map_or_else(|| generated.sources("src", notice), |it| it.sources(notice));
                (folder.clone(), crate_files(sources, folder, is_detached)?, Vec::new())
            }
            (Output::Module(file), None) => {
                module_name(file)?;
                let (files, dependencies) = generated.module_files(file, notice)?;
                (file.with_file_name(""), files, dependencies)
            }
            (Output::Module(file), Some(types)) => {
                let contents = [(module_name(file)?, types.module(notice))].into();
                (
                    file.with_file_name(""),
                    Files { contents, ..Files::default() },
                    types.dependencies.clone(),
                )
            }
            (Output::TypeScript(folder), None) => {
                return Ok(Self::of_package(
                    generated,
                    folder,
                    typescript::package(generated, notice)?,
                ));
            }
            (Output::Python(folder), None) => {
                return Ok(Self::of_package(
                    generated,
                    folder,
                    python::package(generated, notice)?,
                ));
            }
            (Output::TypeScript(_) | Output::Python(_), Some(_)) => {
                bail!("the style `typify` is for Rust alone")
            }
        };
        let mut code = Self::of(generated, root, files, dependencies);
        code.warnings.extend(generated.rust.warnings.iter().cloned());
        match typify {
            Some(types) => code.unenforced.extend(types.unenforced.iter().cloned()),
            None => code.library_checks.extend(generated.library_checks()),
        }
        Ok(code)
    }

    /// The files of another language than Rust, for `folder`.
    pub(crate) fn of_package(generated: &Generated, folder: &Path, package: Package) -> Self {
        let files = Files {
            contents: package.files.into_iter().collect(),
            folders: [String::new()].into(),
        };
        Self::of(generated, folder.to_owned(), files, package.dependencies)
    }

    fn of(generated: &Generated, root: PathBuf, files: Files, dependencies: Vec<String>) -> Self {
        let (warnings, library_checks, unenforced) =
            (generated.warnings().to_vec(), Vec::new(), Vec::new());
        Self { root, files, dependencies, warnings, library_checks, unenforced }
    }

    /// Brings the files on disk up to date, and says which were not. The others are not touched.
    ///
    /// # Errors
    ///
    /// If a file can't be read or written, or one that was not generated is in the way.
    pub fn write(&self) -> Result<Vec<Drift>, Error> {
        self.files.write(&self.root).map_err(Error)
    }

    /// How the files on disk differ. It writes nothing.
    ///
    /// # Errors
    ///
    /// If a file can't be read, or one that was not generated is in the way.
    pub fn check(&self) -> Result<Vec<Drift>, Error> {
        self.files.drift(&self.root).map_err(Error)
    }

    /// For a module, the lines that its crate needs under `[dependencies]`.
    pub fn dependencies(&self) -> &[String] {
        &self.dependencies
    }

    /// The keywords that have no effect where their author may expect one.
    pub fn warnings(&self) -> &[Refusal] {
        &self.warnings
    }

    /// The keywords that have no Rust shape, so that the jsonschema crate checks them while decoding.
    pub fn library_checks(&self) -> &[Location] {
        &self.library_checks
    }

    /// In the style `typify`, the keywords that the types don't enforce.
    pub fn unenforced(&self) -> &[Location] {
        &self.unenforced
    }
}

fn module_name(file: &Path) -> Result<String> {
    let name = file.file_name().filter(|_| file.extension().is_some_and(|it| it == "rs"));
    let name = name.with_context(|| {
        format!("a module is a file such as src/types.rs, which {} is not", file.display())
    })?;
    Ok(name.to_string_lossy().into_owned())
}
