//! The provider, as the engine sees it.

use std::fmt;

use nearside_audio::Sink;
use nearside_engine::contracts::{
    ControlId, NonEmptyString, ProviderDynamicCapabilities, ProviderReadiness,
    ProviderTaskAvailability, ProviderType, ProviderVoice, non_empty,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, async_trait,
};

use crate::entry::Entry;

/// Speaks with Piper voices, in this process.
///
/// A voice is loaded when it first speaks or is prepared, and stays loaded until the engine closes.
pub struct NeuralSpeech {
    pub(crate) id: String,
    pub(crate) entries: Vec<Entry>,
    pub(crate) auto_download: bool,
}

impl NeuralSpeech {
    /// The voice that the engine chose, or the first if it chose none.
    fn entry(&self, voice: Option<&ProviderVoice>) -> Result<&Entry, ProviderError> {
        let id = voice.and_then(|voice| voice.id.as_deref());
        let entry = self.entries.iter().find(|entry| id.is_none_or(|id| entry.id == id));
        entry.ok_or_else(|| {
            ProviderError::mismatch("the chosen voice is not in the provider's catalog")
        })
    }
}

impl fmt::Debug for NeuralSpeech {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let voices: Vec<_> = self.entries.iter().map(|entry| &entry.id).collect();
        f.debug_struct("NeuralSpeech").field("id", &self.id).field("voices", &voices).finish()
    }
}

#[async_trait]
impl Provider for NeuralSpeech {
    fn declare(&self) -> Declaration {
        Declaration::speech(&self.id, ProviderType::Local)
            .control(ControlId::SpeechSpeakingRate, 0.5..=2.0)
            .control(ControlId::SpeechPitch, 0.7..=1.5)
            .media_types(Sink::media_types())
            .preparable()
            .auto_download(self.auto_download)
    }

    /// A voice that can't work is listed as not prepared. The task's `reason` gives the cause, and
    /// so does the error from preparing the voice.
    async fn check(&self, _check: &Check) -> ProviderDynamicCapabilities {
        use ProviderReadiness::{Cold, NotPrepared, Preparing, Ready};
        let (mut voices, mut reasons) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            let mut voice = entry.listing.clone();
            voice.readiness = Some(entry.readiness().await.unwrap_or_else(|error| {
                reasons.push(error.describe(&entry.id));
                NotPrepared
            }));
            voices.push(voice);
        }
        let best = [Ready, Cold, Preparing]
            .into_iter()
            .find(|&state| voices.iter().any(|voice| voice.readiness == Some(state)));
        if best.is_none() && reasons.is_empty() {
            reasons.push("no voice has been downloaded yet".to_owned());
        }
        let mut task = ProviderTaskAvailability::new(non_empty!("text_to_speech"));
        task.readiness = Some(best.unwrap_or(NotPrepared));
        task.reason = NonEmptyString::new(reasons.join("; ")).ok();
        task.voices = Some(voices);
        ProviderDynamicCapabilities::new(true).with_task_capabilities(vec![task])
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let entry = self.entry(attempt.voice())?;
        entry.speak(attempt).await.map_err(|error| error.into_provider_error(&entry.id))?;
        Ok(Completion::default().with_model(entry.model.files.name()))
    }

    async fn verify(&self, target: &Target) -> Result<(), ProviderError> {
        let entry = self.entry(target.voice())?;
        entry.model.verify().await.map_err(|error| error.into_provider_error(&entry.id))
    }

    async fn download(&self, target: &Target) -> Option<Download> {
        self.entry(target.voice()).ok()?.model.missing().await
    }

    async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
        let entry = self.entry(preparation.target().voice())?;
        entry.prepare(preparation).await.map_err(|error| error.into_provider_error(&entry.id))
    }

    async fn unload(&self) {
        for entry in &self.entries {
            entry.model.unload().await;
        }
    }

    async fn close(&self) {
        for entry in &self.entries {
            entry.model.unload().await;
            entry.phonemizer.close().await;
        }
    }
}
