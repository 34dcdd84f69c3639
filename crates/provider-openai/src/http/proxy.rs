//! The proxy, if any, through which a server is reached.

use nearside_contracts::ProviderType;
use reqwest::ClientBuilder;
use url::Url;

use super::base_url::{BaseUrl, is_loopback};
use crate::setup_error::{Setting, SetupError};

pub(crate) enum Proxy {
    None,
    /// What `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` say.
    Environment,
    Named(Url),
}

impl Proxy {
    /// The environment has a say only for the cloud. Its proxy is often someone else's machine, and
    /// would see what was meant to stay on the user's own. No error repeats the URL.
    pub(crate) fn new(
        named: Option<&str>,
        server: &BaseUrl,
        placement: ProviderType,
    ) -> Result<Self, SetupError> {
        let Some(named) = named else {
            let is_remote = placement == ProviderType::Cloud && !server.is_loopback();
            return Ok(if is_remote { Self::Environment } else { Self::None });
        };
        let problem = match Url::parse(named)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            None => "must be a URL such as `http://proxy.example:3128`",
            Some(url) if placement == ProviderType::Local && !is_loopback(&url) => {
                "must be a loopback address for a `local` provider, whose data stays on the device"
            }
            Some(url) => return Ok(Self::Named(url)),
        };
        Err(SetupError::new(Setting::Proxy, problem))
    }

    pub(super) fn is_tls(&self) -> bool {
        matches!(self, Self::Named(url) if url.scheme() == "https")
    }

    pub(super) fn apply(&self, client: ClientBuilder) -> ClientBuilder {
        match self {
            Self::None => client.no_proxy(),
            Self::Environment => client,
            Self::Named(url) => {
                client.proxy(reqwest::Proxy::all(url.clone()).expect("the URL is one of HTTP"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use nearside_contracts::ProviderType::{Cloud, Edge};

    use super::{BaseUrl, Proxy};

    #[test]
    fn the_environment_has_a_say_only_for_a_cloud_off_the_device() {
        for (url, placement, has_a_say) in [
            ("http://192.0.2.1", Edge, false),
            ("https://office.invalid", Edge, false),
            ("http://127.0.0.1", Cloud, false),
            ("https://service.invalid", Cloud, true),
        ] {
            let proxy = Proxy::new(None, &BaseUrl::parse(url).unwrap(), placement).unwrap();
            assert_eq!(matches!(proxy, Proxy::Environment), has_a_say, "{url}");
        }
    }
}
