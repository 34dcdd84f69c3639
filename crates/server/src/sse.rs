//! Replies that are server-sent events.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::HeaderName;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use tokio::time::timeout;

use crate::limits::KEEP_ALIVE;

/// Events that go out together.
#[derive(Default)]
pub(crate) struct Events(Vec<u8>);

impl Events {
    /// Adds an event. JSON has no line break outside an escape, so it is one `data` line.
    pub(crate) fn data(&mut self, document: &impl Serialize) {
        self.0.extend_from_slice(b"data: ");
        // Writing to memory can't fail.
        let _ = serde_json::to_writer(&mut self.0, document);
        self.0.extend_from_slice(b"\n\n");
    }

    pub(crate) fn named(&mut self, name: &'static str, document: &impl Serialize) {
        self.0.extend([b"event: ", name.as_bytes(), b"\n"].into_iter().flatten());
        self.data(document);
    }

    /// Adds an event whose data is already one line.
    pub(crate) fn line(&mut self, data: &[u8]) {
        self.0.extend([b"data: ", data, b"\n\n"].into_iter().flatten());
    }
}

/// The stream is polled only as fast as the client reads, and dropped when the client leaves.
pub(crate) fn reply(events: impl Stream<Item = Events> + Send + 'static) -> Response {
    let bytes = stream::unfold(events.boxed(), async |mut events| {
        let bytes = match timeout(KEEP_ALIVE, events.next()).await {
            Ok(next) => next?.0,
            Err(_) => b": keep-alive\n\n".to_vec(),
        };
        Some((Ok::<_, Infallible>(bytes), events))
    });
    let headers = [
        (CONTENT_TYPE, "text/event-stream"),
        (CACHE_CONTROL, "no-cache"),
        // Keeps nginx from holding the events back.
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    (headers, Body::from_stream(bytes)).into_response()
}
