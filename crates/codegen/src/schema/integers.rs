//! The bounds that a `format` such as `int32` stands for.

use serde_json::Value;

use super::{Argument, Keyword, Node};

const FORMATS: [(&str, i64, u64); 8] = [
    ("int8", i8::MIN as i64, i8::MAX as u64),
    ("int16", i16::MIN as i64, i16::MAX as u64),
    ("int32", i32::MIN as i64, i32::MAX as u64),
    ("int64", i64::MIN, i64::MAX as u64),
    ("uint8", 0, u8::MAX as u64),
    ("uint16", 0, u16::MAX as u64),
    ("uint32", 0, u32::MAX as u64),
    ("uint64", 0, u64::MAX),
];

impl Node {
    /// Bounds an integer by its `format`, at each end where the schema has no bound of its own.
    pub(super) fn bound_by_format(&mut self) {
        let format = FORMATS.iter().find(|(name, ..)| self.text(Keyword::Format) == Some(name));
        let Some((name, min, max)) = format.filter(|_| self.demands_integer()) else { return };
        let has_min = self.has(Keyword::Minimum) || self.has(Keyword::ExclusiveMinimum);
        let has_max = self.has(Keyword::Maximum) || self.has(Keyword::ExclusiveMaximum);
        // The schema's own bounds pick a type of 64 bits at most.
        if name.ends_with("64") && (has_min || has_max) {
            return;
        }
        let ends = [
            (has_min, Keyword::Minimum, Value::from(*min)),
            (has_max, Keyword::Maximum, Value::from(*max)),
        ];
        for (_, keyword, bound) in ends.into_iter().filter(|(is_bounded, ..)| !is_bounded) {
            self.keywords.insert(keyword, Argument::Data(bound));
        }
    }
}
