//! Finds the tokens with which some bytes can begin.

use nearside_transformer::{PieceKind, Token};

use crate::vocabulary::Vocabulary;

/// A model's ordinary tokens, without regard to ASCII case. A model likes to capitalise a name that the
/// text has in small letters, and that should count as copying it.
pub(crate) struct Lexicon {
    /// In small letters, and sorted.
    tokens: Vec<(Vec<u8>, Token)>,
    /// Those that end a JSON string, such as `",`.
    pub(crate) string_ends: Vec<Token>,
    /// Those that may follow any other value, or a word at the end of a line.
    pub(crate) value_ends: Vec<Token>,
}

impl Lexicon {
    pub(crate) fn new(vocabulary: &Vocabulary) -> Self {
        let pieces = (0..).zip(&vocabulary.pieces).filter(|(_, it)| it.kind == PieceKind::Learned);
        let pieces = pieces.filter(|(_, piece)| !piece.bytes.is_empty());
        let mut tokens =
            Vec::from_iter(pieces.map(|(token, it)| (it.bytes.to_ascii_lowercase(), token)));
        tokens.sort_unstable();
        let is_closing = |byte: &u8| b",}]".contains(byte) || byte.is_ascii_whitespace();
        let those = |is_wanted: &dyn Fn(&[u8]) -> bool| {
            Vec::from_iter(tokens.iter().filter(|(bytes, _)| is_wanted(bytes)).map(|it| it.1))
        };
        let string_ends = those(&|bytes| bytes[0] == b'"' && bytes.get(1).is_none_or(is_closing));
        let mut value_ends = those(&|bytes| b",}]\n".contains(&bytes[0]));
        value_ends.extend(&vocabulary.end_tokens);
        Self { tokens, string_ends, value_ends }
    }

    /// Calls `found` with each token that `bytes` begin with, and its length. They are in small letters.
    pub(crate) fn prefixes(
        &self,
        bytes: impl Iterator<Item = u8>,
        mut found: impl FnMut(Token, usize),
    ) {
        let mut range = self.tokens.as_slice();
        for (depth, byte) in bytes.enumerate() {
            range = &range[range.partition_point(|(token, _)| token[depth] < byte)..];
            range = &range[..range.partition_point(|(token, _)| token[depth] == byte)];
            while let [(bytes, token), longer @ ..] = range
                && bytes.len() == depth + 1
            {
                found(*token, depth + 1);
                range = longer;
            }
            if range.is_empty() {
                break;
            }
        }
    }
}
