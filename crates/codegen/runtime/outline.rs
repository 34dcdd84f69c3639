//! What a type expects of an object's keys. Errors use it to tell what a document meant.

use super::Literal;

/// What a type expects of an object's keys.
#[derive(Clone, Copy)]
pub enum Outline {
    Unknown,
    Struct(&'static Keys),
    /// An enum, with the path of its tag.
    Tagged(&'static [&'static str]),
}

/// The keys that a struct names.
pub struct Keys {
    pub(crate) known: &'static [&'static str],
    /// Those of the known ones that it does not allow.
    pub(crate) forbidden: &'static [&'static str],
    pub(crate) constants: &'static [(&'static str, Literal)],
}

impl Keys {
    pub(crate) fn allows(&self, key: &str) -> bool {
        self.known.contains(&key) && !self.forbidden.contains(&key)
    }

    /// The allowed key that `key` most likely is a misspelling of.
    pub(crate) fn nearest(&self, key: &str) -> Option<&'static str> {
        let (mut nearest, mut least) = (None, usize::MAX);
        for known in self.known {
            let limit = (known.len() / 3).min(2);
            if known.len().abs_diff(key.len()) > limit {
                continue;
            }
            let edits = edits(known.as_bytes(), key.as_bytes());
            if edits <= limit && edits < least && !self.forbidden.contains(known) {
                (nearest, least) = (Some(*known), edits);
            }
        }
        nearest
    }
}

/// How many bytes have to be added, removed, changed or swapped with the next, whatever their case.
fn edits(one: &[u8], other: &[u8]) -> usize {
    let is_same = |a: usize, b: usize| one[a - 1].eq_ignore_ascii_case(&other[b - 1]);
    // The cell `a * width + b` has the answer for the first `a` bytes of one and the first `b` of the other.
    let width = other.len() + 1;
    let mut table = vec![0; (one.len() + 1) * width];
    for at in 0..table.len() {
        let (a, b) = (at / width, at % width);
        table[at] = a + b;
        if a > 0 && b > 0 {
            let changed = table[at - width - 1] + usize::from(!is_same(a, b));
            table[at] = changed.min(table[at - width] + 1).min(table[at - 1] + 1);
        }
        if a > 1 && b > 1 && is_same(a, b - 1) && is_same(a - 1, b) {
            table[at] = table[at].min(table[at - 2 * width - 2] + 1);
        }
    }
    table[table.len() - 1]
}
