//! Sending a session's requests.

use std::sync::atomic::Ordering;

use bytes::Bytes;
use nearside_engine::provider::ProviderError;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use tokio::time::{Instant, timeout};

use super::base_url::Endpoint;
use super::reply::Reply;
use super::server::Connection;
use super::session::Session;
use crate::limits::STALE_WITHIN;

/// Gives a request its body. It may be called twice.
type AddBody<'a> = &'a (dyn Fn(RequestBuilder) -> RequestBuilder + Sync);

impl Session<'_> {
    pub(crate) async fn get(&self, endpoint: Endpoint) -> Result<Reply<'_>, ProviderError> {
        self.send(endpoint, Method::GET, 0, &|request| request).await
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
        let body = Bytes::from(body.expect("a request has only strings as keys"));
        let json = HeaderValue::from_static("application/json");
        let add_body =
            |request: RequestBuilder| request.header(CONTENT_TYPE, &json).body(body.clone());
        // That question has only the model's name.
        let content_bytes = if endpoint == Endpoint::OllamaShow { 0 } else { body.len() };
        self.post_with(endpoint, content_bytes, &add_body).await
    }

    /// `content_bytes` is how much the body has that stems from the request.
    pub(crate) async fn post_with(
        &self,
        endpoint: Endpoint,
        content_bytes: usize,
        add_body: AddBody<'_>,
    ) -> Result<Reply<'_>, ProviderError> {
        let limit = self.server.options.first_timeout;
        timeout(limit, self.send(endpoint, Method::POST, content_bytes, add_body))
            .await
            .map_err(|_| self.stalled(limit))?
    }

    /// A server may close a connection just as it is used again: llama.cpp does so, unannounced, after
    /// each stream. The request that is lost that way is sent once more, on a connection of its own.
    async fn send(
        &self,
        endpoint: Endpoint,
        method: Method,
        content_bytes: usize,
        add_body: AddBody<'_>,
    ) -> Result<Reply<'_>, ProviderError> {
        let request = async |connection| {
            let request = self.request(connection, endpoint, method.clone()).map(add_body)?;
            if let Some(attempt) = self.attempt.filter(|_| content_bytes > 0) {
                attempt.transfer(content_bytes as u64).await?;
            }
            Ok::<_, ProviderError>(request)
        };
        let first = request(Connection::Pooled).await?;
        let (may_reuse, started) = (self.server.has_served.load(Ordering::Relaxed), Instant::now());
        let response = match first.send().await {
            Err(error) if may_reuse && !error.is_connect() && started.elapsed() < STALE_WITHIN => {
                request(Connection::Fresh).await?.send().await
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
        method: Method,
    ) -> Result<RequestBuilder, ProviderError> {
        let (client, url) = (self.server.client(connection)?, self.server.base_url.join(endpoint));
        let request = client.request(method, url);
        let plain = self.server.options.headers.plain.iter();
        let plain =
            plain.filter(|(name, _)| self.credentials.iter().all(|(other, _)| other != name));
        let headers = plain.chain(self.credentials.iter().map(|(name, value)| (name, value)));
        Ok(headers.fold(request, |request, (name, value)| request.header(name, value)))
    }
}
