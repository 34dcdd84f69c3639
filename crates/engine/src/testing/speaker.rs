use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use crate::audio::AudioFormat;
use crate::host::{AudioOutput, HostError, Playback};

/// An audio output that keeps what it is given, and takes as long over it as a speaker would.
///
/// Clones share the recording.
#[derive(Clone, Debug, Default)]
pub struct RecordingOutput(Arc<Mutex<Vec<Utterance>>>);

/// What a [`RecordingOutput`] was given between one `open` and the end of its playback.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Utterance {
    /// The layout of the samples.
    pub format: AudioFormat,
    /// The samples that began to play.
    pub samples: Vec<i16>,
    /// Whether it was played to its end.
    pub finished: bool,
    /// Whether it is still playing.
    pub playing: bool,
}

impl RecordingOutput {
    /// An output that has played nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The utterances so far, oldest first.
    pub fn utterances(&self) -> Vec<Utterance> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Utterance>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl AudioOutput for RecordingOutput {
    async fn open(&self, format: AudioFormat) -> Result<Box<dyn Playback>, HostError> {
        let mut utterances = self.lock();
        utterances.push(Utterance { format, samples: Vec::new(), finished: false, playing: true });
        Ok(Box::new(Recording { output: self.clone(), index: utterances.len() - 1, format }))
    }
}

struct Recording {
    output: RecordingOutput,
    index: usize,
    format: AudioFormat,
}

#[async_trait]
impl Playback for Recording {
    async fn write(&mut self, samples: &[i16]) -> Result<(), HostError> {
        self.output.lock()[self.index].samples.extend(samples);
        tokio::time::sleep(self.format.duration(samples.len())).await;
        Ok(())
    }

    async fn finish(&mut self) -> Result<(), HostError> {
        self.output.lock()[self.index].finished = true;
        Ok(())
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.output.lock()[self.index].playing = false;
    }
}
