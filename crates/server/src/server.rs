//! A server's settings, and its routes.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use nearside_engine::Engine;
use nearside_engine::contracts::{NonEmptyString, non_empty};
use nearside_engine::host::Secret;

use crate::access::{Access, Origin};
use crate::call::Shared;
use crate::failure::Failure;
use crate::front::{self, Front};
use crate::listener::{BindError, Listener};
use crate::log::{LogEntry, Sink};
use crate::{native, openai};

/// An engine, and who may reach it.
///
/// By default that is any program on this machine that is not a web page.
#[must_use]
pub struct Server {
    engine: Engine,
    access: Access,
    locale: NonEmptyString,
    log: Option<Sink>,
}

impl Server {
    /// A server of this engine. Its floor holds for every request.
    pub fn new(engine: Engine) -> Self {
        Self { engine, access: Access::default(), locale: non_empty!("en-US"), log: None }
    }

    /// Demands `Authorization: Bearer KEY` on all routes but `/health`. An empty key admits nobody.
    pub fn api_key(mut self, key: &Secret) -> Self {
        self.access.require_key(key);
        self
    }

    /// Lets the web pages of an origin call it.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.access.origins.push(origin);
        self
    }

    /// Accepts this name, without a port, in the `Host` header. Loopback names always pass. Others
    /// are how a web page reaches a local server through DNS rebinding, so they have to be named.
    pub fn allow_host(mut self, name: impl Into<String>) -> Self {
        self.access.hosts.push(name.into());
        self
    }

    /// Sets the language of speech whose voice does not imply one. The default is `en-US`.
    pub fn locale(self, locale: NonEmptyString) -> Self {
        Self { locale, ..self }
    }

    /// Calls `log` once for each request, when its reply has ended. It should not block.
    pub fn log(self, log: impl Fn(&LogEntry) + Send + Sync + 'static) -> Self {
        Self { log: Some(Arc::new(log)), ..self }
    }

    /// The routes, to nest in an application's router or merge with it. They check who calls and
    /// limit the bodies; the limits on connections are left to whatever serves them.
    pub fn router<S>(self) -> Router<S> {
        let (front, shared) = self.into_parts();
        routes().route_layer(from_fn_with_state(front, front::handle)).with_state(shared)
    }

    /// Listens on an address. One that is not loopback needs an [`api_key`](Self::api_key), and then
    /// takes any `Host`.
    pub async fn bind(mut self, address: SocketAddr) -> Result<Listener, BindError> {
        if !address.ip().to_canonical().is_loopback() {
            if !self.access.has_key() {
                return Err(BindError::NeedsKey(address));
            }
            self.access.takes_any_host = true;
        }
        let (front, shared) = self.into_parts();
        let missing = async || {
            let message = "there is no such route; an OpenAI client's base URL has to end in `/v1`";
            Failure::new(StatusCode::NOT_FOUND, "unknown_route", message)
        };
        let router = routes().fallback(missing).layer(from_fn_with_state(front, front::handle));
        Listener::bind(address, router.with_state(shared)).await
    }

    fn into_parts(self) -> (Arc<Front>, Arc<Shared>) {
        let Self { engine, access, locale, log } = self;
        let shared = Shared { engine, locale, recent: openai::Recent::default() };
        (Arc::new(Front::new(access, log)), Arc::new(shared))
    }
}

fn routes() -> Router<Arc<Shared>> {
    openai::routes().merge(native::routes()).method_not_allowed_fallback(async || {
        let message = "this route does not take that method; the `Allow` header lists its own";
        Failure::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
    })
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("engine", &self.engine).finish_non_exhaustive()
    }
}
