//! Nearside's in-process speech provider, which runs [Piper](https://github.com/rhasspy/piper)
//! voices.
//!
//! English needs no system package. Voices for other languages take their phonemes from an
//! installed espeak-ng.
//!
//! ```
//! use nearside_provider_neural_speech::{NeuralSpeech, Voice};
//!
//! let provider = NeuralSpeech::builder("voices")
//!     .voices(Voice::built_in())
//!     .voice(Voice::piper("de_DE-thorsten-medium"))
//!     .auto_download(true)
//!     .build()?;
//! # Ok::<(), nearside_provider_neural_speech::VoiceError>(())
//! ```

mod builder;
mod english;
mod entry;
mod error;
mod lazy;
mod model;
mod network;
mod phonemizer;
mod provider;
mod settings;
mod vocoder;
mod voice;

pub use self::builder::NeuralSpeechBuilder;
pub use self::error::VoiceError;
pub use self::provider::NeuralSpeech;
pub use self::voice::Voice;
