//! Turns tokens into text as they come, never parting a character.

use crate::backend::{Token, Vocabulary};
use crate::error::Error;

#[derive(Default)]
pub(super) struct TextStream {
    /// The tokens that gave the last text. How a token reads can depend on what precedes it.
    shown: Vec<Token>,
    pending: Vec<Token>,
}

impl TextStream {
    /// The text that `token` completes, which may be none.
    pub(super) fn push(
        &mut self,
        token: Token,
        vocabulary: &dyn Vocabulary,
    ) -> Result<String, Error> {
        self.pending.push(token);
        let text = self.flush(vocabulary)?;
        if text.is_empty() || text.ends_with(char::REPLACEMENT_CHARACTER) {
            return Ok(String::new());
        }
        self.shown = std::mem::take(&mut self.pending);
        Ok(text)
    }

    /// What is left at the end of the answer, where a character that was cut off is U+FFFD.
    pub(super) fn flush(&self, vocabulary: &dyn Vocabulary) -> Result<String, Error> {
        let both = vocabulary.decode(&[&self.shown[..], &self.pending].concat())?;
        match both.strip_prefix(&vocabulary.decode(&self.shown)?) {
            Some(text) => Ok(text.to_owned()),
            None => vocabulary.decode(&self.pending),
        }
    }
}
