//! What can be told of a schema without a value.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde_json::Value;

use super::{Keyword, Kinds, Model, NodeId, Role};
use crate::refusal::Place;

impl Model {
    pub(crate) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// `nodes`, and every schema that they pull in through `$ref` and `allOf`.
    pub(crate) fn flatten(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        self.reach(nodes, Keyword::is_conjunction)
    }

    /// `nodes`, and whatever the keywords that `follow` picks lead to, depth first.
    pub(crate) fn reach(&self, nodes: &[NodeId], follow: impl Fn(Keyword) -> bool) -> Vec<NodeId> {
        let mut found = IndexSet::new();
        let mut pending: Vec<_> = nodes.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                let keywords = self[id].keywords.keys().filter(|keyword| follow(**keyword));
                pending.extend(keywords.flat_map(|keyword| self[id].schemas(*keyword)).rev());
            }
        }
        found.into_iter().collect()
    }

    /// Whether it plainly accepts everything.
    pub(crate) fn is_trivial(&self, id: NodeId) -> bool {
        !self[id].refuses_all && !self[id].keywords.keys().any(|keyword| keyword.validates())
    }

    /// The types that a valid value can have. It may name too many, never too few.
    pub(crate) fn possible_kinds(&self, id: NodeId) -> Kinds {
        let mut kinds = Kinds::ALL;
        for part in self.flatten(&[id]) {
            let node = &self[part];
            kinds = kinds & node.kinds();
            for values in
                [Keyword::Enum, Keyword::Const].into_iter().filter_map(|it| node.listed(it))
            {
                kinds = kinds & values.iter().map(Kinds::of).collect();
            }
            for keyword in [Keyword::AnyOf, Keyword::OneOf].into_iter().filter(|it| node.has(*it)) {
                let branches = node.schemas(keyword).into_iter();
                kinds = kinds & branches.map(|branch| self.possible_kinds(branch)).collect();
            }
        }
        kinds
    }

    /// A list that holds every valid value, if the schema spells them out.
    pub(crate) fn possible_values(&self, id: NodeId) -> Option<Vec<Value>> {
        let of_branches = |branches: Vec<NodeId>| {
            let lists = branches.iter().map(|branch| self.possible_values(*branch));
            lists.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()).map(|it| it.concat())
        };
        let values = self.flatten(&[id]).into_iter().find_map(|part| {
            let node = &self[part];
            let listed = node.listed(Keyword::Const).or(node.listed(Keyword::Enum));
            (listed.map(<[Value]>::to_vec))
                .or_else(|| (node.kinds() == Kinds::NULL).then(|| vec![Value::Null]))
                .or_else(|| of_branches(node.schemas(Keyword::OneOf)))
                .or_else(|| of_branches(node.schemas(Keyword::AnyOf)))
        })?;
        Some(values.into_iter().collect::<IndexSet<_>>().into_iter().collect())
    }

    /// Every keyword that has a say in the verdict of `id`, with its argument if that is data.
    pub(crate) fn assertions(&self, id: NodeId) -> BTreeMap<Place, Option<&Value>> {
        let counts = |keyword: Keyword| keyword.validates() || keyword.role() == Role::Supports;
        let nodes = self.reach(&[id], counts).into_iter().map(|id| &self[id]);
        let keywords =
            nodes.flat_map(|node| node.keywords.keys().map(move |keyword| (node, *keyword)));
        let keywords = keywords.filter(|(_, keyword)| counts(*keyword));
        keywords.map(|(node, keyword)| (node.place.join(keyword), node.data(keyword))).collect()
    }

    /// The first description among `nodes` and what they refer to.
    pub(crate) fn description(&self, nodes: &[NodeId]) -> Option<String> {
        let mut parts = self.reach(nodes, |keyword| keyword == Keyword::Ref).into_iter();
        parts.find_map(|part| self[part].text(Keyword::Description)).map(str::to_owned)
    }
}
