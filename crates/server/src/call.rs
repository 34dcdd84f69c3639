//! What a route is given.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::FromRequestParts;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use nearside_engine::Engine;
use nearside_engine::contracts::{Constraints, NonEmptyString};
use serde::Serialize;

use crate::failure::Failure;
use crate::log::Record;
use crate::openai::Recent;

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// What all routes of a server share.
pub(crate) struct Shared {
    pub(crate) engine: Engine,
    /// For speech whose voice does not imply one.
    pub(crate) locale: NonEmptyString,
    pub(crate) recent: Recent,
}

/// What the front has made of a request that it let in.
#[derive(Clone)]
pub(crate) struct Received {
    pub(crate) body: Bytes,
    /// Those of its headers.
    pub(crate) constraints: Option<Constraints>,
    pub(crate) record: Arc<Record>,
}

/// A request, and the server that it came to.
pub(crate) struct Call {
    pub(crate) shared: Arc<Shared>,
    pub(crate) body: Bytes,
    pub(crate) constraints: Option<Constraints>,
    pub(crate) record: Arc<Record>,
}

impl FromRequestParts<Arc<Shared>> for Call {
    type Rejection = Failure;

    async fn from_request_parts(head: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Failure> {
        let received = head.extensions.remove();
        let Received { body, constraints, record } =
            received.ok_or_else(|| Failure::internal("the request was not checked"))?;
        Ok(Self { shared: Arc::clone(shared), body, constraints, record })
    }
}

/// A reply that is one JSON document.
pub(crate) fn json(document: &impl Serialize) -> Response {
    ([(CONTENT_TYPE, JSON)], encode(document)).into_response()
}

/// The types of replies have only text for keys, so they always encode.
pub(crate) fn encode(document: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(document).unwrap_or_default()
}
