//! The bodies and headers of replies.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;

use crate::limits::KEEP_ALIVE;

pub(crate) fn encode(document: &impl Serialize) -> String {
    serde_json::to_string(document).expect("the types of replies have only strings for keys")
}

pub(crate) fn json(document: &impl Serialize) -> Response {
    encoded_json(encode(document))
}

pub(crate) fn encoded_json(text: impl Into<Body>) -> Response {
    ([(CONTENT_TYPE, mime::APPLICATION_JSON.as_ref())], text.into()).into_response()
}

pub(crate) fn event(document: &impl Serialize) -> Event {
    Event::default().data(encode(document))
}

/// The stream is polled only as fast as the client reads, and dropped when the client leaves.
pub(crate) fn sse(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let keep_alive = KeepAlive::new().interval(KEEP_ALIVE).text("keep-alive");
    let events = Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(keep_alive);
    // Keeps nginx from buffering the events.
    ([("x-accel-buffering", "no")], events).into_response()
}

/// An event stream with the events that `write` makes of each item.
pub(crate) fn sse_of<T>(
    items: impl Stream<Item = T> + Send + 'static,
    write: impl FnMut(T) -> Vec<Event> + Send + 'static,
) -> Response {
    sse(items.map(write).flat_map(stream::iter))
}

/// A stream of JSON Lines. Each item is whole lines.
pub(crate) fn lines(lines: impl Stream<Item = String> + Send + 'static) -> Response {
    let body = Body::from_stream(lines.map(Ok::<_, Infallible>));
    ([("content-type", "application/x-ndjson"), ("x-accel-buffering", "no")], body).into_response()
}

/// Any text as a header's value, with what is not printable ASCII percent-encoded.
pub(crate) fn header_text(text: &str) -> HeaderValue {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');
    let encoded = percent_encoding::utf8_percent_encode(text, ESCAPED).to_string();
    encoded.try_into().expect("printable ASCII is a valid header value")
}
