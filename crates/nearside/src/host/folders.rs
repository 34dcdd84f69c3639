use std::collections::BTreeMap;
use std::path::PathBuf;

use nearside_contracts::MediaArtifact;
use nearside_engine::host::{Destinations, HostError};
use nearside_engine::provider::async_trait;

use crate::files::{self, StagedFile};

/// Destinations that are folders, which are made when first written to.
///
/// An artifact's file is named by its id and the extension of its format, as in `artifact_1f….wav`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Folders(BTreeMap<String, PathBuf>);

impl Folders {
    /// No destinations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the folder that `destinationRef: name` stands for.
    pub fn folder(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.0.insert(name.into(), path.into());
        self
    }
}

#[async_trait]
impl Destinations for Folders {
    fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    async fn write(
        &self,
        name: &str,
        artifact: &MediaArtifact,
        bytes: Vec<u8>,
    ) -> Result<(), HostError> {
        let folder =
            self.0.get(name).ok_or_else(|| format!("no folder has the name `{name}`"))?.clone();
        let file_name = format!("{}.{}", artifact.id, files::extension_of(&artifact.media_type));
        let staged = tokio::task::spawn_blocking(move || {
            fs_err::create_dir_all(&folder)?;
            StagedFile::write(folder.join(file_name), &bytes)
        });
        // The rename happens here and not on that thread, so that a cancelled run publishes nothing.
        Ok(staged.await??.publish()?)
    }
}
