//! A list with at least one item.

use std::ops::{Deref, DerefMut};
use std::{fmt, slice, vec};

use serde::{Deserialize, Deserializer, Serialize};

use super::{DecodeError, Result, Validate, Visit, Wire, read_via, rt};

/// A list with at least one item.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct NonEmptyVec<T>(Vec<T>);

impl<T> NonEmptyVec<T> {
    /// Checks a list.
    ///
    /// # Errors
    ///
    /// If it is empty.
    pub fn new(items: Vec<T>) -> Result<Self> {
        if items.is_empty() { Err(DecodeError::new("must not be empty")) } else { Ok(Self(items)) }
    }

    /// A list of one item.
    pub fn of(item: T) -> Self {
        Self(vec![item])
    }

    /// Appends an item.
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// Puts an item before the one at `index`, and panics as a `Vec` does if that is past the end.
    pub fn insert(&mut self, index: usize, item: T) {
        self.0.insert(index, item);
    }

    /// Takes out the item at `index`, if there is one.
    ///
    /// # Errors
    ///
    /// If it is the only item.
    pub fn try_remove(&mut self, index: usize) -> Result<Option<T>> {
        super::ensure(index > 0 || self.len() > 1, "must not be empty")?;
        Ok((index < self.len()).then(|| self.0.remove(index)))
    }
}

impl<T> Extend<T> for NonEmptyVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.0.extend(items);
    }
}

impl<T> Deref for NonEmptyVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for NonEmptyVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> TryFrom<Vec<T>> for NonEmptyVec<T> {
    type Error = DecodeError;

    fn try_from(items: Vec<T>) -> Result<Self> {
        Self::new(items)
    }
}

/// An empty array does not compile.
impl<T, const N: usize> From<[T; N]> for NonEmptyVec<T> {
    fn from(items: [T; N]) -> Self {
        const { assert!(N > 0, "the array must not be empty") };
        Self(items.into())
    }
}

impl<T> From<NonEmptyVec<T>> for Vec<T> {
    fn from(list: NonEmptyVec<T>) -> Self {
        list.0
    }
}

impl<T> IntoIterator for NonEmptyVec<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a NonEmptyVec<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut NonEmptyVec<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut()
    }
}

impl<T: fmt::Debug> fmt::Debug for NonEmptyVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Validate> Validate for NonEmptyVec<T> {
    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        self.0.parts(visit);
    }
}

read_via!(<T> NonEmptyVec<T>, Vec<T>, Self::new);

impl<'de, T: Wire<'de>> Deserialize<'de> for NonEmptyVec<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        super::deserialize(source)
    }
}
