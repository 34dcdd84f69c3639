//! The generator as a library.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::codegen::{Generated, notice, on_deep_stack};
use crate::emit::{python, typescript};
use crate::files::{Files, Package};
use crate::package::crate_files;
use crate::schema::Input;
use crate::{Drift, Error, Location, Options, Refusal, typify};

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
/// If a schema or an option can't be used, or `output` holds code that somebody wrote by hand.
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
        if let Some(types) = &generated.typify {
            return Self::of_typify(generated, types, output, notice, is_detached);
        }
        let (root, files, dependencies) = match output {
            Output::Crate(folder) => {
                let files = crate_files(generated.sources("src", notice), folder, is_detached)?;
                (folder.clone(), files, Vec::new())
            }
            Output::TypeScript(folder) => {
                let package = typescript::package(generated, notice)?;
                return Ok(Self::of_package(generated, folder, package));
            }
            Output::Python(folder) => {
                let package = python::package(generated, notice)?;
                return Ok(Self::of_package(generated, folder, package));
            }
            Output::Module(file) => {
                module_name(file)?;
                let (files, dependencies) = generated.module_files(file, notice)?;
                (file.with_file_name(""), files, dependencies)
            }
        };
        let mut code = Self::of(generated, root, files, dependencies);
        code.warnings.extend(generated.rust.warnings.iter().cloned());
        Ok(code)
    }

    fn of_typify(
        generated: &Generated,
        types: &typify::Types,
        output: &Output,
        notice: &str,
        is_detached: bool,
    ) -> Result<Self> {
        let code = if let Output::Crate(folder) = output {
            Self::of(
                generated,
                folder.clone(),
                crate_files(types.sources(notice), folder, is_detached)?,
                Vec::new(),
            )
        } else if let Output::Module(file) = output {
            let files = Files {
                contents: [(module_name(file)?, types.module(notice))].into(),
                ..Files::default()
            };
            Self::of(generated, file.with_file_name(""), files, types.dependencies.clone())
        } else {
            bail!("the style `typify` is for Rust alone");
        };
        Ok(Self {
            library_checks: Vec::new(),
            unenforced: types.unenforced.iter().cloned().collect(),
            ..code
        })
    }

    /// The files of another language than Rust, for `folder`.
    pub(crate) fn of_package(generated: &Generated, folder: &Path, package: Package) -> Self {
        let files = Files {
            contents: package.files.into_iter().collect(),
            folders: [String::new()].into(),
        };
        Self {
            library_checks: Vec::new(),
            ..Self::of(generated, folder.to_owned(), files, package.dependencies)
        }
    }

    fn of(generated: &Generated, root: PathBuf, files: Files, dependencies: Vec<String>) -> Self {
        let library_checks = generated.library_checks().into_iter().collect();
        Self {
            root,
            files,
            dependencies,
            warnings: generated.warnings().to_vec(),
            library_checks,
            unenforced: Vec::new(),
        }
    }

    /// Brings the files on disk up to date, and says which were not. The others are not touched.
    ///
    /// # Errors
    ///
    /// If a file can't be read or written.
    pub fn write(&self) -> Result<Vec<Drift>, Error> {
        self.files.write(&self.root).map_err(Error)
    }

    /// How the files on disk differ. It writes nothing.
    ///
    /// # Errors
    ///
    /// If a file can't be read.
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
