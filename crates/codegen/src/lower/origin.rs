//! The name that a type asks for, and how strong its claim to it is.
//!
//! Many goals can lead to one type, and which comes first depends on the rest of the schema. So in API 2 a
//! name comes from the type's *home*, the schema that says all that it does, wherever that was reached
//! from. Only a type that is merged from several schemas is named by where it is used.

use super::Lowering;
use super::goal::{Goal, Key, Settled};
use crate::ir::series;
use crate::refusal::Place;
use crate::schema::{Keyword, Kinds, NodeId, Source};
use crate::{Api, names};

/// Where a goal is met, for naming a type whose schema has no title.
#[derive(Clone)]
pub(super) struct Hint {
    name: String,
    place: Place,
    /// For a variant, the schemas that it shares with the other variants.
    shared: Option<Vec<NodeId>>,
}

impl Hint {
    pub(super) fn named(name: &str, place: &Place) -> Self {
        Self { name: names::pascal(name), place: place.clone(), shared: None }
    }

    pub(super) fn root(origin: &Origin) -> Self {
        Self::named(origin.title.as_ref().unwrap_or(&origin.fallback), &origin.place)
    }

    /// The hint from which those of a type's parts are derived.
    pub(super) fn inside(&self, origin: &Origin) -> Self {
        Self::named(origin.title.as_ref().unwrap_or(&self.name), &origin.place)
    }

    pub(super) fn part(&self, word: &str) -> Self {
        let name = format!("{}{}", self.name.trim_end_matches('_'), names::pascal(word));
        Self::named(name.trim_end_matches('_'), &self.place)
    }

    pub(super) fn variant(&self, word: &str, union: &Settled) -> Self {
        self.part(word).within(union)
    }

    pub(super) fn within(&self, union: &Settled) -> Self {
        Self { shared: Some(union.goal.nodes.clone()), ..self.clone() }
    }
}

/// Of several types that ask for one name, the last in this order gets it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    /// It is named after its use, and has this many clauses.
    Use(usize),
    /// It is named after its home.
    Home,
    /// It is what a key in `$defs` stands for.
    Key,
    File,
}

/// What the schemas say about a type, other than its shape.
pub(super) struct Origin {
    pub(super) title: Option<String>,
    pub(super) claim: Claim,
    /// Its name if the title is taken.
    pub(super) fallback: String,
    pub(super) description: Option<String>,
    pub(super) place: Place,
    pub(super) home: Option<NodeId>,
}

impl Lowering<'_> {
    pub(super) fn origin_of_file(&self, source: &Source, root: NodeId) -> Origin {
        let model = self.model;
        let title = match self.api {
            Api::V1 => model[root].text(Keyword::Title).map(names::pascal),
            Api::V2 => Some(self.outline.name(root)),
        };
        Origin {
            title,
            claim: if self.api == Api::V1 { Claim::Home } else { Claim::File },
            fallback: names::pascal(source.name()),
            description: model.description(&[root]),
            place: model[root].place.clone(),
            home: Some(root),
        }
    }

    /// For a type that no schema stands for by itself.
    pub(super) fn origin_of_helper(&self, hint: &Hint) -> Origin {
        let Hint { name, place, .. } = hint.clone();
        Origin {
            title: None,
            claim: Claim::Use(0),
            fallback: name,
            description: None,
            place,
            home: None,
        }
    }

    pub(super) fn origin(&self, goal: &Goal, settled: &Settled, key: &Key, hint: &Hint) -> Origin {
        // The schemas that set this type apart: a variant's own, or those that narrow a first one.
        let distinctive: Vec<NodeId> = match &hint.shared {
            Some(shared) => {
                settled.goal.nodes.iter().filter(|it| !shared.contains(it)).copied().collect()
            }
            None if key.facts.is_empty() => goal.nodes.iter().rev().copied().collect(),
            None => Vec::new(),
        };
        match self.api {
            Api::V1 => self.origin_by_title(settled, key, hint, &distinctive),
            Api::V2 => self.origin_by_home(settled, key, hint, &distinctive),
        }
    }

    /// The kinds of a schema by itself, if it has just the clauses of `key`.
    fn says_all(&self, id: NodeId, key: &Key) -> Option<Kinds> {
        let alone = key.facts.is_empty().then(|| self.key(&self.settle(&Goal::of(vec![id]))))?;
        (alone.clauses == key.clauses).then_some(alone.kinds)
    }

    fn origin_by_title(
        &self,
        settled: &Settled,
        key: &Key,
        hint: &Hint,
        distinctive: &[NodeId],
    ) -> Origin {
        let model = self.model;
        let is_named =
            |id: &NodeId| model[*id].name().is_some() || model[*id].place.pointer.is_empty();
        let says_all = |id: &NodeId| {
            self.says_all(*id, key)
                .is_some_and(|kinds| kinds == key.kinds || !key.clauses.is_empty())
        };
        let owner = settled.goal.nodes.iter().rev().copied().filter(is_named).find(says_all);
        let namer = owner.or_else(|| distinctive.iter().copied().find(is_named));
        let defining = namer.or(key.clauses.first().map(|clause| clause.node));
        Origin {
            title: namer.and_then(|id| model[id].name()).map(names::pascal),
            claim: if owner.is_some() { Claim::Home } else { Claim::Use(key.clauses.len()) },
            fallback: hint.name.clone(),
            description: model.description(&[namer.as_slice(), distinctive].concat()),
            place: defining.map_or(&hint.place, |id| &model[id].place).clone(),
            home: owner.or_else(|| settled.goal.nodes.iter().rev().copied().find(says_all)),
        }
    }

    fn origin_by_home(
        &self,
        settled: &Settled,
        key: &Key,
        hint: &Hint,
        distinctive: &[NodeId],
    ) -> Origin {
        let model = self.model;
        let kind = series(key.kinds.each().into_iter().map(|(name, _)| name.to_owned()), "or");
        let Some((home, kinds)) = self.home(settled, key) else {
            let is_bare = key.owner.is_some();
            let title = distinctive
                .iter()
                .filter(|_| hint.shared.is_some())
                .find_map(|it| self.outline.type_name(*it));
            let title = if is_bare {
                names::pascal(&kind)
            } else {
                title.unwrap_or_else(|| hint.name.clone())
            };
            return Origin {
                fallback: if is_bare { title.clone() } else { hint.name.clone() },
                title: Some(title),
                claim: Claim::Use(0),
                description: if is_bare {
                    Some(format!("A JSON {kind}."))
                } else {
                    model.description(distinctive)
                },
                place: key.owner.map_or(&hint.place, |root| &model[root].place).clone(),
                home: None,
            };
        };
        let whole = Hint::named(&self.outline.name(home), &model[home].place);
        // A schema that takes several JSON types is an enum, and this is one variant of it.
        let is_part = kinds.without(Kinds::NULL) != key.kinds.without(Kinds::NULL)
            && !self.outline.is_branch(home);
        let claim = match &model[home].label {
            _ if is_part => Claim::Use(0),
            Some(_) => Claim::Key,
            None => Claim::Home,
        };
        Origin {
            title: Some(if is_part { whole.part(&kind).name } else { whole.name.clone() }),
            claim,
            fallback: if key.kinds.each().len() == 1 { whole.part(&kind).name } else { whole.name },
            description: model.description(&[home]),
            place: whole.place,
            home: Some(home),
        }
    }

    /// The innermost schema that says all that `key` does, a named one if there is one, and its kinds.
    fn home(&self, settled: &Settled, key: &Key) -> Option<(NodeId, Kinds)> {
        let nodes = settled.goal.nodes.iter().rev().copied();
        let (named, others): (Vec<_>, Vec<_>) = nodes.partition(|id| self.outline.is_named(*id));
        let home = |id: NodeId| self.says_all(id, key).map(|kinds| (id, kinds));
        if key.clauses.is_empty() {
            return named.into_iter().filter_map(home).find(|(_, kinds)| *kinds == key.kinds);
        }
        named.into_iter().chain(others).find_map(home)
    }

    /// For a type that is no more than a set of JSON types: the definition that names it, or else the
    /// file in which all like it are one type.
    pub(super) fn owner_of_bare_kinds(
        &self,
        settled: &Settled,
        key: &Key,
        hint: &Hint,
    ) -> Option<NodeId> {
        let is_bare = key.clauses.is_empty() && key.facts.is_empty() && key.kinds != Kinds::ALL;
        if self.api == Api::V1 || !is_bare || key.kinds.without(Kinds::NULL).each().len() < 2 {
            return None;
        }
        let file = || {
            self.model
                .files
                .iter()
                .find(|(source, _)| source.file == hint.place.file)
                .map(|(_, root)| *root)
        };
        self.home(settled, key).map(|(home, _)| home).or_else(file)
    }
}
