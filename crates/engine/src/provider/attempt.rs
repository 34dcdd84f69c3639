use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use nearside_contracts::{ControlId, ProviderVoice, RunWarning, TaskRequest, WarningCode};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::task::{AnyPiece, TaskType};
use crate::controls::Controls;
use crate::host::Secret;
use crate::keys::Keys;
use crate::media::Media;
use crate::provider_error::ProviderError;
use crate::transfers::Transfers;

/// One provider's turn at a request: what it is asked, and where its output goes.
///
/// [`typed`](Self::typed) serves every kind. Each kind also adds shorter methods, such as `text`.
///
/// The methods that take output wait while the consumer is behind. Once the engine has given up on
/// the attempt they never return, and the future that called them is dropped.
pub struct Attempt {
    pub(crate) request: Arc<TaskRequest>,
    /// The request that a shorthand stands for; otherwise the same.
    pub(crate) expanded: Arc<TaskRequest>,
    pub(crate) inputs: Arc<[Media]>,
    pub(crate) kind: Arc<dyn Any + Send + Sync>,
    pub(crate) warnings: Arc<Mutex<Vec<RunWarning>>>,
    pub(crate) voice: Option<ProviderVoice>,
    pub(crate) keys: Keys,
    pub(crate) controls: Controls,
    pub(crate) deadline: Option<Instant>,
    /// `None` on the device.
    pub(crate) transfers: Option<Transfers>,
    pub(crate) pieces: mpsc::Sender<AnyPiece>,
}

impl Attempt {
    /// The request as the caller made it, already validated.
    pub fn request(&self) -> &TaskRequest {
        &self.request
    }

    /// The request as `R`, and the way to send that kind's pieces. For `text_to_text`, `R` is
    /// `ChatRequest`. It fails with a [mismatch](ProviderError::mismatch) for another kind.
    pub fn typed<R: TaskType>(&self) -> Result<TypedAttempt<'_, R>, ProviderError> {
        let request = R::of(&self.expanded).ok_or_else(|| {
            let (own, asked) = (R::KIND, self.request.kind());
            ProviderError::mismatch(format!("the provider serves `{own}`, and not `{asked}`"))
        })?;
        Ok(TypedAttempt { attempt: self, request })
    }

    /// The request's recordings and images, in their order.
    pub fn inputs(&self) -> &[Media] {
        &self.inputs
    }

    /// The voice that routing chose from the provider's catalog. `None` if it lists none.
    pub fn voice(&self) -> Option<&ProviderVoice> {
        self.voice.as_ref()
    }

    /// This provider's key in the request's auth context.
    pub fn secret(&self) -> Option<&Secret> {
        self.keys.key.as_ref()
    }

    /// A secret that this provider [requires](super::Declaration::requires_secret), from the same context.
    pub fn named_secret(&self, name: &str) -> Option<&Secret> {
        self.keys.named(name)
    }

    /// The value to apply for a [control](super::Declaration::control), which is within the declared
    /// range. `None` if the request does not ask for it.
    pub fn control(&self, id: ControlId) -> Option<f64> {
        self.controls.value(id)
    }

    /// What remains of the request's time budget. The engine enforces it either way.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Adds something that a person should know about the output. Unlike one in the completion, a
    /// warning that comes before the first piece is known to a stream's reader from the start.
    pub fn warn(&self, code: WarningCode, message: impl Into<String>) {
        let warning = RunWarning::new(code, self.keys.redact(&message.into()));
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }

    /// Announces that this many bytes are about to be sent, for a provider that
    /// [reports its transfers](super::Declaration::reports_transfers). After an error they must not be.
    pub async fn transfer(&self, bytes: u64) -> Result<(), ProviderError> {
        let Some(transfers) = &self.transfers else { return Ok(()) };
        transfers.pass(bytes).await
    }

    /// A piece of another kind than the request's fails the attempt.
    pub(crate) async fn send<R: TaskType>(&self, piece: R::Piece) {
        if self.pieces.send(Arc::new(piece)).await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}

/// An [`Attempt`] at one kind of task.
#[derive(Debug)]
pub struct TypedAttempt<'a, R> {
    attempt: &'a Attempt,
    request: &'a R,
}

impl<'a, R: TaskType> TypedAttempt<'a, R> {
    /// The request, already validated.
    pub fn request(&self) -> &'a R {
        self.request
    }

    /// Hands over the next piece of the output.
    pub async fn send(&self, piece: R::Piece) {
        self.attempt.send::<R>(piece).await;
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt").field("voice", &self.voice).finish_non_exhaustive()
    }
}
