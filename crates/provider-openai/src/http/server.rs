//! A server, and the pool of connections to it.

use std::error::Error;
use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use nearside_contracts::ProviderType;
use nearside_engine::provider::ProviderError;
use reqwest::{Client, redirect};

use super::base_url::{BaseUrl, LOCALHOST};
use super::body::Body;
use super::headers::Headers;
use super::proxy::Proxy;
use crate::limits::{CONNECT_TIMEOUT, IDLE_CONNECTIONS};

pub(crate) struct Server {
    pub(crate) base_url: BaseUrl,
    pub(crate) options: ServerOptions,
    pub(crate) placement: ProviderType,
    pub(crate) model: String,
    clients: Mutex<Clients>,
    /// Whether it has taken on a task, and so may have left a connection in the pool.
    pub(super) has_served: AtomicBool,
}

/// How requests to one server differ from those to others.
pub(crate) struct ServerOptions {
    pub(crate) headers: Headers,
    pub(crate) body: Body,
    pub(crate) proxy: Proxy,
    /// How long the answer may stall.
    pub(crate) idle_timeout: Duration,
    /// The same before its first piece.
    pub(crate) first_timeout: Duration,
}

/// Each is made on first use.
#[derive(Default)]
struct Clients {
    pooled: Option<Client>,
    fresh: Option<Client>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Connection {
    Pooled,
    /// One that is opened for this request alone.
    Fresh,
}

impl Server {
    pub(crate) fn new(
        base_url: BaseUrl,
        placement: ProviderType,
        model: &str,
        options: ServerOptions,
    ) -> Self {
        let (clients, has_served) = Default::default();
        Self { base_url, options, placement, model: model.to_owned(), clients, has_served }
    }

    /// Whether Ollama's cloud runs the model. Ollama passes one with such a tag straight there,
    /// `/api/show` included, so asking is no use.
    pub(crate) fn is_ollama_cloud(&self) -> bool {
        let tag = self.model.rsplit_once(':').map(|(_, tag)| tag.trim().to_ascii_lowercase());
        tag.is_some_and(|tag| tag == "cloud" || tag.ends_with("-cloud"))
            || self.base_url.host() == "ollama.com"
    }

    /// Closes the idle connections.
    pub(crate) fn disconnect(&self) {
        *self.clients.lock().unwrap_or_else(PoisonError::into_inner) = Clients::default();
    }

    pub(super) fn client(&self, connection: Connection) -> Result<Client, ProviderError> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = match connection {
            Connection::Pooled => &mut clients.pooled,
            Connection::Fresh => &mut clients.fresh,
        };
        match slot {
            Some(client) => Ok(client.clone()),
            None => Ok(slot.insert(self.new_client(connection)?).clone()),
        }
    }

    fn new_client(&self, connection: Connection) -> Result<Client, ProviderError> {
        let idle = if connection == Connection::Pooled { IDLE_CONNECTIONS } else { 0 };
        let mut client = Client::builder()
            .user_agent(concat!("nearside/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(idle)
            // A redirect would carry the request to a host that routing never checked.
            .redirect(redirect::Policy::none());
        // Neither a hosts file nor DNS gets a say in where a local server's data goes.
        let loopback: [SocketAddr; 2] =
            [(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()];
        client = self.options.proxy.apply(client).resolve_to_addrs(LOCALHOST, &loopback);
        if !self.base_url.is_tls() && !self.options.proxy.is_tls() {
            // Reading the system's certificates takes time, and fails where there are none.
            client = client.tls_certs_only([]);
        }
        client.build().map_err(|error| {
            ProviderError::internal(format!(
                "the HTTP client cannot be set up: {}",
                root_cause(&error)
            ))
        })
    }
}

/// The last of a chain of errors. Those before it only say that a request failed.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Leaves out the clients, which would show the proxy settings.
impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("base_url", &self.base_url).finish_non_exhaustive()
    }
}
