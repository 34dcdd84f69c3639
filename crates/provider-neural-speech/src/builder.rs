//! Sets up a provider with other voices, or another store.

use std::path::PathBuf;
use std::sync::Arc;

use icu_locale_core::Locale;
use nearside_audio::Espeak;
use nearside_engine::contracts::{NonEmptyString, ProviderVoice};
use nearside_models::Store;

use crate::entry::Entry;
use crate::error::VoiceError;
use crate::model::Model;
use crate::phonemizer::Phonemizer;
use crate::provider::NeuralSpeech;
use crate::voice::Voice;

impl NeuralSpeech {
    /// The id that [`new`](Self::new) gives the provider.
    pub const ID: &str = "neural-speech";

    /// A provider with the built-in voices, which downloads only when `prepare` allows it.
    pub fn new() -> Self {
        Self::builder(Self::ID).build().expect("the built-in voices are valid")
    }

    /// Starts a provider with this id.
    pub fn builder(id: impl Into<String>) -> NeuralSpeechBuilder {
        let (store, espeak) = (Store::from_env(), Espeak::default());
        NeuralSpeechBuilder {
            id: id.into(),
            voices: Vec::new(),
            store,
            espeak,
            auto_download: false,
        }
    }
}

impl Default for NeuralSpeech {
    fn default() -> Self {
        Self::new()
    }
}

/// Builds a [`NeuralSpeech`].
#[derive(Debug)]
#[must_use]
pub struct NeuralSpeechBuilder {
    id: String,
    voices: Vec<Voice>,
    store: Store,
    espeak: Espeak,
    auto_download: bool,
}

impl NeuralSpeechBuilder {
    /// Adds a voice. Of those that suit a request equally, the one that was added first speaks.
    ///
    /// A provider that is given no voice has the [built-in ones](Voice::built_in).
    pub fn voice(self, voice: Voice) -> Self {
        self.voices([voice])
    }

    /// Adds several voices.
    pub fn voices(mut self, voices: impl IntoIterator<Item = Voice>) -> Self {
        self.voices.extend(voices);
        self
    }

    /// Keeps downloads in this store. The default is [`Store::from_env`].
    pub fn store(self, store: Store) -> Self {
        Self { store, ..self }
    }

    /// Lets the engine download a voice when a request needs it. Off by default.
    pub fn auto_download(self, auto_download: bool) -> Self {
        Self { auto_download, ..self }
    }

    /// Takes the phonemes of languages other than English from this espeak-ng program, in place of
    /// the one on the `PATH`.
    pub fn espeak(self, program: impl Into<PathBuf>) -> Self {
        Self { espeak: Espeak::at(program), ..self }
    }

    /// Makes the provider. It loads no model and uses no network.
    ///
    /// # Errors
    ///
    /// If a voice has a malformed name or locale, no locale can be found for it, or two have one id.
    pub fn build(mut self) -> Result<NeuralSpeech, VoiceError> {
        if self.voices.is_empty() {
            self.voices.extend(Voice::built_in());
        }
        let phonemizer = Arc::new(Phonemizer::new(self.espeak));
        let mut entries: Vec<Entry> = Vec::new();
        for voice in self.voices {
            let name = voice.files.name();
            let id = match (&voice.id, &voice.speaker) {
                (Some(id), _) => id.clone(),
                (None, Some(speaker)) => format!("{name}:{speaker}"),
                (None, None) => name.to_owned(),
            };
            let invalid = |cause: String| VoiceError { voice: id.clone(), cause };
            if entries.iter().any(|entry| entry.id == id) {
                return Err(invalid("two voices have this id; give one of them another".into()));
            }
            let model = match entries.iter().find(|entry| entry.model.files == voice.files) {
                Some(entry) => Arc::clone(&entry.model),
                None => Arc::new(Model::new(voice.files.clone(), self.store.clone())),
            };
            let listing = listing(&id, &voice, &model).map_err(invalid)?;
            let phonemizer = Arc::clone(&phonemizer);
            entries.push(Entry { id, listing, speaker: voice.speaker, model, phonemizer });
        }
        Ok(NeuralSpeech { id: self.id, entries, auto_download: self.auto_download })
    }
}

fn listing(id: &str, voice: &Voice, model: &Model) -> Result<ProviderVoice, String> {
    if let Some(error) = voice.error {
        return Err(error.into());
    }
    let locale = locale(voice, model)?.replace('_', "-");
    let tag = NonEmptyString::new(&locale).ok().filter(|tag| Locale::try_from_str(tag).is_ok());
    let mut listing =
        ProviderVoice::new(tag.ok_or_else(|| format!("{locale:?} is not a locale such as en-GB"))?);
    listing.id = Some(NonEmptyString::new(id).map_err(|_| "the id is empty")?);
    listing.name = listing.id.clone();
    listing.gender = voice.gender;
    listing.network_required = Some(false);
    // Routing prefers an exact tag, so a request for plain `de` would otherwise go to espeak-ng.
    let language = locale.split_once('-').and_then(|(first, _)| NonEmptyString::new(first).ok());
    listing.locales = language.map(|language| vec![language]);
    Ok(listing)
}

fn locale(voice: &Voice, model: &Model) -> Result<String, String> {
    if let Some(locale) = voice.locale.as_deref().or(voice.files.named_locale()) {
        return Ok(locale.to_owned());
    }
    let settings = model.settings().map_err(|error| error.to_string())?;
    let language = settings.as_deref().and_then(|settings| settings.language());
    Ok(language
        .ok_or("the name does not tell the language, so give the voice a locale")?
        .to_owned())
}
