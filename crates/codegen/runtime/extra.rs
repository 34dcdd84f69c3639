//! The members of an object that its schema does not name.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde_json::Value;

use super::{Entries, Members, Result, Wire, ensure_new};

/// Members that the schema does not name, kept so that a document survives a round trip.
///
/// An entry under a key that the schema does name is never encoded, and `validate` reports it.
#[derive(Clone)]
pub struct Extra<T = Value>(
    // Boxed, because it is in every struct and nearly always empty.
    Option<Box<Members<T>>>,
);

impl<T> Extra<T> {
    /// No members. This does not allocate.
    pub const fn new() -> Self {
        Self(None)
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.as_ref()?.get(key)
    }

    /// Adds a member, and returns the value that it replaces.
    pub fn insert(&mut self, key: impl Into<String>, value: T) -> Option<T> {
        self.0.get_or_insert_default().insert(key.into(), value)
    }

    /// Reads the value of a member that it does not have yet.
    #[inline(never)]
    pub(crate) fn read<'de>(&mut self, key: &str, entries: &mut impl Entries<'de>) -> Result<()>
    where
        T: Wire<'de>,
    {
        ensure_new(key, self.insert(key, entries.member(key)?))
    }

    /// Takes a member out.
    pub fn remove(&mut self, key: &str) -> Option<T> {
        self.0.as_mut()?.remove(key)
    }

    /// The members, in the order in which they are encoded.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        let members = self.0.as_ref().map(|map| map.iter()).unwrap_or_default();
        members.map(|(key, value)| (key.as_str(), value))
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |map| map.len())
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Default for Extra<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: PartialEq> PartialEq for Extra<T> {
    fn eq(&self, other: &Self) -> bool {
        self.is_empty() && other.is_empty() || self.0 == other.0
    }
}

impl<T: Eq> Eq for Extra<T> {}

impl<T: Hash> Hash for Extra<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().filter(|members| !members.is_empty()).hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for Extra<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<K: Into<String>, T> FromIterator<(K, T)> for Extra<T> {
    fn from_iter<I: IntoIterator<Item = (K, T)>>(members: I) -> Self {
        Self(Some(Box::new(members.into_iter().map(|(key, value)| (key.into(), value)).collect())))
    }
}
