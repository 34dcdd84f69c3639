//! Matching a model's tokens to the text that is passed on.

use std::collections::VecDeque;

use nearside_contracts::TokenLogprob;

/// Holds a model's tokens until their text is passed on.
///
/// A provider holds text back, and leaves some out: reasoning, tool calls, a stop sequence. The tokens that
/// come out of here spell exactly the rest. One that is only partly in it is cut to that part.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PendingTokens {
    tokens: VecDeque<TokenLogprob>,
    /// How many bytes of the first token have been passed on.
    passed: usize,
}

impl PendingTokens {
    /// Adds the next token. One with no text, such as an end token, is no part of any.
    pub fn push(&mut self, token: TokenLogprob) {
        self.tokens.extend(Some(token).filter(|it| !it.utf8().is_empty()));
    }

    /// Takes the next `text` that is passed on, and returns the tokens that it completes. Those before it
    /// were left out. If the tokens do not spell it, as a server's may not, they are returned as they are.
    pub fn pass(&mut self, text: &str) -> Vec<TokenLogprob> {
        let Some(start) = self.find(text) else {
            return std::mem::take(self).tokens.into();
        };
        let mut done = Vec::new();
        if start > 0 {
            let left_out = self.passed + start;
            done.extend(self.passed_part());
            self.drop_bytes(left_out);
        }
        self.passed += text.len();
        while let Some(token) = self.tokens.pop_front_if(|it| it.utf8().len() <= self.passed) {
            self.passed -= token.utf8().len();
            done.push(token);
        }
        done
    }

    /// Leaves out all that is held. Returns the token whose start has been passed on, if there is one.
    pub fn clear(&mut self) -> Option<TokenLogprob> {
        std::mem::take(self).passed_part()
    }

    /// Makes what is held spell `text`, after a value in it has been respelled. The tokens that differ become
    /// one, which has the probability of them all and no alternatives.
    pub fn respell(&mut self, text: &[u8]) {
        let first = self.tokens.front().map(TokenLogprob::utf8).unwrap_or_default();
        let whole = [&first[..self.passed], text].concat();
        let mut rest = &whole[..];
        let (mut first, mut end) = (0, self.tokens.len());
        while first < end
            && let Some(after) = rest.strip_prefix(&self.tokens[first].utf8()[..])
        {
            (rest, first) = (after, first + 1);
        }
        while first < end
            && let Some(before) = rest.strip_suffix(&self.tokens[end - 1].utf8()[..])
        {
            (rest, end) = (before, end - 1);
        }
        // What was only added, such as a time's seconds, had no other way to be written.
        let logprob = self.tokens.drain(first..end).fold(0.0, |sum, it| sum + it.logprob.get());
        if !rest.is_empty() {
            self.tokens.insert(first, TokenLogprob::from_bytes(rest, logprob));
        }
    }

    /// Where `text` is among the bytes that have not been passed on.
    fn find(&self, text: &str) -> Option<usize> {
        let held = || self.tokens.iter().flat_map(|it| it.utf8().into_owned()).skip(self.passed);
        let is_at = |start: &usize| held().skip(*start).take(text.len()).eq(text.bytes());
        let after_blank = || Some(held().take_while(u8::is_ascii_whitespace).count()).filter(is_at);
        // What else is left out before an answer is reasoning, which may well quote it.
        let last = || memchr::memmem::rfind(&held().collect::<Vec<_>>(), text.as_bytes());
        Some(0).filter(is_at).or_else(after_blank).or_else(last)
    }

    fn passed_part(&self) -> Option<TokenLogprob> {
        let first = self.tokens.front().filter(|_| self.passed > 0)?;
        Some(part(first, &first.utf8()[..self.passed]))
    }

    fn drop_bytes(&mut self, mut count: usize) {
        while let Some(token) = self.tokens.pop_front_if(|it| it.utf8().len() <= count) {
            count -= token.utf8().len();
        }
        if let Some(first) = self.tokens.front_mut().filter(|_| count > 0) {
            *first = part(first, &first.utf8()[count..]);
        }
        self.passed = 0;
    }
}

fn part(token: &TokenLogprob, bytes: &[u8]) -> TokenLogprob {
    let mut part = TokenLogprob::from_bytes(bytes, token.logprob.get());
    part.alternatives.clone_from(&token.alternatives);
    part
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each token has the log probability -1.
    fn pending(tokens: &str) -> PendingTokens {
        let mut pending = PendingTokens::default();
        tokens
            .split('|')
            .for_each(|it| pending.push(TokenLogprob::from_bytes(it.as_bytes(), -1.0)));
        pending
    }

    fn spelled(tokens: impl IntoIterator<Item = TokenLogprob>) -> String {
        tokens.into_iter().map(|it| it.token).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn the_tokens_spell_the_text_that_is_passed_on() {
        let cases: [(_, &[&str], &[&str], _); 6] = [
            ("He|llo|| you", &["Hel", "", "lo you"], &["He", "", "llo| you"], ""),
            ("One|.\n|Two", &["One."], &["One"], "."),
            (" Yes|.", &["Yes."], &["Yes|."], ""),
            ("<think>|No|</think>\nN|o", &["No"], &["N|o"], ""),
            ("\n|\n|\n", &["\n"], &["\n"], ""),
            ("▁Hi|!", &[" Hi!"], &["▁Hi|!"], ""),
        ];
        for (tokens, texts, expected, last) in cases {
            let mut pending = pending(tokens);
            let passed: Vec<_> = texts.iter().map(|text| spelled(pending.pass(text))).collect();
            assert_eq!(passed, expected, "{tokens}");
            assert_eq!(spelled(pending.clear()), last, "{tokens}");
        }
    }

    #[test]
    fn a_respelled_value_is_one_token() {
        let mut pending = pending(r#"[ "|3| May| 2024|","#);
        assert_eq!(pending.pass("["), []);
        pending.respell(br#" "2024-05-03","#);
        let tokens = pending.pass(r#" "2024-05-03","#);
        assert_eq!(tokens[1].logprob.get(), -3.0);
        assert_eq!(spelled(tokens), r#"[ "|2024-05-03|","#);
    }

    #[test]
    fn a_part_of_a_character_is_escaped() {
        let token = TokenLogprob::from_bytes(b" \xe2\x82", f64::NEG_INFINITY);
        assert_eq!((&*token.token, token.logprob.get()), (r" \xe2\x82", -9999.0));
        assert_eq!(*token.utf8(), *b" \xe2\x82");
    }
}
