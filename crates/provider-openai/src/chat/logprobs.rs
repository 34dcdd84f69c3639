//! The log probabilities of a chunk's tokens.

use nearside_contracts::TokenLogprob;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Logprobs {
    content: Option<Vec<Entry>>,
    refusal: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    token: Option<String>,
    bytes: Option<Vec<u8>>,
    /// Null where a server has minus infinity.
    logprob: Option<f64>,
    top_logprobs: Option<Vec<Self>>,
}

/// The tokens of a choice's `logprobs`, each with at most `count` alternatives. There are none in any shape but
/// OpenAI's, which the engine then warns of.
pub(super) fn tokens(logprobs: Value, count: usize) -> impl Iterator<Item = TokenLogprob> {
    let logprobs = Logprobs::deserialize(logprobs).ok();
    let entries = logprobs.and_then(|it| it.content.filter(|it| !it.is_empty()).or(it.refusal));
    entries.into_iter().flatten().map(move |it| it.into_token(count))
}

impl Entry {
    fn into_token(self, count: usize) -> TokenLogprob {
        let bytes = self.bytes.or(self.token.map(String::into_bytes)).unwrap_or_default();
        let mut token = TokenLogprob::from_bytes(&bytes, self.logprob.unwrap_or(f64::NEG_INFINITY));
        let others = self.top_logprobs.into_iter().flatten().take(count);
        token.alternatives = (count > 0).then(|| others.map(|it| it.into_token(0)).collect());
        token
    }
}
