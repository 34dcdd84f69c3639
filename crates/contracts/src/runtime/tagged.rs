//! Reads an object whose variant is named by one of its members.

use std::borrow::Cow;

use super::buffer::Entry;
use super::{Buffered, DecodeError, Entries, Literal, Result, Wire};

/// An object, read in two stretches.
///
/// Up to the tag, the union reads the members that mean the same in every variant and holds the
/// others. The variant then reads on through [`Entries`], which gives it the held members first.
pub(crate) struct Tagged<'a, 'de, E> {
    /// The entries that are still in the input.
    pub(crate) rest: &'a mut E,
    ended: bool,
    /// Where the tag is: a key of this object, then keys below it.
    path: &'static [&'static str],
    carrier: Option<Entry<'de>>,
    held: Vec<Entry<'de>>,
    value: Option<Buffered<'de>>,
}

impl<'a, 'de, E: Entries<'de>> Tagged<'a, 'de, E> {
    #[inline]
    pub(crate) fn new(rest: &'a mut E, path: &'static [&'static str]) -> Self {
        Self { rest, ended: false, path, carrier: None, held: Vec::new(), value: None }
    }

    /// The next key, until the tag has been read or the object ends.
    #[inline]
    pub(crate) fn key_before_tag(&mut self) -> Result<Option<Cow<'de, str>>> {
        match self.rest.key()? {
            Some(key) if self.path.first() == Some(&&*key) => {
                let value = self.rest.member(&key)?;
                self.carrier = Some((key, value));
                Ok(None)
            }
            key => {
                self.ended = key.is_none();
                Ok(key)
            }
        }
    }

    /// Puts a member aside for the variant.
    pub(crate) fn hold(&mut self, key: Cow<'de, str>) -> Result<()> {
        let value = self.rest.member(&key)?;
        self.held.push((key, value));
        Ok(())
    }

    #[inline]
    pub(crate) fn tag(&self) -> Option<&Buffered<'de>> {
        let (_, carrier) = self.carrier.as_ref()?;
        self.path.iter().skip(1).try_fold(carrier, |value, key| value.get(key))
    }

    #[inline]
    pub(crate) fn tag_is(&self, literal: Literal) -> bool {
        self.tag().is_some_and(|tag| literal.matches(tag))
    }

    /// The error when no variant applies; `rule` says what the tag must be.
    #[cold]
    pub(crate) fn refuse(&self, rule: &'static str) -> DecodeError {
        let mut value = self.carrier.as_ref().map(|(_, value)| value);
        let mut error = DecodeError::new(rule);
        let mut depth = 0;
        for key in self.path {
            if depth > 0 {
                if !matches!(value, Some(Buffered::Object(_))) {
                    error = DecodeError::new("must be an object");
                    break;
                }
                value = value.and_then(|parent| parent.get(key));
            }
            if value.is_none() {
                error = DecodeError::missing(key);
                break;
            }
            depth += 1;
        }
        self.path.iter().take(depth).rev().fold(error, DecodeError::within)
    }
}

impl<'de, E: Entries<'de>> Entries<'de> for Tagged<'_, 'de, E> {
    #[inline]
    fn key(&mut self) -> Result<Option<Cow<'de, str>>> {
        if let Some((key, value)) = self.carrier.take().or_else(|| self.held.pop()) {
            self.value = Some(value);
            return Ok(Some(key));
        }
        if self.ended { Ok(None) } else { self.rest.key() }
    }

    #[inline]
    fn value<T: Wire<'de>>(&mut self) -> Result<T> {
        match self.value.take() {
            Some(held) => held.read(),
            None => self.rest.value(),
        }
    }
}
