//! Which types are kept, and what each is called.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::goal::{Goal, Key, Settled};
use super::{Draft, Lowering};
use crate::ir::{DefId, Definition, Program, Root, Shape};
use crate::names::{self, RUNTIME_EXPORTS, Scope};
use crate::refusal::Place;
use crate::schema::{Keyword, Model, NodeId, Source};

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

/// What the schemas say about a type, other than its shape.
pub(super) struct Origin {
    pub(super) title: Option<String>,
    /// Of several types that one title fits, the one with the strongest claim gets it: the type of
    /// just the titled schema, else the one that is narrowed most.
    pub(super) claim: usize,
    fallback: String,
    description: Option<String>,
    pub(super) place: Place,
}

impl Origin {
    pub(super) fn of_file(model: &Model, source: &Source, root: NodeId) -> Self {
        Self {
            title: model[root].text(Keyword::Title).map(names::pascal),
            claim: usize::MAX,
            fallback: names::pascal(source.name()),
            description: model.description(&[root]),
            place: model[root].place.clone(),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn origin(&self, goal: &Goal, settled: &Settled, key: &Key, hint: &Hint) -> Origin {
        let model = self.model;
        let is_root = |id: NodeId| model[id].place.pointer.is_empty();
        let is_named = |id: &NodeId| model[*id].name().is_some() || is_root(*id);
        // The schemas that set this type apart: a variant's own, or those that narrow a first one.
        let distinctive: Vec<NodeId> = match &hint.shared {
            Some(shared) => {
                settled.goal.nodes.iter().filter(|it| !shared.contains(it)).copied().collect()
            }
            None if key.facts.is_empty() => goal.nodes.iter().rev().copied().collect(),
            None => Vec::new(),
        };
        let says_all = |id: &NodeId| {
            let alone = self.key(&self.settle(&Goal::of(vec![*id])));
            let same_kinds = alone.kinds == key.kinds || !key.clauses.is_empty();
            key.facts.is_empty() && alone.clauses == key.clauses && same_kinds
        };
        let owner = settled.goal.nodes.iter().rev().copied().filter(is_named).find(says_all);
        let namer = owner.or_else(|| distinctive.iter().copied().find(is_named));
        let defining = namer.or(key.clauses.first().map(|clause| clause.node));
        Origin {
            title: namer.and_then(|id| model[id].name()).map(names::pascal),
            claim: if owner.is_some() { usize::MAX } else { key.clauses.len() },
            fallback: hint.name.clone(),
            description: model.description(&[namer.as_slice(), &distinctive].concat()),
            place: defining.map_or(&hint.place, |id| &model[id].place).clone(),
        }
    }
}

/// Keeps the types that `roots` and `others` need, and names them.
pub(super) fn finish(
    model: &Model,
    mut drafts: Vec<Draft>,
    roots: &[DefId],
    others: &[DefId],
) -> Program {
    let public = reachable(&drafts, &[roots, others].concat(), false);
    let kept = reachable(&drafts, &public.iter().copied().collect::<Vec<_>>(), true);

    // Titles go first, those of files before all, so that a made-up name never displaces one.
    let mut scope = Scope::default();
    let mut names = BTreeMap::new();
    let mut grant_titles = |ids: &mut dyn Iterator<Item = &DefId>, scope: &mut Scope| {
        for id in ids {
            let title = drafts[id.0].origin.title.as_ref().filter(|_| !names.contains_key(id));
            if let Some(title) = title.filter(|title| scope.try_claim(title)) {
                names.insert(*id, title.clone());
            }
        }
    };
    grant_titles(&mut roots.iter(), &mut scope);
    for name in RUNTIME_EXPORTS {
        scope.try_claim(name);
    }
    let mut claimants: Vec<_> = public.iter().collect();
    claimants.sort_by_key(|id| Reverse(drafts[id.0].origin.claim));
    grant_titles(&mut claimants.into_iter(), &mut scope);

    let mut definitions = BTreeMap::new();
    for id in roots.iter().chain(&kept) {
        let Draft { origin, shape, .. } = &mut drafts[id.0];
        let Some(shape) = shape.take() else { continue };
        let definition = Definition {
            name: names.remove(id).unwrap_or_else(|| scope.claim(origin.fallback.clone())),
            description: origin.description.take(),
            place: origin.place.clone(),
            shape,
            hidden: !public.contains(id),
        };
        definitions.insert(*id, definition);
    }

    let mut modules =
        Scope::reserving(&["rt", "all", "schemas", "json_schemas", "std", "serde", "serde_json"]);
    let roots = model.files.iter().zip(roots).map(|((source, _), id)| Root {
        source: source.clone(),
        module: modules.claim(names::module(source.name())),
        id: *id,
    });
    Program { definitions, roots: roots.collect() }
}

/// The types that `start` leads to, depth first, so that the order follows the schemas' own.
fn reachable(drafts: &[Draft], start: &[DefId], through_rules: bool) -> IndexSet<DefId> {
    let mut found = IndexSet::new();
    let mut pending: Vec<_> = start.iter().rev().copied().collect();
    while let Some(id) = pending.pop() {
        let Some(shape) = drafts[id.0].shape.as_ref().filter(|_| found.insert(id)) else {
            continue;
        };
        let targets = shape.checks().filter_map(|check| check.target()).filter(|_| through_rules);
        let types: Vec<_> = shape.parts().into_iter().chain(targets).collect();
        pending.extend(types.iter().rev().filter_map(|ty| ty.definition()));
        if let Shape::Tagged(tagged) = shape {
            pending.extend(tagged.tag_type);
        }
    }
    found
}
