//! Text into the tokens that an encoder takes, within its window.

use std::borrow::Cow;
use std::path::Path;

use tokenizers::{EncodeInput, Encoding};

use super::config::{Config, Family};
use crate::checkpoint::files::{TOKENIZER, read_tokenizer};
use crate::{Error, Token};

/// At first, this many bytes of a long text are read for each token of the window.
const BYTES_PER_TOKEN: usize = 8;
/// The end of a part of a text may have this many tokens that the whole would not have.
const MARGIN: usize = 32;

/// A text's tokens, or a pair's, with the special ones around them.
#[derive(Debug, Clone)]
pub struct Sequence {
    pub(super) tokens: Vec<Token>,
    /// Where a pair's second text begins, for a model that is told.
    pub(super) second: usize,
    /// Where a single text begins, after its prompt.
    pub(super) after_prompt: usize,
}

impl Sequence {
    /// How many tokens it has.
    pub fn tokens(&self) -> usize {
        self.tokens.len()
    }
}

/// An encoder's tokenizer and its window.
pub struct TextReader {
    tokenizer: tokenizers::Tokenizer,
    window: usize,
    lowercases: bool,
    marks_second: bool,
}

impl TextReader {
    pub(super) fn load(folder: &Path, config: &Config) -> Result<Self, Error> {
        let mut tokenizer = read_tokenizer(folder, config.fields.vocab_size)?;
        // A text that spells `[SEP]` is still a text.
        tokenizer.set_encode_special_tokens(true);
        let marks_second = config.family == Family::Bert;
        let reader =
            Self { tokenizer, window: config.window, lowercases: config.lowercases, marks_second };
        if reader.encode("".into())?.is_empty() {
            return Err(Error::in_file(&folder.join(TOKENIZER), "no special token opens a text"));
        }
        Ok(reader)
    }

    /// The most tokens in a sequence.
    pub fn window(&self) -> usize {
        self.window
    }

    /// A text after a prompt. See [`pair`](Self::pair) for the result.
    pub fn single(&self, prompt: &str, text: &str) -> Result<Result<Sequence, usize>, Error> {
        let fitted = self.fit(text, |part| {
            let encoding = self.encode(self.cased(&[prompt, part].concat()).into())?;
            Ok((encoding, 0, prompt.len()))
        })?;
        // All but the closing token, which a prompt alone has too.
        let after_prompt =
            if prompt.is_empty() { 0 } else { self.encode(self.cased(prompt).into())?.len() - 1 };
        Ok(fitted.map(|sequence| Sequence { after_prompt, ..sequence }))
    }

    /// A query with a text. If they do not fit the window, the inner error says about how many of the
    /// text's characters would. That takes little time, however long the text is.
    pub fn pair(&self, query: &str, text: &str) -> Result<Result<Sequence, usize>, Error> {
        self.fit(text, |part| {
            Ok((self.encode((self.cased(query), self.cased(part)).into())?, 1, 0))
        })
    }

    /// `encode` also says which of the encoding's texts has the part, and at which byte.
    fn fit(
        &self,
        text: &str,
        encode: impl Fn(&str) -> Result<(Encoding, usize, usize), Error>,
    ) -> Result<Result<Sequence, usize>, Error> {
        let mut bytes = self.window * BYTES_PER_TOKEN;
        loop {
            let part = &text[..text.floor_char_boundary(bytes)];
            let ((encoding, owner, start), is_whole) = (encode(part)?, part.len() == text.len());
            if is_whole && encoding.len() <= self.window {
                let second =
                    encoding.get_type_ids().iter().position(|&it| it > 0 && self.marks_second);
                let tokens = encoding.get_ids().to_vec();
                return Ok(Ok(Sequence {
                    tokens,
                    second: second.unwrap_or(usize::MAX),
                    after_prompt: 0,
                }));
            } else if is_whole || encoding.len() > self.window + MARGIN {
                let all = encoding.get_sequence_ids().into_iter().zip(encoding.get_offsets());
                let mut own =
                    all.filter(|(it, _)| *it == Some(owner)).map(|(_, offsets)| offsets.0);
                let first_left_out = own.nth_back(encoding.len() - self.window - 1).unwrap_or(0);
                let end = part.floor_char_boundary(first_left_out.saturating_sub(start));
                return Ok(Err(part[..end].chars().count()));
            }
            bytes *= 2;
        }
    }

    fn encode(&self, input: EncodeInput<'_>) -> Result<Encoding, Error> {
        self.tokenizer.encode(input, true).map_err(Error::failed)
    }

    fn cased<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.lowercases { text.to_lowercase().into() } else { text.into() }
    }
}
