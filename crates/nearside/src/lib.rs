//! Text, speech, transcription and search on the device first, and in the cloud only when a request
//! allows it.
//!
//! ```no_run
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Booking {
//!     guest: String,
//!     nights: u8,
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = nearside::Config::default().auto_download(true).build()?;
//! let booking: Booking = engine.extract("A room for Ada Lovelace, for 3 nights.").await?;
//! println!("{}", engine.generate_text("What is the capital of France?").await?);
//! engine.speak("Good morning.", "en-GB").await?;
//! # Ok(())
//! # }
//! ```
//!
//! [`Config`] builds an [`Engine`] with the built-in providers and those of a configuration file.
//! [`Engine::builder`] starts from nothing. Requests, results and events are the types of
//! [`contracts`]:
//!
//! ```
//! use nearside::Engine;
//! use nearside::contracts::{Constraints, Privacy, ProviderType, TextRequest, non_empty};
//! use nearside::testing::ScriptedProvider;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let cloud = ScriptedProvider::text("cloud", ProviderType::Cloud).says("Dear diary");
//! let engine = Engine::builder().provider(cloud.clone()).build()?;
//!
//! let request = TextRequest::from_prompt(non_empty!("Summarise my diary."))
//!     .with_constraints(Constraints::default().with_privacy(Privacy::LocalRequired));
//! assert!(engine.run(request).await.is_err());
//! assert_eq!(cloud.checks() + cloud.calls().len(), 0);
//! # Ok(())
//! # }
//! ```
//!
//! # Features
//!
//! | Feature | Adds | Default |
//! |---|---|---|
//! | `local-text` | Text from a model in this process | yes |
//! | `encoder` | Embeddings, reranking and transcription from models in this process | yes |
//! | `neural-speech` | Piper voices in this process | yes |
//! | `system-speech` | The voices of an installed espeak-ng | yes |
//! | `openai` | Every task from OpenAI-compatible servers | yes |
//! | `structured-output` | The check of answers against schemas, which tools, response schemas and `extract` need | yes |
//! | `extraction` | Extraction from many documents, among them PDF, DOCX, HTML and e-mail files, and its scoring | yes |
//! | `markdown` | Markdown as plain text, for speech | yes |
//! | `playback` | The device's audio output | yes |
//! | `keyring` | Keys from the operating system's keychain | yes |
//! | `server` | An HTTP server, and its axum router, with OpenAI's, Anthropic's and Ollama's APIs and the contract | no |
//! | `llama-cpp` | llama.cpp as a second backend of `local-text`; needs cmake and libclang | no |
//! | `cuda`, `metal`, `vulkan` | llama.cpp on a GPU | no |
//! | `rodio` | Playback through ALSA on Linux; needs its headers | no |
//! | `schemars` | `JsonSchema` for the contract types | no |

pub mod audit;
mod config;
#[cfg(feature = "extraction")]
pub mod extraction;
pub mod files;
pub mod host;
#[cfg(feature = "markdown")]
pub mod markdown;

#[cfg(feature = "encoder")]
pub use nearside_audio::recording;
pub use nearside_contracts as contracts;
#[cfg(feature = "extraction")]
pub use nearside_documents as documents;
pub use nearside_engine::{
    Activity, Audio, AudioFormat, BuildError, Cancellation, Engine, EngineBuilder, Error,
    EventStream, Explanation, Limits, Media, Options, Responder, Speech, Submission, TextStream,
    TokenCount, provider, tasks, testing,
};
#[cfg(feature = "structured-output")]
pub use nearside_engine::{ToolAnswer, Toolbox};
pub use nearside_language::detect_locale;
#[cfg(any(feature = "encoder", feature = "local-text", feature = "neural-speech"))]
pub use nearside_models as models;
pub use nearside_planner as planner;
#[cfg(feature = "encoder")]
pub use nearside_provider_encoder as encoder;
#[cfg(feature = "local-text")]
pub use nearside_provider_local_text as local_text;
#[cfg(feature = "neural-speech")]
pub use nearside_provider_neural_speech as neural_speech;
#[cfg(feature = "openai")]
pub use nearside_provider_openai as openai;
#[cfg(feature = "system-speech")]
pub use nearside_provider_system_speech as system_speech;
#[cfg(feature = "server")]
pub use nearside_server as server;

pub use self::config::{Config, ConfigError};
