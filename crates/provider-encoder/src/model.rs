//! Which model to run.

use std::fmt;
use std::path::{Path, PathBuf};

use nearside_models::Source;

/// A model on the Hugging Face hub, or in a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) source: Source,
}

impl Model {
    /// A hub repository (`owner/name`), as its main branch is when first downloaded, or one of its
    /// revisions (`owner/name@revision`).
    pub fn hub(name: impl Into<String>) -> Self {
        let name = name.into();
        let (repository, revision) = name.split_once('@').unwrap_or((&name, "main"));
        Self { source: Source::hub(repository, revision), name }
    }

    /// A folder with `config.json`, `tokenizer.json` and safetensors weights.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let real = path.canonicalize().unwrap_or(path.clone());
        let name = real.file_name().unwrap_or(real.as_os_str()).to_string_lossy().into_owned();
        Self { name, source: Source::folder(path) }
    }

    /// A [`folder`](Self::folder) if there is one or `name` starts like a path, and else the [`hub`](Self::hub).
    pub fn named(name: impl AsRef<Path>) -> Self {
        let path = name.as_ref();
        let is_local =
            path.exists() || path.is_absolute() || path.starts_with(".") || path.starts_with("..");
        path.to_str().filter(|_| !is_local).map_or_else(|| Self::folder(path), Self::hub)
    }
}

/// The name that results carry. It leaves out the folders that lead to a local model.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
