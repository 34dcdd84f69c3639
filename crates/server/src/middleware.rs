//! What every request passes before its handler, and every reply after it: [`guard`], CORS and
//! [`admit`], in that order. So a foreign page gets no CORS headers, and a preflight needs no key.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::HeaderValue;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::block_in_place;

use crate::body::{BodyReader, is_upload};
use crate::context::{Context, Shared};
use crate::error::ApiError;
use crate::limits::SMALL_BODY_BYTES;
use crate::log::{RequestLog, Warning};
use crate::native::{HEALTH, PREFIX};
use crate::reply::header_text;
use crate::{access, anthropic, constraints, ollama};

/// Clients and proxies refuse a reply whose headers are long.
const HEADER_WARNINGS: usize = 5;
const HEADER_WARNING_CHARS: usize = 300;

/// Refuses foreign hosts and pages, logs the request, and adds its error's body and our headers.
pub(crate) async fn guard(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let route = head.extensions.get::<MatchedPath>().cloned();
    let log = RequestLog::new(
        Arc::clone(&shared.sink),
        shared.shutdown.clone(),
        head.method.clone(),
        route,
    );
    let error_body = error_body(&head);
    head.extensions.insert(Arc::clone(&log));

    let access = &shared.access;
    let mut reply = match access.check_host(&head).and(access.check_origin(&head.headers)) {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(error) => BodyReader::new(&head, body).refuse(error),
    };
    if let Some(error) = reply.extensions_mut().remove::<ApiError>() {
        log.failed(&error);
        *reply.body_mut() = error_body(&error).into();
    }
    if let Some((provider_id, locality)) = log.replied(reply.status()) {
        let headers = reply.headers_mut();
        headers.insert("x-nearside-provider", header_text(&provider_id));
        headers.insert("x-nearside-locality", HeaderValue::from_static(locality.as_str()));
    }
    for Warning { code, message } in log.warnings().iter().take(HEADER_WARNINGS) {
        let message: String = message.chars().take(HEADER_WARNING_CHARS).collect();
        reply
            .headers_mut()
            .append("x-nearside-warning", header_text(&format!("{code}: {message}")));
    }
    reply
}

/// How the API of a request writes its errors.
fn error_body(request: &Parts) -> fn(&ApiError) -> String {
    let path = request.uri.path();
    if path.starts_with(PREFIX) {
        ApiError::native_body
    } else if path.starts_with(ollama::PREFIX) {
        ollama::error_body
    } else if anthropic::is_meant(request) {
        anthropic::error_body
    } else {
        ApiError::openai_body
    }
}

/// Checks the key and the headers, reads the body, and calls the handler. Its panic becomes a 500.
pub(crate) async fn admit(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let mut reader = BodyReader::new(&head, body);
    let memory = Arc::new(shared.budget.reservation());
    let admitted = unless_shut_down(&shared, async {
        if head.uri.path() != HEALTH {
            shared.access.check_key(&head.headers)?;
        }
        Ok((constraints::of(&head)?, reader.read(&memory).await?))
    });
    let (constraints, body) = match admitted.await {
        Ok(admitted) => admitted,
        Err(error) => return reader.refuse(error),
    };
    let context = Context {
        shared: Arc::clone(&shared),
        body: body.clone(),
        constraints,
        key: access::key_digest(&head.headers),
        memory: Arc::clone(&memory),
        log: head.extensions.remove().expect("`guard` runs first"),
    };
    head.extensions.insert(context);
    let handler = async {
        // A recording is copied once, out of its form.
        if is_upload(&head) { memory.add_bytes(body.len()) } else { memory.add_values(&body) }?;
        Ok(next.run(Request::from_parts(head, Body::empty())).await)
    };
    let handler = AssertUnwindSafe(off_the_runtime_if(body.len() > SMALL_BODY_BYTES, handler));
    let handler = async { handler.catch_unwind().await.map_err(|_| ApiError::panicked())? };
    unless_shut_down(&shared, handler).await.into_response()
}

async fn unless_shut_down<T>(
    shared: &Shared,
    work: impl Future<Output = Result<T, ApiError>>,
) -> Result<T, ApiError> {
    shared
        .shutdown
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err(ApiError::shutting_down()))
}

/// Hands the thread's other tasks to another thread whenever `work` runs: parsing, validating and
/// encoding a large request take up to a second. Unlike work that is spawned, it stays a part of its
/// connection, so it counts against the same limits and ends when the client leaves.
async fn off_the_runtime_if<T>(is_large: bool, work: impl Future<Output = T>) -> T {
    // A runtime with one thread has no other to hand them to.
    let hands_over = is_large && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
    let mut work = pin!(work);
    poll_fn(|cx| {
        let mut poll = || work.as_mut().poll(cx);
        if hands_over { block_in_place(poll) } else { poll() }
    })
    .await
}
