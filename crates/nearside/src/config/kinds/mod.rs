//! The `[providers.ID]` sections, one module for each `kind`.

#[cfg(feature = "encoder")]
mod encoder;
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
#[cfg(feature = "encoder")]
use crate::encoder::{Embed, Rerank, Transcribe};
use crate::host::Key;

/// Each kind, and the feature that it needs.
const KINDS: [(&str, &str); 7] = [
    ("openai", "openai"),
    ("local-text", "local-text"),
    ("neural-speech", "neural-speech"),
    ("system-speech", "system-speech"),
    ("local-embed", "encoder"),
    ("local-rerank", "encoder"),
    ("local-transcribe", "encoder"),
];

/// The providers that an empty file has. Each is named after its kind, and has its defaults.
pub(super) const BUILT_IN: &[(&str, MakeSection)] = &[
    #[cfg(feature = "local-text")]
    ("local-text", Section::default_of::<local_text::Settings>),
    #[cfg(feature = "neural-speech")]
    ("neural-speech", Section::default_of::<neural_speech::Settings>),
    #[cfg(feature = "system-speech")]
    ("system-speech", Section::default_of::<system_speech::Settings>),
    #[cfg(feature = "encoder")]
    ("local-embed", Section::default_of::<encoder::Settings<Embed>>),
    #[cfg(feature = "encoder")]
    ("local-rerank", Section::default_of::<encoder::Settings<Rerank>>),
    #[cfg(feature = "encoder")]
    ("local-transcribe", Section::default_of::<encoder::Settings<Transcribe>>),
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
                KINDS.map(|(kind, _)| format!("\"{kind}\"")).join(", ")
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
            #[cfg(feature = "encoder")]
            Some("local-embed") => Self::read::<encoder::Settings<Embed>>(table),
            #[cfg(feature = "encoder")]
            Some("local-rerank") => Self::read::<encoder::Settings<Rerank>>(table),
            #[cfg(feature = "encoder")]
            Some("local-transcribe") => Self::read::<encoder::Settings<Transcribe>>(table),
            name => {
                let feature = KINDS.iter().find(|(known, _)| Some(*known) == name);
                let lacking = |(_, feature): &(_, _)| {
                    format!("the program was built without the `{feature}` feature")
                };
                Err(SpannedError::new(kind.span(), feature.map_or_else(expected, lacking)))
            }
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

    /// The `section`, or else a new one of this kind, with another model.
    #[cfg(feature = "encoder")]
    pub(super) fn with_encoder(
        section: Option<Self>,
        kind: &str,
        model: crate::encoder::Model,
    ) -> Result<Self, SpannedError> {
        let built_in =
            || BUILT_IN.iter().find(|(id, _)| *id == kind).expect("each encoder is built in").1();
        let Self { header, settings } = section.unwrap_or_else(built_in);
        let problem = format!("only a `{kind}` provider can be given this model");
        let settings =
            settings.with_encoder(kind, model).ok_or(SpannedError::new(header.clone(), problem))?;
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
