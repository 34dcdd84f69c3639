//! Log probabilities, in the shape that OpenAI and Ollama share.

use nearside_engine::contracts::{AlternativeCount, TokenLogprob};
use serde::Serialize;

/// What a request's two fields ask for. Some clients send a `top_logprobs` of 0 with every request.
pub(crate) fn wanted(
    is_asked: bool,
    top_logprobs: Option<AlternativeCount>,
) -> Option<AlternativeCount> {
    let none = AlternativeCount::new(0).expect("it is within the bounds");
    let count = top_logprobs.unwrap_or(none);
    (is_asked || count != none).then_some(count)
}

#[derive(Clone, Serialize)]
pub(crate) struct Logprob {
    #[serde(flatten)]
    own: Token,
    top_logprobs: Vec<Token>,
}

#[derive(Clone, Serialize)]
struct Token {
    token: String,
    logprob: f64,
    bytes: Vec<u8>,
}

pub(crate) fn translate(tokens: Option<Vec<TokenLogprob>>) -> Vec<Logprob> {
    let token = |it: TokenLogprob| Token {
        bytes: it.utf8().into_owned(),
        logprob: it.logprob.get(),
        token: it.token,
    };
    let entries = tokens.into_iter().flatten().map(|mut entry| {
        let top_logprobs = entry.alternatives.take().into_iter().flatten().map(token).collect();
        Logprob { own: token(entry), top_logprobs }
    });
    entries.collect()
}
