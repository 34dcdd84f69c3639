//! The languages that the commands can be asked for.

use std::path::PathBuf;

use anyhow::Result;

use crate::Output;
use crate::codegen::Generated;
use crate::emit::{python, typescript};

/// The argument of `--lang`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[allow(missing_docs, reason = "a comment would be repeated in the help")]
pub enum Language {
    #[default]
    Rust,
    #[value(name = "typescript", alias = "ts")]
    TypeScript,
    #[value(alias = "py")]
    Python,
}

impl Language {
    /// Code in this language, in a folder of its own.
    pub(crate) fn output(self, folder: PathBuf) -> Output {
        match self {
            Self::Rust => Output::Crate(folder),
            Self::TypeScript => Output::TypeScript(folder),
            Self::Python => Output::Python(folder),
        }
    }
}

impl Generated {
    /// The files of the TypeScript package, by their path in its folder.
    pub fn typescript_files(&self, notice: &str) -> Result<Vec<(String, String)>> {
        Ok(typescript::package(self, notice)?.files)
    }

    /// The files of the Python package, by their path in its folder.
    pub fn python_files(&self, notice: &str) -> Result<Vec<(String, String)>> {
        Ok(python::package(self, notice)?.files)
    }
}
