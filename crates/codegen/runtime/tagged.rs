//! Reads an object whose variant is named by one of its members.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::buffer::{Entry, Replay};
use super::{Buffered, DecodeError, Entries, Items, Literal, Result, Scalar, Wire};

/// An object, read in two stretches.
///
/// Up to the tag, the enum reads the members that mean the same in every variant and holds the
/// others. The variant then reads on through [`Entries`], which gives it the held members first,
/// in their order.
pub(crate) struct Tagged<'a, 'de, E> {
    /// The entries that are still in the input.
    pub(crate) rest: &'a mut E,
    ended: bool,
    /// Where the tag is: a key of this object, then keys below it.
    path: &'static [&'static str],
    /// The value of the first key of `path`.
    tag_member: Option<TagMember<'de>>,
    held: VecDeque<Entry<'de>>,
}

impl<'a, 'de, E: Entries<'de>> Tagged<'a, 'de, E> {
    #[inline]
    pub(crate) fn new(rest: &'a mut E, path: &'static [&'static str]) -> Self {
        Self { rest, ended: false, path, tag_member: None, held: VecDeque::new() }
    }

    /// The next key, until the tag has been read or the object ends.
    #[inline]
    pub(crate) fn key_before_tag(&mut self) -> Result<Option<Cow<'de, str>>> {
        match self.rest.key()? {
            Some(key) if self.path.first() == Some(&&*key) => {
                self.tag_member = Some(self.rest.member(&key)?);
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
        self.held.push_back((key, value));
        Ok(())
    }

    /// The value at the first `depth` keys of the path, unless that is a [`TagMember::Sole`] itself.
    #[inline]
    fn at(&self, depth: usize) -> Option<&Buffered<'de>> {
        let (start, keys) = match (self.tag_member.as_ref()?, self.path.get(1..depth)?) {
            (TagMember::Any(value), keys) => (value, keys),
            (TagMember::Sole((key, value)), [first, keys @ ..]) if key == first => (value, keys),
            (TagMember::Sole(_), _) => return None,
        };
        keys.iter().try_fold(start, |value, key| value.get(key))
    }

    #[inline]
    pub(crate) fn tag_is(&self, literal: Literal) -> bool {
        self.at(self.path.len()).is_some_and(|tag| literal.matches(tag))
    }

    pub(crate) fn has_tag(&self) -> bool {
        self.reaches(self.path.len())
    }

    fn reaches(&self, depth: usize) -> bool {
        if depth == 1 { self.tag_member.is_some() } else { self.at(depth).is_some() }
    }

    /// The error when no variant applies; `rule` says what the tag must be.
    #[cold]
    pub(crate) fn refuse(&self, rule: &'static str) -> DecodeError {
        let depth = (1..=self.path.len()).take_while(|depth| self.reaches(*depth)).count();
        let error = match (self.path.get(depth), self.at(depth)) {
            (None, _) => DecodeError::new(rule),
            (Some(key), None | Some(Buffered::Object(_))) => DecodeError::missing(key),
            (Some(_), Some(_)) => DecodeError::new("must be an object"),
        };
        self.path.iter().take(depth).rev().fold(error, DecodeError::within)
    }
}

impl<'de, E: Entries<'de>> Entries<'de> for Tagged<'_, 'de, E> {
    #[inline]
    fn key(&mut self) -> Result<Option<Cow<'de, str>>> {
        if let Some((key, _)) = self.held.front_mut() {
            Ok(Some(std::mem::take(key)))
        } else if self.tag_member.is_some() {
            Ok(self.path.first().map(|key| Cow::Borrowed(*key)))
        } else if self.ended {
            Ok(None)
        } else {
            self.rest.key()
        }
    }

    #[inline]
    fn value<T: Wire<'de>>(&mut self) -> Result<T> {
        if self.tag_member.is_none() && self.held.is_empty() {
            return self.rest.value();
        }
        let held = self.held.pop_front().map(|(_, value)| TagMember::Any(value));
        match held.or_else(|| self.tag_member.take()) {
            Some(TagMember::Sole(entry)) => T::object(&mut Replay::new(Some(entry), Vec::new())),
            Some(TagMember::Any(value)) => value.read(),
            None => unreachable!("a member is held, or the tag is"),
        }
    }
}

/// The member that holds the tag. An object that has nothing but the tag needs no allocation.
enum TagMember<'de> {
    Sole(Entry<'de>),
    Any(Buffered<'de>),
}

impl<'de> Wire<'de> for TagMember<'de> {
    const EXPECTED: &'static str = Buffered::EXPECTED;

    #[inline]
    fn scalar(scalar: Scalar<'de>) -> Result<Self> {
        Ok(Self::Any(Buffered::Scalar(scalar)))
    }

    fn list(items: &mut impl Items<'de>) -> Result<Self> {
        Buffered::list(items).map(Self::Any)
    }

    #[inline]
    fn object(entries: &mut impl Entries<'de>) -> Result<Self> {
        let (mut last, mut earlier) = (None, Vec::new());
        while let Some(key) = entries.key()? {
            let value = entries.member(&key)?;
            if let Some(entry) = last.replace((key, value)) {
                earlier.push(entry);
            }
        }
        Ok(match last {
            Some(entry) if earlier.is_empty() => Self::Sole(entry),
            last => {
                earlier.extend(last);
                Self::Any(Buffered::Object(earlier))
            }
        })
    }
}
