//! Requests made with one key, and messages that give no secret away.

use std::error::Error;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use nearside_contracts::{ErrorClass, ProviderType};
use nearside_engine::host::Secret;
use nearside_engine::provider::ProviderError;
use reqwest::RequestBuilder;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use serde::Serialize;
use tokio::time::Instant;

use super::base_url::Endpoint;
use super::reply::Reply;
use super::server::{Connection, Server};
use crate::limits::{QUOTED_CHARS, STALE_WITHIN};

pub(crate) struct Session<'a> {
    pub(crate) server: &'a Server,
    key: Option<Secret>,
    authorization: Option<HeaderValue>,
}

impl<'a> Session<'a> {
    pub(super) fn new(server: &'a Server, key: Option<&Secret>) -> Result<Self, ProviderError> {
        // A key that was read from a file often keeps its line ending.
        let key = key.map(|key| key.expose().trim()).filter(|key| !key.is_empty()).map(Secret::new);
        let bearer = key.as_ref().map(|key| ("Bearer", key));
        let authorization = bearer.or(server.base_url.login().map(|login| ("Basic", login)));
        let authorization = authorization
            .map(|(scheme, secret)| authorization_header(scheme, secret))
            .transpose()?;
        Ok(Self { server, key, authorization })
    }

    pub(crate) async fn get(&self, endpoint: Endpoint) -> Result<Reply<'_>, ProviderError> {
        self.send(endpoint, None).await
    }

    pub(crate) async fn post(
        &self,
        endpoint: Endpoint,
        body: &impl Serialize,
    ) -> Result<Reply<'_>, ProviderError> {
        let body =
            serde_json::to_vec(body).map_err(|error| ProviderError::internal(error.to_string()))?;
        self.send(endpoint, Some(body.into())).await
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
        if matches!(endpoint, Endpoint::Chat | Endpoint::Speech) {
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
        Ok(self
            .authorization
            .iter()
            .fold(request, |request, value| request.header(AUTHORIZATION, value)))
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

    pub(super) fn has_key(&self) -> bool {
        self.authorization.is_some()
    }

    /// The base URL, fit to be shown.
    pub(crate) fn address(&self) -> String {
        let address = self.server.base_url.to_string();
        shorten(&self.key.iter().fold(address, |address, key| key.redact(&address)))
    }

    /// Something that the server said, fit to be shown: short, on one line, and with no secret in it.
    pub(crate) fn quote(&self, text: &str) -> String {
        let in_url = |key: &Secret| {
            Secret::new(
                url::form_urlencoded::byte_serialize(key.expose().as_bytes()).collect::<String>(),
            )
        };
        let encoded_key = self.key.as_ref().map(in_url);
        let secrets = self.key.iter().chain(&encoded_key).chain(self.server.base_url.secrets());
        shorten(&secrets.fold(text.to_owned(), |text, secret| secret.redact(&text)))
    }

    /// The URL is left out of the source, since it may hold a key.
    fn failure(&self, error: reqwest::Error, word: impl FnOnce(String) -> String) -> ProviderError {
        let error = error.without_url();
        ProviderError::unavailable(word(self.quote(&root_cause(&error)))).with_source(error)
    }
}

fn authorization_header(scheme: &str, secret: &Secret) -> Result<HeaderValue, ProviderError> {
    let value = HeaderValue::try_from([scheme, " ", secret.expose()].concat());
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
