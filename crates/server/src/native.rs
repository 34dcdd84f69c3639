//! The contract itself: each route is one call of the engine.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::sse::Event;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{
    ArtifactReadRequest, CloudPolicy, Constraints, ErrorClass, ErrorOutcome, LocaleMatch,
    NonEmptyString, OutcomeError, PrepareRequest, Privacy, StreamEvent, StreamTerminalOutcome,
    TaskRequest, decode_slice,
};
use nearside_engine::{Error, EventStream};

use crate::context::Context;
use crate::error::{ApiError, parse};
use crate::log::RequestLog;
use crate::reply::{self, encoded_json, json};
use crate::{OPENAPI, constraints};

pub(crate) const PREFIX: &str = "/nearside/";
pub(crate) const HEALTH: &str = "/health";
/// An artifact is sent in chunks of this many bytes, so that it is not in memory twice.
const CHUNK_BYTES: u64 = 1 << 20;
/// A stream holds back at most this many events, while it is not known who answers.
const HELD_EVENTS: usize = 1024;

pub(crate) fn routes() -> Router {
    Router::new()
        .route("/nearside/v1/run", post(run))
        .route("/nearside/v1/stream", post(stream))
        .route("/nearside/v1/explain", post(explain))
        .route("/nearside/v1/prepare", post(prepare))
        .route("/nearside/v1/providers", get(providers))
        .route("/nearside/v1/voices", get(voices))
        .route("/nearside/v1/artifacts/{id}", get(read_artifact).delete(dispose_artifact))
        .route("/openapi.json", get(async || encoded_json(OPENAPI)))
        .route("/metrics", get(metrics))
        .route(HEALTH, get(async || encoded_json(r#"{"status":"ok"}"#)))
}

/// The body, with the constraints of the headers added to its own.
fn task_request(context: &Context) -> Result<TaskRequest, ApiError> {
    let mut request: TaskRequest = decode_slice(&context.body)?;
    context.shared.offers.check(&request)?;
    if let Some(more) = &context.constraints {
        let own = request.constraints_mut();
        *own = Some(constraints::join(own.take(), more)?);
    }
    Ok(request)
}

async fn run(context: Context) -> Result<Response, ApiError> {
    Ok(json(&context.run(task_request(&context)?).await?))
}

async fn explain(context: Context) -> Result<Response, ApiError> {
    Ok(json(&context.shared.engine.explain(task_request(&context)?).await?.plan))
}

/// The headers say who answers, so they wait for that. A download's progress is not kept waiting.
async fn stream(context: Context) -> Result<Response, ApiError> {
    let mut events = context.shared.engine.stream(task_request(&context)?).await?;
    let mut held = Vec::new();
    while events.responder().is_none()
        && held.len() < HELD_EVENTS
        && !matches!(held.last(), Some(StreamEvent::PreparationProgress(_)))
        && let Some(event) = events.next().await
    {
        held.push(event);
    }
    Ok(relay(held, events, &context))
}

async fn prepare(context: Context) -> Result<Response, ApiError> {
    let mut request: PrepareRequest = decode_slice(&context.body)?;
    if let Some(more) = &context.constraints {
        let mut own = Constraints::new();
        own.privacy = request.privacy;
        let both = constraints::join(Some(own), more)?;
        // A preparation has no `cloud`, so it gets the level that is at least as strict.
        let is_forbidden = both.cloud == Some(CloudPolicy::Forbidden);
        request.privacy = if is_forbidden { Some(Privacy::LocalRequired) } else { both.privacy };
    }
    Ok(relay(Vec::new(), context.shared.engine.prepare(request).await?, &context))
}

fn relay(held: Vec<StreamEvent>, rest: EventStream, context: &Context) -> Response {
    context.watch(&rest);
    context.log.streaming(rest.responder());
    let held: Vec<_> = held.into_iter().map(|event| encode(event, &context.log)).collect();
    let log = Arc::clone(&context.log);
    reply::sse(stream::iter(held).chain(rest.map(move |event| encode(event, &log))))
}

fn encode(mut event: StreamEvent, log: &RequestLog) -> Event {
    if let StreamEvent::Terminal(terminal) = &mut event {
        conclude(&mut terminal.payload, log);
    }
    reply::event(&event)
}

/// Logs the outcome. Only a shutdown cancels a run whose client still reads, and to that client it
/// is an error.
fn conclude(outcome: &mut StreamTerminalOutcome, log: &RequestLog) {
    match outcome {
        StreamTerminalOutcome::Completed(end) => {
            log.completed(end.provenance.as_ref(), end.usage.as_ref());
            log.warn(end.warnings.iter().flatten());
        }
        StreamTerminalOutcome::Error(end) => log.failed(&Error::from(end.error.clone()).into()),
        StreamTerminalOutcome::Cancelled(end) => {
            let cause = ApiError::shutting_down();
            log.failed(&cause);
            let message = cause.detail().message.parse().expect("every error has a message");
            let error = OutcomeError::new(ErrorClass::Unavailable, message).with_retryable(true);
            let mut failed = ErrorOutcome::new(end.run_id.clone(), error);
            (failed.partial_text, failed.provenance) =
                (end.partial_text.take(), end.provenance.take());
            *outcome = StreamTerminalOutcome::Error(failed);
        }
        _ => unreachable!("the contract has no other outcome"),
    }
}

async fn providers(context: Context) -> Result<Response, ApiError> {
    Ok(json(&context.shared.engine.check_capabilities().await?))
}

async fn metrics(context: Context) -> Response {
    let text = context.shared.metrics.render(&context.shared.engine);
    ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text).into_response()
}

async fn voices(uri: Uri, context: Context) -> Result<Response, ApiError> {
    let how = parameter(&uri, "localeMatch", "`exact` or `language`")?;
    let engine = &context.shared.engine;
    Ok(json(&match parameter::<String>(&uri, "locale", "a language tag")? {
        Some(tag) => {
            engine.list_voices_matching(&tag, how.unwrap_or(LocaleMatch::Language)).await?
        }
        None => engine.list_voices(None).await?,
    }))
}

type ArtifactId = Result<Path<NonEmptyString>, PathRejection>;

async fn read_artifact(id: ArtifactId, uri: Uri, context: Context) -> Result<Response, ApiError> {
    let mut range = ArtifactReadRequest::new(id.map_err(|_| unreadable_id())?.0);
    let mut offset: u64 = parameter(&uri, "offset", "a whole number")?.unwrap_or(0);
    let most = parameter(&uri, "maxBytes", "a whole number above 0")?;
    let mut left = most.map_or(u64::MAX, std::num::NonZeroU64::get);
    let mut next_chunk = move || {
        range.max_bytes = std::num::NonZeroU64::new(left.min(CHUNK_BYTES));
        range.offset = Some(offset);
        let chunk =
            if left > 0 { context.shared.engine.read_artifact(&range)? } else { Vec::new() };
        (offset, left) = (offset + chunk.len() as u64, left - chunk.len() as u64);
        Ok::<_, Error>(Some(chunk).filter(|chunk| !chunk.is_empty()))
    };
    let first = next_chunk()?.map(Ok);
    let chunks = first.into_iter().chain(std::iter::from_fn(move || next_chunk().transpose()));
    let body = Body::from_stream(stream::iter(chunks));
    Ok(([(CONTENT_TYPE, mime::APPLICATION_OCTET_STREAM.as_ref())], body).into_response())
}

async fn dispose_artifact(id: ArtifactId, context: Context) -> Result<StatusCode, ApiError> {
    context.shared.engine.dispose_artifact(&id.map_err(|_| unreadable_id())?.0);
    Ok(StatusCode::NO_CONTENT)
}

fn unreadable_id() -> ApiError {
    ApiError::invalid("id", "is not UTF-8")
}

/// A value in the query.
fn parameter<T: std::str::FromStr>(
    uri: &Uri,
    name: &str,
    expected: &str,
) -> Result<Option<T>, ApiError> {
    let mut pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs.find(|(key, _)| key == name).map(|(_, text)| parse(name, &text, expected)).transpose()
}
