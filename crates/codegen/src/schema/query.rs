//! What can be told of a schema without a value.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::{Keyword, Kinds, Model, NodeId};

impl Model {
    pub(crate) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// Whether it has a label only so that a parameter or a body has a type.
    pub(crate) fn is_of_operation(&self, id: NodeId) -> bool {
        self.of_operations.contains(&id)
    }

    /// Whether the file is an OpenAPI document, or holds parts of one. Its root is then no schema.
    pub(crate) fn is_openapi(&self, file: &str) -> bool {
        self.documents.contains(file)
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

    /// The schemas that have a key in `$defs` or the like, without the copies of dynamic references.
    pub(crate) fn definitions(&self) -> Vec<NodeId> {
        let mut locations = HashSet::new();
        self.ids()
            .filter(|id| self[*id].label.is_some() && locations.insert(&self[*id].location))
            .collect()
    }

    /// The `$defs` that no file's root leads to, which were written to be used directly.
    pub(crate) fn unused_definitions(&self) -> Vec<NodeId> {
        let files: Vec<NodeId> = self.files.iter().map(|(_, node)| *node).collect();
        let used = self.reach(&files, |it| !matches!(it, Keyword::Defs | Keyword::Definitions));
        let used: HashSet<_> = used.into_iter().map(|id| &self[id].location).collect();
        self.definitions().into_iter().filter(|id| !used.contains(&self[*id].location)).collect()
    }

    /// Whether it plainly accepts everything.
    pub(crate) fn is_trivial(&self, id: NodeId) -> bool {
        !self[id].refuses_all && !self[id].keywords.keys().any(|keyword| keyword.validates())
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

    /// The argument of an annotation on the first of `nodes`, or of what they refer to, that has it.
    pub(crate) fn annotation(&self, nodes: &[NodeId], keyword: Keyword) -> Option<&Value> {
        let mut parts = self.reach(nodes, |keyword| keyword == Keyword::Ref).into_iter();
        parts.find_map(|part| self[part].data(keyword))
    }

    pub(crate) fn is_deprecated(&self, nodes: &[NodeId]) -> bool {
        self.annotation(nodes, Keyword::Deprecated) == Some(&Value::Bool(true))
    }

    /// The first description among `nodes` and what they refer to.
    pub(crate) fn description(&self, nodes: &[NodeId]) -> Option<String> {
        self.annotation(nodes, Keyword::Description)?.as_str().map(str::to_owned)
    }
}
