//! Sound as it passes from a provider to the audio output or into a file.

use std::time::Duration;

/// The layout of signed 16-bit samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AudioFormat {
    sample_rate: u32,
    channels: u16,
}

impl AudioFormat {
    /// `channels` interleaved channels, each with `sample_rate` samples a second.
    pub const fn new(sample_rate: u32, channels: u16) -> Self {
        Self { sample_rate, channels }
    }

    /// One channel.
    pub const fn mono(sample_rate: u32) -> Self {
        Self::new(sample_rate, 1)
    }

    /// Samples a second, per channel.
    pub const fn sample_rate(self) -> u32 {
        self.sample_rate
    }

    /// The number of channels.
    pub const fn channels(self) -> u16 {
        self.channels
    }

    /// How long this many samples, counted over all channels, take to play.
    pub fn duration(self, samples: usize) -> Duration {
        let per_second = f64::from(self.sample_rate) * f64::from(self.channels);
        Duration::try_from_secs_f64(samples as f64 / per_second).unwrap_or_default()
    }

    /// Whether devices and WAV headers can hold this format.
    pub(crate) fn is_usable(self) -> bool {
        (1..=768_000).contains(&self.sample_rate) && (1..=32).contains(&self.channels)
    }
}

/// A stretch of sound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Audio {
    format: AudioFormat,
    samples: Vec<i16>,
}

impl Audio {
    /// Sound from interleaved samples.
    pub fn new(format: AudioFormat, samples: Vec<i16>) -> Self {
        Self { format, samples }
    }

    /// The layout of the samples.
    pub fn format(&self) -> AudioFormat {
        self.format
    }

    /// The samples, interleaved.
    pub fn samples(&self) -> &[i16] {
        &self.samples
    }

    /// The sound at a share of its amplitude.
    pub(crate) fn attenuated(mut self, share: f64) -> Self {
        self.samples.iter_mut().for_each(|it| *it = (f64::from(*it) * share).round() as i16);
        self
    }
}
