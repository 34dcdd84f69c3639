//! Tests of the public API.
#![cfg(test)]

mod formats;
mod phonemes;
#[cfg(target_os = "linux")]
mod playback;
#[cfg(all(target_os = "linux", not(feature = "rodio")))]
mod players;
#[cfg(target_os = "linux")]
mod sandbox;
