//! The provider with real voices, driven through an engine.
#![cfg(test)]

mod configured;
mod intelligibility;
mod long_text;
mod readiness;
mod speech;
mod support;
