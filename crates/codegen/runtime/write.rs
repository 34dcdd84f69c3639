//! Encodes an object member by member.
//!
//! Copies of these steps in every struct would take much longer to compile, so none is inlined.

use serde::ser::{Serialize, SerializeMap, Serializer};

pub(crate) struct Writer<M>(M);

impl<M: SerializeMap> Writer<M> {
    #[inline(never)]
    pub(crate) fn open<S>(serializer: S) -> Result<Self, S::Error>
    where
        S: Serializer<SerializeMap = M>,
    {
        serializer.serialize_map(None).map(Self)
    }

    #[inline(never)]
    pub(crate) fn member(&mut self, key: &str, value: &impl Serialize) -> Result<(), M::Error> {
        self.0.serialize_entry(key, value)
    }

    pub(crate) fn optional<T: Serialize>(
        &mut self,
        key: &str,
        value: &Option<T>,
    ) -> Result<(), M::Error> {
        match value {
            Some(value) => self.member(key, value),
            None => Ok(()),
        }
    }

    /// Writes a member that is not a field, unless it would pass for one of the `known` keys.
    #[inline(never)]
    pub(crate) fn other<T: Serialize>(
        &mut self,
        member: Option<(impl AsRef<str>, &T)>,
        known: &[&str],
    ) -> Result<(), M::Error> {
        match member {
            Some((key, value)) if !known.contains(&key.as_ref()) => {
                self.member(key.as_ref(), value)
            }
            Some(_) | None => Ok(()),
        }
    }

    #[inline(never)]
    pub(crate) fn others<'a, T: Serialize + 'a>(
        &mut self,
        members: impl Iterator<Item = (impl AsRef<str>, &'a T)>,
        known: &[&str],
    ) -> Result<(), M::Error> {
        for member in members {
            self.other(Some(member), known)?;
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn close(self) -> Result<M::Ok, M::Error> {
        self.0.end()
    }
}
