//! Which differences count as breaks.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use super::comparison::Outcome;
use super::report::{Change, Class, Direction, name};
use crate::Error;
use crate::schema::read_toml;

/// Which differences count as breaks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// What has to keep working.
    pub direction: Direction,
    /// The breaks that are let pass: each an [`Example::id`](super::Example::id), or the
    /// [`Change::schema`] of one that is removed or undecided.
    pub accepted: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AcceptedFile {
    #[serde(default)]
    accept: Vec<String>,
}

impl Policy {
    /// Adds the breaks that a TOML file lists under `accept`.
    ///
    /// # Errors
    ///
    /// If it can't be read, or has another key.
    pub fn read_accepted(&mut self, file: impl AsRef<Path>) -> Result<(), Error> {
        self.accepted.extend(read_toml::<AcceptedFile>(file.as_ref()).map_err(Error)?.accept);
        Ok(())
    }

    /// The changes that are worth listing, and the accepted entries that nothing needed.
    pub(super) fn apply(&self, mut outcomes: Vec<Outcome>) -> (Vec<Change>, Vec<String>) {
        let counts = [self.direction != Direction::Forward, self.direction != Direction::Backward];
        let mut used = BTreeSet::new();
        let mut accepts = |id: String| {
            self.accepted.iter().find(|it| **it == id).map(|it| used.insert(it)).is_some()
        };

        // For each outcome, its own class in each direction.
        let classes = outcomes.iter_mut().map(|outcome| {
            let mut classes = [if outcome.has_grown { Class::Additive } else { Class::None }; 2];
            for (at, difference) in outcome.differences.iter_mut().enumerate() {
                difference
                    .examples
                    .iter_mut()
                    .for_each(|it| it.accepted = counts[at] && accepts(it.id()));
                let is_open = counts[at]
                    && (outcome.is_removed || !difference.undecided.is_empty())
                    && !accepts(name(&outcome.location));
                if is_open && outcome.is_removed
                    || counts[at] && difference.examples.iter().any(|it| !it.accepted)
                {
                    classes[at] = Class::Breaking;
                } else if is_open {
                    classes[at] = Class::Undecided;
                } else if outcome.is_removed
                    || !difference.examples.is_empty()
                    || !difference.undecided.is_empty()
                {
                    classes[at] = Class::Additive;
                }
            }
            classes
        });
        let classes: Vec<_> = classes.collect();

        // A file stands for its own definitions too, and for all that its root leads to.
        let inherited = |start: usize| {
            let file = &outcomes[start].location.file;
            let found = [0, 1].into_iter().flat_map(|side| {
                let mut pending: Vec<_> =
                    (0..outcomes.len()).filter(|at| outcomes[*at].location.file == *file).collect();
                let mut seen = BTreeSet::new();
                while let Some(at) = pending.pop() {
                    pending.extend(
                        seen.insert(at)
                            .then(|| &outcomes[at].differences[side].depends_on)
                            .into_iter()
                            .flatten(),
                    );
                }
                seen.into_iter().map(move |at| (at, side))
            });
            found
                .map(|(at, side)| (classes[at][side], at))
                .filter(|(class, _)| *class != Class::None)
                .collect::<BTreeSet<_>>()
        };
        let changes = outcomes.iter().enumerate().filter_map(|(at, outcome)| {
            let mut change = self.change(outcome, classes[at][0].max(classes[at][1]));
            let sources =
                if outcome.location.pointer.is_empty() { inherited(at) } else { BTreeSet::new() };
            change.class = sources.last().map_or(change.class, |(class, _)| *class);
            let elsewhere = sources.iter().filter(|(class, it)| {
                *class == change.class && outcomes[*it].location.file != outcome.location.file
            });
            change.notes.extend(
                elsewhere.map(|(_, it)| format!("through {}", name(&outcomes[*it].location))),
            );
            (outcome.is_edited || change.class != Class::None || !change.notes.is_empty())
                .then_some(change)
        });
        (changes.collect(), self.accepted.iter().filter(|it| !used.contains(it)).cloned().collect())
    }

    fn change(&self, outcome: &Outcome, class: Class) -> Change {
        let [lost, unreadable] = &outcome.differences;
        let mut notes = outcome.notes.clone();
        notes.extend(
            lost.undecided
                .iter()
                .map(|it| format!("can't tell whether every valid document still is: {it}")),
        );
        notes.extend(
            unreadable
                .undecided
                .iter()
                .map(|it| format!("old readers may refuse some new documents: {it}")),
        );
        notes.extend(
            outcome
                .changed
                .iter()
                .filter(|_| class == Class::Undecided)
                .map(|location| format!("changed: {location}")),
        );
        Change {
            schema: name(&outcome.location),
            class,
            notes,
            lost: lost.examples.clone(),
            unreadable: unreadable.examples.clone(),
        }
    }
}
