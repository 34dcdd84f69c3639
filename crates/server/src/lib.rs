//! An [`Engine`](nearside_engine::Engine) over HTTP: OpenAI's and Anthropic's APIs under `/v1`,
//! Ollama's under `/api`, and Nearside's own contract under `/nearside/v1`.
//!
//! ```no_run
//! use nearside_server::Server;
//!
//! # async fn example(engine: nearside_engine::Engine) -> Result<(), Box<dyn std::error::Error>> {
//! // As a part of an application's own router:
//! let routes = Server::new(engine.clone()).router();
//! let app: axum::Router = axum::Router::new().nest("/ai", routes);
//!
//! // Or by itself, with limits on its connections:
//! let listener = Server::new(engine).bind("127.0.0.1:11435".parse()?).await?;
//! listener.serve(std::future::pending()).await;
//! # Ok(())
//! # }
//! ```
//!
//! The server decides nothing about routing. Each API is a translation to the contract and back, so
//! the engine's floor holds on every route.
//!
//! ```text
//! listener ─▶ middleware ─────────────────────▶ openai, anthropic, ollama ─▶ foreign ─▶ engine
//!             access, constraints, body, log  ╰▶ native ───────────────────────────────▶
//! ```

mod access;
mod aliases;
mod anthropic;
mod body;
mod budget;
mod constraints;
mod context;
mod error;
mod foreign;
mod limits;
mod listener;
mod log;
mod metrics;
mod middleware;
mod native;
mod offers;
mod ollama;
mod openai;
mod reply;
mod server;

pub use self::access::{InvalidOrigin, Origin};
pub use self::aliases::InvalidAlias;
pub use self::listener::{BindError, Listener};
pub use self::log::LogEntry;
pub use self::server::Server;

/// The OpenAPI 3.1 document that `GET /openapi.json` serves.
pub const OPENAPI: &str = include_str!("generated/openapi.json");
