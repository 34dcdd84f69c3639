//! What every request passes before its handler, and every reply after it: [`guard`], CORS and
//! [`admit`], in that order. So a foreign page gets no CORS headers, and a preflight needs no key.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;

use crate::body::BodyReader;
use crate::constraints;
use crate::context::{Context, Shared};
use crate::error::ApiError;
use crate::log::RequestLog;
use crate::native::{HEALTH, PREFIX};
use crate::reply::header_text;

/// Refuses foreign hosts and pages, logs the request, and writes the body of an error.
pub(crate) async fn guard(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let route = head.extensions.get::<MatchedPath>().cloned();
    let log = RequestLog::new(shared.sink.clone(), head.method.clone(), route);
    let is_native = head.uri.path().starts_with(PREFIX);
    head.extensions.insert(Arc::clone(&log));

    let access = &shared.access;
    let mut reply = match access.check_host(&head).and(access.check_origin(&head.headers)) {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(error) => BodyReader::new(&head, body).refuse(error),
    };
    if let Some(error) = reply.extensions_mut().remove::<ApiError>() {
        log.failed(&error);
        *reply.body_mut() =
            if is_native { error.native_body() } else { error.openai_body() }.into();
    }
    if let Some((provider_id, locality)) = log.replied(reply.status()) {
        let headers = reply.headers_mut();
        headers.insert("x-nearside-provider", header_text(&provider_id));
        headers.insert("x-nearside-locality", HeaderValue::from_static(locality.as_str()));
    }
    reply
}

/// Checks the key and the headers, reads the body, and calls the handler. Its panic becomes a 500.
pub(crate) async fn admit(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let mut reader = BodyReader::new(&head, body);
    let admitted = async {
        if head.uri.path() != HEALTH {
            shared.access.check_key(&head.headers)?;
        }
        Ok((constraints::of(&head)?, reader.read(&shared.body_budget).await?))
    };
    let (constraints, (body, _permit)) = match admitted.await {
        Ok(admitted) => admitted,
        Err(error) => return reader.refuse(error),
    };
    let log = head.extensions.remove().expect("`guard` runs first");
    head.extensions.insert(Context { shared: Arc::clone(&shared), body, constraints, log });
    let handler = AssertUnwindSafe(next.run(Request::from_parts(head, Body::empty())));
    handler.catch_unwind().await.unwrap_or_else(|_| ApiError::panicked().into_response())
}
