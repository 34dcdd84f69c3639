//! One line for each request. Nothing in it is the client's own text: not the body, the path or the
//! query, and no error message, since those can quote a prompt.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::MatchedPath;
use axum::http::{Method, StatusCode};
use nearside_engine::Responder;
use nearside_engine::contracts::{
    ExecutionProvenance, Locality, NonEmptyString, RunWarning, Usage,
};
use serde::Serialize;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::error::{ApiError, SHUTTING_DOWN};

pub(crate) type Sink = Arc<dyn Fn(&LogEntry) + Send + Sync>;

/// What came of a request. `Display` gives it as one line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its method, if that is one of HTTP's own.
    pub method: Option<Method>,
    /// The pattern of its route, such as `/v1/models/{*id}`, if it has one.
    pub route: Option<String>,
    /// The status of the reply, unless the client left before it.
    pub status: Option<StatusCode>,
    /// The provider that answered, or that failed last.
    pub provider_id: Option<NonEmptyString>,
    /// Where that provider worked.
    pub locality: Option<Locality>,
    /// The tokens of the prompt.
    pub input_tokens: Option<u64>,
    /// The tokens of the answer.
    pub output_tokens: Option<u64>,
    /// The code of its error, or `disconnected`.
    pub error: Option<&'static str>,
    /// The codes of its warnings.
    pub warnings: Vec<&'static str>,
    /// From its headers to the end of the reply.
    pub duration: Duration,
}

/// Something that a client should know about an answer.
#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct Warning {
    pub(crate) code: &'static str,
    pub(crate) message: String,
}

impl From<&RunWarning> for Warning {
    fn from(warning: &RunWarning) -> Self {
        Self { code: warning.code.as_str(), message: warning.message.to_string() }
    }
}

/// A request's entry, which is logged when this is dropped. A streamed reply keeps it alive.
pub(crate) struct RequestLog {
    sink: Sink,
    started: Instant,
    shutdown: CancellationToken,
    entry: Mutex<LogEntry>,
    warnings: Mutex<Vec<Warning>>,
}

/// The error of a request until it is known to have come to its end.
const DISCONNECTED: &str = "disconnected";

impl RequestLog {
    pub(crate) fn new(
        sink: Sink,
        shutdown: CancellationToken,
        method: Method,
        route: Option<MatchedPath>,
    ) -> Arc<Self> {
        const KNOWN: [&str; 7] = ["GET", "POST", "DELETE", "HEAD", "OPTIONS", "PUT", "PATCH"];
        let entry = LogEntry {
            method: KNOWN.contains(&method.as_str()).then_some(method),
            route: route.map(|route| route.as_str().to_owned()),
            ..LogEntry::default()
        };
        Arc::new(Self {
            sink,
            started: Instant::now(),
            shutdown,
            entry: Mutex::new(entry),
            warnings: Mutex::default(),
        })
    }

    /// Records the reply's status, and returns who answered.
    pub(crate) fn replied(&self, status: StatusCode) -> Option<(NonEmptyString, Locality)> {
        let mut entry = self.entry();
        entry.status = Some(status);
        entry.provider_id.clone().zip(entry.locality)
    }

    /// Records that output has begun to flow, and will end in `completed` or `failed`.
    pub(crate) fn streaming(&self, responder: Option<&Responder>) {
        let mut entry = self.entry();
        entry.provider_id = responder.map(|it| it.provider_id.clone());
        (entry.locality, entry.error) = (responder.map(|it| it.locality), Some(DISCONNECTED));
    }

    pub(crate) fn completed(
        &self,
        provenance: Option<&ExecutionProvenance>,
        usage: Option<&Usage>,
    ) {
        let mut entry = self.entry();
        entry.attribute(provenance);
        entry.error = None;
        entry.input_tokens = usage.and_then(|usage| usage.input_tokens);
        entry.output_tokens = usage.and_then(|usage| usage.output_tokens);
    }

    /// Each goes into the log by its code, and into a header unless the reply has begun.
    pub(crate) fn warn(&self, warnings: impl IntoIterator<Item = impl Into<Warning>>) {
        let mut known = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        for warning in warnings.into_iter().map(Into::into) {
            if !known.contains(&warning) {
                self.entry().warnings.push(warning.code);
                known.push(warning);
            }
        }
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn failed(&self, error: &ApiError) {
        let mut entry = self.entry();
        entry.error = Some(error.code());
        entry.attribute(error.provenance());
    }

    fn entry(&self) -> MutexGuard<'_, LogEntry> {
        self.entry.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for RequestLog {
    fn drop(&mut self) {
        let entry = self.entry.get_mut().unwrap_or_else(PoisonError::into_inner);
        entry.duration = self.started.elapsed();
        if entry.status.is_none() || entry.error == Some(DISCONNECTED) {
            entry.error =
                Some(if self.shutdown.is_cancelled() { SHUTTING_DOWN } else { DISCONNECTED });
        }
        (self.sink)(entry);
    }
}

impl LogEntry {
    /// Takes the provider of the last attempt, whether that answered or failed.
    fn attribute(&mut self, provenance: Option<&ExecutionProvenance>) {
        if let Some(provenance) = provenance
            && let Some(last) = provenance.attempts.last()
        {
            self.provider_id = Some(last.provider_id.clone());
            self.locality = last.locality.or(Some(provenance.locality));
        }
    }
}

impl fmt::Display for LogEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.as_ref().map_or("-", Method::as_str);
        let status = self.status.as_ref().map_or("-", StatusCode::as_str);
        let (route, millis) = (self.route.as_deref().unwrap_or("-"), self.duration.as_millis());
        write!(f, "{method} {route} {status} {millis}ms")?;
        if let Some((provider_id, locality)) = self.provider_id.as_ref().zip(self.locality) {
            write!(f, " provider={} locality={locality}", provider_id.escape_debug())?;
        }
        if let Some((input, output)) = self.input_tokens.zip(self.output_tokens) {
            write!(f, " tokens={input}+{output}")?;
        }
        self.warnings.iter().try_for_each(|code| write!(f, " warning={code}"))?;
        self.error.map_or(Ok(()), |error| write!(f, " error={error}"))
    }
}
