use std::collections::BTreeMap;
use std::env::{self, VarError};

use nearside_engine::host::{Credentials, HostError, Secret};
use nearside_engine::provider::async_trait;

/// Where one key is kept. It is read anew for each attempt, and white space around it is dropped.
#[derive(Clone, Debug)]
pub struct Key(Place);

#[derive(Clone, Debug)]
enum Place {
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
        Self(Place::Env(name.into()))
    }

    /// In the operating system's keychain.
    #[cfg(feature = "keyring")]
    pub fn keyring(service: impl Into<String>, account: impl Into<String>) -> Self {
        Self(Place::Keyring { service: service.into(), account: account.into() })
    }

    /// In the application's hands already.
    pub fn value(key: impl Into<String>) -> Self {
        Self(Place::Memory(Secret::new(key)))
    }

    async fn read(&self) -> Result<Secret, HostError> {
        let (key, place) = match &self.0 {
            Place::Env(name) => {
                let place = format!("the environment variable {name}");
                match env::var(name) {
                    Ok(key) => (key, place),
                    Err(VarError::NotPresent) => return Err(format!("{place} is not set").into()),
                    // This error's own message would show the value.
                    Err(VarError::NotUnicode(_)) => {
                        return Err(format!("{place} is not text").into());
                    }
                }
            }
            #[cfg(feature = "keyring")]
            Place::Keyring { service, account } => {
                let place = format!("the keychain's entry {service}/{account}");
                let key = from_keychain(service.clone(), account.clone()).await;
                (key.map_err(|error| format!("{place} can't be read: {error}"))?, place)
            }
            Place::Memory(key) => (key.expose().to_owned(), "the key that was given".to_owned()),
        };
        match key.trim() {
            "" => Err(format!("{place} is empty").into()),
            key => Ok(Secret::new(key)),
        }
    }
}

/// The keychain may wait for a person to unlock it, so it is asked off the async threads.
#[cfg(feature = "keyring")]
async fn from_keychain(service: String, account: String) -> Result<String, HostError> {
    let read = move || -> Result<String, HostError> {
        keyring::Entry::store_status().as_ref().map_err(ToString::to_string)?;
        Ok(keyring::Entry::new(&service, &account)?.get_password()?)
    };
    tokio::task::spawn_blocking(read).await?
}

impl Keys {
    /// No keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a provider's key for requests that have no `authContextRef`.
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
