//! Access control.
//!
//! A server on loopback is out of other machines' reach, but not out of a web page's. A page can
//! send it a request, and then the browser adds `Origin` or `Sec-Fetch-Site`. Or the page can point
//! a name of its own at 127.0.0.1, and then that name is in `Host`.

use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use nearside_engine::host::Secret;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tower_http::cors::{AllowHeaders, AllowOrigin, Any, CorsLayer};
use url::Url;

use crate::error::ApiError;

/// Where a web page is from, such as `https://app.example` or `http://localhost:5173`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(String);

/// The text is not one origin.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an origin is a scheme and a host with no path or `*`, such as http://localhost:5173")]
#[non_exhaustive]
pub struct InvalidOrigin;

impl FromStr for Origin {
    type Err = InvalidOrigin;

    /// Spells it as a browser does: in lower case, with no default port and no slash at the end.
    fn from_str(text: &str) -> Result<Self, InvalidOrigin> {
        let url = Url::parse(text).map_err(|_| InvalidOrigin)?;
        let host = url.host_str().filter(|host| !host.contains('*')).ok_or(InvalidOrigin)?;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let origin = format!("{}://{host}{port}", url.scheme());
        let is_bare = url.as_str().trim_end_matches('/') == origin;
        is_bare.then_some(Self(origin)).ok_or(InvalidOrigin)
    }
}

/// Digests have one length, so comparing them tells nothing even of the key's.
pub(crate) type KeyDigest = [u8; 32];

#[derive(Default)]
pub(crate) struct Access {
    key_digest: Option<KeyDigest>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) hosts: Vec<String>,
    pub(crate) allows_any_host: bool,
}

impl Access {
    pub(crate) fn require_key(&mut self, key: &Secret) {
        // A key that was read from a file often keeps its line ending.
        self.key_digest = Some(Sha256::digest(key.expose().trim()).into());
    }

    pub(crate) fn has_key(&self) -> bool {
        self.key_digest.is_some()
    }

    pub(crate) fn check_host(&self, request: &Parts) -> Result<(), ApiError> {
        let in_line = request.uri.authority().map(|authority| authority.as_str().as_bytes());
        let in_headers = request.headers.get_all(HOST).into_iter().map(HeaderValue::as_bytes);
        if self.allows_any_host || in_headers.chain(in_line).all(|host| self.is_own(host)) {
            return Ok(());
        }
        let message = "the `Host` header does not name this machine; use 127.0.0.1 or localhost, \
                       or start the server with `--allow-host NAME`";
        Err(ApiError::new(StatusCode::FORBIDDEN, "host_not_allowed", message))
    }

    fn is_own(&self, host: &[u8]) -> bool {
        let Ok(authority) = Authority::try_from(host) else { return false };
        let name = authority.host().trim_end_matches('.');
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
        !host.contains(&b'@')
            && (address.is_ok_and(|address| address.to_canonical().is_loopback())
                || names.any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// CORS only keeps a page from reading the reply. A foreign page must not start a run either.
    pub(crate) fn check_origin(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        let is_listed = |origin: &HeaderValue| self.origins.iter().any(|it| *origin == *it.0);
        let is_allowed = if headers.contains_key(ORIGIN) {
            headers.get_all(ORIGIN).iter().all(is_listed)
        } else {
            // An image or a link on another site has no `Origin`.
            headers.get("sec-fetch-site").is_none_or(|site| site == "none" || site == "same-origin")
        };
        let message = "a web page may not call the server unless `--allow-origin` names its origin";
        is_allowed
            .then_some(())
            .ok_or_else(|| ApiError::new(StatusCode::FORBIDDEN, "origin_not_allowed", message))
    }

    /// Lets the pages of the listed origins send any header and read the whole reply.
    pub(crate) fn cors(&self) -> CorsLayer {
        let listed = self.origins.iter().map(|it| it.0.parse().expect("a parsed URL is ASCII"));
        CorsLayer::new()
            .allow_origin(AllowOrigin::list(listed))
            .allow_methods([Method::GET, Method::POST, Method::DELETE])
            .allow_headers(AllowHeaders::mirror_request())
            .allow_private_network(true)
            .expose_headers(Any)
            .max_age(Duration::from_secs(600))
    }

    pub(crate) fn check_key(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        let Some(expected) = &self.key_digest else { return Ok(()) };
        if keys(headers).any(|key| Sha256::digest(key).as_slice().ct_eq(expected).into()) {
            return Ok(());
        }
        let message = match keys(headers).next() {
            Some(_) => "the API key is not this server's",
            None => {
                "the server needs its API key, as `Authorization: Bearer KEY` or `x-api-key: KEY`"
            }
        };
        Err(ApiError::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message))
    }
}

/// Tells clients apart by their keys. Those that send none count as one.
pub(crate) fn key_digest(headers: &HeaderMap) -> KeyDigest {
    Sha256::digest(keys(headers).next().unwrap_or_default()).into()
}

/// Anthropic's clients may send both, of which one is left over from their own service.
fn keys(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let plain = headers.get("x-api-key").map(|key| key.as_bytes().trim_ascii());
    bearer(headers).into_iter().chain(plain.filter(|key| !key.is_empty()))
}

fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    Some(key.trim_ascii()).filter(|key| scheme.eq_ignore_ascii_case(b"Bearer ") && !key.is_empty())
}
