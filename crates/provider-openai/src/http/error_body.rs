//! What a server says about a failure, in the shapes that servers use.

use nearside_contracts::has_more_values;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::limits::{ERROR_BODY_BYTES, VALUES};

/// A field that servers fill with different types. One that can't be used spoils nothing around it.
#[derive(Debug, Default, Deserialize)]
#[serde(untagged)]
pub(crate) enum Scalar {
    // The usual case is first, since serde writes an error message for each variant that it passes.
    Number(u64),
    Text(String),
    #[default]
    Absent,
    Other(IgnoredAny),
}

impl Scalar {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The whole number that it is, or spells.
    pub(crate) fn number(&self) -> Option<u64> {
        if let Self::Number(number) = self { Some(*number) } else { self.text()?.parse().ok() }
    }
}

/// The parts of an error that decide its class.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ErrorBody {
    message: Scalar,
    /// Where servers built on FastAPI put the message.
    detail: Scalar,
    pub(super) code: Scalar,
    #[serde(rename = "type")]
    pub(super) kind: Scalar,
    pub(super) param: Scalar,
    /// Google's name for the class of the error.
    pub(super) status: Scalar,
    metadata: Lenient<Metadata>,
}

/// What OpenRouter adds. It also quotes flagged input, which is the user's text and is not read.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    /// What the provider behind it said, as JSON or as text.
    raw: Option<serde_json::Value>,
    provider_name: Scalar,
    /// Why moderation refused the input.
    pub(super) reasons: Option<Vec<String>>,
    /// Which budget is spent.
    pub(super) limit_source: Scalar,
}

/// A part that another server may shape otherwise.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Lenient<T> {
    Expected(T),
    Other(IgnoredAny),
}

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self::Other(IgnoredAny)
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Envelope {
    /// Google's endpoint answers with a list of one.
    Listed([Box<Envelope>; 1]),
    Text {
        error: String,
    },
    Nested {
        error: ErrorBody,
    },
    /// Groq ends a stream this way, with the error's name.
    Groq {
        x_groq: Box<Envelope>,
    },
    /// OpenRouter can put the error on a choice.
    Choice {
        choices: [Box<Envelope>; 1],
    },
    Bare(ErrorBody),
}

impl Envelope {
    fn into_body(self) -> ErrorBody {
        match self {
            Self::Listed([inner])
            | Self::Groq { x_groq: inner }
            | Self::Choice { choices: [inner] } => inner.into_body(),
            Self::Text { error } => {
                ErrorBody { message: Scalar::Text(error), ..ErrorBody::default() }
            }
            Self::Nested { error } | Self::Bare(error) => error,
        }
    }
}

impl ErrorBody {
    /// Reads any body. One with no message of its own becomes the message.
    pub(super) fn parse(body: &[u8]) -> Self {
        let mut error = Self::read(body);
        let Some(Metadata { raw, provider_name, reasons, .. }) = error.metadata() else {
            return error;
        };
        let reasons =
            reasons.as_ref().map(|all| format!(" ({})", all.join(", "))).unwrap_or_default();
        let upstream = raw.as_ref().map(|raw| match raw.as_str() {
            Some(text) => Self::read(text.as_bytes()),
            None => Self::read(raw.to_string().as_bytes()),
        });
        let said = upstream.as_ref().map(|upstream| {
            format!(
                ": {} said: {}",
                provider_name.text().unwrap_or("the provider"),
                upstream.message()
            )
        });
        error.message =
            Scalar::Text([error.message(), &reasons, &said.unwrap_or_default()].concat());
        // The gateway's own code only repeats the status.
        if let (Some(upstream), None) = (upstream, error.kind.text()) {
            error.kind = if upstream.code.text().is_some() { upstream.code } else { upstream.kind };
        }
        error
    }

    fn read(body: &[u8]) -> Self {
        // What has too many values to parse is quoted from its start, where the message usually is.
        let body = if has_more_values(body, VALUES) {
            &body[..body.len().min(ERROR_BODY_BYTES)]
        } else {
            body
        };
        let mut error = serde_json::from_slice(body).map(Envelope::into_body).unwrap_or_default();
        if error.message().is_empty() {
            error.message = Scalar::Text(readable(body));
        }
        error
    }

    pub(super) fn metadata(&self) -> Option<&Metadata> {
        if let Lenient::Expected(metadata) = &self.metadata { Some(metadata) } else { None }
    }

    pub(super) fn message(&self) -> &str {
        self.message
            .text()
            .filter(|message| !message.is_empty())
            .or(self.detail.text())
            .unwrap_or_default()
    }
}

/// JSON is written out again, so that no escape hides a key from being masked. Of a page, the title says most.
fn readable(body: &[u8]) -> String {
    if let Ok(json) = serde_json::from_slice::<serde_json::Value>(body) {
        return json.to_string();
    }
    let text = String::from_utf8_lossy(body);
    let title = text.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    title.map_or(&*text, |(title, _)| title).to_owned()
}
