//! Ollama's API, as a translation to the contract and back.

mod embed;
mod error;
mod history;
mod models;
mod reply;
mod request;
mod text;
mod tools;

use axum::Router;
use axum::routing::{get, post};

pub(crate) use self::error::error_body;

pub(crate) const PREFIX: &str = "/api/";

pub(crate) fn routes() -> Router {
    Router::new()
        .route("/api/chat", post(text::chat))
        .route("/api/generate", post(text::generate))
        .route("/api/embed", post(embed::several))
        .route("/api/embeddings", post(embed::one))
        .route("/api/tags", get(models::list))
        .route("/api/show", post(models::show))
        .route("/api/version", get(models::version))
}
