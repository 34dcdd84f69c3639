//! The `[providers.ID]` sections, one module for each `kind`.

#[cfg(feature = "local-text")]
mod local_text;
#[cfg(feature = "neural-speech")]
mod neural_speech;
#[cfg(feature = "openai")]
mod openai;
#[cfg(feature = "system-speech")]
mod system_speech;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nearside_engine::EngineBuilder;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::DeTable;

use super::error::Fault;
use crate::host::Key;

const KINDS: [&str; 4] = ["openai", "local-text", "neural-speech", "system-speech"];

/// The providers that an empty file has. Each is named after its kind, and has its defaults.
pub(super) const BUILT_IN: &[(&str, MakeSection)] = &[
    #[cfg(feature = "local-text")]
    ("local-text", Section::default_of::<local_text::Settings>),
    #[cfg(feature = "neural-speech")]
    ("neural-speech", Section::default_of::<neural_speech::Settings>),
    #[cfg(feature = "system-speech")]
    ("system-speech", Section::default_of::<system_speech::Settings>),
];

type MakeSection = fn() -> Section;

/// What a section's meaning depends on, outside the file.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub(super) folder: PathBuf,
    pub(super) auto_download: bool,
    #[cfg(feature = "local-text")]
    pub(super) max_queue: Option<usize>,
    /// `None` leaves it to the environment.
    #[allow(dead_code, reason = "unused when no provider has models")]
    pub(super) cache_dir: Option<PathBuf>,
}

impl Context {
    /// A path from the file: `~` is the home folder, and a relative one starts from the file's.
    pub(super) fn resolve(&self, path: &Path) -> PathBuf {
        let in_home =
            path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        in_home.unwrap_or_else(|| self.folder.join(path))
    }

    #[cfg(any(feature = "local-text", feature = "neural-speech"))]
    pub(super) fn store(&self) -> nearside_models::Store {
        self.cache_dir.iter().fold(nearside_models::Store::from_env(), |store, it| store.folder(it))
    }

    /// Like `resolve`, but a bare name is left to be looked up on `PATH`.
    #[cfg(any(feature = "neural-speech", feature = "system-speech"))]
    fn program(&self, path: &Path) -> PathBuf {
        if path.components().count() == 1 { path.to_owned() } else { self.resolve(path) }
    }
}

/// The settings of one kind of provider.
trait Kind: Send + Sync + 'static {
    /// Adds the provider. `header` is where to report a mistake that no one line has.
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, Fault>;

    /// Its key in the default auth context.
    fn default_key(&self) -> Option<Key> {
        None
    }

    /// Its other secrets in that context, by name.
    fn secrets(&self) -> Vec<(&str, Key)> {
        Vec::new()
    }

    #[cfg(feature = "local-text")]
    fn as_local_text(&self) -> Option<&local_text::Settings> {
        None
    }
}

#[derive(Clone)]
pub(super) struct Section {
    header: Range<usize>,
    settings: Arc<dyn Kind>,
}

impl Section {
    pub(super) fn parse(mut table: Spanned<DeTable<'_>>) -> Result<Self, Fault> {
        let expected = || {
            format!(
                "`kind` has to be one of {}",
                KINDS.map(|kind| format!("\"{kind}\"")).join(", ")
            )
        };
        let kind =
            table.get_mut().remove("kind").ok_or_else(|| Fault::new(table.span(), expected()))?;
        match kind.get_ref().as_str() {
            #[cfg(feature = "local-text")]
            Some("local-text") => Self::read::<local_text::Settings>(table),
            #[cfg(feature = "neural-speech")]
            Some("neural-speech") => Self::read::<neural_speech::Settings>(table),
            #[cfg(feature = "openai")]
            Some("openai") => Self::read::<openai::Settings>(table),
            #[cfg(feature = "system-speech")]
            Some("system-speech") => Self::read::<system_speech::Settings>(table),
            Some(name) if KINDS.contains(&name) => Err(Fault::new(
                kind.span(),
                format!("this program was built without the `{name}` feature"),
            )),
            Some(_) | None => Err(Fault::new(kind.span(), expected())),
        }
    }

    pub(super) fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        context: &Context,
    ) -> Result<EngineBuilder, Fault> {
        self.settings.add_to(builder, id, self.header.clone(), context)
    }

    /// The `section`, or else a new one, with another model.
    #[cfg(feature = "local-text")]
    pub(super) fn with_model(
        section: Option<Self>,
        model: crate::local_text::Model,
    ) -> Result<Self, Fault> {
        let Self { header, settings } =
            section.unwrap_or_else(Self::default_of::<local_text::Settings>);
        let Some(settings) = settings.as_local_text() else {
            return Err(Fault::new(
                header,
                "only a `local-text` provider can be given another model",
            ));
        };
        Ok(Self { header, settings: Arc::new(settings.with_model(model)) })
    }

    /// Its key and its other secrets in the default auth context, by the ids that they are asked for by.
    pub(super) fn keys(&self, id: &str) -> Vec<(String, Key)> {
        let secrets =
            self.settings.secrets().into_iter().map(|(name, key)| (format!("{id}/{name}"), key));
        self.settings
            .default_key()
            .map(|key| (id.to_owned(), key))
            .into_iter()
            .chain(secrets)
            .collect()
    }

    #[allow(dead_code, reason = "unused when every provider's feature is off")]
    fn read<K: Kind + DeserializeOwned>(table: Spanned<DeTable<'_>>) -> Result<Self, Fault> {
        Ok(Self {
            header: table.span(),
            settings: Arc::new(K::deserialize(table.into_deserializer())?),
        })
    }

    #[allow(dead_code, reason = "unused when every built-in provider's feature is off")]
    fn default_of<K: Kind + Default>() -> Self {
        Self { header: 0..0, settings: Arc::new(K::default()) }
    }
}
