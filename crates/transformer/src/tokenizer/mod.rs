//! Text into tokens, and the bytes that each token stands for.

pub(crate) mod export;
pub(crate) mod import;
mod splitters;

use tokenizers::DecoderWrapper;

use crate::{Error, Token};

/// How SentencePiece writes a space.
const SPACE_MARK: &str = "▁";

/// A model's tokenizer.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// The rows of the embedding, which may be padded beyond the last token.
    size: usize,
    end_tokens: Vec<Token>,
    opening_token: Option<Token>,
}

/// What a token stands for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Its text, which may be a part of a character. Empty for a row that is only padding.
    pub bytes: Vec<u8>,
    /// How it came into the vocabulary.
    pub kind: PieceKind,
}

/// How a token came into the vocabulary.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PieceKind {
    /// It was learned from text.
    #[default]
    Learned,
    /// It was added to the learned ones, and its spelling always becomes this token.
    Added,
    /// Like `Added`, and marked as being no part of any text.
    Special,
}

impl Piece {
    /// A piece with these bytes.
    pub fn new(bytes: Vec<u8>, kind: PieceKind) -> Self {
        Self { bytes, kind }
    }
}

impl Tokenizer {
    pub(crate) fn new(
        inner: tokenizers::Tokenizer,
        size: usize,
        end_tokens: impl IntoIterator<Item = Token>,
        opening_token: Option<Token>,
    ) -> Self {
        let mut ends = Vec::new();
        for token in end_tokens {
            if (token as usize) < size && !ends.contains(&token) {
                ends.push(token);
            }
        }
        Self { inner, size, end_tokens: ends, opening_token }
    }

    /// Tokenizes `text`, in which the spelling of an added or special token means that token.
    pub fn encode(&self, text: &str) -> Result<Vec<Token>, Error> {
        Ok(self.inner.encode_fast(text, false).map_err(Error::failed)?.get_ids().to_vec())
    }

    /// A piece for each of the model's logits.
    pub fn pieces(&self) -> Vec<Piece> {
        let added = self.inner.get_added_tokens_decoder();
        let is_byte_level = self.is_byte_level();
        let piece = |id| {
            if let Some(token) = added.get(&id) {
                let kind = if token.special { PieceKind::Special } else { PieceKind::Added };
                let is_space = !is_byte_level && token.content.starts_with(SPACE_MARK);
                let text = if is_space {
                    token.content.replace(SPACE_MARK, " ")
                } else {
                    token.content.clone()
                };
                return Piece::new(text.into_bytes(), kind);
            }
            let spelling = self.inner.id_to_token(id).unwrap_or_default();
            let bytes = match fallback_byte(&spelling) {
                _ if is_byte_level => byte_level_bytes(spelling),
                Some(byte) => vec![byte],
                None => spelling.replace(SPACE_MARK, " ").into_bytes(),
            };
            Piece::new(bytes, PieceKind::Learned)
        };
        (0..self.size as Token).map(piece).collect()
    }

    /// The tokens that end an answer.
    pub fn end_tokens(&self) -> &[Token] {
        &self.end_tokens
    }

    /// A token that must open every prompt, where the chat template can't be relied on to write it.
    pub fn opening_token(&self) -> Option<Token> {
        self.opening_token
    }

    /// Whether a token's spelling has a character for each byte, as in GPT-2. Otherwise it is
    /// text, as in SentencePiece.
    fn is_byte_level(&self) -> bool {
        fn has_byte_level(decoder: &DecoderWrapper) -> bool {
            matches!(decoder, DecoderWrapper::ByteLevel(_))
                || matches!(decoder, DecoderWrapper::Sequence(steps) if steps.get_decoders().iter().any(has_byte_level))
        }
        self.inner.get_decoder().is_some_and(has_byte_level)
    }
}

/// The byte of a token such as `<0x0A>`, with which SentencePiece spells what it has no piece for.
fn fallback_byte(spelling: &str) -> Option<u8> {
    let digits = spelling.strip_prefix("<0x")?.strip_suffix('>').filter(|it| it.len() == 2)?;
    u8::from_str_radix(digits, 16).ok()
}

/// A byte that prints in Latin-1 is spelled as that character. The 68 others are spelled U+0100 and
/// onwards, in their order.
fn byte_level_bytes(spelling: String) -> Vec<u8> {
    let byte = |character: char| match u32::from(character) {
        code @ 0..=0xff => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0x121 + 0x7f) as u8),
        0x143 => Some(0xad),
        _ => None,
    };
    spelling.chars().map(byte).collect::<Option<_>>().unwrap_or_else(|| spelling.into_bytes())
}
