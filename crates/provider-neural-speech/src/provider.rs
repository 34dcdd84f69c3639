//! The provider, as the engine sees it.

use std::fmt;

use nearside_engine::contracts::{
    ControlId, NonEmptyString, ProviderDynamicCapabilities, ProviderReadiness,
    ProviderTaskAvailability, ProviderType, ProviderVoice, WarningCode, non_empty,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, async_trait,
};

use crate::NeuralSpeechBuilder;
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
    /// The id that [`new`](Self::new) gives the provider.
    pub const ID: &str = "neural-speech";

    /// A provider with the built-in voices, which downloads only when `prepare` allows it.
    #[expect(clippy::expect_used, reason = "the built-in voices are constants, and tested")]
    pub fn new() -> Self {
        Self::builder(Self::ID).build().expect("the built-in voices are valid")
    }

    /// Starts a provider with this id.
    pub fn builder(id: impl Into<String>) -> NeuralSpeechBuilder {
        NeuralSpeechBuilder::new(id.into())
    }

    /// The voice that the engine chose, or the first if it chose none.
    fn entry(&self, voice: Option<&ProviderVoice>) -> Result<&Entry, ProviderError> {
        let id = voice.and_then(|voice| voice.id.as_deref());
        let entry = self.entries.iter().find(|entry| id.is_none_or(|id| entry.id == id));
        entry.ok_or_else(|| ProviderError::mismatch("that voice is not in this provider's catalog"))
    }
}

impl Default for NeuralSpeech {
    fn default() -> Self {
        Self::new()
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
            .preparable()
            .auto_download(self.auto_download)
    }

    /// A voice that something keeps from working is listed as not prepared. The task's reason says
    /// what that is, and so does preparing the voice.
    async fn check(&self, _check: &Check) -> ProviderDynamicCapabilities {
        use ProviderReadiness::{Cold, NotPrepared, Preparing, Ready};
        let (mut voices, mut reasons) = (Vec::new(), Vec::new());
        for entry in &self.entries {
            let mut voice = entry.listing.clone();
            voice.readiness = Some(entry.readiness().await.unwrap_or_else(|fault| {
                reasons.push(fault.describe(&entry.id));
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
        let speech = attempt.speech().ok_or_else(|| ProviderError::mismatch("it only speaks"))?;
        let entry = self.entry(attempt.voice())?;
        let warning = entry
            .speak(&speech.text, attempt)
            .await
            .map_err(|fault| fault.into_error(&entry.id))?;
        let completion = Completion::default().with_model(entry.model.files.name());
        Ok(warning
            .into_iter()
            .fold(completion, |it, warning| it.with_warning(WarningCode::UnreadText, warning)))
    }

    async fn download(&self, target: &Target) -> Option<Download> {
        self.entry(target.voice()).ok()?.model.missing().await
    }

    async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
        let entry = self.entry(preparation.target().voice())?;
        entry.prepare(preparation).await.map_err(|fault| fault.into_error(&entry.id))
    }

    async fn unload(&self) {
        for entry in &self.entries {
            entry.model.unload().await;
        }
    }

    async fn close(&self) {
        for entry in &self.entries {
            entry.model.unload().await;
            entry.pronouncer.close().await;
        }
    }
}
