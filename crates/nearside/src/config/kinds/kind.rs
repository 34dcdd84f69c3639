//! What each kind of provider implements.

use std::ops::Range;
use std::path::{Path, PathBuf};

use nearside_engine::EngineBuilder;

use crate::config::error::SpannedError;
use crate::host::Key;

/// What a section's meaning depends on, outside the file.
#[derive(Clone, Default)]
pub(crate) struct Context {
    pub(crate) folder: PathBuf,
    pub(crate) auto_download: bool,
    #[cfg(feature = "local-text")]
    pub(crate) max_queue: Option<usize>,
    /// `None` leaves it to the environment.
    #[allow(dead_code, reason = "unused when no provider has models")]
    pub(crate) cache_dir: Option<PathBuf>,
}

impl Context {
    /// A path from the file: `~` is the home folder, and a relative one starts from the file's.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        let in_home =
            path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        in_home.unwrap_or_else(|| self.folder.join(path))
    }

    #[cfg(any(feature = "encoder", feature = "local-text", feature = "neural-speech"))]
    pub(crate) fn store(&self) -> nearside_models::Store {
        self.cache_dir.iter().fold(nearside_models::Store::from_env(), |store, it| store.folder(it))
    }

    /// Like `resolve`, but a bare name is left to be looked up on `PATH`.
    #[cfg(any(feature = "neural-speech", feature = "system-speech"))]
    pub(super) fn program(&self, path: &Path) -> PathBuf {
        if path.components().count() == 1 { path.to_owned() } else { self.resolve(path) }
    }
}

/// The settings of one kind of provider.
pub(super) trait Kind: Send + Sync + 'static {
    /// Adds the provider. `header` is where to report a mistake that no one line has.
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, SpannedError>;

    /// Its key in the default auth context.
    fn default_key(&self) -> Option<Key> {
        None
    }

    /// Its other secrets in that context, by name.
    fn secrets(&self) -> Vec<(&str, Key)> {
        Vec::new()
    }

    /// The same settings with another model, if this kind runs one.
    #[cfg(feature = "local-text")]
    fn with_model(&self, _: crate::local_text::Model) -> Option<std::sync::Arc<dyn Kind>> {
        None
    }

    /// The same, if this is the kind of encoder that is named.
    #[cfg(feature = "encoder")]
    fn with_encoder(
        &self,
        _kind: &str,
        _: crate::encoder::Model,
    ) -> Option<std::sync::Arc<dyn Kind>> {
        None
    }
}
