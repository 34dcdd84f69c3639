//! Sending a session's requests.

use std::sync::atomic::Ordering;

use bytes::Bytes;
use nearside_engine::provider::ProviderError;
use reqwest::RequestBuilder;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use serde::Serialize;
use tokio::time::{Instant, timeout};

use super::base_url::Endpoint;
use super::reply::Reply;
use super::server::Connection;
use super::session::Session;
use crate::limits::STALE_WITHIN;

impl Session<'_> {
    pub(crate) async fn get(&self, endpoint: Endpoint) -> Result<Reply<'_>, ProviderError> {
        self.send(endpoint, None).await
    }

    pub(crate) async fn post(
        &self,
        endpoint: Endpoint,
        body: &impl Serialize,
    ) -> Result<Reply<'_>, ProviderError> {
        let body = if endpoint.is_task() {
            self.server.options.body.encode(body)
        } else {
            serde_json::to_vec(body)
        };
        let body = body.expect("a request has only strings as keys");
        let limit = self.server.options.first_timeout;
        let reply = timeout(limit, self.send(endpoint, Some(body.into()))).await;
        reply.map_err(|_| self.stalled(limit))?
    }

    /// A server may close a connection just as it is used again: llama.cpp does so, unannounced, after
    /// each stream. The request that is lost that way is sent once more, on a connection of its own.
    async fn send(
        &self,
        endpoint: Endpoint,
        body: Option<Bytes>,
    ) -> Result<Reply<'_>, ProviderError> {
        let (may_reuse, started) = (self.server.has_served.load(Ordering::Relaxed), Instant::now());
        let response = match self.request(Connection::Pooled, endpoint, body.clone())?.send().await
        {
            Err(error) if may_reuse && !error.is_connect() && started.elapsed() < STALE_WITHIN => {
                self.request(Connection::Fresh, endpoint, body)?.send().await
            }
            first => first,
        };
        let response = response.map_err(|error| {
            if error.is_connect() { self.unreachable(error) } else { self.broken(error) }
        })?;
        if endpoint.is_task() {
            self.server.has_served.store(true, Ordering::Relaxed);
        }
        Ok(Reply::new(self, response))
    }

    fn request(
        &self,
        connection: Connection,
        endpoint: Endpoint,
        body: Option<Bytes>,
    ) -> Result<RequestBuilder, ProviderError> {
        let (client, url) = (self.server.client(connection)?, self.server.base_url.join(endpoint));
        let json = HeaderValue::from_static("application/json");
        let request = match body {
            Some(body) => client.post(url).header(CONTENT_TYPE, json).body(body),
            None => client.get(url),
        };
        let plain = self.server.options.headers.plain.iter();
        let plain =
            plain.filter(|(name, _)| self.credentials.iter().all(|(other, _)| other != name));
        let headers = plain.chain(self.credentials.iter().map(|(name, value)| (name, value)));
        Ok(headers.fold(request, |request, (name, value)| request.header(name, value)))
    }
}
