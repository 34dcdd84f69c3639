//! The services that an application gives an engine. Each is optional.

mod secret;

use std::sync::Arc;

use async_trait::async_trait;
use nearside_contracts::{MediaArtifact, TelemetryEvent, TransferRecord};

pub use self::secret::Secret;
use crate::audio::AudioFormat;

/// A failure of a host service. Its message is shown to the caller.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// Tells whether the internet can be reached. Without this service it can.
///
/// While it can't, cloud providers are not contacted and nothing is downloaded.
pub trait Connectivity: Send + Sync + 'static {
    /// Asked several times for each request, so it has to answer at once.
    fn is_online(&self) -> bool;
}

impl<F: Fn() -> bool + Send + Sync + 'static> Connectivity for F {
    fn is_online(&self) -> bool {
        self()
    }
}

/// A store of keys, asked anew for each attempt.
#[async_trait]
pub trait Credentials: Send + Sync + 'static {
    /// The key of one provider in one auth context; `None` is the default context.
    ///
    /// A provider's [other secrets](crate::provider::Declaration::requires_secret) are asked for as
    /// `PROVIDER/NAME`.
    ///
    /// Never answer with another context's key. An error fails the attempt with `AuthError`.
    async fn secret(
        &self,
        context: Option<&str>,
        provider_id: &str,
    ) -> Result<Option<Secret>, HostError>;
}

/// A speaker. The engine has at most one [`Playback`] open on it at a time.
#[async_trait]
pub trait AudioOutput: Send + Sync + 'static {
    /// Says why nothing could be played, so that a request is refused before any work is done.
    async fn check(&self) -> Result<(), HostError> {
        Ok(())
    }

    /// Starts an utterance.
    async fn open(&self, format: AudioFormat) -> Result<Box<dyn Playback>, HostError>;
}

/// One utterance on its way to the speaker. Dropping it has to stop the sound at once.
#[async_trait]
pub trait Playback: Send {
    /// Queues interleaved samples, waiting while the device is too far behind.
    async fn write(&mut self, samples: &[i16]) -> Result<(), HostError>;

    /// Waits until all that was written has been heard.
    async fn finish(&mut self) -> Result<(), HostError>;
}

/// The places that a request's `destinationRef` can name.
#[async_trait]
pub trait Destinations: Send + Sync + 'static {
    /// Whether there is a destination of this name. The name comes from the request: look it up, and
    /// never use it as a path.
    fn contains(&self, name: &str) -> bool;

    /// Stores an artifact. If this fails or its future is dropped, nothing may be left behind.
    async fn write(
        &self,
        name: &str,
        artifact: &MediaArtifact,
        bytes: Vec<u8>,
    ) -> Result<(), HostError>;
}

/// Receives the telemetry of requests that consent to it.
pub trait TelemetrySink: Send + Sync + 'static {
    /// Called on the run's task, so it should not block. An error or a panic is ignored.
    fn emit(&self, event: &TelemetryEvent) -> Result<(), HostError>;
}

/// Keeps the record of what leaves the device.
#[async_trait]
pub trait TransferLog: Send + Sync + 'static {
    /// Called before the data is sent. After an error it is not sent, and the attempt fails with
    /// `transfer_not_recorded`.
    async fn record(&self, transfer: &TransferRecord) -> Result<(), HostError>;
}

/// The services that an engine was given.
#[derive(Default)]
pub(crate) struct Host {
    pub(crate) connectivity: Option<Box<dyn Connectivity>>,
    pub(crate) credentials: Option<Arc<dyn Credentials>>,
    pub(crate) audio_output: Option<Box<dyn AudioOutput>>,
    pub(crate) destinations: Option<Box<dyn Destinations>>,
    pub(crate) telemetry: Option<Arc<dyn TelemetrySink>>,
    pub(crate) telemetry_consent: bool,
    pub(crate) transfer_log: Option<Arc<dyn TransferLog>>,
}

impl Host {
    pub(crate) fn is_online(&self) -> bool {
        self.connectivity.as_ref().is_none_or(|service| service.is_online())
    }
}
