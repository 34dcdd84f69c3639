//! The order in which the members of a struct were read.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

/// For each member that was read, the number of the field or map that it went to. It is no part of the
/// value, so all are equal.
#[derive(Clone, Default)]
pub(crate) struct Order {
    /// Most objects fit here, and need no allocation.
    first: [u8; 15],
    count: u8,
    #[allow(clippy::box_collection)]
    rest: Option<Box<Vec<usize>>>,
}

impl Order {
    pub(crate) const fn new() -> Self {
        Self { first: [0; 15], count: 0, rest: None }
    }

    #[inline]
    pub(crate) fn note(&mut self, slot: usize) {
        match (self.first.get_mut(usize::from(self.count)), u8::try_from(slot), &self.rest) {
            (Some(free), Ok(slot), None) => (*free, self.count) = (slot, self.count + 1),
            _ => self.note_further(slot),
        }
    }

    #[cold]
    fn note_further(&mut self, slot: usize) {
        self.rest.get_or_insert_default().push(slot);
    }

    /// The slots that were noted, and then the others of the first `fields`, which may have been set since.
    #[inline(never)]
    pub(crate) fn slots(&self, fields: usize) -> Vec<usize> {
        let (mut slots, mut is_seen) = (Vec::with_capacity(fields), vec![false; fields]);
        for slot in &self.first[..self.count.into()] {
            slots.push(usize::from(*slot));
        }
        if let Some(rest) = &self.rest {
            slots.extend_from_slice(rest);
        }
        for slot in &slots {
            if *slot < fields {
                is_seen[*slot] = true;
            }
        }
        for (slot, is_seen) in is_seen.iter().enumerate() {
            if !is_seen {
                slots.push(slot);
            }
        }
        slots
    }
}

impl PartialEq for Order {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Order {}

impl Ord for Order {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl PartialOrd for Order {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Order {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
