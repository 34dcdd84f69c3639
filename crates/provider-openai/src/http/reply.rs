//! Reading a response within limits.

use std::time::{Duration, SystemTime};

use bytes::{Buf, Bytes};
use mime::Mime;
use nearside_engine::provider::ProviderError;
use reqwest::header::{AsHeaderName, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::error_reply::ErrorReply;
use super::session::Session;
use super::wait::{before, within};
use crate::limits::{DOCUMENT, DRAIN_WAIT, ERROR_BODY_BYTES, ERROR_BODY_WAIT, REPLY};

/// A response whose body is yet to be read. Dropping it before the end closes the connection.
pub(crate) struct Reply<'a> {
    session: &'a Session<'a>,
    response: Response,
    /// Bytes that were looked at and not yet taken.
    ahead: Bytes,
    received: usize,
    /// How long the answer may stall, and how much of that is used up.
    idle_limit: Duration,
    waited: Duration,
}

impl<'a> Reply<'a> {
    pub(super) fn new(session: &'a Session<'a>, response: Response) -> Self {
        let (idle_limit, waited) = (session.server.options.first_timeout, Duration::ZERO);
        Self { session, response, ahead: Bytes::new(), received: 0, idle_limit, waited }
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// `application/octet-stream` if there is none that can be read.
    pub(crate) fn content_type(&self) -> Mime {
        // HTTP allows a space before `;`, and `mime` does not.
        let label = self.header(CONTENT_TYPE).and_then(|it| it.replace(' ', "").parse().ok());
        label.unwrap_or(mime::APPLICATION_OCTET_STREAM)
    }

    fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    /// The next bytes of the body, or `None` at its end.
    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>, ProviderError> {
        let bytes = self.next_without_progress().await?;
        self.progressed();
        Ok(bytes)
    }

    /// Like [`next`](Self::next), for bytes that may only keep the connection alive. The idle limit
    /// runs on until the caller says that it has [`progressed`](Self::progressed). Only the wait for
    /// the server counts, and not that for a slow reader.
    pub(crate) async fn next_without_progress(&mut self) -> Result<Option<Bytes>, ProviderError> {
        if !self.ahead.is_empty() {
            return Ok(Some(std::mem::take(&mut self.ahead)));
        }
        let (started, left) = (Instant::now(), self.idle_limit.saturating_sub(self.waited));
        let chunk = within(left, self.response.chunk()).await;
        self.waited += started.elapsed();
        let bytes = chunk.ok_or_else(|| self.session.stalled(self.idle_limit))?;
        let bytes = bytes.map_err(|error| self.session.broken(error))?;
        self.received += bytes.as_ref().map_or(0, Bytes::len);
        REPLY.check(self.received).map(|()| bytes)
    }

    /// Starts the idle limit anew.
    pub(crate) fn progressed(&mut self) {
        (self.idle_limit, self.waited) = (self.session.server.options.idle_timeout, Duration::ZERO);
    }

    /// Shows at least `count` bytes, if the body has so many, and leaves them to be read.
    pub(crate) async fn peek(&mut self, count: usize) -> Result<&[u8], ProviderError> {
        let mut seen = Vec::new();
        while seen.len() < count
            && let Some(bytes) = self.next().await?
        {
            seen.extend_from_slice(&bytes);
        }
        self.ahead = seen.into();
        Ok(&self.ahead)
    }

    /// Passes over white space and a byte-order mark, and shows the byte after them.
    pub(crate) async fn skip_padding(&mut self) -> Result<Option<u8>, ProviderError> {
        let is_padding =
            |byte: &u8| byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(byte);
        while let Some(mut bytes) = self.next_without_progress().await? {
            if let Some(start) = bytes.iter().position(|byte| !is_padding(byte)) {
                bytes.advance(start);
                self.ahead = bytes;
                break;
            }
        }
        Ok(self.ahead.first().copied())
    }

    /// The rest of the body, which is to be one JSON document.
    pub(crate) async fn document(mut self) -> Result<Vec<u8>, ProviderError> {
        let mut body = Vec::new();
        while let Some(bytes) = self.next().await? {
            DOCUMENT.check(body.len() + bytes.len())?;
            body.extend_from_slice(&bytes);
        }
        Ok(body)
    }

    /// The body as a `T`, or else the failure that it stands for.
    pub(crate) async fn json<T: DeserializeOwned>(
        self,
    ) -> Result<Result<T, ErrorReply>, ProviderError> {
        let status = self.status();
        if !status.is_success() {
            return Ok(Err(self.read_error().await));
        }
        let body = self.document().await?;
        Ok(serde_json::from_slice(&body)
            .map_err(|_| ErrorReply::new(status, &body[..body.len().min(ERROR_BODY_BYTES)], None)))
    }

    /// Reads on to the end if that comes soon, which lets the connection serve another request.
    pub(crate) async fn drain(mut self) {
        let deadline = Instant::now() + DRAIN_WAIT;
        while let Some(Ok(Some(_))) = before(deadline, self.next()).await {}
    }

    /// Reads the reply as the attempt's error.
    pub(crate) async fn into_error(self) -> ProviderError {
        let session = self.session;
        self.read_error().await.into_error(session)
    }

    /// Reads the reply as a failure. The status stands even if the body is endless, slow or cut off.
    pub(crate) async fn read_error(mut self) -> ErrorReply {
        let mut body = Vec::new();
        let read = async {
            while body.len() < ERROR_BODY_BYTES
                && let Ok(Some(bytes)) = self.next().await
            {
                body.extend_from_slice(&bytes);
            }
        };
        let _ = timeout(ERROR_BODY_WAIT, read).await;
        body.truncate(ERROR_BODY_BYTES);
        let in_millis =
            self.header("retry-after-ms").and_then(|value| value.trim().parse::<f64>().ok());
        let retry_after = in_millis
            .and_then(|millis| Duration::try_from_secs_f64(millis / 1000.0).ok())
            .or_else(|| delay(self.header(RETRY_AFTER)?, SystemTime::now()));
        ErrorReply::new(self.status(), &body, retry_after)
    }
}

/// Reads `Retry-After`, which is a number of seconds or a date.
fn delay(value: &str, now: SystemTime) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(now).unwrap_or_default())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_seconds_or_a_date() {
        let now = httpdate::parse_http_date("Mon, 01 Jan 2024 00:00:00 GMT").unwrap();
        for (value, milliseconds) in [
            ("7", Some(7000)),
            ("0.25", Some(250)),
            ("Mon, 01 Jan 2024 00:01:30 GMT", Some(90_000)),
            ("Sun, 31 Dec 2023 00:00:00 GMT", Some(0)),
            ("-1", None),
            ("NaN", None),
            ("1e300", None),
            ("soon", None),
        ] {
            assert_eq!(delay(value, now), milliseconds.map(Duration::from_millis), "{value}");
        }
    }
}
