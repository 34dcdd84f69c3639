//! Model files. Each model has a store to itself, in which a peer can find the very same files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nearside::models::Store;
use walkdir::WalkDir;

pub(crate) struct Models(PathBuf);

impl Models {
    pub(crate) fn new(name: &str) -> Self {
        Self(Path::new(env!("CARGO_MANIFEST_DIR")).join("target/models").join(name))
    }

    pub(crate) fn store(&self) -> Store {
        Store::at(&self.0)
    }

    /// The file whose name ends with `suffix`.
    pub(crate) fn file(&self, suffix: &str) -> Result<PathBuf> {
        let mut files = WalkDir::new(&self.0).into_iter().flatten();
        let file = files.find(|file| file.file_name().to_string_lossy().ends_with(suffix));
        Ok(file.with_context(|| format!("{} holds no {suffix}", self.0.display()))?.into_path())
    }
}
