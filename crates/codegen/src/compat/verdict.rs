//! Applies a policy to the outcomes, and gathers them into a report.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::outcome::{Addition, Loss, Outcome, Place, Witness};
use super::policy::{Policy, Usage};
use super::report::{
    Change, Class, Example, Finding, Level, Novelty, Position, Report, abridged, short_name,
};
use super::sentence::Sentence;
use crate::Location;
use crate::schema::{Lines, Model};

/// A report in the making. A definition may come by more than once: in requests, and in responses.
pub(super) struct Verdicts<'a> {
    policy: &'a Policy,
    /// The accepted entries that were needed.
    used: HashSet<&'a str>,
    changes: IndexMap<String, (Location, Change)>,
    /// By what makes two the same.
    findings: IndexMap<(Option<String>, Sentence), (Finding, Place)>,
    additions: IndexSet<Addition>,
}

impl<'a> Verdicts<'a> {
    pub(super) fn new(policy: &'a Policy) -> Self {
        let (used, changes, findings, additions) = Default::default();
        Self { policy, used, changes, findings, additions }
    }

    pub(super) fn add(&mut self, outcomes: &[Outcome], usage: Usage) {
        let counts = self.policy.counts(usage);
        let classes: Vec<_> = outcomes.iter().map(|it| self.judge(it, counts)).collect();
        for outcome in outcomes.iter().filter(|it| it.location.pointer.is_empty()) {
            let sources = inherited(outcomes, &classes, &outcome.location.file);
            let change = self.change(outcome);
            for (class, at) in sources.into_iter().rev() {
                if class > change.class {
                    change.class = class;
                    change.through.clear();
                }
                let source = &outcomes[at];
                if class == change.class && source.location.file != outcome.location.file {
                    push_new(&mut change.through, source.name.clone());
                }
            }
        }
    }

    /// Files what an outcome has to say, and returns its own class in each direction.
    fn judge(&mut self, outcome: &Outcome, counts: [bool; 2]) -> [Class; 2] {
        let mut common = Class::None;
        for addition in &outcome.additions {
            common = Class::Additive;
            push_new(&mut self.change(outcome).notes, addition.to_string());
            self.additions.insert(addition.clone());
        }
        for (remark, place) in &outcome.remarks {
            self.state(outcome, Level::Note, None, remark.clone(), Vec::new(), place);
        }
        for obstacle in &outcome.obstacles {
            common = common.max(self.undecided(outcome, obstacle.clone()));
        }
        // For each example that a loss stands for, whether that is accepted.
        let mut covered = BTreeMap::new();
        for loss in &outcome.losses {
            let class = self.loss(outcome, loss);
            covered.extend(loss.covers.iter().map(|id| (id, class == Class::Additive)));
            common = common.max(class);
        }
        let classes = [0, 1].map(|side| {
            let (difference, mut class) = (&outcome.differences[side], common);
            for witness in &difference.witnesses {
                let mut example = witness.example.clone();
                let is_covered = covered.get(&example.id()).copied();
                example.accepted = counts[side]
                    && is_covered.unwrap_or_else(|| self.accepts_example(outcome, &example));
                let is_break = counts[side] && !example.accepted;
                class = class.max(if is_break { Class::Breaking } else { Class::Additive });
                if is_covered.is_none() && counts[side] {
                    self.example(outcome, side, &example, witness);
                } else if is_covered.is_none() {
                    self.harmless(outcome, side, &witness.values);
                }
                let change = self.change(outcome);
                let examples = if side == 0 { &mut change.lost } else { &mut change.unreadable };
                match examples.iter_mut().find(|it| it.id() == example.id()) {
                    Some(known) => known.accepted |= example.accepted,
                    None => examples.push(example),
                }
            }
            for loss in difference.losses.iter().filter(|_| counts[side]) {
                class = class.max(self.loss(outcome, loss));
            }
            for reason in &difference.undecided {
                let template = [
                    "can't tell whether every valid document still is: {}",
                    "old readers may refuse some new documents: {}",
                ][side];
                let message = Sentence::new(template, &[reason]);
                if counts[side] {
                    class = class.max(self.undecided(outcome, message));
                } else {
                    class = class.max(Class::Additive);
                    push_new(&mut self.change(outcome).notes, message.to_string());
                    self.harmless(outcome, side, &[]);
                }
            }
            class
        });
        let class = classes[0].max(classes[1]);
        if class != Class::None || outcome.is_edited {
            let change = self.change(outcome);
            change.class = change.class.max(class);
            change.is_edited |= outcome.is_edited;
        }
        classes
    }

    fn accepts(&mut self, id: &str) -> bool {
        let entry = self.policy.accepted.iter().find(|it| *it == id);
        entry.map(|it| self.used.insert(it)).is_some()
    }

    /// To accept that a schema is gone is to accept whatever its successor has changed.
    fn accepts_for(&mut self, outcome: &Outcome, id: &str) -> bool {
        self.accepts(id) || outcome.former_name.as_ref().is_some_and(|it| self.accepts(it))
    }

    fn accepts_example(&mut self, outcome: &Outcome, example: &Example) -> bool {
        // Stored files have a change of `multipleOf` as an undecided schema, by the schema's name.
        let is_step = example.location.pointer.ends_with("/multipleOf");
        self.accepts_for(outcome, &example.id()) || is_step && self.accepts(&outcome.name)
    }

    fn loss(&mut self, outcome: &Outcome, loss: &Loss) -> Class {
        let ids = [&loss.id].into_iter().chain(&loss.covers).chain(&loss.follows_from);
        let is_accepted = ids.filter(|id| self.accepts_for(outcome, id)).count() > 0;
        let document =
            loss.document.iter().map(|it| Sentence::new("document: {}", &[&abridged(it)]));
        let level = if is_accepted { Level::Accepted } else { Level::Breaking };
        let (id, message) = (Some(loss.id.clone()), loss.message.clone());
        self.state(outcome, level, id, message, document.collect(), &loss.place);
        if is_accepted { Class::Additive } else { Class::Breaking }
    }

    fn undecided(&mut self, outcome: &Outcome, message: Sentence) -> Class {
        let is_accepted = self.accepts_for(outcome, &outcome.name);
        let level = if is_accepted { Level::Accepted } else { Level::Undecided };
        let is_first = !self.findings.keys().any(|(id, _)| id.as_ref() == Some(&outcome.name));
        let changed = outcome.changed.iter().filter(|_| is_first && !is_accepted);
        let details = changed.map(|it| Sentence::new("changed: {}", &[it])).collect();
        self.state(outcome, level, Some(outcome.name.clone()), message, details, &outcome.place);
        if is_accepted { Class::Additive } else { Class::Undecided }
    }

    fn example(&mut self, outcome: &Outcome, side: usize, example: &Example, witness: &Witness) {
        let (template, lead) = [
            ("a document that was valid is now refused: {}", "was valid, and is now refused by"),
            ("old readers refuse a new document: {}", "old readers will refuse new documents, by"),
        ][side];
        let mut details = vec![example.evidence()];
        if witness.values.len() > 1 {
            let values = abridged(&witness.values.clone().into());
            details.push(Sentence::new("refused values: {}", &[&values]));
        }
        let level = if example.accepted { Level::Accepted } else { Level::Breaking };
        let message = Sentence::new(template, &[&example.refusal()]);
        let finding = self.finding(outcome, level, Some(example.id()), message, &witness.place);
        (finding.refusal, finding.details) = (Some((lead, example.refusal())), details);
    }

    /// Sums up a difference in the direction that does not count.
    fn harmless(&mut self, outcome: &Outcome, side: usize, values: &[serde_json::Value]) {
        let name = short_name(&outcome.name);
        let values = values.iter().filter(|_| side == 1);
        self.additions.extend(values.map(|it| Addition::new(Novelty::Value, abridged(it), &name)));
        self.additions.insert(Addition::new([Novelty::Narrower, Novelty::Wider][side], name, ""));
    }

    /// Files a finding that has no example, and puts its words among the notes of its schema.
    fn state(
        &mut self,
        outcome: &Outcome,
        level: Level,
        id: Option<String>,
        message: Sentence,
        details: Vec<Sentence>,
        place: &Place,
    ) {
        for note in [&message].into_iter().chain(&details) {
            push_new(&mut self.change(outcome).notes, note.to_string());
        }
        let finding = self.finding(outcome, level, id, message, place);
        details.into_iter().for_each(|it| push_new(&mut finding.details, it));
    }

    fn finding(
        &mut self,
        outcome: &Outcome,
        level: Level,
        id: Option<String>,
        message: Sentence,
        place: &Place,
    ) -> &mut Finding {
        let (finding, _) =
            self.findings.entry((id.clone(), message.clone())).or_insert_with(|| {
                let (position, base_position, operations, refusal, details) = Default::default();
                let schema = outcome.name.clone();
                let finding = Finding {
                    level,
                    schema,
                    id,
                    message,
                    position,
                    base_position,
                    operations,
                    refusal,
                    details,
                };
                (finding, place.clone())
            });
        finding.level = finding.level.min(level);
        outcome.uses.iter().for_each(|it| push_new(&mut finding.operations, it.clone()));
        finding
    }

    fn change(&mut self, outcome: &Outcome) -> &mut Change {
        let entry = self.changes.entry(outcome.name.clone()).or_insert_with(|| {
            let change = Change {
                schema: outcome.name.clone(),
                class: Class::None,
                notes: Vec::new(),
                lost: Vec::new(),
                unreadable: Vec::new(),
                through: Vec::new(),
                is_file: outcome.location.pointer.is_empty(),
                is_edited: false,
            };
            (outcome.location.clone(), change)
        });
        &mut entry.1
    }

    /// `models` are the old and the new version, as they were written.
    pub(super) fn finish(mut self, models: [&Model; 2], api: Vec<String>) -> Report {
        self.changes.sort_by(|_, a, _, b| a.0.cmp(&b.0));
        let lines = models.map(Lines::new);
        let position = |side: usize, location: Option<Location>| {
            let line = lines[side].of(location.as_ref()?).unwrap_or(1);
            Some(Position { file: location?.file, line })
        };
        let findings = self.findings.into_values().map(|(finding, Place { now, before })| {
            Finding { position: position(1, now), base_position: position(0, before), ..finding }
        });
        let mut findings: Vec<_> = findings.collect();
        findings.sort_by_cached_key(|it| {
            (it.level, self.changes.get_index_of(&it.schema), it.position.clone())
        });

        let changes = self.changes.into_values().filter_map(|(_, mut change)| {
            change.through.sort();
            change.notes.extend(change.through.iter().map(|it| format!("through {it}")));
            (change.is_edited || change.class != Class::None || !change.notes.is_empty())
                .then_some(change)
        });
        let changes: Vec<_> = changes.collect();
        let mut additions = BTreeMap::<_, IndexMap<_, IndexSet<_>>>::new();
        for Addition { kind, name, owner } in self.additions {
            additions.entry(kind).or_default().entry(owner).or_default().insert(name);
        }
        let unused = self.policy.accepted.iter().filter(|it| !self.used.contains(it.as_str()));
        Report {
            class: changes.iter().map(|change| change.class).max().unwrap_or(Class::None),
            direction: self.policy.direction,
            changes,
            api,
            unused: unused.cloned().collect(),
            findings,
            additions,
        }
    }
}

/// A file stands for its own definitions too, and for all that they lead to. Returns each of those that
/// has changed, with its class.
fn inherited(outcomes: &[Outcome], classes: &[[Class; 2]], file: &str) -> BTreeSet<(Class, usize)> {
    let found = [0, 1].into_iter().flat_map(|side| {
        let own = (0..outcomes.len()).filter(|at| outcomes[*at].location.file == file);
        Outcome::closure(outcomes, own, side).into_iter().map(move |at| (classes[at][side], at))
    });
    found.filter(|(class, _)| *class != Class::None).collect()
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
