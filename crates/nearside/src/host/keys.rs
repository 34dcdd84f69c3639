use std::collections::BTreeMap;
use std::env::{self, VarError};
use std::fmt;

use nearside_engine::host::{Credentials, HostError, Secret};
use nearside_engine::provider::async_trait;

/// Where one key is kept. It is read anew for each attempt, and white space around it is dropped.
#[derive(Clone, Debug)]
pub struct Key(Source);

#[derive(Clone)]
enum Source {
    Env(String),
    #[cfg(feature = "keyring")]
    Keyring {
        service: String,
        account: String,
    },
    Memory(Secret),
}

/// The keys of providers, by auth context. A context has only the keys that were put in it.
///
/// ```
/// use nearside::host::{Key, Keys};
///
/// let keys = Keys::new()
///     .key("office", Key::env("OFFICE_KEY"))
///     .key_in("personal", "office", Key::env("MY_KEY"));
/// let builder = nearside::Engine::builder().credentials(keys);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Keys {
    default: BTreeMap<String, Key>,
    named: BTreeMap<String, BTreeMap<String, Key>>,
}

impl Key {
    /// In an environment variable.
    pub fn env(name: impl Into<String>) -> Self {
        Self(Source::Env(name.into()))
    }

    /// In the operating system's keychain.
    #[cfg(feature = "keyring")]
    pub fn keyring(service: impl Into<String>, account: impl Into<String>) -> Self {
        Self(Source::Keyring { service: service.into(), account: account.into() })
    }

    /// In the application's memory.
    pub fn value(key: impl Into<String>) -> Self {
        Self(Source::Memory(Secret::new(key)))
    }

    async fn read(&self) -> Result<Secret, HostError> {
        let source = &self.0;
        let key = match source {
            Source::Env(name) => env::var(name).map_err(|error| match error {
                VarError::NotPresent => format!("{source} is not set"),
                // This error's own message would show the value.
                VarError::NotUnicode(_) => format!("{source} is not text"),
            })?,
            #[cfg(feature = "keyring")]
            Source::Keyring { service, account } => {
                let key = super::keychain::read(service.clone(), account.clone()).await;
                key.map_err(|error| format!("{source} can't be read: {error}"))?
            }
            Source::Memory(key) => key.expose().to_owned(),
        };
        match key.trim() {
            "" => Err(format!("{source} is empty").into()),
            key => Ok(Secret::new(key)),
        }
    }
}

/// People paste a key where its name belongs, so only what is shaped like a name is shown.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) if is_variable_name(name) => {
                write!(f, "the environment variable {name}")
            }
            Self::Env(_) => f.write_str(
                "the provider's environment variable (not shown, since the name may be the key itself)",
            ),
            #[cfg(feature = "keyring")]
            Self::Keyring { service, account }
                if [service, account].into_iter().all(|it| is_made_of_words(it)) =>
            {
                write!(f, "the keychain's entry {service}/{account}")
            }
            #[cfg(feature = "keyring")]
            Self::Keyring { .. } => {
                f.write_str("the provider's keychain entry (not shown, since the name may be the key itself)")
            }
            Self::Memory(_) => f.write_str("the key that was given"),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// As in `OPENROUTER_API_KEY`.
fn is_variable_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_';
    name.bytes().all(is_allowed) && is_made_of_words(name)
}

/// A key has a long run of letters and digits, or mixes them more than a word does.
fn is_made_of_words(name: &str) -> bool {
    const LONGEST_WORD: usize = 14;
    name.split(|it: char| !it.is_alphanumeric()).all(|word| {
        word.len() <= LONGEST_WORD
            && word.split(|it: char| it.is_ascii_digit()).filter(|it| !it.is_empty()).count() <= 2
    })
}

impl Keys {
    /// No keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a provider's key for requests that have no `authContextRef`. Another secret of a provider,
    /// such as a header, has the id `PROVIDER/NAME`.
    pub fn key(mut self, provider_id: impl Into<String>, key: Key) -> Self {
        self.default.insert(provider_id.into(), key);
        self
    }

    /// Sets a provider's key for requests whose `authContextRef` is `context`.
    pub fn key_in(
        mut self,
        context: impl Into<String>,
        provider_id: impl Into<String>,
        key: Key,
    ) -> Self {
        self.named.entry(context.into()).or_default().insert(provider_id.into(), key);
        self
    }
}

#[async_trait]
impl Credentials for Keys {
    async fn secret(
        &self,
        context: Option<&str>,
        provider_id: &str,
    ) -> Result<Option<Secret>, HostError> {
        let keys = context.map_or(Some(&self.default), |name| self.named.get(name));
        match keys.and_then(|keys| keys.get(provider_id)) {
            Some(key) => key.read().await.map(Some),
            None => Ok(None),
        }
    }
}
