//! From a conversation to the tokens of a prompt.

mod control;
mod template;

use self::control::ControlTokens;
pub(crate) use self::template::Template;
use crate::backend::{Token, Vocabulary};
use crate::error::Error;

#[derive(Debug, Clone)]
pub(crate) struct Message {
    pub(crate) role: &'static str,
    pub(crate) content: String,
}

/// A model's way of writing a conversation, and how much of one it can hold.
pub(crate) struct Chat {
    pub(crate) vocabulary: Box<dyn Vocabulary>,
    /// The most tokens that prompt and answer may have together.
    pub(crate) window: usize,
    template: Template,
    control: ControlTokens,
    longest_token: usize,
}

impl Chat {
    pub(crate) fn new(
        template: Template,
        vocabulary: impl Vocabulary + 'static,
        window: usize,
    ) -> Result<Self, Error> {
        let control = ControlTokens::new(vocabulary.control_tokens())?;
        let longest_token = vocabulary.longest_token().max(1);
        Ok(Self { vocabulary: Box::new(vocabulary), window, template, control, longest_token })
    }

    /// The prompt, which leaves room for an answer. Only the template can put a control token in it.
    pub(crate) fn prompt(&self, messages: &[Message]) -> Result<Vec<Token>, Error> {
        // Tokenizing takes much time and memory, so what can't possibly fit is spared it.
        let fewest: usize =
            messages.iter().map(|message| message.content.len().div_ceil(self.longest_token)).sum();
        if fewest > self.window {
            return Err(self.too_long(&format!("at least {fewest}")));
        }

        let cut =
            control::unused_character(messages.iter().map(|message| message.content.as_str()))?;
        let defused = messages.iter().map(|message| Message {
            role: message.role,
            content: self.control.defuse(&message.content, cut),
        });
        let text = self.template.render(defused)?;
        let mut pieces = text.split(cut);
        let mut tokens = self.vocabulary.encode(pieces.next().unwrap_or_default())?;
        for piece in pieces {
            tokens.extend(self.encode_continuation(piece)?);
        }
        if let Some(opening) =
            self.vocabulary.opening_token().filter(|token| tokens.first() != Some(token))
        {
            tokens.insert(0, opening);
        }

        match tokens.len() {
            0 => Err(Error::Refused(
                "the model's chat template made nothing of the conversation".to_owned(),
            )),
            count if count >= self.window => Err(self.too_long(&count.to_string())),
            _ => Ok(tokens),
        }
    }

    /// SentencePiece puts a space before whatever starts a text, so let a line break do that.
    fn encode_continuation(&self, piece: &str) -> Result<Vec<Token>, Error> {
        let tokens = self.vocabulary.encode(&format!("\n{piece}"))?;
        match tokens.strip_prefix(self.vocabulary.encode("\n")?.as_slice()) {
            Some(rest) => Ok(rest.to_vec()),
            None => self.vocabulary.encode(piece),
        }
    }

    fn too_long(&self, count: &str) -> Error {
        Error::Refused(format!(
            "the prompt has {count} tokens, and the model's context window holds {} for prompt and answer together",
            self.window
        ))
    }
}
