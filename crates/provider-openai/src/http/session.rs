//! Requests made with one key, and messages that give no secret away.

use std::error::Error;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::Bytes;
use nearside_contracts::{ErrorClass, ProviderType};
use nearside_engine::host::Secret;
use nearside_engine::provider::ProviderError;
use reqwest::RequestBuilder;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderName, HeaderValue};
use serde::Serialize;
use tokio::time::{Instant, timeout};

use super::base_url::Endpoint;
use super::reply::Reply;
use super::server::{Connection, Server};
use crate::limits::{QUOTED_CHARS, STALE_WITHIN};

pub(crate) struct Session<'a> {
    pub(crate) server: &'a Server,
    /// The key, and the values of secret headers.
    secrets: Vec<Secret>,
    /// The headers that carry them, or the URL's login.
    credentials: Vec<(HeaderName, HeaderValue)>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        server: &'a Server,
        key: Option<&Secret>,
        named: impl Fn(&str) -> Option<Secret>,
    ) -> Result<Self, ProviderError> {
        // A key that was read from a file often keeps its line ending.
        let trimmed =
            |key: &Secret| Some(key.expose().trim()).filter(|key| !key.is_empty()).map(Secret::new);
        let mut session = Self { server, secrets: Vec::new(), credentials: Vec::new() };
        if let Some(key) = key.and_then(trimmed) {
            session.credentials.push((AUTHORIZATION, secret_header("Bearer ", &key)?));
            session.secrets.push(key);
        } else if let Some(login) = server.base_url.login() {
            session.credentials.push((AUTHORIZATION, secret_header("Basic ", login)?));
        }
        for (header, name) in &server.manners.headers.secret {
            let Some(secret) = named(name).as_ref().and_then(trimmed) else { continue };
            session.credentials.retain(|(other, _)| other != header);
            session.credentials.push((header.clone(), secret_header("", &secret)?));
            // A server that echoes `Bearer KEY` may leave out the scheme.
            let bare = secret.expose().rsplit_once(' ').map(|(_, bare)| Secret::new(bare));
            session.secrets.extend([secret].into_iter().chain(bare));
        }
        Ok(session)
    }

    pub(crate) async fn get(&self, endpoint: Endpoint) -> Result<Reply<'_>, ProviderError> {
        self.send(endpoint, None).await
    }

    pub(crate) async fn post(
        &self,
        endpoint: Endpoint,
        body: &impl Serialize,
    ) -> Result<Reply<'_>, ProviderError> {
        let body = if endpoint.is_task() {
            self.server.manners.body.encode(body)
        } else {
            serde_json::to_vec(body)
        };
        let body = body.map_err(|error| ProviderError::internal(error.to_string()))?;
        let limit = self.server.manners.first_wait;
        timeout(limit, self.send(endpoint, Some(body.into())))
            .await
            .map_err(|_| self.stalled(limit))?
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
        let request = match body {
            Some(body) => client
                .post(url)
                .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
                .body(body),
            None => client.get(url),
        };
        let plain = self.server.manners.headers.plain.iter();
        let plain =
            plain.filter(|(name, _)| self.credentials.iter().all(|(other, _)| other != name));
        let headers = plain.chain(self.credentials.iter().map(|(name, value)| (name, value)));
        Ok(headers.fold(request, |request, (name, value)| request.header(name, value)))
    }

    /// The error for an answer that has stood still for this long.
    pub(super) fn stalled(&self, limit: Duration) -> ProviderError {
        let (address, limit) = (self.address(), limit.as_millis());
        let message = format!(
            "{address} made no progress for {limit} ms; if it is only slow, raise `idle_timeout_ms`"
        );
        ProviderError::new(ErrorClass::Timeout, message)
    }

    fn unreachable(&self, error: reqwest::Error) -> ProviderError {
        let remedy = if self.server.placement == ProviderType::Cloud {
            ""
        } else {
            "; is the server running?"
        };
        self.failure(error, |cause| {
            format!("cannot connect to {}: {cause}{remedy}", self.address())
        })
    }

    /// The error for a connection that failed midway.
    pub(super) fn broken(&self, error: reqwest::Error) -> ProviderError {
        self.failure(error, |cause| format!("the connection to {} broke: {cause}", self.address()))
    }

    pub(crate) fn has_key(&self) -> bool {
        !self.credentials.is_empty()
    }

    /// The base URL, fit to be shown.
    pub(crate) fn address(&self) -> String {
        let address = self.server.base_url.to_string();
        shorten(&self.secrets.iter().fold(address, |address, key| key.redact(&address)))
    }

    /// Something that the server said, fit to be shown: short, on one line, and with no secret in it.
    pub(crate) fn quote(&self, text: &str) -> String {
        let in_url = |key: &Secret| {
            Secret::new(
                url::form_urlencoded::byte_serialize(key.expose().as_bytes()).collect::<String>(),
            )
        };
        let encoded: Vec<_> = self.secrets.iter().map(in_url).collect();
        let secrets = self.secrets.iter().chain(&encoded).chain(self.server.base_url.secrets());
        shorten(&secrets.fold(text.to_owned(), |text, secret| secret.redact(&text)))
    }

    /// The URL is left out of the source, since it may hold a key.
    fn failure(&self, error: reqwest::Error, word: impl FnOnce(String) -> String) -> ProviderError {
        let error = error.without_url();
        ProviderError::unavailable(word(self.quote(&root_cause(&error)))).with_source(error)
    }
}

fn secret_header(scheme: &str, secret: &Secret) -> Result<HeaderValue, ProviderError> {
    let value = HeaderValue::try_from([scheme, secret.expose()].concat());
    let mut value = value.ok().filter(|_| secret.expose().is_ascii()).ok_or_else(|| {
        let message = "the key has a line break or a character that is not ASCII; copy it again";
        ProviderError::new(ErrorClass::AuthError, message)
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// The last of a chain of errors. Those before it only say that a request failed.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}

/// Control characters go too, so that a server can't write to the user's terminal.
fn shorten(text: &str) -> String {
    let words = text
        .split(|it: char| it.is_whitespace() || it.is_control())
        .filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut short: String = characters.by_ref().take(QUOTED_CHARS).collect();
    short.extend(characters.next().map(|_| '…'));
    short
}
