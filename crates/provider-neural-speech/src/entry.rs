//! One voice of a provider's catalog: its state, its preparation and its speech.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nearside_audio::{Sink, is_silent, locale, pause, sentences};
use nearside_engine::contracts::{ControlId, ProviderReadiness, ProviderVoice};
use nearside_engine::provider::{Attempt, Preparation};
use nearside_engine::{Audio, AudioFormat};

use crate::english::DateOrder;
use crate::error::Error;
use crate::lazy::run_blocking;
use crate::model::{Loaded, Model};
use crate::phonemizer::{Phonemizer, readable_text};
use crate::settings::Settings;

/// The longest piece of text that is spoken in one go. It bounds the wait for the first sound.
const MAX_CHARS: usize = 200;
/// The same for its phonemes, of which a row of numbers has many times more. It bounds memory.
const MAX_PHONEMES: usize = 300;

pub(crate) struct Entry {
    pub(crate) id: String,
    /// What the catalog says of it, without the readiness.
    pub(crate) listing: ProviderVoice,
    pub(crate) speaker: Option<String>,
    pub(crate) model: Arc<Model>,
    pub(crate) phonemizer: Arc<Phonemizer>,
}

impl Entry {
    /// An error means that preparing it would not be enough.
    pub(crate) async fn readiness(&self) -> Result<ProviderReadiness, Error> {
        let Some(settings) = self.model.settings()? else {
            let coming = self.model.is_downloading();
            return Ok(if coming {
                ProviderReadiness::Preparing
            } else {
                ProviderReadiness::NotPrepared
            });
        };
        self.validate(&settings).await?;
        Ok(if self.model.is_loaded() { ProviderReadiness::Ready } else { ProviderReadiness::Cold })
    }

    pub(crate) async fn prepare(&self, preparation: &Preparation) -> Result<(), Error> {
        let progress = preparation.progress();
        if preparation.may_download() && !self.model.is_loaded() {
            self.model
                .fetch(&progress, |settings| async move { self.validate(&settings).await })
                .await?;
        }
        progress.working();
        self.validate(&self.load().await?.settings).await
    }

    /// Speaks the attempt's text, a sentence at a time.
    pub(crate) async fn speak(&self, attempt: &Attempt) -> Result<(), Error> {
        let speech = attempt.speech().expect("the provider declares speech alone");
        let loaded = self.load().await?;
        let speaker = loaded.settings.speaker(self.speaker.as_deref())?;
        let text = readable_text(&loaded.settings, &speech.text)?.for_attempt(attempt).await;
        // The model has no input for pitch. So its samples are declared at a higher rate, as if a tape
        // ran faster, and it speaks that much more slowly to keep the pace.
        let [rate, pitch] = [ControlId::SpeechSpeakingRate, ControlId::SpeechPitch]
            .map(|id| attempt.control(id).unwrap_or(1.0));
        let format =
            AudioFormat::mono((f64::from(loaded.settings.sample_rate()) * pitch).round() as u32);
        let mut inference = loaded.settings.inference;
        inference.length_scale *= (pitch / rate) as f32;
        let dates = DateOrder::of(locale(attempt));
        let mut sink = Sink::new(attempt);
        let stop = StopOnDrop::default();
        let mut spoke = false;
        for sentence in sentences(&text, MAX_CHARS).filter(|sentence| !is_silent(sentence)) {
            let symbols = self.phonemizer.phonemize(&loaded.settings, sentence, dates).await?;
            for piece in sentences(&symbols, MAX_PHONEMES) {
                let ids = loaded.settings.ids(piece);
                let (loaded, stop) = (Arc::clone(&loaded), Arc::clone(&stop.0));
                let mut samples =
                    run_blocking(move || loaded.network.speak(ids, speaker, inference, &stop))
                        .await?;
                // The gap is sent with its sentence, so that the next one is made while both play.
                if piece.ends_with(['.', '!', '?']) {
                    samples.extend(pause(format).samples());
                }
                sink.write(Audio::new(format, samples)).await?;
                spoke = true;
            }
        }
        if !spoke {
            sink.write(pause(format)).await?;
        }
        Ok(sink.finish().await?)
    }

    async fn validate(&self, settings: &Settings) -> Result<(), Error> {
        settings.speaker(self.speaker.as_deref())?;
        self.phonemizer.check(settings).await
    }

    async fn load(&self) -> Result<Arc<Loaded>, Error> {
        self.model.load(|settings| async move { self.phonemizer.load(&settings).await }).await
    }
}

/// Tells the threads that work for a cancelled attempt to stop.
#[derive(Default)]
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
