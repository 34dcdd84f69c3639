//! An object whose members all have one type.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{DecodeError, Entries, Part, Result, Validate, Visit, Wire, check_member};

/// Members in the order in which they were read or added. The order does not count in comparisons.
#[derive(Clone, PartialEq, Eq)]
pub struct Map<T>(IndexMap<String, T>);

impl<T> Map<T> {
    /// No members. This does not allocate.
    pub fn new() -> Self {
        Self(IndexMap::new())
    }

    /// Takes a member out, and keeps the order of the others.
    pub fn remove(&mut self, key: &str) -> Option<T> {
        self.0.shift_remove(key)
    }
}

impl<T> Default for Map<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for Map<T> {
    type Target = IndexMap<String, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Map<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Into<String>, T> FromIterator<(K, T)> for Map<T> {
    fn from_iter<I: IntoIterator<Item = (K, T)>>(members: I) -> Self {
        Self(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

impl<K: Into<String>, T, const N: usize> From<[(K, T); N]> for Map<T> {
    fn from(members: [(K, T); N]) -> Self {
        members.into_iter().collect()
    }
}

impl<T> IntoIterator for Map<T> {
    type Item = (String, T);
    type IntoIter = indexmap::map::IntoIter<String, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Map<T> {
    type Item = (&'a String, &'a T);
    type IntoIter = indexmap::map::Iter<'a, String, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<T: Hash> Hash for Map<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut members: Vec<_> = self.0.iter().collect();
        members.sort_unstable_by_key(|(key, _)| *key);
        members.hash(state);
    }
}

impl<T: fmt::Debug> fmt::Debug for Map<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de, T: Wire<'de>> Wire<'de> for Map<T> {
    const EXPECTED: &'static str = "an object";
    const STRICT_INTEGERS: bool = T::STRICT_INTEGERS;

    fn object(entries: &mut impl Entries<'de>) -> Result<Self> {
        let mut map = Self::new();
        while let Some(key) = entries.key()? {
            if map.insert(key.to_string(), entries.member(&key)?).is_some() {
                return Err(DecodeError::repeated(&key));
            }
        }
        Ok(map)
    }
}

impl<T: Validate> Validate for Map<T> {
    fn check(&self) -> Result<()> {
        self.0.iter().try_for_each(|(key, value)| check_member(key, value))
    }

    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        self.iter().for_each(|(key, value)| visit(Part::Entry(key), value));
    }
}

impl<T: Serialize> Serialize for Map<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(&self.0)
    }
}

impl<'de, T: Wire<'de>> Deserialize<'de> for Map<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        super::deserialize(source)
    }
}
