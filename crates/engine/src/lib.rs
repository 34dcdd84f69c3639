//! The engine of Nearside: it takes a request, decides who may serve it, tries them in turn and
//! reports what happened.
//!
//! This crate has no provider of its own. Applications usually import `nearside`, which adds them;
//! a provider's crate imports this one and implements [`provider::Provider`].
//!
//! ```
//! use nearside_engine::Engine;
//! use nearside_engine::contracts::ProviderType;
//! use nearside_engine::testing::ScriptedProvider;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let provider = ScriptedProvider::text("canned", ProviderType::Local).says("Paris.");
//! let engine = Engine::builder().provider(provider).build()?;
//! assert_eq!(engine.generate_text("What is the capital of France?").await?, "Paris.");
//! # Ok(())
//! # }
//! ```

mod activity;
mod artifacts;
mod attempt;
mod audio;
mod builder;
mod cancel;
mod cause;
mod clock;
mod controls;
mod counting;
mod engine;
mod error;
mod health;
pub mod host;
mod idle;
mod keys;
mod kind;
mod limits;
mod media;
mod misplaced;
mod outbox;
mod preparations;
mod prepare;
pub mod provider;
mod provider_error;
mod queue;
mod registry;
mod routing;
mod run;
mod secrets;
mod shared;
mod shortcuts;
mod stream;
mod strings;
mod submission;
pub mod tasks;
mod telemetry;
pub mod testing;
mod transfers;
mod validation;
mod wav;

pub use nearside_contracts as contracts;

pub use self::activity::Activity;
pub use self::audio::{Audio, AudioFormat};
pub use self::builder::{BuildError, EngineBuilder};
pub use self::cancel::Cancellation;
pub use self::counting::TokenCount;
pub use self::engine::Engine;
pub use self::error::Error;
pub use self::limits::Limits;
pub use self::media::Media;
pub use self::misplaced::resembles_constraint;
pub use self::routing::Explanation;
#[cfg(feature = "structured-output")]
pub use self::shortcuts::{Extracted, ToolAnswer, Toolbox};
pub use self::shortcuts::{Options, Speech, TextStream};
pub use self::stream::{EventStream, Responder};
pub use self::submission::Submission;
