//! What each provider is doing and has done, in numbers.

use std::sync::atomic::{AtomicU64, Ordering};

use nearside_contracts::{NonEmptyString, Usage};

/// One provider's work: what is under way now, and the sums since the engine was built.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The provider.
    pub provider_id: NonEmptyString,
    /// The attempts that are under way, the queued ones included.
    pub attempts: u64,
    /// Those of them that wait for their turn at the model.
    pub queued: u64,
    /// How often a run went on to another provider because this one had failed.
    pub fallbacks: u64,
    /// The tokens of the prompts that it has answered, as far as it counts them.
    pub input_tokens: u64,
    /// The tokens of those answers.
    pub output_tokens: u64,
    /// How often it has sent a request's data off the device.
    pub transfers: u64,
    /// The bytes of those transfers.
    pub transferred_bytes: u64,
}

#[derive(Default)]
pub(crate) struct Counters {
    attempts: AtomicU64,
    fallbacks: AtomicU64,
    input_tokens: AtomicU64,
    output_tokens: AtomicU64,
    transfers: AtomicU64,
    transferred_bytes: AtomicU64,
}

/// An attempt counts as under way until this is dropped.
pub(crate) struct UnderWay<'a>(&'a AtomicU64);

impl Counters {
    pub(crate) fn begin(&self) -> UnderWay<'_> {
        add(&self.attempts, 1);
        UnderWay(&self.attempts)
    }

    pub(crate) fn fell_back(&self) {
        add(&self.fallbacks, 1);
    }

    pub(crate) fn answered(&self, usage: &Usage) {
        add(&self.input_tokens, usage.input_tokens.unwrap_or(0));
        add(&self.output_tokens, usage.output_tokens.unwrap_or(0));
    }

    pub(crate) fn transferred(&self, bytes: u64) {
        add(&self.transfers, 1);
        add(&self.transferred_bytes, bytes);
    }

    pub(crate) fn read(&self, provider_id: NonEmptyString, queued: u64) -> Activity {
        let read = |counter: &AtomicU64| counter.load(Ordering::Relaxed);
        Activity {
            provider_id,
            attempts: read(&self.attempts),
            queued,
            fallbacks: read(&self.fallbacks),
            input_tokens: read(&self.input_tokens),
            output_tokens: read(&self.output_tokens),
            transfers: read(&self.transfers),
            transferred_bytes: read(&self.transferred_bytes),
        }
    }
}

fn add(counter: &AtomicU64, amount: u64) {
    counter.fetch_add(amount, Ordering::Relaxed);
}

impl Drop for UnderWay<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
