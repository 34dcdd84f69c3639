//! What generation needs of a backend.

use nearside_transformer::Token;

use crate::error::Error;

/// A model's weights. Each sequence has a KV cache of its own.
pub(crate) trait Network: Send + 'static {
    type Cache: Send;

    /// How many tokens of a prompt to prefill at a time.
    fn chunk_size(&self) -> usize;

    /// Whether tokens give the very same numbers however they are chunked, and whatever else is in
    /// the batch. Only then do requests share a forward pass.
    fn is_batch_invariant(&self) -> bool;

    fn new_cache(&self) -> Result<Self::Cache, Error>;

    /// A copy of a cache, if that is nearly free.
    fn fork(&self, cache: &Self::Cache) -> Option<Self::Cache>;

    /// The memory that some caches take together.
    fn bytes(&self, caches: &[&Self::Cache]) -> usize;

    /// Forgets all but the first `length` tokens. Returns how many remain, which is fewer for a model
    /// with a recurrent state: it can only return to a checkpoint, or start over.
    fn rewind(&self, cache: &mut Self::Cache, length: usize) -> usize;

    /// What [`rewind`](Self::rewind) would return, for a cache that can be forked.
    fn nearest(&self, _cache: &Self::Cache, length: usize) -> usize {
        length
    }

    /// Says that the cache may be rewound to its present length.
    fn checkpoint(&self, _cache: &mut Self::Cache) {}

    /// Whether a chunk may have [drafted](Chunk::drafted) tokens, which can then be rewound one by one.
    fn takes_drafts(&self) -> bool {
        false
    }

    /// Gets a cache ready to hold `length` tokens. Returns whether that emptied it.
    fn reserve(&self, cache: &mut Self::Cache, length: usize) -> Result<bool, Error>;

    /// One forward pass. Returns the logits of each chunk that wants them and of its drafted tokens, in their order.
    fn forward(&mut self, chunks: Vec<Chunk<'_, Self::Cache>>) -> Result<Vec<Vec<f32>>, Error>;
}

/// Damaged weights, which no checksum guards in a user's own file, soon give numbers that are none.
/// Sampling from them would pass nonsense off as an answer.
pub(super) fn checked(logits: Vec<Vec<f32>>) -> Result<Vec<Vec<f32>>, Error> {
    // Without an early exit, this is vectorized. A token may be ruled out by minus infinity.
    if logits.iter().flatten().fold(true, |are_valid, &it| are_valid & (it < f32::INFINITY)) {
        return Ok(logits);
    }
    let cause = "the model's weights are damaged, or overflow: its logits are not finite numbers. \
                 `nearside prepare` checks and repairs the files in the cache";
    Err(Error::Unusable(cause.to_owned()))
}

/// The next tokens of one sequence: at least one, and at most the network's chunk size.
pub(crate) struct Chunk<'a, C> {
    pub(crate) cache: &'a mut C,
    pub(crate) tokens: &'a [Token],
    /// How many tokens the cache has.
    #[cfg_attr(not(any(test, feature = "llama-cpp")), expect(dead_code))]
    pub(crate) position: usize,
    /// Whether the logits of the token that follows are wanted.
    pub(crate) wants_logits: bool,
    /// So many of the tokens, at the end, are guesses. The logits before each of them are wanted too.
    pub(crate) drafted: usize,
}
