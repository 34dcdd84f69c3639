//! What a handler is given.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use nearside_engine::Engine;
use nearside_engine::contracts::{Constraints, NonEmptyString};
use tokio::sync::Semaphore;

use crate::access::Access;
use crate::log::{RequestLog, Sink};

/// What all requests to a server share.
pub(crate) struct Shared {
    pub(crate) engine: Engine,
    /// For speech whose voice does not imply one.
    pub(crate) locale: NonEmptyString,
    pub(crate) access: Access,
    pub(crate) sink: Option<Sink>,
    /// A permit for each byte of request bodies that the server can still hold.
    pub(crate) body_budget: Semaphore,
}

/// A request that the middleware has admitted.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) shared: Arc<Shared>,
    pub(crate) body: Bytes,
    /// The constraints in its headers.
    pub(crate) constraints: Option<Constraints>,
    pub(crate) log: Arc<RequestLog>,
}

impl<S: Sync> FromRequestParts<S> for Context {
    type Rejection = Infallible;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(head.extensions.remove().expect("every route is behind `middleware::admit`"))
    }
}
