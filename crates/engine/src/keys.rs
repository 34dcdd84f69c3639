//! The secrets of one provider in one auth context.

use nearside_contracts::ErrorClass;

use crate::error::Error;
use crate::host::{Credentials, Secret};
use crate::strings;

#[derive(Clone, Default)]
pub(crate) struct Keys {
    pub(crate) key: Option<Secret>,
    named: Vec<(String, Secret)>,
}

/// What a provider is to be given.
#[derive(Clone, Debug, Default)]
pub(crate) struct RequiredKeys {
    pub(crate) key: bool,
    pub(crate) named: Vec<String>,
}

impl Keys {
    /// Fails with `AuthError` if the store does, or lacks something that is needed.
    pub(crate) async fn look_up(
        store: Option<&dyn Credentials>,
        context: Option<&str>,
        provider_id: &str,
        required_keys: &RequiredKeys,
    ) -> Result<Self, Error> {
        let lacks = |what: &str, cause: &str| {
            let context = context.map_or("the default auth context".to_owned(), |name| {
                format!("the auth context `{name}`")
            });
            Error::new(
                ErrorClass::AuthError,
                format!("the provider has no {what} in {context}{cause}"),
            )
        };
        let ask = async |id: &str, what: &str| {
            let Some(store) = store else { return Ok(None) };
            let found = store.secret(context, id).await;
            found.map_err(|error| {
                lacks(what, &format!(": {}", strings::chain(&*error))).with_source(error)
            })
        };
        let mut keys = Self { key: ask(provider_id, "key").await?, named: Vec::new() };
        if required_keys.key && keys.key.is_none() {
            return Err(lacks("key", ""));
        }
        for name in &required_keys.named {
            let id = format!("{provider_id}/{name}");
            let what = format!("secret `{id}`");
            keys.named
                .push((name.clone(), ask(&id, &what).await?.ok_or_else(|| lacks(&what, ""))?));
        }
        Ok(keys)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.key.is_none() && self.named.is_empty()
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Secret> {
        self.named.iter().find(|(own, _)| own == name).map(|(_, secret)| secret)
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        let all = self.key.iter().chain(self.named.iter().map(|(_, secret)| secret));
        all.fold(text.to_owned(), |text, secret| secret.redact(&text))
    }
}
