//! Sound in and out: what Nearside's speech providers share, the decoding of recordings, and
//! [`Speaker`], which plays on the host's audio output.

mod encode;
mod espeak;
mod process;
#[cfg(feature = "recordings")]
pub mod recording;
mod resample;
mod script;
mod sink;
mod speaker;

use nearside_engine::{Audio, AudioFormat};
pub use nearside_language::{is_silent, passages, passages_measured, sentences};

pub use self::espeak::{Espeak, EspeakError};
pub use self::resample::Resampler;
pub use self::script::{
    Readable, Support, locale, readable, readable_by_espeak, readable_in_latin,
};
pub use self::sink::Sink;
pub use self::speaker::Speaker;

/// A fifth of a second of silence: the gap between sentences, and the sound of a text that
/// [is silent](is_silent).
pub fn pause(format: AudioFormat) -> Audio {
    let samples = format.sample_rate() as usize / 5 * usize::from(format.channels());
    Audio::new(format, vec![0; samples])
}
