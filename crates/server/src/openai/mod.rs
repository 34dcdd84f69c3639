//! OpenAI's API, as a translation to the contract and back.

mod calls;
mod chat;
mod common;
mod embeddings;
mod extraction;
mod models;
mod rerank;
mod responses;
mod speech;
mod tools;
mod transcriptions;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};

pub(crate) fn routes() -> Router {
    Router::new()
        .route("/v1/chat/completions", post(chat::create))
        .route("/v1/responses", post(responses::create).with_state(Arc::default()))
        .route("/v1/audio/speech", post(speech::create))
        .route(crate::body::TRANSCRIPTIONS, post(transcriptions::create))
        .route("/v1/embeddings", post(embeddings::create))
        .route("/v1/rerank", post(rerank::create))
        .route("/v2/rerank", post(rerank::create))
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::retrieve))
}
