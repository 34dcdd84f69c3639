//! Reading a request's body, within the limits on its size and its time.

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::StatusCode;
use axum::http::header::EXPECT;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::budget::Reservation;
use crate::error::ApiError;
use crate::limits::{BODY_BYTES, BODY_WAIT, LINGER, RECORDING_BYTES};

pub(crate) const TRANSCRIPTIONS: &str = "/v1/audio/transcriptions";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A body that has not been read to its end.
pub(crate) struct BodyReader {
    limit: usize,
    declared_bytes: u64,
    /// With `Expect: 100-continue`, the client sends nothing until the body is read.
    is_client_waiting: bool,
    chunks: BodyDataStream,
}

impl BodyReader {
    pub(crate) fn new(head: &Parts, body: Body) -> Self {
        Self {
            limit: if is_upload(head) { RECORDING_BYTES } else { BODY_BYTES },
            declared_bytes: body.size_hint().lower(),
            is_client_waiting: head.headers.contains_key(EXPECT),
            chunks: body.into_data_stream(),
        }
    }

    /// Reserves each byte as it arrives, so that a client can't use the budget up by just announcing
    /// large bodies.
    pub(crate) async fn read(&mut self, memory: &Reservation) -> Result<Bytes, ApiError> {
        if self.declared_bytes > self.limit as u64 {
            return Err(too_large(self.limit));
        }
        let collect = async {
            let mut body = Vec::new();
            while let Some(chunk) = self.chunks.next().await {
                let chunk = chunk.map_err(|_| ApiError::malformed("the body broke off"))?;
                if body.len() + chunk.len() > self.limit {
                    return Err(too_large(self.limit));
                }
                memory.add_bytes(chunk.len())?;
                body.extend_from_slice(&chunk);
            }
            // A file that was saved on Windows may start with a byte-order mark.
            let start = if body.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
            Ok(Bytes::from(body).slice(start..))
        };
        timeout(BODY_WAIT, collect).await.unwrap_or_else(|_| {
            let message = format!("the body did not arrive within {} s", BODY_WAIT.as_secs());
            Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", message))
        })
    }

    /// Discards the rest of the body as it arrives, while the error is on its way.
    pub(crate) fn refuse(mut self, error: ApiError) -> Response {
        if !self.is_client_waiting {
            let drain = async move { while let Some(Ok(_)) = self.chunks.next().await {} };
            tokio::spawn(timeout(LINGER, drain));
        }
        error.into_response()
    }
}

/// Whether the body is a form with a recording, and not JSON.
pub(crate) fn is_upload(head: &Parts) -> bool {
    head.uri.path() == TRANSCRIPTIONS
}

fn too_large(limit: usize) -> ApiError {
    let message = format!("the body is over the limit of {} MiB", limit >> 20);
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", message)
}
