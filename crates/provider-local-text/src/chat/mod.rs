//! From a conversation to the tokens of a prompt.

mod compose;
mod control;
mod dialect;
#[cfg(test)]
mod tests;

use nearside_transformer::Token;

use self::control::{ControlTokens, Escaper};
use self::dialect::Dialect;
use crate::conversation::Conversation;
use crate::error::Error;
use crate::template::Template;
use crate::vocabulary::{THINK, Vocabulary};

/// A model's way of writing a conversation, and how much of one it can hold.
pub(crate) struct Chat {
    pub(crate) vocabulary: Vocabulary,
    /// The most tokens that prompt and answer may have together.
    pub(crate) window: usize,
    pub(crate) dialect: Dialect,
    template: Template,
    control: ControlTokens,
    longest_token: usize,
}

pub(crate) struct Prompt {
    pub(crate) tokens: Vec<Token>,
    /// Whether it ends inside a `<think>` block, which the answer has to close.
    pub(crate) is_thinking: bool,
}

impl Chat {
    pub(crate) fn new(
        template: Template,
        vocabulary: Vocabulary,
        window: usize,
    ) -> Result<Self, Error> {
        let control = ControlTokens::new(vocabulary.control_tokens(&template))?;
        let (dialect, longest_token) = (Dialect::of(&template), vocabulary.longest_token());
        Ok(Self { vocabulary, window, dialect, template, control, longest_token })
    }

    /// The prompt, which leaves room for an answer. Only the template can put a control token in it.
    pub(crate) fn prompt(&self, conversation: &Conversation) -> Result<Prompt, Error> {
        // Rendering and tokenizing take much time and memory, so what can't fit is spared them.
        self.may_fit(conversation.messages.iter().map(|message| message.content.as_str()))?;
        let escaper = Escaper::new(&self.control, conversation)?;
        let variables = compose::compose(conversation, self.dialect, &escaper);
        let mut text = self.template.render(&variables)?;
        self.may_fit(text.split(escaper.mark))?;

        // The same ending in the last message's own text is not the template's doing.
        let is_open = |text: &str| text.trim_end().ends_with(THINK[0]);
        let mut is_thinking =
            is_open(&text) && !variables.messages.last().is_some_and(|last| is_open(&last.content));
        if is_thinking && conversation.is_constrained() {
            text += &format!("\n{}\n\n", THINK[1]);
            is_thinking = false;
        }

        let mut pieces = text.split(escaper.mark);
        let mut tokens =
            (self.vocabulary.encode)(pieces.next().expect("a split has a first piece"))?;
        for piece in pieces {
            tokens.extend(self.encode_continuation(piece)?);
        }
        if let Some(opening) = self.vocabulary.opening_token.filter(|it| tokens.first() != Some(it))
        {
            tokens.insert(0, opening);
        }
        match tokens.len() {
            0 => Err(Error::Refused(
                "the model's chat template made nothing of the conversation".to_owned(),
            )),
            count if count >= self.window => Err(self.too_long(&count.to_string())),
            _ => Ok(Prompt { tokens, is_thinking }),
        }
    }

    fn may_fit<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        let fewest: usize = texts.map(|text| text.len().div_ceil(self.longest_token)).sum();
        if fewest > self.window {
            Err(self.too_long(&format!("at least {fewest}")))
        } else {
            Ok(())
        }
    }

    /// SentencePiece puts a space before whatever starts a text, so let a line break do that.
    fn encode_continuation(&self, piece: &str) -> Result<Vec<Token>, Error> {
        let encode = &self.vocabulary.encode;
        match encode(&format!("\n{piece}"))?.strip_prefix(encode("\n")?.as_slice()) {
            Some(rest) => Ok(rest.to_vec()),
            None => encode(piece),
        }
    }

    fn too_long(&self, count: &str) -> Error {
        Error::TooLong(format!(
            "the prompt has {count} tokens, and the model's context window holds {} for prompt and answer together",
            self.window
        ))
    }
}
