//! The variants of a tagged enum that are structs.

use super::emitter::Slot;
use crate::ir::{Case, Content, Record, Variant};

/// A variant that is a struct.
pub(super) struct Arm<'a> {
    pub(super) variant: &'a Variant<Case>,
    pub(super) record: &'a Record,
    pub(super) slots: Vec<Slot<'a>>,
}

impl<'a> Arm<'a> {
    pub(super) fn slot(&self, key: &str) -> Option<&Slot<'a>> {
        self.slots
            .iter()
            .find(|slot| slot.member.key == key && slot.member.content != Content::Forbidden)
    }

    pub(super) fn forbids(&self, key: &str) -> bool {
        let member = self.record.member(key);
        member.map_or(self.record.extra.is_none() && self.record.patterned.is_empty(), |member| {
            member.content == Content::Forbidden
        })
    }
}
