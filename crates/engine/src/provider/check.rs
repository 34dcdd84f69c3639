use std::fmt;
use std::sync::Arc;

use nearside_contracts::{NonEmptyString, ProviderDynamicCapabilities};
use tokio::sync::OnceCell;

use crate::host::{Credentials, Secret};
use crate::keys::{Keys, RequiredKeys};
use crate::strings;

/// The context of a call to [`Provider::check`](super::Provider::check).
pub struct Check {
    pub(crate) live: bool,
    pub(crate) credentials: Option<Arc<dyn Credentials>>,
    pub(crate) context: Option<NonEmptyString>,
    pub(crate) provider_id: NonEmptyString,
    pub(crate) required_keys: RequiredKeys,
    pub(crate) keys: OnceCell<Keys>,
}

impl Check {
    /// True when the application asked for the present state. False when a request is being routed:
    /// then a recent answer will do, and a cloud service must not be contacted.
    pub fn is_live(&self) -> bool {
        self.live
    }

    /// Looks up this provider's key, for a server that answers nothing without one.
    pub async fn secret(&self) -> Option<&Secret> {
        self.keys().await.key.as_ref()
    }

    /// Looks up a secret that the provider [requires](super::Declaration::requires_secret).
    pub async fn named_secret(&self, name: &str) -> Option<&Secret> {
        self.keys().await.named(name)
    }

    async fn keys(&self) -> &Keys {
        let (store, context) = (self.credentials.as_deref(), self.context.as_deref());
        let look_up = || async move {
            Keys::look_up(store, context, &self.provider_id, &self.required_keys)
                .await
                .unwrap_or_default()
        };
        self.keys.get_or_init(look_up).await
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Check").field("live", &self.live).finish_non_exhaustive()
    }
}

/// The result of a check that found the provider unable to work. `reason` should give the remedy.
pub fn unavailable(reason: impl Into<String>) -> ProviderDynamicCapabilities {
    ProviderDynamicCapabilities::new(false).with_reason(strings::reason(reason))
}
