//! The engine's behaviour, over scripted providers and a paused clock.
#![cfg(test)]

mod artifacts;
mod building;
mod cancelling;
mod chat;
mod controls;
mod credentials;
mod extracting;
mod fallback;
mod learning;
mod playback;
mod policy;
mod preparing;
mod privacy;
mod storm;
mod subtitles;
mod support;
mod telemetry;
mod time;
mod transfers;
mod unloading;
mod validation;
mod voices;
