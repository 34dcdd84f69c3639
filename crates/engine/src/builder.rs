//! Putting an engine together.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use nearside_contracts::{Constraints, ModelProfile, NonEmptyString, NonEmptyVec};

use crate::engine::Engine;
use crate::host::{
    AudioOutput, Connectivity, Credentials, Destinations, Host, TelemetrySink, TransferLog,
};
use crate::limits::Limits;
use crate::provider::Provider;
use crate::registry::Registered;
use crate::shared::{AUTO_PROFILE, Shared};
use crate::validation;

/// Collects the providers, profiles and host services of an [`Engine`].
///
/// Setting a host service a second time replaces it.
#[derive(Default)]
#[must_use]
pub struct EngineBuilder {
    providers: Vec<Arc<dyn Provider>>,
    profiles: BTreeMap<String, Vec<String>>,
    host: Host,
    limits: Limits,
    floor: Constraints,
    defaults: Constraints,
    unload_after: Option<Duration>,
}

/// Why an engine could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A provider declares an empty id.
    #[error("a provider has an empty id")]
    EmptyProviderId,
    /// Two providers declare this id.
    #[error("two providers have the id `{0}`; give each its own")]
    RepeatedProviderId(String),
    /// A profile can't be used.
    #[error("the profile `{name}` {problem}")]
    #[non_exhaustive]
    Profile {
        /// The profile's name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The floor or the defaults can't be met.
    #[error("{0}")]
    Constraints(String),
}

impl Engine {
    /// Starts an engine with no provider and no host service.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }
}

impl EngineBuilder {
    /// Adds a provider. The order of adding has no effect on routing.
    pub fn provider(mut self, provider: impl Provider) -> Self {
        self.providers.push(Arc::new(provider));
        self
    }

    /// Defines a profile: a request that names it is routed among these providers, best first.
    /// A provider's id serves as a profile of that one provider, unless a profile has that name.
    pub fn profile(
        mut self,
        name: impl Into<String>,
        provider_ids: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.profiles.insert(name.into(), provider_ids.into_iter().map(Into::into).collect());
        self
    }

    /// Sets a floor under every request, which a request can tighten and never loosen. One that
    /// demands the opposite, such as `cloud_required` under `local_required`, is invalid.
    ///
    /// ```
    /// use nearside_engine::contracts::{Constraints, Privacy};
    ///
    /// let never_the_cloud = Constraints::new().with_privacy(Privacy::LocalRequired);
    /// let engine = nearside_engine::Engine::builder().constraints(never_the_cloud).build()?;
    /// # Ok::<(), nearside_engine::BuildError>(())
    /// ```
    pub fn constraints(self, floor: Constraints) -> Self {
        Self { floor, ..self }
    }

    /// Sets the constraints of a request that leaves them out. With `local_required` here, the cloud
    /// gets only the requests that ask for it.
    pub fn defaults(self, defaults: Constraints) -> Self {
        Self { defaults, ..self }
    }

    /// Sets what tells whether the host is online. `|| false` keeps the engine offline.
    pub fn connectivity(mut self, connectivity: impl Connectivity) -> Self {
        self.host.connectivity = Some(Box::new(connectivity));
        self
    }

    /// Sets where keys are looked up.
    pub fn credentials(mut self, credentials: impl Credentials) -> Self {
        self.host.credentials = Some(Arc::new(credentials));
        self
    }

    /// Sets where speech is played. Without one, playback is refused.
    pub fn audio_output(mut self, output: impl AudioOutput) -> Self {
        self.host.audio_output = Some(Box::new(output));
        self
    }

    /// Sets the places that a request can send an artifact to.
    pub fn destinations(mut self, destinations: impl Destinations) -> Self {
        self.host.destinations = Some(Box::new(destinations));
        self
    }

    /// Sets where telemetry goes. It hears only of requests that consent.
    pub fn telemetry(mut self, sink: impl TelemetrySink) -> Self {
        self.host.telemetry = Some(Arc::new(sink));
        self
    }

    /// Sets where each transfer off the device is recorded. It hears of all, whatever a request says.
    pub fn transfer_log(mut self, log: impl TransferLog) -> Self {
        self.host.transfer_log = Some(Arc::new(log));
        self
    }

    /// Sets the consent of requests that state none. The default is no.
    pub fn telemetry_consent(mut self, consent: bool) -> Self {
        self.host.telemetry_consent = consent;
        self
    }

    /// Sets the limits on artifacts, speech and media inputs.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// [Unloads](Engine::unload) a provider's models once it has had no work for this long. Without
    /// it they stay in memory.
    pub fn unload_after(self, idle: Duration) -> Self {
        Self { unload_after: Some(idle), ..self }
    }

    /// Builds the engine. No provider is checked and no model is loaded.
    pub fn build(self) -> Result<Engine, BuildError> {
        check_policy(&self.floor, &self.defaults).map_err(BuildError::Constraints)?;
        let register = |provider| {
            Registered::new(provider, self.unload_after)
                .map(Arc::new)
                .ok_or(BuildError::EmptyProviderId)
        };
        let providers: Vec<_> =
            self.providers.into_iter().map(register).collect::<Result<_, _>>()?;
        let mut ids = BTreeMap::new();
        for id in providers.iter().map(|provider| provider.id()) {
            if ids.insert(id.as_str(), id).is_some() {
                return Err(BuildError::RepeatedProviderId(id.to_string()));
            }
        }
        let profiles =
            self.profiles.into_iter().map(|(name, listed)| match profile(&name, &listed, &ids) {
                Ok(profile) => Ok((name, profile)),
                Err(problem) => Err(BuildError::Profile { name, problem }),
            });
        let profiles = profiles.collect::<Result<_, _>>()?;
        let Self { host, limits, floor, defaults, .. } = self;
        Ok(Engine::new(Shared {
            providers,
            profiles,
            host,
            limits,
            floor,
            defaults,
            ..Shared::default()
        }))
    }
}

fn check_policy(floor: &Constraints, defaults: &Constraints) -> Result<(), String> {
    for (name, constraints) in [("constraints", floor), ("defaults", defaults)] {
        if let Some((key, _)) = constraints.extra.iter().next() {
            return Err(format!("the configured {name} have the unknown member `{key}`"));
        }
        if let Some(contradiction) = validation::contradiction(constraints) {
            return Err(format!("in the configured {name}, {contradiction}"));
        }
    }
    let opposed = validation::opposed(defaults, floor);
    opposed.map_or(Ok(()), |floor| Err(format!("the defaults can't undo the constraints: {floor}")))
}

fn profile(
    name: &str,
    ids: &[String],
    providers: &BTreeMap<&str, &NonEmptyString>,
) -> Result<ModelProfile, String> {
    if name == AUTO_PROFILE {
        return Err("has the name that stands for all providers; choose another".to_owned());
    }
    let name = NonEmptyString::new(name).map_err(|_| "has an empty name")?;
    let (mut targets, mut seen) = (Vec::new(), BTreeSet::new());
    for id in ids {
        let Some(&provider) = providers.get(id.as_str()) else {
            let known: Vec<_> = providers.keys().copied().collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!(
                "lists `{id}`, which is not a provider (the providers are: {known})"
            ));
        };
        if !seen.insert(id) {
            return Err(format!("lists `{id}` twice"));
        }
        targets.push(provider.clone());
    }
    let targets = NonEmptyVec::try_from(targets).map_err(|_| "lists no provider")?;
    Ok(ModelProfile::new(name, targets))
}

impl fmt::Debug for EngineBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EngineBuilder")
            .field("providers", &self.providers.len())
            .field("profiles", &self.profiles)
            .finish_non_exhaustive()
    }
}
