//! Reads the hub's responses. An error status means to wait, or to give up for some reason.

use std::time::{Duration, SystemTime};

use reqwest::header::{AsHeaderName, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use url::Url;

use crate::Error;

/// How often a busy hub is asked again, and the first pause if it names none. Each is twice the last.
const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A hub that asks for a longer pause is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const QUOTED_CHARS: usize = 300;

/// How long to wait before asking again, if that is worth doing after so many `retries`.
pub(crate) fn pause(response: &Response, retries: u32) -> Option<Duration> {
    let pause = asked_pause(response).unwrap_or(FIRST_PAUSE * 2_u32.pow(retries));
    (is_busy(response) && retries < RETRIES && pause <= LONGEST_PAUSE).then_some(pause)
}

/// Whether it is a 404 about one file, and not about the repository or the revision.
pub(crate) fn lacks_file(response: &Response) -> bool {
    let said = header(response, "x-error-code").or(header(response, "x-error-message"));
    let is_wider =
        |said: &str| ["Repo", "Revision", "Invalid rev"].iter().any(|it| said.starts_with(it));
    response.status() == StatusCode::NOT_FOUND && !said.is_some_and(is_wider)
}

/// `tokens` are masked in what the hub says.
pub(crate) fn error(url: &Url, response: &Response, tokens: impl Iterator<Item = String>) -> Error {
    let said = response.headers().get("x-error-message").map(|message| {
        let message = String::from_utf8_lossy(message.as_bytes()).replace(char::is_control, " ");
        let message = tokens.fold(message, |message, token| message.replace(&token, "[redacted]"));
        message.chars().take(QUOTED_CHARS).collect::<String>()
    });
    let (url, status) = (redacted(url), response.status());
    let cause =
        said.iter().fold(format!("HTTP {status}"), |status, said| format!("{status}: {said}"));
    match status.as_u16() {
        status @ (401 | 403) => Error::Denied { url, status, message: said },
        status if is_busy(response) => {
            let pause = asked_pause(response).filter(|pause| !pause.is_zero());
            let advice = pause.map(|pause| format!("; try again in {} s", pause.as_secs()));
            Error::Network { url, cause: cause + &advice.unwrap_or_default(), status: Some(status) }
        }
        _ => Error::Hub { url, cause },
    }
}

pub(crate) fn header(response: &Response, name: impl AsHeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// The URL without what may be secret in it.
pub(crate) fn redacted(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn is_busy(response: &Response) -> bool {
    matches!(response.status().as_u16(), 408 | 429 | 500 | 502..)
}

/// From `Retry-After`, or from the hub's `RateLimit: "resolvers";r=0;t=55`.
fn asked_pause(response: &Response) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date| {
        let date = httpdate::parse_http_date(date).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let reset = || {
        let limit = header(response, "ratelimit").filter(|_| response.status().as_u16() == 429)?;
        limit.split(';').find_map(|part| seconds(part.trim().strip_prefix("t=")?))
    };
    header(response, RETRY_AFTER)
        .and_then(|value| seconds(value).or_else(|| until(value)))
        .or_else(reset)
}
