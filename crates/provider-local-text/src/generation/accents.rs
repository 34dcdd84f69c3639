//! Has a model copy an accented letter as it stands in the prompt.
//!
//! Many models were trained on tool calls in ASCII, so for the `ó` of `Kraków` they reach for `\u`. A
//! small one then gets the number wrong or loses its place in the word, or it dodges the letter and
//! makes `Josue` of `José`.

use std::collections::BTreeSet;

use nearside_transformer::Token;

use crate::vocabulary::Vocabulary;

/// Where the letter or an escape is within this of the best logit, the model has the word in mind.
const REACH: f32 = 4.0;

pub(super) struct Accents {
    /// The prompt's words. None, if all are ASCII.
    words: BTreeSet<Vec<u8>>,
}

impl Accents {
    pub(super) fn new(prompt: &[Token], vocabulary: &Vocabulary) -> Self {
        let text: Vec<u8> = prompt.iter().flat_map(|&it| vocabulary.text(it)).copied().collect();
        let words = text.split(|&byte| !is_in_word(byte)).map(<[u8]>::to_vec);
        Self { words: if text.is_ascii() { BTreeSet::new() } else { words.collect() } }
    }

    /// The token that goes on as a word of the prompt does, if that is with a letter beyond ASCII for
    /// which `preferred` stands. `answer` is the text so far.
    pub(super) fn copy(
        &self,
        preferred: Token,
        logits: &[f32],
        answer: &[u8],
        vocabulary: &Vocabulary,
    ) -> Option<Token> {
        let text = vocabulary.text(preferred);
        let escaped = text.strip_suffix(br"\u");
        let lead = escaped.unwrap_or_default();
        let before = [&answer[answer.len().saturating_sub(64)..], lead].concat();
        let word = before.rsplit(|&byte| !is_in_word(byte)).next().expect("a split has a piece");
        if before.ends_with(br"\") || (word.is_empty() && escaped.is_none()) {
            return None;
        }
        let own = &text[..text.iter().take_while(|&&byte| is_in_word(byte)).count()];
        let mut endings = Vec::new();
        for other in self.words.range(word.to_vec()..).take_while(|it| it.starts_with(word)) {
            let ending = &other[word.len()..];
            if escaped.is_none() && ending.starts_with(own) && ending.is_empty() == own.is_empty() {
                // The model is copying a word already.
                return None;
            }
            let letter = ending.utf8_chunks().next().and_then(|it| it.valid().chars().next());
            if letter.is_some_and(|it| !it.is_ascii() && (it.is_alphabetic() || escaped.is_some()))
            {
                endings.push([lead, ending].concat());
            }
        }
        if endings.is_empty() {
            return None;
        }

        let logit = |token: Token| logits[token as usize];
        let best = |fits: &dyn Fn(&[u8]) -> bool| {
            let tokens = (0..logits.len() as Token).filter(|&it| fits(vocabulary.text(it)));
            tokens.max_by(|&left, &right| logit(left).total_cmp(&logit(right)))
        };
        let copy = best(&|text| !text.is_empty() && endings.iter().any(|it| it.starts_with(text)))?;
        let is_near = |token| logit(preferred) - logit(token) <= REACH;
        (escaped.is_some() || is_near(copy) || best(&|text| text == br"\u").is_some_and(is_near))
            .then_some(copy)
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{encode, vocabulary};

    #[test]
    fn a_letter_is_copied_only_where_the_model_has_its_word_in_mind() {
        let (mut vocabulary, escape, acute) = (vocabulary(), 259, 260);
        vocabulary.pieces[escape as usize].bytes = br"\u".to_vec();
        vocabulary.pieces[acute as usize].bytes = "é".into();
        let accents = Accents::new(&encode("José, Josh, Renée, Ren, élan and Jo’s"), &vocabulary);
        // The answer so far, the model's token, and the logit of an escape beside that one's 20.
        let cases = [
            ("\"Jos", escape, 20.0, Some(acute)),
            ("\"", escape, 20.0, Some(acute)),
            ("\"Jos", b'u'.into(), 17.0, Some(acute)),
            ("\"Jos", b'u'.into(), 10.0, None),
            ("\"Jos", b'h'.into(), 17.0, None),
            ("\"Ren", b'"'.into(), 17.0, None),
            ("\"Jo", b'e'.into(), 17.0, None),
            ("\"Ann", escape, 20.0, None),
        ];
        for (answer, preferred, logit, expected) in cases {
            let mut logits = vec![0.0; vocabulary.pieces.len()];
            (logits[acute as usize], logits[escape as usize]) = (1.0, logit);
            logits[preferred as usize] = 20.0;
            let copy = accents.copy(preferred, &logits, answer.as_bytes(), &vocabulary);
            assert_eq!(copy, expected, "{answer} {preferred}");
        }
    }
}
