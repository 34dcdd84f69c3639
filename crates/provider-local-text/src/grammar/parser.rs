//! llguidance's parsers for one answer.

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

/// A matcher for each shape that the answer may still have. Both may begin with `{`.
#[derive(Clone)]
pub(super) struct Parser {
    branches: Vec<(Shape, Matcher)>,
    pub(super) tokens: TokEnv,
}

impl Parser {
    pub(super) fn new(branches: Vec<(Shape, Matcher)>, tokens: TokEnv) -> Self {
        Self { branches, tokens }
    }

    /// Takes the token if it fits, and says whether it did.
    pub(super) fn take(&mut self, token: Token) -> Result<bool, Error> {
        let fits = self.fits(token)?;
        if !fits.contains(&true) {
            return Ok(false);
        }
        let mut fits = fits.into_iter();
        self.branches.retain(|_| fits.next() == Some(true));
        for (_, matcher) in &mut self.branches {
            matcher.consume_token(token).map_err(gave_up)?;
        }
        Ok(true)
    }

    pub(super) fn allows(&mut self, token: Token) -> Result<bool, Error> {
        Ok(self.fits(token)?.contains(&true))
    }

    fn fits(&mut self, token: Token) -> Result<Vec<bool>, Error> {
        let has_text = !self.tokens.tok_trie().token(token).is_empty();
        let fits = self.branches.iter_mut().map(|(_, matcher)| {
            let is_open = has_text && !matcher.is_stopped();
            Ok(is_open && matcher.validate_tokens(&[token]).map_err(gave_up)? == 1)
        });
        fits.collect()
    }

    /// Takes as much of `text` as fits, and returns the length of that.
    pub(super) fn take_text(&mut self, text: &[u8]) -> Result<usize, Error> {
        let tokens = TokEnv::clone(&self.tokens);
        let trie = tokens.tok_trie();
        let mut length = 0;
        for token in trie.greedy_tokenize(text) {
            if self.take(token)? {
                length += trie.token(token).len();
                continue;
            }
            for byte in trie.token(token) {
                match trie.token_id(&[*byte]) {
                    Some(token) if self.take(token)? => length += 1,
                    _ => return Ok(length),
                }
            }
        }
        Ok(length)
    }

    /// `logits` without the tokens that do not fit. `None` if none does.
    pub(super) fn mask(&mut self, logits: &[f32]) -> Result<Option<Vec<f32>>, Error> {
        let open = self.branches.iter_mut().filter(|(_, matcher)| !matcher.is_stopped());
        let masks = open.map(|(_, matcher)| matcher.compute_mask().map_err(gave_up));
        let masks = masks.collect::<Result<Vec<_>, _>>()?;
        let fits = |token| masks.iter().any(|mask| mask.is_allowed(token));
        let masked =
            (0..).zip(logits).map(|(at, &it)| if fits(at) { it } else { f32::NEG_INFINITY });
        Ok(Some(masked.collect::<Vec<_>>()).filter(|all| all.iter().any(|it| it.is_finite())))
    }

    /// The shape in which the answer would be whole if it ended here.
    pub(super) fn whole(&mut self) -> Result<Option<Shape>, Error> {
        for (shape, matcher) in &mut self.branches {
            if matcher.is_accepting().map_err(gave_up)? {
                return Ok(Some(*shape));
            }
        }
        Ok(None)
    }

    /// Whether nothing more could follow.
    pub(super) fn is_exhausted(&self) -> bool {
        self.branches.iter().all(|(_, matcher)| matcher.is_stopped())
    }

    /// The answer's shape, once only one is left.
    pub(super) fn shape(&self) -> Option<Shape> {
        if let [(shape, _)] = self.branches[..] { Some(shape) } else { None }
    }
}

pub(super) fn gave_up(cause: impl ToString) -> Error {
    let cause = cause.to_string();
    let cause = cause.lines().next().unwrap_or_default();
    Error::Refused(format!(
        "the schema is too intricate for a model on this device to follow: {cause}"
    ))
}
