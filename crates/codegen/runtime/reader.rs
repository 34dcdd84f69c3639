//! Reads [`Wire`] types straight from text.
//!
//! Going through serde costs more than all the checks of a type together, so `decode` walks the
//! text itself. It only has to recognise JSON: serde_json says what is wrong with malformed text.

use std::borrow::Cow;

use super::{DecodeError, Entries, Items, MAX_DEPTH, Result, Scalar, Wire, live, token};

pub(crate) struct Reader<'de> {
    rest: &'de str,
    depth: usize,
    /// Whether a bracket has just been opened, so that no comma is due.
    fresh: bool,
    strict_integers: bool,
}

enum Start<'de> {
    Scalar(Scalar<'de>),
    Object,
    List,
}

impl<'de> Reader<'de> {
    #[inline]
    pub(crate) fn new(text: &'de str, strict_integers: bool) -> Self {
        Self { rest: text, depth: 0, fresh: false, strict_integers }
    }

    /// How many bytes are still to be read.
    pub(crate) fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Whether every bracket is closed, and only white space is left.
    #[inline]
    pub(crate) fn is_finished(&mut self) -> bool {
        self.skip_space();
        self.rest.is_empty() && self.depth == 0
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        while let [b' ' | b'\n' | b'\r' | b'\t', ..] = self.rest.as_bytes() {
            self.rest = &self.rest[1..];
        }
    }

    #[inline(always)]
    fn take(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    /// Takes `mark`, which may have white space before it, though it seldom does.
    #[inline(always)]
    fn take_spaced(&mut self, mark: &str) -> bool {
        self.take(mark) || {
            self.skip_space();
            self.take(mark)
        }
    }

    #[inline(always)]
    fn open(&mut self) -> Result<()> {
        (self.depth, self.fresh) = (self.depth + 1, true);
        if self.depth > MAX_DEPTH { Err(live::too_deep()) } else { Ok(()) }
    }

    /// Moves to the next item or entry, or past the `closing` bracket.
    #[inline(always)]
    fn advance(&mut self, closing: &str) -> Result<bool> {
        let is_first = std::mem::take(&mut self.fresh);
        if !is_first && self.take(",") {
            Ok(true)
        } else if self.take_spaced(closing) {
            self.depth -= 1;
            Ok(false)
        } else if is_first || self.take(",") {
            Ok(true)
        } else {
            Err(DecodeError::unreadable())
        }
    }

    /// Reads a string whose opening quote has been taken.
    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'de, str>> {
        let text;
        (text, self.rest) = token::string(self.rest).ok_or_else(DecodeError::unreadable)?;
        Ok(text)
    }

    /// Reads a scalar, or the bracket of any other value.
    #[inline]
    fn start(&mut self) -> Result<Start<'de>> {
        self.skip_space();
        if self.take("\"") {
            Ok(Start::Scalar(Scalar::Text(self.string()?)))
        } else if self.take("{") {
            self.open().map(|()| Start::Object)
        } else if self.take("[") {
            self.open().map(|()| Start::List)
        } else {
            let scalar;
            (scalar, self.rest) = token::word(self.rest).ok_or_else(DecodeError::unreadable)?;
            Ok(Start::Scalar(if self.strict_integers { scalar.strict() } else { scalar }))
        }
    }
}

impl<'de> Items<'de> for Reader<'de> {
    #[inline]
    fn next<T: Wire<'de>>(&mut self) -> Result<Option<T>> {
        if self.advance("]")? { self.value().map(Some) } else { Ok(None) }
    }
}

impl<'de> Entries<'de> for Reader<'de> {
    #[inline(always)]
    fn key(&mut self) -> Result<Option<Cow<'de, str>>> {
        if !self.advance("}")? {
            return Ok(None);
        }
        if self.take_spaced("\"") {
            let key = self.string()?;
            if self.take_spaced(":") {
                return Ok(Some(key));
            }
        }
        Err(DecodeError::unreadable())
    }

    #[inline]
    fn value<T: Wire<'de>>(&mut self) -> Result<T> {
        if T::IS_TEXT && self.take("\"") {
            return T::scalar(Scalar::Text(self.string()?));
        }
        match self.start()? {
            Start::Scalar(scalar) => T::scalar(scalar),
            Start::Object => T::object(self),
            Start::List => T::list(self),
        }
    }
}
