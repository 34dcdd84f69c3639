//! OpenAI's API, as a translation to the contract and back.
//!
//! A field is translated, refused by name if the answer would mean something else without it, or
//! else ignored and listed in `x-nearside-ignored`.

mod answer;
mod chat;
mod fields;
mod models;
mod question;
mod responses;
mod speech;

use std::sync::Arc;
use std::time::SystemTime;

use axum::Router;
use axum::routing::{get, post};

pub(crate) use self::responses::Recent;
use crate::call::Shared;

pub(crate) fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/v1/chat/completions", post(chat::create))
        .route("/v1/responses", post(responses::create))
        .route("/v1/audio/speech", post(speech::create))
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::retrieve))
}

/// An id that can't be guessed.
fn fresh_id(prefix: &str) -> String {
    format!("{prefix}{}", uuid::Uuid::new_v4().simple())
}

/// Seconds since 1970.
fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
