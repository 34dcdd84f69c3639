//! A server, and the pool of connections to it.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Mutex, PoisonError};

use nearside_contracts::ProviderType;
use nearside_engine::host::Secret;
use nearside_engine::provider::ProviderError;
use reqwest::{Client, redirect};

use super::base_url::{BaseUrl, LOCALHOST};
use super::session::{Session, root_cause};
use crate::limits::CONNECT_WAIT;

#[derive(Debug)]
pub(crate) struct Server {
    pub(super) base_url: BaseUrl,
    pub(crate) placement: ProviderType,
    pub(crate) model: String,
    client: Pool,
}

/// Made on first use. It has no `Debug` of its own, since a client's shows the proxy settings.
#[derive(Default)]
struct Pool(Mutex<Option<Client>>);

impl std::fmt::Debug for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

impl Server {
    pub(crate) fn new(base_url: BaseUrl, placement: ProviderType, model: &str) -> Self {
        Self { base_url, placement, model: model.to_owned(), client: Pool::default() }
    }

    /// Prepares to make requests with one key.
    pub(crate) fn session(&self, key: Option<&Secret>) -> Result<Session<'_>, ProviderError> {
        let mut slot = self.client.0.lock().unwrap_or_else(PoisonError::into_inner);
        let client = match &*slot {
            Some(client) => client.clone(),
            None => slot.insert(self.new_client()?).clone(),
        };
        drop(slot);
        Session::new(self, client, key)
    }

    /// Closes the idle connections.
    pub(crate) fn disconnect(&self) {
        self.client.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn new_client(&self) -> Result<Client, ProviderError> {
        let mut client = Client::builder()
            .user_agent(concat!("nearside/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_WAIT)
            // A redirect would carry the request to a place that routing never judged.
            .redirect(redirect::Policy::none());
        if self.base_url.is_loopback() {
            // Every local server is here. Neither a proxy, a hosts file nor DNS gets a say in where its data goes.
            let loopback: [SocketAddr; 2] =
                [(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()];
            client = client.no_proxy().resolve_to_addrs(LOCALHOST, &loopback);
        }
        if !self.base_url.is_tls() {
            // Reading the system's certificates takes time, and fails where there are none.
            client = client.tls_certs_only([]);
        }
        client.build().map_err(|error| {
            ProviderError::internal(format!("cannot set up HTTP: {}", root_cause(&error)))
        })
    }
}
