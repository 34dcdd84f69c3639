//! The credentials for one attempt or check, and error messages that give no secret away.

use std::time::Duration;

use nearside_contracts::{ErrorClass, ProviderType};
use nearside_engine::host::Secret;
use nearside_engine::provider::{Attempt, ProviderError};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use url::form_urlencoded::byte_serialize;

use super::server::{Server, root_cause};
use crate::limits::QUOTED_CHARS;

pub(crate) struct Session<'a> {
    pub(crate) server: &'a Server,
    /// `None` in a check, which sends nothing of a request's.
    pub(super) attempt: Option<&'a Attempt>,
    /// The key, and the values of secret headers.
    secrets: Vec<Secret>,
    /// The headers that carry them, or the URL's login.
    pub(super) credentials: Vec<(HeaderName, HeaderValue)>,
}

impl<'a> Session<'a> {
    /// Takes one key, and the secret headers that `named` gives.
    pub(crate) fn new(
        server: &'a Server,
        key: Option<&Secret>,
        named: impl Fn(&str) -> Option<Secret>,
    ) -> Result<Self, ProviderError> {
        // A key that was read from a file often keeps its line ending.
        let trimmed =
            |key: &Secret| Some(key.expose().trim()).filter(|key| !key.is_empty()).map(Secret::new);
        let mut session =
            Self { server, attempt: None, secrets: Vec::new(), credentials: Vec::new() };
        if let Some(key) = key.and_then(trimmed) {
            session.credentials.push((AUTHORIZATION, secret_header("Bearer ", &key)?));
            session.secrets.push(key);
        } else if let Some(login) = server.base_url.login() {
            session.credentials.push((AUTHORIZATION, secret_header("Basic ", login)?));
        }
        for (header, name) in &server.options.headers.secret {
            let Some(secret) = named(name).as_ref().and_then(trimmed) else { continue };
            session.credentials.retain(|(other, _)| other != header);
            session.credentials.push((header.clone(), secret_header("", &secret)?));
            // A server that echoes `Bearer KEY` may leave out the scheme.
            let bare = secret.expose().rsplit_once(' ').map(|(_, bare)| Secret::new(bare));
            session.secrets.extend([secret].into_iter().chain(bare));
        }
        Ok(session)
    }

    /// Reports to `attempt` what is sent.
    pub(crate) fn serving(self, attempt: &'a Attempt) -> Self {
        Self { attempt: Some(attempt), ..self }
    }

    /// The error for an answer that has stalled for this long.
    pub(super) fn stalled(&self, limit: Duration) -> ProviderError {
        let (address, limit) = (self.address(), limit.as_millis());
        let message = format!(
            "{address} made no progress for {limit} ms; if it is only slow, raise `idle_timeout_ms`"
        );
        ProviderError::new(ErrorClass::Timeout, message)
    }

    pub(super) fn unreachable(&self, error: reqwest::Error) -> ProviderError {
        let is_own = self.server.placement != ProviderType::Cloud;
        let remedy = if is_own { "; is the server running?" } else { "" };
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

    /// The base URL, safe to show.
    pub(crate) fn address(&self) -> String {
        let address = self.server.base_url.to_string();
        shorten(&self.secrets.iter().fold(address, |address, key| key.redact(&address)))
    }

    /// Something that the server said, safe to show: short, on one line, and with no secret in it.
    pub(crate) fn quote(&self, text: &str) -> String {
        let in_url =
            |key: &Secret| Secret::new(String::from_iter(byte_serialize(key.expose().as_bytes())));
        let encoded: Vec<_> = self.secrets.iter().map(in_url).collect();
        let secrets = self.secrets.iter().chain(&encoded).chain(self.server.base_url.secrets());
        shorten(&secrets.fold(text.to_owned(), |text, secret| secret.redact(&text)))
    }

    /// The URL is left out of the source, since it may hold a key.
    fn failure(
        &self,
        error: reqwest::Error,
        message: impl FnOnce(String) -> String,
    ) -> ProviderError {
        let error = error.without_url();
        ProviderError::unavailable(message(self.quote(&root_cause(&error)))).with_source(error)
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

/// Control characters go too, so that a server can't write to the user's terminal.
fn shorten(text: &str) -> String {
    let is_gap = |it: char| it.is_whitespace() || it.is_control();
    let words = text.split(is_gap).filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut short: String = characters.by_ref().take(QUOTED_CHARS).collect();
    short.extend(characters.next().map(|_| '…'));
    short
}
