//! Follows one answer through its grammars.

use llguidance::Matcher;
use llguidance::toktrie::TokEnv;
use nearside_transformer::Token;

use crate::error::Error;

/// What an answer is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Calls,
    Json,
}

/// A grammar for each shape that the answer may still have. They are kept apart because both may
/// begin with `{`, and llguidance does not run two embedded JSON grammars side by side.
pub(crate) struct Guide {
    branches: Vec<(Shape, Matcher)>,
    tokens: TokEnv,
}

impl Guide {
    pub(super) fn new(branches: Vec<(Shape, Matcher)>, tokens: TokEnv) -> Self {
        Self { branches, tokens }
    }

    /// Takes the token if it fits, and says whether it did.
    pub(crate) fn take(&mut self, token: Token) -> Result<bool, Error> {
        if self.tokens.tok_trie().token(token).is_empty() {
            return Ok(false);
        }
        let mut fits = Vec::new();
        for (_, matcher) in &mut self.branches {
            let is_open = !matcher.is_stopped();
            fits.push(is_open && matcher.try_consume_tokens(&[token]).map_err(gave_up)? == 1);
        }
        let is_taken = fits.contains(&true);
        if is_taken {
            let mut fits = fits.into_iter();
            self.branches.retain(|_| fits.next() == Some(true));
        }
        Ok(is_taken)
    }

    /// Takes as much of `text` as fits, and returns that.
    pub(crate) fn take_text<'a>(&mut self, text: &'a str) -> Result<&'a str, Error> {
        let mut length = 0;
        for character in text.chars() {
            let bytes = character.to_string().into_bytes();
            for token in self.tokens.tok_trie().greedy_tokenize(&bytes) {
                if !self.take(token)? {
                    return Ok(&text[..length]);
                }
            }
            length += bytes.len();
        }
        Ok(text)
    }

    /// Rules out every token that does not fit.
    pub(crate) fn mask(&mut self, logits: &mut [f32]) -> Result<(), Error> {
        let open = self.branches.iter_mut().filter(|(_, matcher)| !matcher.is_stopped());
        let masks = open.map(|(_, matcher)| matcher.compute_mask().map_err(gave_up));
        let masks = masks.collect::<Result<Vec<_>, _>>()?;
        let mut is_any_left = false;
        for (token, logit) in (0..).zip(logits) {
            if masks.iter().any(|mask| (token as usize) < mask.len() && mask.is_allowed(token)) {
                is_any_left = true;
            } else {
                *logit = f32::NEG_INFINITY;
            }
        }
        if is_any_left { Ok(()) } else { Err(gave_up("no token can go on from here")) }
    }

    /// The shape in which the answer would be whole if it ended here.
    pub(crate) fn whole(&mut self) -> Result<Option<Shape>, Error> {
        for (shape, matcher) in &mut self.branches {
            if matcher.is_accepting().map_err(gave_up)? {
                return Ok(Some(*shape));
            }
        }
        Ok(None)
    }

    /// Whether nothing more could follow.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.branches.iter().all(|(_, matcher)| matcher.is_stopped())
    }

    /// The answer's shape, once only one is left.
    pub(crate) fn shape(&self) -> Option<Shape> {
        if let [(shape, _)] = self.branches[..] { Some(shape) } else { None }
    }
}

fn gave_up(cause: impl ToString) -> Error {
    let cause = cause.to_string();
    let cause = cause.lines().next().unwrap_or_default();
    Error::Refused(format!(
        "the schema is too intricate for a model on this device to follow: {cause}"
    ))
}
