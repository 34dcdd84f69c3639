//! Drafts: guesses at the next tokens, copied from where the last few have occurred before.
//!
//! A pass over a token and its draft costs little more than one over the token, since both read the
//! weights once. The decoder then takes the logits one by one as ever, and goes on for as long as it picks
//! what was drafted. So a draft changes no answer, at any temperature.

use nearside_transformer::Token;

/// A shorter match is mostly chance.
const LEAST_MATCH: usize = 3;
/// Past this many tokens in a pass, it is bound by arithmetic.
pub(super) const MAX_DRAFT: usize = 11;

/// What followed the longest earlier occurrence of the end of `tokens`, or the latest of several. The
/// longer the match, the more is ventured, up to `most`.
pub(super) fn draft(tokens: &[Token], most: usize) -> &[Token] {
    let matched = |end: usize| {
        let pairs = tokens[..end].iter().rev().zip(tokens.iter().rev());
        pairs.take(2 * MAX_DRAFT).take_while(|(earlier, last)| earlier == last).count()
    };
    let ends = (LEAST_MATCH..tokens.len()).filter(|_| most > 0);
    match ends.map(|end| (matched(end), end)).max() {
        Some((length @ LEAST_MATCH.., end)) => {
            let length = if length == LEAST_MATCH { 1 } else { length - 1 };
            &tokens[end..tokens.len().min(end + length.min(most))]
        }
        Some(_) | None => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::draft;
    use crate::testing::encode;

    #[test]
    fn a_longer_match_is_preferred_and_gives_a_longer_draft() {
        for (text, most, expected) in [
            ("abcdef ab", 9, ""),
            ("abcdef abc", 9, "d"),
            ("abc1 abc2 abc", 9, "2 a"),
            ("wxabc12345 abc6 wxabc", 9, "1234"),
            ("wxabc12345 wxabc", 2, "12"),
            ("wxabc12345 wxabc", 0, ""),
            ("aaaaaaaa", 9, "a"),
        ] {
            assert_eq!(draft(&encode(text), most), encode(expected), "{text}");
        }
    }
}
