//! What a comparison finds, before a policy says how much it matters.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexSet;
use serde_json::Value;

use super::report::{Example, Novelty, name};
use super::sentence::Sentence;
use crate::Location;

/// What was found for one file, definition or operation.
pub(super) struct Outcome {
    pub(super) name: String,
    pub(super) location: Location,
    /// Where to send a reader for what has no place of its own.
    pub(super) place: Place,
    /// What it was called, if it has been renamed.
    pub(super) former_name: Option<String>,
    /// Whether it is a file whose text differs.
    pub(super) is_edited: bool,
    /// The breaks that no direction excuses.
    pub(super) losses: Vec<Loss>,
    /// Why it could not be compared.
    pub(super) obstacles: Vec<Sentence>,
    pub(super) additions: IndexSet<Addition>,
    /// The changes that alter no verdict.
    pub(super) remarks: Vec<(Sentence, Place)>,
    /// The keywords that differ, for when there is no document to show.
    pub(super) changed: Vec<Location>,
    /// From old to new, and from new to old.
    pub(super) differences: [Difference; 2],
    /// The requests and responses that it is a part of.
    pub(super) uses: IndexSet<String>,
}

impl Outcome {
    pub(super) fn new(location: &Location) -> Self {
        Self {
            name: name(location),
            location: location.clone(),
            place: Place::at(location),
            former_name: None,
            is_edited: false,
            losses: Vec::new(),
            obstacles: Vec::new(),
            additions: IndexSet::new(),
            remarks: Vec::new(),
            changed: Vec::new(),
            differences: Default::default(),
            uses: IndexSet::new(),
        }
    }

    /// `starts`, and the outcomes that they depend on in one direction.
    pub(super) fn closure(
        outcomes: &[Self],
        starts: impl IntoIterator<Item = usize>,
        side: usize,
    ) -> BTreeSet<usize> {
        let (mut pending, mut seen) = (Vec::from_iter(starts), BTreeSet::new());
        while let Some(at) = pending.pop() {
            if seen.insert(at) {
                pending.extend(&outcomes[at].differences[side].depends_on);
            }
        }
        seen
    }

    /// Notes a break, whose id is the outcome's name and then `part`.
    pub(super) fn lose(&mut self, part: &str, message: Sentence, place: Place) {
        let id = format!("{} {part}", self.name).trim_end().to_owned();
        self.losses.push(Loss::new(id, message, place));
    }
}

/// The documents that one version takes and the other refuses.
#[derive(Default)]
pub(super) struct Difference {
    pub(super) witnesses: Vec<Witness>,
    /// Those that no document shows.
    pub(super) losses: Vec<Loss>,
    pub(super) undecided: Vec<String>,
    /// The other outcomes, by position, whose differences count for this one too.
    pub(super) depends_on: BTreeSet<usize>,
}

/// An example, with what a report adds to it.
#[derive(Clone)]
pub(super) struct Witness {
    pub(super) example: Example,
    pub(super) place: Place,
    /// If the keyword is `enum`, each value that it refuses and the other version lists.
    pub(super) values: Vec<Value>,
}

/// A break that is not about one document, such as a removal.
pub(super) struct Loss {
    /// What a policy lists to let it pass.
    pub(super) id: String,
    pub(super) message: Sentence,
    pub(super) place: Place,
    /// What the removed schema took.
    pub(super) document: Option<Value>,
    /// The ids of the examples that show the same break from another side.
    pub(super) covers: Vec<String>,
    /// The id of an example whose acceptance includes this break: the new name of a member is required.
    pub(super) follows_from: Option<String>,
}

impl Loss {
    pub(super) fn new(id: String, message: Sentence, place: Place) -> Self {
        Self { id, message, place, document: None, covers: Vec::new(), follows_from: None }
    }
}

/// Where a change is written.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// In the new version. For what is gone, the nearest thing around it that is left.
    pub(super) now: Option<Location>,
    /// In the old version, for what is gone.
    pub(super) before: Option<Location>,
}

impl Place {
    pub(super) fn at(location: &Location) -> Self {
        Self { now: Some(location.clone()), before: None }
    }

    pub(super) fn gone(before: &Location, around: Option<Location>) -> Self {
        Self { now: around, before: Some(before.clone()) }
    }
}

/// Something that only the new version has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Addition {
    pub(super) kind: Novelty,
    pub(super) name: String,
    /// What it is a part of, or nothing.
    pub(super) owner: String,
}

impl Addition {
    pub(super) fn new(kind: Novelty, name: impl fmt::Display, owner: impl fmt::Display) -> Self {
        Self { kind, name: name.to_string(), owner: owner.to_string() }
    }
}

impl fmt::Display for Addition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a new {}", self.kind.nouns()[0])?;
        if self.owner.is_empty() {
            Ok(())
        } else if self.kind == Novelty::Variant {
            write!(f, " where {}", self.name)
        } else {
            write!(f, " `{}` in {}", self.name, self.owner)
        }
    }
}
