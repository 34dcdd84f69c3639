//! What a handler is given.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use nearside_engine::contracts::{Constraints, NonEmptyString, TaskResult};
use nearside_engine::{Engine, Error, EventStream, Submission};
use tokio_util::sync::CancellationToken;

use crate::access::{Access, KeyDigest};
use crate::aliases::Aliases;
use crate::budget::{Budget, Reservation};
use crate::log::{RequestLog, Sink};
use crate::metrics::Metrics;
use crate::offers::Offers;

/// What all requests to a server share.
pub(crate) struct Shared {
    pub(crate) engine: Engine,
    /// For speech whose voice and text imply none.
    pub(crate) locale: NonEmptyString,
    pub(crate) access: Access,
    pub(crate) aliases: Aliases,
    /// Hears of each request when it has ended.
    pub(crate) sink: Sink,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) offers: Offers,
    pub(crate) budget: Budget,
    /// Cancelled when the grace period is over.
    pub(crate) shutdown: CancellationToken,
}

/// A request that the middleware has admitted.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) shared: Arc<Shared>,
    pub(crate) body: Bytes,
    /// The constraints in its headers.
    pub(crate) constraints: Option<Constraints>,
    /// The key that the client sent, whether or not the server asks for one.
    pub(crate) key: KeyDigest,
    pub(crate) memory: Arc<Reservation>,
    pub(crate) log: Arc<RequestLog>,
}

impl Context {
    /// Runs a request to its end, and logs who answered.
    pub(crate) async fn run(&self, request: impl Into<Submission>) -> Result<TaskResult, Error> {
        let result = self.shared.engine.run(request).await?;
        self.log.completed(result.provenance.as_ref(), result.usage.as_ref());
        self.log.warn(result.warnings.iter().flatten());
        Ok(result)
    }

    /// Ties a run that outlives its handler to the request: the request's memory stays reserved until
    /// `events` is dropped, and a shutdown cancels the run, so that its reader can send an error.
    pub(crate) fn watch(&self, events: &EventStream) {
        let (run, shutdown) = (events.cancellation(), self.shared.shutdown.clone());
        let memory = Arc::clone(&self.memory);
        tokio::spawn(async move {
            if shutdown.run_until_cancelled(run.cancelled()).await.is_none() {
                run.cancel("the server is shutting down");
            }
            drop(memory);
        });
    }
}

impl<S: Sync> FromRequestParts<S> for Context {
    type Rejection = Infallible;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(head.extensions.remove().expect("every route is behind `middleware::admit`"))
    }
}
