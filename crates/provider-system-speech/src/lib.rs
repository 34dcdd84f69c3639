//! Nearside's speech provider for the installed espeak-ng program, which speaks over 100 languages.
//!
//! ```
//! use nearside_engine::Engine;
//! use nearside_provider_system_speech::SystemSpeech;
//!
//! let engine = Engine::builder().provider(SystemSpeech::new()).build()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nearside_audio::{Espeak, Sink, is_silent, pause, readable_by_espeak, sentences};
use nearside_engine::AudioFormat;
use nearside_engine::contracts::{
    ControlId, ProviderDynamicCapabilities, ProviderTaskAvailability, ProviderTransport,
    ProviderType, non_empty,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait, unavailable,
};
use tokio::sync::Mutex;

use self::catalog::Voice;

/// The longest piece of text that one process gets.
const MAX_CHARS: usize = 400;
/// How long a request waits for the list of voices.
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);
/// The format of silence, when espeak-ng has had nothing to say.
const SILENCE: AudioFormat = AudioFormat::mono(22_050);

/// Speaks with espeak-ng, running it once for each sentence. Where it is not installed the provider
/// is unavailable, and says how to get it.
pub struct SystemSpeech {
    id: String,
    espeak: Espeak,
    /// Kept until the program fails or the application asks for a live check.
    catalog: Mutex<Option<Arc<[Voice]>>>,
}

impl SystemSpeech {
    /// The id that [`new`](Self::new) gives the provider.
    pub const ID: &str = "system-speech";

    /// A provider for the `espeak-ng` on the `PATH`. It runs nothing until it is needed.
    pub fn new() -> Self {
        Self::builder(Self::ID).build()
    }

    /// Starts a provider with this id.
    pub fn builder(id: impl Into<String>) -> SystemSpeechBuilder {
        SystemSpeechBuilder { id: id.into(), espeak: Espeak::default() }
    }

    async fn catalog(&self, refresh: bool) -> Result<Arc<[Voice]>, String> {
        let mut known = self.catalog.lock().await;
        known.take_if(|_| refresh);
        if let Some(voices) = &*known {
            return Ok(Arc::clone(voices));
        }
        let table = tokio::time::timeout(CHECK_TIMEOUT, self.espeak.voices())
            .await
            .map_err(|_| format!("espeak-ng did not list its voices in {CHECK_TIMEOUT:?}"))?;
        let voices = catalog::parse(&table.map_err(|error| error.to_string())?);
        if voices.is_empty() {
            return Err("espeak-ng lists no voices; install its data files".into());
        }
        Ok(Arc::clone(known.insert(voices.into())))
    }
}

impl Default for SystemSpeech {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SystemSpeech {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SystemSpeech").field("id", &self.id).field("espeak", &self.espeak).finish()
    }
}

#[async_trait]
impl Provider for SystemSpeech {
    fn declare(&self) -> Declaration {
        Declaration::speech(&self.id, ProviderType::Local)
            .model("espeak-ng")
            .media_types(Sink::media_types())
            .control(ControlId::SpeechSpeakingRate, 0.5..=2.5)
            .control(ControlId::SpeechPitch, 0.5..=2.0)
            .edit(|descriptor| descriptor.transport = ProviderTransport::SystemService)
    }

    async fn check(&self, check: &Check) -> ProviderDynamicCapabilities {
        let voices = match self.catalog(check.is_live()).await {
            Ok(voices) => voices,
            Err(reason) => return unavailable(reason),
        };
        let mut task = ProviderTaskAvailability::new(non_empty!("text_to_speech"));
        task.voices = Some(voices.iter().map(|voice| voice.listing.clone()).collect());
        ProviderDynamicCapabilities::new(true).with_task_capabilities(vec![task])
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let speech = attempt.speech().expect("the provider declares speech alone");
        let voices = self.catalog(false).await.map_err(ProviderError::unavailable)?;
        let voice = attempt
            .voice()
            .and_then(|bound| voices.iter().find(|voice| voice.listing.id == bound.id))
            .ok_or_else(|| ProviderError::mismatch("espeak-ng no longer has the chosen voice"))?;
        let text = readable_by_espeak(&speech.text, &voice.argument)?.for_attempt(attempt).await;
        let [rate, pitch] = [ControlId::SpeechSpeakingRate, ControlId::SpeechPitch]
            .map(|id| attempt.control(id).unwrap_or(1.0));
        let mut sink = Sink::new(attempt);
        if is_silent(&text) {
            sink.write(pause(SILENCE)).await?;
        }
        // Left to itself, espeak-ng reads a lone "!" by its name.
        for sentence in sentences(&text, MAX_CHARS).filter(|piece| !is_silent(piece)) {
            match self.espeak.speak(&voice.argument, sentence, rate, pitch).await {
                Ok(audio) => sink.write(audio).await?,
                Err(error) => {
                    self.catalog.lock().await.take();
                    return Err(ProviderError::unavailable(error.to_string()));
                }
            }
        }
        sink.finish().await?;
        Ok(Completion::default())
    }
}

/// Builds a [`SystemSpeech`].
#[derive(Debug)]
#[must_use]
pub struct SystemSpeechBuilder {
    id: String,
    espeak: Espeak,
}

impl SystemSpeechBuilder {
    /// Runs this espeak-ng program in place of the one on the `PATH`.
    pub fn program(self, program: impl Into<PathBuf>) -> Self {
        Self { espeak: Espeak::at(program), ..self }
    }

    /// Makes the provider.
    pub fn build(self) -> SystemSpeech {
        SystemSpeech { id: self.id, espeak: self.espeak, catalog: Mutex::default() }
    }
}
