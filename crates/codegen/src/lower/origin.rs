//! The name that a type should get, and its priority in a clash.
//!
//! Many sets can lead to one type, and which comes first depends on the rest of the schema. So a
//! name comes from the type's *definer*, the one schema that is equivalent to it, wherever that was reached
//! from. Only a type that is merged from several schemas is named by where it is used.

use super::Lowering;
use super::hint::{Hint, Origin, Priority};
use super::set::{Key, Reduced, SchemaSet};
use crate::ir::series;
use crate::names;
use crate::schema::{Kinds, NodeId, Source};

impl Lowering<'_> {
    pub(super) fn origin_of_file(&self, source: &Source, root: NodeId) -> Origin {
        let model = self.model;
        Origin {
            title: Some(self.outline.name(root)),
            priority: Priority::File,
            fallback: names::pascal(source.name()),
            description: model.description(&[root]),
            location: model[root].location.clone(),
            definer: Some(root),
        }
    }

    /// For a type that no schema stands for by itself.
    pub(super) fn origin_of_helper(&self, hint: &Hint) -> Origin {
        let Hint { name, location, .. } = hint.clone();
        Origin {
            title: None,
            priority: Priority::Use,
            fallback: name,
            description: None,
            location,
            definer: None,
        }
    }

    pub(super) fn origin(
        &self,
        set: &SchemaSet,
        reduced: &Reduced,
        key: &Key,
        hint: &Hint,
    ) -> Origin {
        // The schemas that set this type apart: a variant's own, or those that narrow a first one.
        let distinctive: Vec<NodeId> = match &hint.shared {
            Some(shared) => {
                reduced.set.nodes.iter().filter(|it| !shared.contains(it)).copied().collect()
            }
            None if key.facts.is_empty() => set.nodes.iter().rev().copied().collect(),
            None => Vec::new(),
        };
        let model = self.model;
        let kind = series(key.kinds.each().into_iter().map(|(name, _)| name.to_owned()), "or");
        let Some((definer, kinds)) = self.definer(reduced, key) else {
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
                priority: Priority::Use,
                description: if is_bare {
                    Some(format!("A JSON {kind}."))
                } else {
                    model.description(&distinctive)
                },
                location: key.owner.map_or(&hint.location, |root| &model[root].location).clone(),
                definer: None,
            };
        };
        let whole = Hint::named(&self.outline.name(definer), &model[definer].location);
        // A schema that takes several JSON types is an enum, and this is one variant of it.
        let is_part = kinds.difference(Kinds::NULL) != key.kinds.difference(Kinds::NULL)
            && !self.outline.is_branch(definer);
        let priority = match &model[definer].label {
            _ if is_part => Priority::Use,
            Some(_) => Priority::Key,
            None => Priority::Definer,
        };
        Origin {
            title: Some(if is_part { whole.part(&kind).name } else { whole.name.clone() }),
            priority,
            fallback: if key.kinds.each().len() == 1 { whole.part(&kind).name } else { whole.name },
            description: model.description(&[definer]),
            location: whole.location,
            definer: Some(definer),
        }
    }

    /// The kinds of a schema by itself, if it has just the clauses of `key`.
    fn kinds_if_equivalent(&self, id: NodeId, key: &Key) -> Option<Kinds> {
        let alone =
            key.facts.is_empty().then(|| self.key(&self.reduce(&SchemaSet::of(vec![id]))))?;
        (alone.clauses == key.clauses).then_some(alone.kinds)
    }

    /// The innermost schema that is equivalent to `key`, a named one if there is one, and its kinds.
    fn definer(&self, reduced: &Reduced, key: &Key) -> Option<(NodeId, Kinds)> {
        let nodes = reduced.set.nodes.iter().rev().copied();
        let (named, others): (Vec<_>, Vec<_>) = nodes.partition(|id| self.outline.is_named(*id));
        let definer = |id: NodeId| self.kinds_if_equivalent(id, key).map(|kinds| (id, kinds));
        if key.clauses.is_empty() {
            return named.into_iter().filter_map(definer).find(|(_, kinds)| *kinds == key.kinds);
        }
        named.into_iter().chain(others).find_map(definer)
    }

    /// For a type that is no more than a set of JSON types: the definition that names it, or else the
    /// file in which all like it are one type.
    pub(super) fn owner_of_bare_kinds(
        &self,
        reduced: &Reduced,
        key: &Key,
        hint: &Hint,
    ) -> Option<NodeId> {
        let is_bare = key.clauses.is_empty() && key.facts.is_empty() && key.kinds != Kinds::ALL;
        if !is_bare || key.kinds.difference(Kinds::NULL).each().len() < 2 {
            return None;
        }
        let file = || {
            self.model
                .files
                .iter()
                .find(|(source, _)| source.file == hint.location.file)
                .map(|(_, root)| *root)
        };
        self.definer(reduced, key).map(|(definer, _)| definer).or_else(file)
    }
}
