//! A server's address, as people type it.

use std::fmt;
use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use nearside_engine::host::Secret;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::setup_error::{Setting, SetupError};

/// The only name that counts as this device. It is never looked up.
pub(super) const LOCALHOST: &str = "localhost";

/// The services that OpenTelemetry's conventions have a name for, by domain.
const SERVICES: [(&str, &str); 12] = [
    ("aiplatform.googleapis.com", "gcp.vertex_ai"),
    ("api.anthropic.com", "anthropic"),
    ("api.cohere.ai", "cohere"),
    ("api.deepseek.com", "deepseek"),
    ("api.groq.com", "groq"),
    ("api.openai.com", "openai"),
    ("api.perplexity.ai", "perplexity"),
    ("api.x.ai", "x_ai"),
    ("generativelanguage.googleapis.com", "gcp.gemini"),
    ("mistral.ai", "mistral_ai"),
    ("openai.azure.com", "azure.ai.openai"),
    ("services.ai.azure.com", "azure.ai.inference"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Endpoint {
    Chat,
    Speech,
    Embeddings,
    Rerank,
    Transcriptions,
    Models,
    /// Where OpenRouter describes the caller's key.
    Key,
    /// Ollama's own API, which is at the server's root.
    OllamaShow,
    /// More of it, beside `/v1`.
    OllamaChat,
    OllamaLoaded,
    OllamaEmbed,
}

impl Endpoint {
    /// In the order of declaration.
    const ALL: [Self; 11] = [
        Self::Chat,
        Self::Speech,
        Self::Embeddings,
        Self::Rerank,
        Self::Transcriptions,
        Self::Models,
        Self::Key,
        Self::OllamaShow,
        Self::OllamaChat,
        Self::OllamaLoaded,
        Self::OllamaEmbed,
    ];

    /// Whether it does the work, as opposed to answering a check.
    pub(super) fn is_task(self) -> bool {
        matches!(
            self,
            Self::Chat
                | Self::Speech
                | Self::Embeddings
                | Self::Rerank
                | Self::Transcriptions
                | Self::OllamaEmbed
        )
    }

    fn under(self, base: &Url) -> Url {
        let prefix = match self {
            Self::OllamaShow => "",
            Self::OllamaChat | Self::OllamaLoaded | Self::OllamaEmbed => {
                base.path().trim_end_matches("/v1")
            }
            Self::Chat
            | Self::Speech
            | Self::Embeddings
            | Self::Rerank
            | Self::Transcriptions
            | Self::Models
            | Self::Key => base.path(),
        };
        let mut url = base.clone();
        url.set_path(&[prefix, self.path()].concat());
        url
    }

    fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Speech => "/audio/speech",
            Self::Embeddings => "/embeddings",
            Self::Rerank => "/rerank",
            Self::Transcriptions => "/audio/transcriptions",
            Self::Models => "/models",
            Self::Key => "/key",
            Self::OllamaShow => "/api/show",
            Self::OllamaChat => "/api/chat",
            Self::OllamaLoaded => "/api/ps",
            Self::OllamaEmbed => "/api/embed",
        }
    }
}

/// A base URL whose `Display` and `Debug` hide the parts that may be secret.
pub(crate) struct BaseUrl {
    /// With no user, password or fragment.
    url: Url,
    /// Worked out once, which spares each request some parsing.
    endpoints: [Url; Endpoint::ALL.len()],
    /// The user and password, encoded for basic authentication.
    login: Option<Secret>,
    secrets: Vec<Secret>,
}

impl BaseUrl {
    pub(crate) fn parse(text: &str) -> Result<Self, SetupError> {
        let invalid = |problem: String| SetupError::new(Setting::BaseUrl, problem);
        let example = "as in `http://localhost:11434/v1`";
        let mut url = match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
                return Err(invalid(format!("must start with http:// or https://, {example}")));
            }
            Err(cause) => {
                return Err(invalid(format!("is not a URL ({cause}); write it {example}")));
            }
        };

        let path = url.path().trim_end_matches('/').to_owned();
        if let Some(endpoint) =
            Endpoint::ALL.iter().find(|it| it.is_task() && path.ends_with(it.path()))
        {
            return Err(invalid(format!(
                "ends in `{}`, which is added to it; leave that out",
                endpoint.path()
            )));
        }
        url.set_path(if path.is_empty() { "/v1" } else { &path });
        url.set_fragment(None);

        let mut secrets = query_secrets(&url);
        let login = take_login(&mut url, &mut secrets);
        // A secret that holds a shorter one must be masked first.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.expose().len()));
        let endpoints = Endpoint::ALL.map(|endpoint| endpoint.under(&url));
        Ok(Self { url, endpoints, login, secrets })
    }

    pub(crate) fn host(&self) -> &str {
        self.url.host_str().expect("an HTTP URL has a host")
    }

    /// Whose service this is, as OpenTelemetry's `gen_ai.provider.name` spells it.
    pub(crate) fn service(&self) -> Option<&'static str> {
        let is_under = |domain: &str| {
            self.host()
                .strip_suffix(domain)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '-']))
        };
        SERVICES.iter().find(|(domain, _)| is_under(domain)).map(|(_, name)| *name)
    }

    /// Whether it is laid out as OpenRouter's is, directly or behind a proxy.
    pub(crate) fn may_be_openrouter(&self) -> bool {
        self.url.path().ends_with("/api/v1") || self.host().ends_with("openrouter.ai")
    }

    pub(crate) fn has_ollamas_port(&self) -> bool {
        self.url.port() == Some(11434)
    }

    pub(crate) fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    pub(super) fn is_tls(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(super) fn join(&self, endpoint: Endpoint) -> Url {
        self.endpoints[endpoint as usize].clone()
    }

    pub(super) fn login(&self) -> Option<&Secret> {
        self.login.as_ref()
    }

    /// Every part that may be secret, in each spelling in which a server might echo it.
    pub(super) fn secrets(&self) -> &[Secret] {
        &self.secrets
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host().expect("an HTTP URL has a host") {
        Host::Domain(name) => name == LOCALHOST,
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => IpAddr::V6(address).to_canonical().is_loopback(),
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn query_secrets(url: &Url) -> Vec<Secret> {
    let pairs = url.query().unwrap_or_default().split('&');
    let values = pairs.map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
    let spellings = values
        .flat_map(|value| [value.to_owned(), decoded(value), decoded(&value.replace('+', " "))]);
    // Masking the 1 of `v=1` would protect nothing, and garble messages.
    spellings.filter(|value| value.len() > 3).map(Secret::new).collect()
}

/// Moves the user and password out of the URL. A user with no password is itself the secret.
fn take_login(url: &mut Url, secrets: &mut Vec<Secret>) -> Option<Secret> {
    let (user, password) = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    if user.is_empty() && password.is_empty() {
        return None;
    }
    url.set_username("").and(url.set_password(None)).expect("an HTTP URL can have a login");
    let login = Secret::new(STANDARD.encode(format!("{user}:{password}")));
    secrets.extend([login.clone(), Secret::new(if password.is_empty() { user } else { password })]);
    Some(login)
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url[..url::Position::AfterPath])?;
        f.write_str(if self.url.query().is_some() { "?[redacted]" } else { "" })
    }
}

impl fmt::Debug for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::BaseUrl;

    #[test]
    fn a_service_is_known_by_its_host() {
        for (url, service) in [
            ("https://api.mistral.ai", Some("mistral_ai")),
            ("https://mine.openai.azure.com/openai/v1", Some("azure.ai.openai")),
            ("https://europe-west1-aiplatform.googleapis.com", Some("gcp.vertex_ai")),
            ("https://api.openai.com.example.org", None),
        ] {
            assert_eq!(BaseUrl::parse(url).unwrap().service(), service, "{url}");
        }
    }
}
