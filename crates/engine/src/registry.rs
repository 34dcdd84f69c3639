//! A provider as an engine holds it.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use nearside_contracts::{
    ControlId, NonEmptyString, OutputDelivery, ProviderDescriptor, ProviderDynamicCapabilities,
};
use tokio::sync::OnceCell;

use crate::activity::Counters;
use crate::error::Error;
use crate::health::Health;
use crate::host::Host;
use crate::idle::{IdleTimer, InUse};
use crate::keys::{Keys, RequiredKeys};
use crate::provider::{self, Check, Provider};
use crate::strings;

pub(crate) struct Registered {
    pub(crate) provider: Arc<dyn Provider>,
    pub(crate) descriptor: ProviderDescriptor,
    pub(crate) auto_download: bool,
    required_keys: RequiredKeys,
    pub(crate) service: Option<NonEmptyString>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) is_nonblocking: bool,
    /// The host that it sends to, if it reports its own transfers.
    pub(crate) transfers_to: Option<NonEmptyString>,
    pub(crate) counters: Arc<Counters>,
    health: Mutex<Health>,
    idle: Option<IdleTimer>,
}

/// Why a provider is being checked.
#[derive(Clone, Copy)]
pub(crate) enum CheckMode<'a> {
    Live,
    Routing { auth_context: Option<&'a NonEmptyString> },
}

impl Registered {
    /// `None` if the provider declares an empty id.
    pub(crate) fn new(provider: Arc<dyn Provider>, unload_after: Option<Duration>) -> Option<Self> {
        // The engine sets the volume of whatever it plays.
        let declaration =
            provider.declare().with_control(ControlId::PlaybackVolume, 0.0..=1.0, |task| {
                task.outputs.iter().any(|output| output.delivery == OutputDelivery::Playback)
            });
        Some(Self {
            provider,
            descriptor: declaration.descriptor?,
            auto_download: declaration.auto_download,
            required_keys: declaration.required_keys,
            service: declaration.service,
            timeout: declaration.timeout,
            is_nonblocking: declaration.is_nonblocking,
            transfers_to: declaration.transfers_to,
            counters: Arc::default(),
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
        Keys::look_up(host.credentials.as_deref(), context, self.id(), &self.required_keys).await
    }

    /// Runs the provider's check. A panic makes it unavailable, and no reason shows its key.
    pub(crate) async fn check(
        &self,
        host: &Host,
        mode: CheckMode<'_>,
    ) -> ProviderDynamicCapabilities {
        let (live, context) = match mode {
            CheckMode::Live => (true, None),
            CheckMode::Routing { auth_context } => (false, auth_context.cloned()),
        };
        let check = Check {
            live,
            context,
            credentials: host.credentials.clone(),
            provider_id: self.id().clone(),
            required_keys: RequiredKeys { key: false, named: self.required_keys.named.clone() },
            keys: OnceCell::new(),
        };
        let checked = AssertUnwindSafe(async { self.provider.check(&check).await }).catch_unwind();
        let mut found = checked.await.unwrap_or_else(|panic| {
            provider::unavailable(strings::panicked("the provider's check", &*panic))
        });
        if let Some(keys) = check.keys.get() {
            let tasks = found.task_capabilities.iter_mut().flatten();
            tasks
                .flat_map(|task| [&mut task.reason, &mut task.streaming_unavailable_reason])
                .chain([&mut found.reason, &mut found.streaming_unavailable_reason])
                .flatten()
                .for_each(|reason| *reason = strings::non_empty(keys.redact(reason)));
        }
        found
    }
}
