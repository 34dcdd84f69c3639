//! The host's default audio output.

#[cfg_attr(any(feature = "rodio", target_os = "macos", windows), path = "device.rs")]
#[cfg_attr(not(any(feature = "rodio", target_os = "macos", windows)), path = "pipe.rs")]
mod backend;

use async_trait::async_trait;
use nearside_engine::AudioFormat;
use nearside_engine::host::{AudioOutput, HostError, Playback};

/// Plays on the system's default output.
///
/// On macOS and Windows, and elsewhere with the `rodio` feature, it opens the device itself.
/// Otherwise it pipes the sound to the first of `paplay`, `pw-play` and `aplay` that can play.
#[derive(Debug, Default)]
pub struct Speaker(backend::Output);

impl Speaker {
    /// A speaker. It looks for the device when it is first needed.
    pub fn new() -> Self {
        Self::default()
    }
}

#[async_trait]
impl AudioOutput for Speaker {
    async fn check(&self) -> Result<(), HostError> {
        self.0.check().await
    }

    async fn open(&self, format: AudioFormat) -> Result<Box<dyn Playback>, HostError> {
        Ok(Box::new(self.0.open(format).await?))
    }
}
