//! The state of a translation, and what applies to one value.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde_json::Value;

use super::names::Names;
use crate::Options;
use crate::refusal::{Location, Refusal};
use crate::schema::{Clause, Interpreter, Keyword, Kinds, Model, NodeId, Role};

/// Everything that several schemas say about one value, without the `$ref`s and `allOf`s that join them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Merged {
    /// What their `type`s leave.
    pub(super) kinds: Kinds,
    pub(super) clauses: BTreeSet<Clause>,
}

impl Merged {
    pub(super) fn of(model: &Model, nodes: &[NodeId]) -> Self {
        Self { kinds: Kinds::ALL, clauses: BTreeSet::new() }.and(model, nodes)
    }

    pub(super) fn and(mut self, model: &Model, nodes: &[NodeId]) -> Self {
        for node in model.flatten(nodes) {
            self.kinds &= model[node].kinds();
            let keywords = model[node].keywords.keys().copied();
            let own = keywords
                .filter(|it| it.validates() && !it.is_conjunction() && *it != Keyword::Type);
            self.clauses.extend(own.map(|keyword| Clause { node, keyword }));
        }
        let kinds = self.kinds;
        self.clauses.retain(|it| asserted_kinds(it.keyword).intersects(kinds));
        self
    }

    /// The schemas that have `keyword`.
    pub(super) fn with(&self, keyword: Keyword) -> Vec<NodeId> {
        self.clauses.iter().filter(|it| it.keyword == keyword).map(|it| it.node).collect()
    }

    /// As [`Self::with`], for a keyword that the types will enforce. Those that stay are reported.
    pub(super) fn take(&mut self, keyword: Keyword) -> Vec<NodeId> {
        let nodes = self.with(keyword);
        self.clauses.retain(|it| it.keyword != keyword);
        nodes
    }
}

/// The JSON types that a keyword says something about.
pub(super) fn asserted_kinds(keyword: Keyword) -> Kinds {
    if let Role::Asserts(kinds) = keyword.role() { kinds } else { Kinds::ALL }
}

pub(super) struct Translator<'a> {
    pub(super) model: &'a Model,
    pub(super) options: &'a Options,
    /// A warning for each `x-rust-type` that is not to be used.
    pub(super) unused: &'a [Refusal],
    pub(super) interpreter: Interpreter<'a>,
    pub(super) names: Names,
    /// The schemas that are types of their own, by the model's account.
    pub(super) named: IndexMap<NodeId, (String, Merged)>,
    /// What is being translated, with the name that it gets if it turns out to contain itself.
    pub(super) open: HashMap<Merged, Option<String>>,
    /// The result so far: each name, with the schema that it comes from and its translation.
    pub(super) definitions: IndexMap<String, (Location, Value)>,
    /// The keywords that the types don't enforce.
    pub(super) unenforced: BTreeSet<Location>,
    /// How many schemas have been written.
    pub(super) written: usize,
}

impl Translator<'_> {
    pub(super) fn report(&mut self, Clause { node, keyword }: Clause) {
        self.unenforced.insert(self.model[node].location.join(keyword));
    }

    /// The arguments of `keyword` in `nodes` that are numbers.
    pub(super) fn numbers(&self, nodes: &[NodeId], keyword: Keyword) -> Vec<f64> {
        nodes.iter().filter_map(|it| self.model[*it].data(keyword)?.as_f64()).collect()
    }

    /// The same for a length or a count. typify holds those in 32 bits.
    pub(super) fn counts(
        &self,
        nodes: &[NodeId],
        keyword: Keyword,
    ) -> impl Iterator<Item = u32> + use<> {
        self.numbers(nodes, keyword).into_iter().map(|it| it as u32)
    }
}
