//! Follows one answer through its grammars.

use std::sync::Arc;

use nearside_engine::provider::PendingTokens;
use nearside_transformer::{Token, highest_logit};

use super::lark::Checks;
use super::parser::{Parser, Shape, gave_up};
use super::prompt::max_words;
use super::respell;
use super::scalars::{Scalar, scalars, value};
use super::stated::QUOTED_NULL;
use crate::error::Error;

/// How far below the best logit a token may be and still stand in for it within a value. So the model
/// is steered only where it has no firm opinion: this is a token of a seventh of the probability.
const TOLERANCE: f32 = 2.0;
/// How much more of a value that does not fit is written, to see what the model meant.
const MAX_DRAFT_BYTES: usize = 160;
/// A set is closed when the model has had nothing but repeats for it this many times in a row.
const MAX_REPEATS: usize = 4;

/// A value that the model meant, and that does not fit the schema.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Violation {
    /// The answer up to there, from which the model can go on.
    pub(crate) kept: Vec<u8>,
    /// How much of that has been shown.
    pub(crate) shown: usize,
    /// The log probabilities of the rest, which the decoder adds if they are wanted.
    pub(crate) pending: PendingTokens,
    /// As the model spelled it.
    pub(crate) value: String,
    pub(crate) key: String,
    /// What the schema asks of it, in words.
    pub(crate) demand: String,
    /// If it is text that is too long, how many words to ask for.
    pub(crate) max_words: Option<usize>,
    /// Whether the model only made it up, so that any value that fits will do in its place.
    pub(crate) is_arbitrary: bool,
}

#[derive(Clone)]
struct Parsers {
    loose: Parser,
    /// `None` once it has refused the text, or if llguidance found it too intricate.
    strict: Option<Parser>,
}

pub(crate) struct Guide {
    initial: Parsers,
    parsers: Parsers,
    checks: Arc<Checks>,
    /// The answer so far. Repairs make it differ from the model's tokens.
    text: Vec<u8>,
    shown: usize,
    /// Where the strict grammar refused the text.
    refused_at: Option<usize>,
    /// Where an item was last dropped from a set, and how often.
    repeats: (usize, usize),
    /// The value that the model is writing once more.
    retry: Option<Violation>,
    /// Whether the start of that was forced on it.
    is_forced: bool,
}

impl Guide {
    pub(super) fn new(loose: Parser, strict: Option<Parser>, mut checks: Checks) -> Self {
        checks.is_partial |= strict.is_none();
        let parsers = Parsers { loose, strict };
        Self {
            initial: parsers.clone(),
            parsers,
            checks: Arc::new(checks),
            text: Vec::new(),
            shown: 0,
            refused_at: None,
            repeats: (0, 0),
            retry: None,
            is_forced: false,
        }
    }

    /// Goes on from before a violation. Returns the tokens of the answer up to there.
    pub(crate) fn resume(&mut self, violation: &Violation) -> Result<Vec<Token>, Error> {
        if !self.replace(violation.kept.clone())? {
            return Err(gave_up("the answer so far does not fit it"));
        }
        (self.shown, self.retry) = (violation.shown, Some(violation.clone()));
        Ok(self.parsers.loose.tokens.tok_trie().greedy_tokenize(&self.text))
    }

    /// Whether both grammars would take `token`.
    pub(crate) fn allows(&mut self, token: Token) -> Result<bool, Error> {
        let is_refused =
            self.parsers.strict.as_mut().is_some_and(|it| matches!(it.allows(token), Ok(false)));
        Ok(!is_refused && self.parsers.loose.allows(token)?)
    }

    /// Takes the model's `token`, or has `pick` choose among those that fit. `None` is the answer's end.
    pub(crate) fn choose(
        &mut self,
        mut token: Token,
        mut logits: Vec<f32>,
        mut pick: impl FnMut(&[f32]) -> Result<Token, Error>,
    ) -> Result<Option<Token>, Error> {
        if self.is_json() {
            token = self.escaped_inch_mark(token)?.unwrap_or(token);
        }
        let loose = &mut self.parsers.loose;
        if !loose.allows(token)? {
            // Whatever the model wants to put after a whole answer, be it an end token or more words.
            if loose.whole()?.is_some() {
                if let Some(strict) = &mut self.parsers.strict
                    && strict.whole()?.is_none()
                {
                    self.refused_at = Some(self.text.len());
                }
                return Ok(None);
            }
            logits = loose.mask(&logits)?.ok_or_else(|| gave_up("no token can go on from here"))?;
            token = pick(&logits)?;
        }
        // A strict grammar that fails is dropped as the token is taken.
        if let Some(strict) = &mut self.parsers.strict
            && matches!(strict.allows(token), Ok(false))
            && let Ok(Some(masked)) = strict.mask(&logits)
        {
            let is_indifferent = highest_logit(&logits) - highest_logit(&masked) <= TOLERANCE;
            if is_indifferent || self.may_force(token) {
                self.is_forced |= !is_indifferent;
                token = pick(&masked)?;
            }
        }
        self.take(token)?;
        Ok(Some(token))
    }

    /// The token that begins `\"`, if `token` would end a string with a quotation mark that is copied from
    /// the messages. The model then goes on, or ends the string itself.
    fn escaped_inch_mark(&mut self, token: Token) -> Result<Option<Token>, Error> {
        let (stated, trie) = (&self.checks.stated, self.parsers.loose.tokens.tok_trie());
        let follows_digit = self.text.last().is_some_and(u8::is_ascii_digit);
        if !(follows_digit && stated.has_inch_marks() && trie.token(token).starts_with(b"\"")) {
            return Ok(None);
        }
        let open = scalars(&self.text).pop().filter(|it| it.is_string && !it.is_complete);
        let so_far = open.map(|it| value(&[&self.text[it.span], b"\""].concat()));
        if !so_far.is_some_and(|it| stated.is_before_inch_mark(&it)) {
            return Ok(None);
        }
        let escape = trie.greedy_tokenize(br#"\""#)[0];
        Ok(self.allows(escape)?.then_some(escape))
    }

    /// Corrects the latest value that is complete, if it is not what the model meant.
    fn correct(&mut self, is_last: bool) -> Result<(), Error> {
        let is_due = |it: &Scalar| it.is_complete || (is_last && !it.is_string);
        let latest = scalars(&self.text).into_iter().rfind(is_due);
        let Some(Scalar { span, .. }) = latest.filter(|it| it.span.start >= self.shown) else {
            return Ok(());
        };
        if let Some(meant) = self.checks.stated.correction(&self.text[span.clone()]) {
            let text = [&self.text[..span.start], meant.as_bytes(), &self.text[span.end..]];
            self.replace(text.concat())?;
        }
        Ok(())
    }

    /// A string that the model writes a second time may be given its first token, as `{` or `https`.
    fn may_force(&self, preferred: Token) -> bool {
        let Some(retry) = &self.retry else { return false };
        if retry.is_arbitrary || !retry.value.starts_with('"') {
            return retry.is_arbitrary;
        }
        let opens = || self.parsers.loose.tokens.tok_trie().token(preferred).contains(&b'"');
        match self.text[retry.kept.len()..].trim_ascii_start() {
            b"" => opens(),
            begun => begun == b"\"",
        }
    }

    fn take(&mut self, token: Token) -> Result<(), Error> {
        assert!(self.parsers.loose.take(token)?, "a grammar takes the tokens that it allows");
        let bytes = self.parsers.loose.tokens.tok_trie().token(token).to_vec();
        self.append(&bytes);
        Ok(())
    }

    /// Takes as much of `text` as the structure allows.
    pub(crate) fn take_text(&mut self, text: &str) -> Result<(), Error> {
        let length = self.parsers.loose.take_text(text.as_bytes())?;
        self.append(&text.as_bytes()[..length]);
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) {
        match self.parsers.strict.as_mut().map(|strict| strict.take_text(bytes)) {
            Some(Ok(length)) if length == bytes.len() => {}
            Some(Ok(length)) => {
                (self.parsers.strict, self.refused_at) = (None, Some(self.text.len() + length));
            }
            // The check of the whole answer remains.
            Some(Err(_)) | None => self.parsers.strict = None,
        }
        self.text.extend(bytes);
    }

    /// Makes `text` the answer so far, if it fits both grammars.
    fn replace(&mut self, text: Vec<u8>) -> Result<bool, Error> {
        let mut parsers = self.initial.clone();
        for parser in parsers.strict.iter_mut().chain([&mut parsers.loose]) {
            if parser.take_text(&text)? < text.len() {
                return Ok(false);
            }
        }
        (self.parsers, self.text, self.refused_at) = (parsers, text, None);
        Ok(true)
    }

    /// Looks at the latest value once it is complete. One that does not fit is repaired if that keeps
    /// its meaning, and is else returned. To be called after each token.
    pub(crate) fn review(&mut self, is_last: bool) -> Result<Option<Violation>, Error> {
        if !self.is_json() {
            return Ok(None);
        } else if self.checks.stated.has_corrections() {
            self.correct(is_last)?;
        }
        let has_sets = self.checks.is_set.values().any(|&is_set| is_set);
        if self.refused_at.is_none() && self.retry.is_none() && !has_sets {
            return Ok(None);
        }
        let mut scalars = scalars(&self.text);
        if let Some(retry) = &self.retry
            && let Some(again) = scalars.iter().find(|it| it.span.start >= retry.kept.len())
            && again.is_complete
        {
            let (retry, again) = (retry.clone(), value(&self.text[again.span.clone()]));
            self.retry = None;
            if self.is_forced
                && !retry.is_arbitrary
                && !resembles(&again, &value(retry.value.as_bytes()))
            {
                return Ok(Some(Violation { shown: self.shown, ..retry }));
            }
        }
        let scalar = match self.refused_at {
            Some(at) => scalars.into_iter().rfind(|it| it.span.start <= at),
            None => scalars.drain(..).find(|it| it.is_repeat && self.is_set(&it.key)),
        };
        let Some(scalar) = scalar else { return Ok(None) };
        let is_due =
            is_last || self.refused_at.is_some_and(|at| self.text.len() > at + MAX_DRAFT_BYTES);
        if !(scalar.is_complete || is_due) || self.repair(&scalar, is_last)? {
            return Ok(None);
        }

        let mut kept = self.text[..scalar.span.start].trim_ascii_end().to_vec();
        let hints = self.checks.hints.get(&scalar.key).or_else(|| self.checks.hints.get(""));
        let hints: Vec<_> = hints.into_iter().flatten().map(String::as_str).collect();
        let mut demand =
            if hints.is_empty() { "as the schema says".to_owned() } else { hints.join(" or ") };
        if scalar.is_repeat && self.is_set(&scalar.key) {
            "an item that has not come before".clone_into(&mut demand);
            let closed = [without_comma(&kept), b"]"].concat();
            if self.initial.loose.clone().take_text(&closed)? == closed.len() {
                kept = closed;
            }
        }
        let value = String::from_utf8_lossy(&self.text[scalar.span]).into_owned();
        let max_length = self.checks.max_lengths.get(&scalar.key);
        let max_words =
            max_length.filter(|&&max| value.chars().count() > max).and_then(|&max| max_words(max));
        Ok(Some(Violation {
            kept,
            shown: self.shown,
            pending: PendingTokens::default(),
            value,
            key: scalar.key,
            demand,
            max_words,
            is_arbitrary: false,
        }))
    }

    fn is_json(&self) -> bool {
        !(self.checks.calls_are_not_json && self.is_call())
    }

    fn is_set(&self, key: &str) -> bool {
        self.checks.is_set.get(key) == Some(&true)
    }

    fn repair(&mut self, scalar: &Scalar, is_last: bool) -> Result<bool, Error> {
        let Scalar { span, is_string, is_complete, .. } = scalar;
        let (mut start, meant) = (span.start, value(&self.text[span.clone()]));
        // A number that ends the answer has nothing after it to show that it is complete.
        let is_complete = *is_complete || (is_last && !is_string);
        let spellings = if !is_complete {
            Vec::new()
        } else if scalar.is_repeat && self.is_set(&scalar.key) {
            start = without_comma(&self.text[..start]).len();
            self.repeats = (start, if self.repeats.0 == start { self.repeats.1 + 1 } else { 1 });
            Vec::from_iter((self.repeats.1 < MAX_REPEATS).then(String::new))
        } else if *is_string {
            respell::string(&meant, &self.checks.stated)
                .iter()
                .map(|it| format!("\"{it}\""))
                .collect()
        } else {
            Vec::from_iter(respell::number(&meant).filter(|it| *it != meant))
        };
        for spelling in spellings.iter().filter(|_| start >= self.shown).collect::<Vec<_>>() {
            if self.replace(
                [&self.text[..start], spelling.as_bytes(), &self.text[span.end..]].concat(),
            )? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The further text of a JSON answer that no repair or retry can take back. At the end that is all
    /// of it, unless only the check of the whole answer can tell whether it fits.
    pub(crate) fn show(&mut self, is_last: bool) -> Result<String, Error> {
        if self.shape(is_last)? != Some(Shape::Json) || self.checks.is_partial {
            return Ok(String::new());
        }
        let mut end = self.text.len();
        if !is_last {
            let may_be_null = |it: &Scalar| {
                self.checks.stated.means_null
                    && QUOTED_NULL.starts_with(&self.text[it.span.clone()])
            };
            let is_pending = |it: &Scalar| match self.refused_at {
                Some(at) => it.span.start <= at,
                None => {
                    !it.is_complete
                        && (!it.is_string || self.checks.covers_strings || may_be_null(it))
                }
            };
            end = scalars(&self.text).into_iter().rfind(is_pending).map_or(end, |it| it.span.start);
            end = without_comma(&self.text[..end]).len();
            end = str::from_utf8(&self.text[..end]).map_or_else(|cut| cut.valid_up_to(), str::len);
        }
        Ok(self.show_to(end))
    }

    /// Whether nothing will be shown before the end.
    pub(crate) fn withholds(&self) -> bool {
        self.checks.is_partial || self.is_call()
    }

    /// All that has not been shown.
    pub(crate) fn rest(&mut self) -> String {
        self.show_to(self.text.len())
    }

    fn show_to(&mut self, end: usize) -> String {
        let start = self.shown.max(self.text.len() - self.text.trim_ascii_start().len());
        if end <= start {
            return String::new();
        }
        self.shown = end;
        String::from_utf8_lossy(&self.text[start..end]).into_owned()
    }

    /// The answer's shape, once only one is left. At the end, one in which it is whole comes first.
    pub(crate) fn shape(&mut self, is_last: bool) -> Result<Option<Shape>, Error> {
        let loose = &mut self.parsers.loose;
        Ok(if is_last { loose.whole()?.or(loose.shape()) } else { loose.shape() })
    }

    /// Whether the answer can only be calls.
    pub(crate) fn is_call(&self) -> bool {
        self.parsers.loose.shape() == Some(Shape::Calls)
    }

    /// The answer so far.
    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    /// The part of that which has not been shown.
    pub(crate) fn unshown(&self) -> &[u8] {
        &self.text[self.shown..]
    }

    /// Whether nothing more could follow.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.parsers.loose.is_exhausted()
    }
}

fn without_comma(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii_end();
    text.strip_suffix(b",").unwrap_or(text).trim_ascii_end()
}

/// Whether a value whose start was forced still has a word of what the model `meant`. `{name}` has one
/// of `name`, but a date has none of `unknown`, and so is made up.
fn resembles(written: &str, meant: &str) -> bool {
    let (written, meant) = (written.to_lowercase(), meant.to_lowercase());
    meant
        .split(|it: char| !it.is_alphanumeric())
        .any(|word| !word.is_empty() && written.contains(word))
}
