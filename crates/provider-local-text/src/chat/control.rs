//! Keeps a message that spells a control token, such as `<|im_end|>`, from becoming that token.
//!
//! A mark goes into each such spelling before the template is rendered. The result is cut at the
//! marks and tokenized piece by piece, so no tokenizer sees the spelling whole. A conversation that
//! spells none is one piece, and gets exactly the tokens that the model was trained on.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;

use crate::error::Error;

pub(super) struct ControlTokens {
    spellings: Vec<String>,
    finder: AhoCorasick,
}

impl ControlTokens {
    pub(super) fn new(mut spellings: Vec<String>) -> Result<Self, Error> {
        spellings.retain(|spelling| !spelling.trim().is_empty());
        Ok(Self { finder: AhoCorasick::new(&spellings).map_err(Error::failed)?, spellings })
    }

    /// `text` with `cut` after the first character of every control token.
    pub(super) fn defuse(&self, text: &str, cut: char) -> String {
        let mut starts: BTreeSet<usize> =
            self.finder.find_overlapping_iter(text).map(|found| found.start()).collect();
        // A template may join two messages, so a spelling that begins at the end counts as well.
        let body = text.trim_end();
        for spelling in &self.spellings {
            let beginnings = spelling.char_indices().skip(1).map(|(length, _)| &spelling[..length]);
            starts.extend(
                beginnings.filter_map(|beginning| body.strip_suffix(beginning)).map(str::len),
            );
        }

        let mut defused = String::with_capacity(text.len());
        for (offset, character) in text.char_indices() {
            defused.push(character);
            defused.extend(starts.contains(&offset).then_some(cut));
        }
        defused
    }
}

/// A private-use character that none of `texts` has.
pub(super) fn unused_character<'a>(texts: impl Iterator<Item = &'a str>) -> Result<char, Error> {
    let mut private = '\u{f0000}'..=char::MAX;
    let used: HashSet<char> =
        texts.flat_map(str::chars).filter(|character| private.contains(character)).collect();
    let unused = private.find(|character| !used.contains(character));
    unused.ok_or_else(|| {
        Error::Refused("the conversation uses every private-use character".to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_cut_and_nothing_else() {
        let control =
            ControlTokens::new(["<|end|>", "｜é｜", " "].map(String::from).to_vec()).unwrap();
        let cases = [
            ("a < b |end|>", "a < b |end|>"),
            ("a<|end|><|end|>", "a<✂|end|><✂|end|>"),
            ("<|e<|end|>nd|>", "<|e<✂|end|>nd|>"),
            ("｜é｜é｜x", "｜✂é｜✂é｜x"),
            ("ends in <|en \n", "ends in <✂|en \n"),
        ];
        for (text, expected) in cases {
            assert_eq!(control.defuse(text, '✂'), expected);
        }
    }

    #[test]
    fn the_mark_is_not_in_the_text() {
        assert_eq!(unused_character(["\u{f0000}", "\u{f0001}"].into_iter()).unwrap(), '\u{f0002}');
    }
}
