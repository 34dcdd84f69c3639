//! A model's tokens, whichever tokenizer they come from.

use nearside_transformer::{Piece, PieceKind, Token, Tokenizer};

use crate::calls::MARKERS;
use crate::error::Error;
use crate::template::Template;

/// How a model marks its reasoning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Thinking {
    pub(crate) open: &'static str,
    /// What follows that, and is no part of the reasoning.
    pub(crate) label: &'static str,
    pub(crate) close: &'static str,
}

pub(crate) const THINK: Thinking = Thinking { open: "<think>", label: "", close: "</think>" };
/// Gemma 4's.
pub(crate) const CHANNEL: Thinking =
    Thinking { open: "<|channel>", label: "thought\n", close: "<channel|>" };

/// Tokenizes a text in which the spelling of a control token means that token.
pub(crate) type Encode = Box<dyn Fn(&str) -> Result<Vec<Token>, Error> + Send + Sync>;

pub(crate) struct Vocabulary {
    pub(crate) encode: Encode,
    /// One for each logit.
    pub(crate) pieces: Vec<Piece>,
    /// Each of them ends an answer.
    pub(crate) end_tokens: Vec<Token>,
    /// A token that must open every prompt, if the chat template can't be relied on to write it.
    pub(crate) opening_token: Option<Token>,
}

impl From<Tokenizer> for Vocabulary {
    fn from(tokenizer: Tokenizer) -> Self {
        Self {
            pieces: tokenizer.pieces(),
            end_tokens: tokenizer.end_tokens().to_vec(),
            opening_token: tokenizer.opening_token(),
            encode: Box::new(move |text| Ok(tokenizer.encode(text)?)),
        }
    }
}

impl Vocabulary {
    /// What the token adds to an answer. Of the special ones only those are seen that mark
    /// reasoning or a tool call, because the answer is taken apart at them. Reasoning is always
    /// marked as [`THINK`].
    pub(crate) fn text(&self, token: Token) -> &[u8] {
        let piece = &self.pieces[token as usize];
        if piece.bytes == CHANNEL.open.as_bytes() {
            return THINK.open.as_bytes();
        } else if piece.bytes == CHANNEL.close.as_bytes() {
            return THINK.close.as_bytes();
        }
        let is_seen = piece.kind != PieceKind::Special || is_marker(&piece.bytes);
        if is_seen && !self.end_tokens.contains(&token) { &piece.bytes } else { &[] }
    }

    /// How the tokens that structure a chat are spelled. Many are not marked as special, such as
    /// `<｜User｜>` and `<tool_call>`, but neither is every added token one: some are plain words.
    pub(crate) fn control_tokens(&self, template: &Template) -> Vec<String> {
        let added = self.pieces.iter().filter(|piece| piece.kind != PieceKind::Learned);
        let control = added.filter_map(|piece| {
            let spelling = String::from_utf8_lossy(&piece.bytes);
            let is_control = piece.kind == PieceKind::Special
                || is_marker(&piece.bytes)
                || ["<|", "<｜"].iter().any(|opening| spelling.starts_with(opening))
                || spelling.starts_with(['<', '[']) && template.mentions(&spelling);
            is_control.then(|| spelling.into_owned())
        });
        control.collect()
    }

    pub(crate) fn has(&self, spelling: &str) -> bool {
        self.pieces.iter().any(|piece| piece.bytes == spelling.as_bytes())
    }

    /// No token stands for more bytes than this.
    pub(crate) fn longest_token(&self) -> usize {
        self.pieces.iter().map(|piece| piece.bytes.len()).fold(1, usize::max)
    }

    /// Whether it puts a space before a text, as SentencePiece does. The model then does so too.
    pub(crate) fn adds_space(&self) -> Result<bool, Error> {
        Ok((self.encode)("a")?.first().is_some_and(|&first| self.text(first).starts_with(b" ")))
    }
}

fn is_marker(bytes: &[u8]) -> bool {
    [THINK.open, THINK.close, CHANNEL.open, CHANNEL.close]
        .iter()
        .chain(MARKERS)
        .any(|marker| marker.as_bytes() == bytes)
}
