//! Where the file says that keys are kept.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::host::Key;

/// By context, then by provider.
pub(super) type Contexts = BTreeMap<String, BTreeMap<String, Spanned<KeySource>>>;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum KeySource {
    Env(Variable),
    Keyring(KeychainEntry),
}

/// The name of an environment variable.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Variable(pub(super) Key);

/// `SERVICE/ACCOUNT` in the operating system's keychain.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct KeychainEntry(pub(super) Key);

impl TryFrom<String> for Variable {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_name = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_name.then(|| Self(Key::env(name))).ok_or(
            "expected the name of an environment variable, such as \"MY_KEY\": not the key itself, \
             and without a `$`",
        )
    }
}

impl TryFrom<String> for KeychainEntry {
    type Error = &'static str;

    #[cfg(feature = "keyring")]
    fn try_from(entry: String) -> Result<Self, Self::Error> {
        let parts = entry
            .split_once('/')
            .filter(|(service, account)| !service.is_empty() && !account.is_empty());
        let (service, account) = parts.ok_or(
            "expected the keychain's SERVICE/ACCOUNT, such as \"nearside/office\", not the key itself",
        )?;
        Ok(Self(Key::keyring(service, account)))
    }

    #[cfg(not(feature = "keyring"))]
    fn try_from(_: String) -> Result<Self, Self::Error> {
        Err("the program was built without the `keyring` feature; use an environment variable")
    }
}

impl KeySource {
    pub(super) fn key(&self) -> Key {
        let (Self::Env(Variable(key)) | Self::Keyring(KeychainEntry(key))) = self;
        key.clone()
    }
}
