//! A server's settings, and its routes.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use nearside_engine::Engine;
use nearside_engine::contracts::{NonEmptyString, non_empty};
use nearside_engine::host::Secret;
use tokio_util::sync::CancellationToken;

use crate::access::{Access, Origin};
use crate::aliases::{Aliases, InvalidAlias};
use crate::budget::Budget;
use crate::context::Shared;
use crate::error::ApiError;
use crate::foreign::models;
use crate::listener::{BindError, Listener};
use crate::log::LogEntry;
use crate::metrics::Metrics;
use crate::offers::Offers;
use crate::{anthropic, middleware, native, ollama, openai};

/// An engine, and who may reach it.
///
/// By default that is any program on this machine that is not a web page. It can use the providers
/// with their default keys, but no auth context, destination or speaker.
#[must_use]
pub struct Server(Shared);

impl Server {
    /// A server of this engine. Its floor holds for every request.
    pub fn new(engine: Engine) -> Self {
        Self(Shared {
            // A request must not wait minutes for a model while another provider may answer it.
            engine: engine.with_background_downloads(),
            locale: non_empty!("en-US"),
            access: Access::default(),
            aliases: Aliases::default(),
            sink: Arc::new(|_| ()),
            metrics: Arc::new(Metrics::new()),
            offers: Offers::default(),
            budget: Budget::new(),
            shutdown: CancellationToken::new(),
        })
    }

    /// Demands `Authorization: Bearer KEY` or `x-api-key: KEY` on all routes but `/health`. An empty
    /// key admits nobody.
    pub fn api_key(mut self, key: &Secret) -> Self {
        self.0.access.require_key(key);
        self
    }

    /// Lets a request's `model` be `name`, which then stands for `target`: `auto`, a profile or a
    /// provider. A name that ends in `*` stands for all that start so, and the longest one wins.
    pub fn alias(mut self, name: &str, target: &str) -> Result<Self, InvalidAlias> {
        self.0.aliases.add(name, target, &models::own_names(&self.0.engine))?;
        Ok(self)
    }

    /// Lets the web pages of an origin call it.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.0.access.origins.push(origin);
        self
    }

    /// Accepts this name, without a port, in the `Host` header. Loopback names always pass. Others
    /// are how a web page reaches a local server through DNS rebinding, so they have to be named.
    pub fn allow_host(mut self, name: impl Into<String>) -> Self {
        self.0.access.hosts.push(name.into());
        self
    }

    /// Lets requests name this `authContextRef`, and so use its keys.
    pub fn allow_auth_context(mut self, name: impl Into<String>) -> Self {
        self.0.offers.auth_contexts.push(name.into());
        self
    }

    /// Lets requests name this `destinationRef`, and so write files to it.
    pub fn allow_destination(mut self, name: impl Into<String>) -> Self {
        self.0.offers.destinations.push(name.into());
        self
    }

    /// Sets whether requests may play speech on the engine's audio output. The default is no.
    pub fn allow_playback(mut self, is_allowed: bool) -> Self {
        self.0.offers.playback = is_allowed;
        self
    }

    /// Sets the language of speech whose voice and text imply none. The default is `en-US`.
    pub fn locale(self, locale: NonEmptyString) -> Self {
        Self(Shared { locale, ..self.0 })
    }

    /// Calls `log` once for each request, when its reply has ended. It should not block.
    pub fn log(self, log: impl Fn(&LogEntry) + Send + Sync + 'static) -> Self {
        Self(Shared { sink: Arc::new(log), ..self.0 })
    }

    /// The routes, to nest in an application's router or merge with it. They check who calls and
    /// limit the bodies; the limits on connections are left to whatever serves them.
    pub fn router<S>(self) -> Router<S> {
        self.routes(false).with_state(())
    }

    /// Listens on an address. One that is not loopback needs an [`api_key`](Self::api_key), and then
    /// takes any `Host`.
    pub async fn bind(mut self, address: SocketAddr) -> Result<Listener, BindError> {
        if !address.ip().to_canonical().is_loopback() {
            if !self.0.access.has_key() {
                return Err(BindError::NeedsKey(address));
            }
            self.0.access.allows_any_host = true;
        }
        let shutdown = self.0.shutdown.clone();
        Listener::bind(address, self.routes(true), shutdown).await
    }

    /// Unless the server `is_alone`, paths that it does not know are the application's.
    fn routes(self, is_alone: bool) -> Router {
        let (log, metrics) = (Arc::clone(&self.0.sink), Arc::clone(&self.0.metrics));
        let sink = Arc::new(move |entry: &LogEntry| {
            metrics.observe(entry);
            log(entry);
        });
        let shared = Arc::new(Shared { sink, ..self.0 });
        let layers = (
            from_fn_with_state(Arc::clone(&shared), middleware::guard),
            shared.access.cors(),
            from_fn_with_state(Arc::clone(&shared), middleware::admit),
        );
        let mut routes = openai::routes().merge(anthropic::routes()).merge(ollama::routes());
        if is_alone {
            // Ollama's and Anthropic's tools ask here whether the server is up.
            routes = routes.route("/", get(async || "Nearside is running"));
        }
        let routes = routes.merge(native::routes()).method_not_allowed_fallback(async || {
            let message = "the route does not take that method; the `Allow` header lists its own";
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
        });
        let missing = async |uri: Uri| {
            let message = if uri.path().starts_with(ollama::PREFIX) {
                "the route is not among those of Ollama's that are served; `nearside models` manages models"
            } else {
                "the route is unknown; an OpenAI client's base URL has to end in `/v1`, and an \
                 Anthropic or Ollama client's must not"
            };
            ApiError::new(StatusCode::NOT_FOUND, "unknown_route", message)
        };
        if is_alone { routes.fallback(missing).layer(layers) } else { routes.route_layer(layers) }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("engine", &self.0.engine).finish_non_exhaustive()
    }
}
