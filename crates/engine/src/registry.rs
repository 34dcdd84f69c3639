//! A provider as an engine holds it.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use nearside_contracts::{
    ControlId, NonEmptyString, ProviderDescriptor, ProviderDynamicCapabilities,
};
use tokio::sync::OnceCell;

use crate::error::Error;
use crate::health::Health;
use crate::host::Host;
use crate::idle::{IdleTimer, InUse};
use crate::keys::{Keys, Needs};
use crate::provider::{self, Check, Provider};
use crate::words;

pub(crate) struct Registered {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) descriptor: ProviderDescriptor,
    pub(crate) auto_download: bool,
    needs: Needs,
    pub(crate) service: Option<NonEmptyString>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) is_nonblocking: bool,
    health: Mutex<Health>,
    idle: Option<IdleTimer>,
}

/// Why a provider is being checked.
#[derive(Clone, Copy)]
pub(crate) enum Occasion<'a> {
    Live,
    Routing { auth_context: Option<&'a NonEmptyString> },
}

impl Registered {
    /// `None` if the provider declares an empty id.
    pub(crate) fn new(provider: Arc<dyn Provider>, unload_after: Option<Duration>) -> Option<Self> {
        let declaration = provider.declare().control(ControlId::PlaybackVolume, 0.0..=1.0);
        Some(Self {
            provider,
            descriptor: declaration.descriptor?,
            auto_download: declaration.auto_download,
            needs: declaration.needs,
            service: declaration.service,
            timeout: declaration.timeout,
            is_nonblocking: declaration.is_nonblocking,
            health: Mutex::default(),
            idle: unload_after.map(IdleTimer::new),
        })
    }

    pub(crate) fn id(&self) -> &NonEmptyString {
        &self.descriptor.id
    }

    pub(crate) fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// To be held while the provider works.
    pub(crate) fn in_use(&self) -> Option<InUse<'_>> {
        self.idle.as_ref().map(|timer| timer.hold(&self.provider))
    }

    pub(crate) async fn keys(&self, host: &Host, context: Option<&str>) -> Result<Keys, Error> {
        Keys::look_up(host.credentials.as_deref(), context, self.id(), &self.needs).await
    }

    /// Runs the provider's check. A panic makes it unavailable, and no reason shows its key.
    pub(crate) async fn check(
        &self,
        host: &Host,
        occasion: Occasion<'_>,
    ) -> ProviderDynamicCapabilities {
        let (live, context) = match occasion {
            Occasion::Live => (true, None),
            Occasion::Routing { auth_context } => (false, auth_context.cloned()),
        };
        let check = Check {
            live,
            context,
            credentials: host.credentials.clone(),
            provider_id: self.id().clone(),
            needs: Needs { key: false, named: self.needs.named.clone() },
            keys: OnceCell::new(),
        };
        let checked = AssertUnwindSafe(async { self.provider.check(&check).await }).catch_unwind();
        let mut found = checked
            .await
            .unwrap_or_else(|panic| provider::unavailable(words::panicked("its check", &*panic)));
        if let Some(keys) = check.keys.get() {
            let tasks = found.task_capabilities.iter_mut().flatten();
            tasks
                .flat_map(|task| [&mut task.reason, &mut task.streaming_unavailable_reason])
                .chain([&mut found.reason, &mut found.streaming_unavailable_reason])
                .flatten()
                .for_each(|reason| *reason = words::non_empty(keys.redact(reason)));
        }
        found
    }
}
