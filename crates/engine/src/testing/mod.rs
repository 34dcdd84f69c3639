//! Stand-ins for a provider and a speaker, for testing code that uses an engine.
//!
//! Their waits use tokio's clock, so a test with a paused clock takes no time.
//!
//! ```
//! use nearside_engine::Engine;
//! use nearside_engine::contracts::ProviderType;
//! use nearside_engine::provider::ProviderError;
//! use nearside_engine::testing::{ScriptedProvider, Step};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let device = ScriptedProvider::text("device", ProviderType::Local)
//!     .plays([Step::Fail(ProviderError::unavailable("out of memory"))]);
//! let cloud = ScriptedProvider::text("cloud", ProviderType::Cloud).says("Hello.");
//! let engine = Engine::builder().provider(device.clone()).provider(cloud).build()?;
//!
//! assert_eq!(engine.generate_text("Hi").await?, "Hello.");
//! assert_eq!(device.calls().len(), 1);
//! # Ok(())
//! # }
//! ```

mod provider;
mod speaker;

pub use self::provider::{Call, ScriptedProvider, Step};
pub use self::speaker::{RecordingOutput, Utterance};
