//! The trait that a model runtime or a server's client implements.

mod attempt;
mod check;
mod completion;
mod declaration;
mod logprobs;
mod pattern;
mod pointers;
mod preparation;
mod stop;
mod task;
mod thinking;
mod turn;

pub use async_trait::async_trait;
use nearside_contracts::ProviderDynamicCapabilities;

pub use self::attempt::{Attempt, TypedAttempt};
pub use self::check::{Check, unavailable};
pub use self::completion::Completion;
pub use self::declaration::Declaration;
pub use self::logprobs::PendingTokens;
pub use self::pattern::portable_pattern;
pub(crate) use self::preparation::Stage;
pub use self::preparation::{Download, Preparation, Progress, Target};
pub use self::stop::{Scanned, StopSequences};
pub(crate) use self::task::AnyPiece;
pub use self::task::TaskType;
pub use self::thinking::ThinkingFilter;
pub use self::turn::{Role, Turn};
pub use crate::media::{Media, MediaReader};
pub use crate::provider_error::ProviderError;

/// Something that can do a task with one model.
///
/// A provider says what it is and does the work. The engine decides whether it is asked at all, and
/// takes care of fallback, time limits, events and delivery.
///
/// # Cancellation
///
/// The engine cancels a call by dropping its future. Work that goes on elsewhere, on a thread or in
/// a child process, has to be tied to a value whose `Drop` stops it.
///
/// # Panics
///
/// A panic in an async method counts as a failure of that call and affects nothing else.
///
/// # Example
///
/// ```
/// use nearside_engine::contracts::ProviderType;
/// use nearside_engine::provider::{
///     Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
/// };
///
/// struct Echo;
///
/// #[async_trait]
/// impl Provider for Echo {
///     fn declare(&self) -> Declaration {
///         Declaration::text("echo", ProviderType::Local)
///     }
///
///     async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
///         for (_role, words) in attempt.conversation() {
///             attempt.text(words).await;
///         }
///         Ok(Completion::default())
///     }
/// }
/// ```
#[async_trait]
pub trait Provider: Send + Sync + 'static {
    /// Says what this provider is. Called once, when the engine is built.
    fn declare(&self) -> Declaration;

    /// Reports what it can do right now, without loading a model.
    ///
    /// Every request that the provider could serve waits for this, so it has to be cheap unless
    /// [`Check::is_live`], and has to put its own limit on anything that may hang.
    async fn check(&self, _check: &Check) -> ProviderDynamicCapabilities {
        ProviderDynamicCapabilities::new(true)
    }

    /// Does the task, handing its output to `attempt` piece by piece.
    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError>;

    /// Counts the tokens of the attempt's prompt, if it can without the network. It gives no output.
    async fn count_tokens(&self, _attempt: &Attempt) -> Option<u64> {
        None
    }

    /// How many of the attempts that are under way wait for their turn. It has to answer at once.
    fn queued(&self) -> u64 {
        0
    }

    /// Says what [`prepare`](Self::prepare) would have to fetch, without using the network.
    ///
    /// While this is `Some`, the engine calls `prepare` only if downloading is allowed.
    async fn download(&self, _target: &Target) -> Option<Download> {
        None
    }

    /// Makes a task or a voice ready: fetches, converts and loads what it needs.
    ///
    /// Called only on a provider that is declared [`preparable`](Declaration::preparable). Callers
    /// that want the same target at the same time share one call.
    async fn prepare(&self, _preparation: &Preparation) -> Result<(), ProviderError> {
        Ok(())
    }

    /// Checks the contents of the target's files. Only [`Engine::prepare`](crate::Engine::prepare) calls
    /// it, so it may be slow.
    ///
    /// An error names the damage. The engine then calls [`download`](Self::download) and
    /// [`prepare`](Self::prepare), whatever readiness was reported, and those repair it.
    async fn verify(&self, _target: &Target) -> Result<(), ProviderError> {
        Ok(())
    }

    /// Frees the models that are in memory. The next request loads them again.
    async fn unload(&self) {}

    /// Frees models and connections. Called once, after the engine's last run has ended.
    async fn close(&self) {}
}
