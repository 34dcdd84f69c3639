//! The log probabilities of an answer's tokens, on their way from the provider to the caller.

use nearside_contracts::{ChatInput, ContentPayload, RunWarning, TokenLogprob, WarningCode};

pub(super) struct Logprobs {
    /// `None` if the chat asks for none.
    tokens: Option<Vec<TokenLogprob>>,
    /// How many of them have gone out with their text.
    sent: usize,
}

impl Logprobs {
    pub(super) fn new(chat: &ChatInput) -> Self {
        Self { tokens: chat.logprobs.map(|_| Vec::new()), sent: 0 }
    }

    pub(super) fn add(&mut self, more: Vec<TokenLogprob>) {
        if let Some(tokens) = &mut self.tokens {
            tokens.extend(more);
        }
    }

    /// `text`, with the tokens that have come since the last one.
    pub(super) fn attach(&mut self, text: String) -> ContentPayload {
        let mut payload = ContentPayload::new(text);
        payload.logprobs = self.unsent();
        payload
    }

    fn unsent(&mut self) -> Option<Vec<TokenLogprob>> {
        let tokens = self.tokens.as_ref()?;
        let unsent = &tokens[std::mem::replace(&mut self.sent, tokens.len())..];
        (!unsent.is_empty()).then(|| unsent.to_vec())
    }

    /// Drops those of the text that a snapshot replaces.
    pub(super) fn retract(&mut self) {
        if let Some(tokens) = &mut self.tokens {
            tokens.drain(..std::mem::take(&mut self.sent));
        }
    }

    /// All of them, if there are any, and a warning if they fall short of `text`.
    pub(super) fn finish(self, text: &str) -> (Option<Vec<TokenLogprob>>, Option<RunWarning>) {
        let Some(tokens) = self.tokens else { return (None, None) };
        let bytes: Vec<u8> = tokens.iter().flat_map(|it| it.utf8().into_owned()).collect();
        let message = if tokens.is_empty() {
            "the provider gave no log probabilities"
        } else {
            "the tokens that the provider gave log probabilities for do not spell the whole text"
        };
        let warning = (String::from_utf8_lossy(&bytes) != text)
            .then(|| RunWarning::new(WarningCode::OptionNotApplied, message));
        (Some(tokens).filter(|it| !it.is_empty()), warning)
    }
}
