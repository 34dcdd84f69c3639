//! The `[providers.ID]` sections, one module for each `kind`.

mod kind;
#[cfg(feature = "local-text")]
mod local_text;
#[cfg(feature = "neural-speech")]
mod neural_speech;
#[cfg(feature = "openai")]
mod openai;
#[cfg(feature = "system-speech")]
mod system_speech;

use std::ops::Range;
use std::sync::Arc;

use nearside_engine::EngineBuilder;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::DeTable;

pub(super) use self::kind::Context;
use self::kind::Kind;
use super::error::SpannedError;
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

#[derive(Clone)]
pub(super) struct Section {
    header: Range<usize>,
    settings: Arc<dyn Kind>,
}

impl Section {
    pub(super) fn parse(mut table: Spanned<DeTable<'_>>) -> Result<Self, SpannedError> {
        let expected = || {
            format!(
                "`kind` has to be one of {}",
                KINDS.map(|kind| format!("\"{kind}\"")).join(", ")
            )
        };
        let kind = table
            .get_mut()
            .remove("kind")
            .ok_or_else(|| SpannedError::new(table.span(), expected()))?;
        match kind.get_ref().as_str() {
            #[cfg(feature = "local-text")]
            Some("local-text") => Self::read::<local_text::Settings>(table),
            #[cfg(feature = "neural-speech")]
            Some("neural-speech") => Self::read::<neural_speech::Settings>(table),
            #[cfg(feature = "openai")]
            Some("openai") => Self::read::<openai::Settings>(table),
            #[cfg(feature = "system-speech")]
            Some("system-speech") => Self::read::<system_speech::Settings>(table),
            Some(name) if KINDS.contains(&name) => Err(SpannedError::new(
                kind.span(),
                format!("the program was built without the `{name}` feature"),
            )),
            Some(_) | None => Err(SpannedError::new(kind.span(), expected())),
        }
    }

    pub(super) fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        context: &Context,
    ) -> Result<EngineBuilder, SpannedError> {
        self.settings.add_to(builder, id, self.header.clone(), context)
    }

    /// The `section`, or else a new one, with another model.
    #[cfg(feature = "local-text")]
    pub(super) fn with_model(
        section: Option<Self>,
        model: crate::local_text::Model,
    ) -> Result<Self, SpannedError> {
        let Self { header, settings } =
            section.unwrap_or_else(Self::default_of::<local_text::Settings>);
        let problem = "only a `local-text` provider can be given another model";
        let settings =
            settings.with_model(model).ok_or(SpannedError::new(header.clone(), problem))?;
        Ok(Self { header, settings })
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
    fn read<K: Kind + DeserializeOwned>(table: Spanned<DeTable<'_>>) -> Result<Self, SpannedError> {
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
