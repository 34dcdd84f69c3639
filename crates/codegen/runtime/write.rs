//! Encodes an object member by member.

use serde::ser::{Serialize, SerializeMap, Serializer};

pub(crate) struct Writer<M>(M);

impl<M: SerializeMap> Writer<M> {
    pub(crate) fn open<S>(serializer: S) -> Result<Self, S::Error>
    where
        S: Serializer<SerializeMap = M>,
    {
        serializer.serialize_map(None).map(Self)
    }

    pub(crate) fn member(&mut self, key: &str, value: &impl Serialize) -> Result<(), M::Error> {
        self.0.serialize_entry(key, value)
    }

    pub(crate) fn optional<T: Serialize>(
        &mut self,
        key: &str,
        value: &Option<T>,
    ) -> Result<(), M::Error> {
        value.as_ref().map_or(Ok(()), |value| self.member(key, value))
    }

    /// Writes members that are not fields. It leaves out what would pass for one of the `known` keys.
    pub(crate) fn others<'a, T: Serialize + 'a>(
        &mut self,
        members: impl IntoIterator<Item = (impl AsRef<str>, &'a T)>,
        known: &[&str],
    ) -> Result<(), M::Error> {
        let mut unknown = members.into_iter().filter(|(key, _)| !known.contains(&key.as_ref()));
        unknown.try_for_each(|(key, value)| self.member(key.as_ref(), value))
    }

    pub(crate) fn close(self) -> Result<M::Ok, M::Error> {
        self.0.end()
    }
}
