//! Putting an engine together.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use nearside_contracts::{ModelProfile, NonEmptyString, NonEmptyVec};

use crate::engine::Engine;
use crate::host::{AudioOutput, Connectivity, Credentials, Destinations, TelemetrySink};
use crate::limits::Limits;
use crate::provider::Provider;
use crate::registry::Registered;
use crate::shared::{Host, Shared};

/// The profile that admits every provider.
pub(crate) const AUTO_PROFILE: &str = "auto";

/// Collects the providers, profiles and host services of an [`Engine`].
///
/// Setting a host service a second time replaces it.
#[derive(Default)]
#[must_use]
pub struct EngineBuilder {
    providers: Vec<Box<dyn Provider>>,
    profiles: BTreeMap<String, Vec<String>>,
    host: Host,
    limits: Limits,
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
}

impl EngineBuilder {
    /// Adds a provider. The order of adding has no effect on routing.
    pub fn provider(mut self, provider: impl Provider) -> Self {
        self.providers.push(Box::new(provider));
        self
    }

    /// Defines a profile: a request that names it is routed among these providers, best first.
    pub fn profile(
        mut self,
        name: impl Into<String>,
        provider_ids: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.profiles.insert(name.into(), provider_ids.into_iter().map(Into::into).collect());
        self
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

    /// Sets the consent of requests that state none. The default is no.
    pub fn telemetry_consent(mut self, consent: bool) -> Self {
        self.host.telemetry_consent = consent;
        self
    }

    /// Sets the limits on artifacts and speech.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Builds the engine. No provider is checked and no model is loaded.
    pub fn build(self) -> Result<Engine, BuildError> {
        let mut providers: Vec<Arc<Registered>> = Vec::new();
        for provider in self.providers {
            let provider = Registered::new(provider).ok_or(BuildError::EmptyProviderId)?;
            if providers.iter().any(|other| other.id() == provider.id()) {
                return Err(BuildError::RepeatedProviderId(provider.id().to_string()));
            }
            providers.push(Arc::new(provider));
        }
        let profiles =
            self.profiles.into_iter().map(|(name, ids)| match profile(&name, &ids, &providers) {
                Ok(profile) => Ok((name, profile)),
                Err(problem) => Err(BuildError::Profile { name, problem }),
            });
        let profiles = profiles.collect::<Result<_, _>>()?;
        let (host, limits) = (self.host, self.limits);
        Ok(Engine::new(Shared { providers, profiles, host, limits, ..Shared::default() }))
    }
}

fn profile(
    name: &str,
    ids: &[String],
    providers: &[Arc<Registered>],
) -> Result<ModelProfile, String> {
    if name == AUTO_PROFILE {
        return Err("has the name that stands for all providers; choose another".to_owned());
    }
    let name = NonEmptyString::new(name).map_err(|_| "has an empty name")?;
    let mut targets: Vec<NonEmptyString> = Vec::new();
    for id in ids {
        let Some(provider) = providers.iter().find(|provider| provider.id().as_str() == id) else {
            let known: Vec<_> = providers.iter().map(|provider| provider.id().as_str()).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!("lists `{id}`, which is not a provider (there are: {known})"));
        };
        if targets.contains(provider.id()) {
            return Err(format!("lists `{id}` twice"));
        }
        targets.push(provider.id().clone());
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
