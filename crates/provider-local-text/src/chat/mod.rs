//! From a conversation to the tokens of a prompt.

mod compose;
mod control;
mod dialect;
mod layout;
#[cfg(test)]
mod tests;

use nearside_engine::provider::{Role, Turn};
use nearside_transformer::Token;

use self::control::{ControlTokens, Escaper};
pub(crate) use self::dialect::Dialect;
use self::layout::{Layout, Probe};
use crate::cancel::Cancel;
use crate::conversation::{Conversation, Message, fewest_tokens};
use crate::error::Error;
use crate::template::{Template, Variables};
use crate::vocabulary::{Thinking, Vocabulary};

const CHUNK_BYTES: usize = 16 << 10;
/// More than a cut between two chunks can add to the count.
const TOKENS_PER_CUT: usize = 8;
/// More than prose or code has, in any language.
const USUAL_BYTES_PER_TOKEN: usize = 8;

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
        let (dialect, longest_token) =
            (Dialect::of(&template, &vocabulary), vocabulary.longest_token());
        Ok(Self { vocabulary, window, dialect, template, control, longest_token })
    }

    /// Refuses at a glance what is far too long.
    pub(crate) fn may_fit<'a>(&self, turns: impl Iterator<Item = Turn<'a>>) -> Result<(), Error> {
        match fewest_tokens(turns, self.longest_token) {
            fewest if fewest >= self.window => Err(self.too_long(&format!("at least {fewest}"))),
            _ => Ok(()),
        }
    }

    /// The prompt, which leaves room for an answer. Only the template can put a control token in it.
    pub(crate) fn prompt(
        &self,
        conversation: &Conversation,
        cancel: &Cancel,
    ) -> Result<Prompt, Error> {
        let escaper = Escaper::new(&self.control, conversation)?;
        let variables = compose::compose(conversation, self.dialect, &escaper);
        let mut text = self.render(&variables, escaper.mark, cancel)?;

        // The same ending in the last message's own text is not the template's doing.
        let Thinking { open, label, close } = self.dialect.thinking;
        let opening = [open, label.trim_end()].concat();
        let is_open = |text: &str| text.trim_end().ends_with(&opening);
        let mut is_thinking =
            is_open(&text) && !variables.messages.last().is_some_and(|last| is_open(&last.content));
        match variables.enable_thinking {
            // Some templates open the block whatever they are asked.
            Some(false) if is_thinking => {
                text += &format!("\n{close}\n\n");
                is_thinking = false;
            }
            // Others leave that to the model, which under a grammar could not.
            Some(true)
                if !is_thinking && self.dialect.can_think && conversation.is_constrained() =>
            {
                text += &format!("{opening}\n");
                is_thinking = true;
            }
            Some(_) | None => {}
        }

        let mut tokens = self.encode(&text, escaper.mark, cancel)?;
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

    /// The tokens of the beginning of an answer, which follow a prompt's. None is a control token.
    pub(crate) fn continuation(&self, text: &str, cancel: &Cancel) -> Result<Vec<Token>, Error> {
        let messages = vec![Message::new(Role::Assistant, text)];
        let escaper =
            Escaper::new(&self.control, &Conversation { messages, ..Conversation::default() })?;
        let mut tokens = Vec::new();
        for piece in escaper.text(text).split(escaper.mark) {
            cancel.check()?;
            tokens.extend(self.encode_piece(piece, false)?);
        }
        Ok(tokens)
    }

    /// Renders the conversation in the first layout in which all of it reaches the prompt.
    fn render(&self, variables: &Variables, mark: char, cancel: &Cancel) -> Result<String, Error> {
        let probe = Probe::new(variables, mark);
        let render = |layout: Layout| {
            let rendered = self.template.render(&layout.apply(&probe.variables, self.dialect))?;
            if let Some(missing) = probe.missing(&rendered) {
                return Err(Error::Refused(format!(
                    "the model's chat template leaves out {missing}"
                )));
            }
            self.template.render(&layout.apply(variables, self.dialect))
        };
        let mut first_error = None;
        for layout in Layout::all() {
            cancel.check()?;
            match render(layout) {
                Ok(text) => return Ok(text),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.expect("there are layouts"))
    }

    /// A tokenizer takes hundreds of bytes of memory for each byte of text. So it gets a chunk at a
    /// time, and no more once the window is passed.
    fn encode(&self, text: &str, mark: char, cancel: &Cancel) -> Result<Vec<Token>, Error> {
        let mut tokens = Vec::new();
        for piece in text.split(mark) {
            let (start, mut rest, mut chunks) = (tokens.len(), piece, 0);
            while !rest.is_empty() {
                cancel.check()?;
                let fewest = tokens.len().saturating_sub(chunks * TOKENS_PER_CUT);
                if fewest >= self.window {
                    return Err(self.too_long(&format!("at least {fewest}")));
                }
                let chunk;
                (chunk, rest) = rest.split_at(self.control.boundary(rest, CHUNK_BYTES));
                tokens.extend(self.encode_piece(chunk, tokens.is_empty())?);
                chunks += 1;
            }
            // A cut may fall within a word. What is known to be about the window's size is done again whole.
            if chunks > 1 && piece.len() <= self.window.saturating_mul(USUAL_BYTES_PER_TOKEN) {
                tokens.truncate(start);
                tokens.extend(self.encode_piece(piece, start == 0)?);
            }
        }
        Ok(tokens)
    }

    /// SentencePiece puts a space before whatever starts a text, so for a later piece a line break does that.
    fn encode_piece(&self, piece: &str, is_first: bool) -> Result<Vec<Token>, Error> {
        let encode = &self.vocabulary.encode;
        if is_first {
            return encode(piece);
        }
        match encode(&format!("\n{piece}"))?.strip_prefix(encode("\n")?.as_slice()) {
            Some(rest) => Ok(rest.to_vec()),
            None => encode(piece),
        }
    }

    pub(crate) fn too_long(&self, count: &str) -> Error {
        Error::TooLong(format!(
            "the prompt has {count} tokens, and the model's context window holds {} for prompt and answer together",
            self.window
        ))
    }
}
