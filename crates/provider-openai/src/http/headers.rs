//! The headers that a provider adds to each request.

use nearside_contracts::ProviderType;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::setup_error::{Setting, SetupError};

/// These describe the connection or the body, so the client alone may set them.
const RESERVED: [&str; 7] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "host",
    "transfer-encoding",
];

#[derive(Default)]
pub(crate) struct Headers {
    pub(super) plain: HeaderMap,
    /// Each with the name of its secret, which is the header's as it was spelled.
    pub(super) secret: Vec<(HeaderName, String)>,
}

impl Headers {
    /// A header with no value is a secret one. No error repeats a value.
    pub(crate) fn new(headers: Vec<(String, Option<String>)>) -> Result<Self, SetupError> {
        let invalid = |problem: String| SetupError::new(Setting::Headers, problem);
        let mut all = Self::default();
        for (spelled, value) in headers {
            let name = HeaderName::try_from(&spelled).map_err(|_| {
                invalid("has a name that is not a header's; write it as `X-Title`".into())
            })?;
            if RESERVED.contains(&name.as_str()) {
                return Err(invalid(format!("can't set `{name}`")));
            }
            if all.plain.contains_key(&name) || all.secret.iter().any(|(other, _)| *other == name) {
                return Err(invalid(format!("has `{name}` twice")));
            }
            match value.map(HeaderValue::try_from) {
                None => all.secret.push((name, spelled)),
                Some(Ok(value)) => drop(all.plain.insert(name, value)),
                Some(Err(_)) => {
                    return Err(invalid(format!(
                        "gives `{name}` a line break or a control character"
                    )));
                }
            }
        }
        Ok(all)
    }

    /// Holds a server that is itself a Nearside to what its placement promises: a `local` one keeps
    /// the request on the device, and an `edge` one keeps it from the cloud. Others ignore this.
    pub(crate) fn with_placement(mut self, placement: ProviderType) -> Self {
        let constraint = match placement {
            ProviderType::Local => Some(("x-nearside-privacy", "local_required")),
            ProviderType::Cloud => None,
            ProviderType::Edge => Some(("x-nearside-cloud", "forbidden")),
            _ => Some(("x-nearside-cloud", "forbidden")),
        };
        if let Some((name, value)) = constraint {
            self.plain.append(name, HeaderValue::from_static(value));
        }
        self
    }

    pub(crate) fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.secret.iter().map(|(_, name)| name.as_str())
    }
}
