//! The sizes past which an engine refuses.

/// For all of a request's schemas together, as compact JSON.
pub(crate) const MAX_SCHEMA_BYTES: usize = 1 << 20;

/// The limits of an engine.
///
/// ```
/// let mut limits = nearside_engine::Limits::default();
/// limits.artifact_bytes = 16 << 20;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of one artifact. The default is 1 GiB, which holds the longest text, spoken slowly.
    pub artifact_bytes: u64,
    /// The size of all artifacts that have not been disposed of. The default is 2 GiB.
    pub artifact_store_bytes: u64,
    /// The characters in one speech request. The default is 100,000, nearly two hours of speech.
    pub speech_chars: u64,
    /// The size of the recordings and images that are written into one request. The default is 256 MiB.
    pub input_bytes: u64,
    /// The size of one text to extract from. The default is 1 MiB, about 300 pages.
    pub extraction_bytes: u64,
    /// The texts in one request to embed or rerank. The default is 10,000.
    pub search_texts: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            artifact_bytes: 1 << 30,
            artifact_store_bytes: 2 << 30,
            speech_chars: 100_000,
            input_bytes: 256 << 20,
            extraction_bytes: 1 << 20,
            search_texts: 10_000,
        }
    }
}
