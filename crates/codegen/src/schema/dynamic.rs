//! Turns dynamic references into ordinary ones, as a compiler does with generics.
//!
//! A `$dynamicRef` leads to the outermost resource, on the way to it, that has its anchor. So a schema
//! is copied once for each set of such anchors that it can be reached with:
//!
//! ```text
//! list:     { items: { $dynamicRef: "#T" } }          names  ──▶ list  (items ──▶ string)
//! names:    { $ref: list, $defs: { T: string } }      counts ──▶ list' (items ──▶ integer)
//! counts:   { $ref: list, $defs: { T: integer } }
//! ```

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Keyword, Model, Node, NodeId};
use crate::refusal::Refusal;

const MAX_COPIES: usize = 100_000;

/// For each anchor that has been met, the outermost schema that has it.
type Bindings<'a> = BTreeMap<&'a str, NodeId>;

struct Copier<'a> {
    /// As they were loaded.
    written: &'a [Node],
    /// By `NodeId`, the resource that each belongs to.
    resources: &'a [NodeId],
    /// The anchors that are looked for, by their resource.
    anchors: HashMap<NodeId, Vec<(&'a str, NodeId)>>,
    nodes: Vec<Node>,
    copies: HashMap<(NodeId, Bindings<'a>), NodeId>,
    /// The first copy of a node is the node itself.
    used: HashSet<NodeId>,
}

impl Model {
    pub(super) fn resolve_dynamic_references(
        &mut self,
        resources: &[NodeId],
    ) -> Result<(), Refusal> {
        let wanted: HashSet<_> =
            self.nodes.iter().filter_map(|node| node.dynamic_anchor.as_deref()).collect();
        let mut holders = HashMap::<_, Vec<_>>::new();
        for id in self.ids() {
            if let Some(name) =
                self[id].text(Keyword::DynamicAnchor).filter(|name| wanted.contains(name))
            {
                holders.entry(name).or_default().push(id);
            }
        }
        // An anchor that only one schema has is where its references lead already.
        let mut anchors = HashMap::<_, Vec<_>>::new();
        for (name, ids) in holders.into_iter().filter(|(_, ids)| ids.len() > 1) {
            ids.into_iter()
                .for_each(|id| anchors.entry(resources[id.0]).or_default().push((name, id)));
        }
        if anchors.is_empty() {
            return Ok(());
        }
        let (nodes, copies, used) = (self.nodes.clone(), HashMap::new(), HashSet::new());
        let mut copier = Copier { written: &self.nodes, resources, anchors, nodes, copies, used };
        // A root has to stay itself, so none may be used up as the first copy from another.
        for (_, root) in &self.files {
            copier.used.insert(*root);
            copier.copies.insert((*root, copier.entering(*root, &Bindings::new())), *root);
        }
        for (_, root) in &self.files {
            copier.fill(*root, *root, &copier.entering(*root, &Bindings::new()))?;
        }
        for id in self.ids().filter(|id| self[*id].label.is_some()) {
            if !copier.used.contains(&id) {
                copier.copy(id, &Bindings::new())?;
            }
        }
        self.nodes = copier.nodes;
        Ok(())
    }
}

impl<'a> Copier<'a> {
    fn entering(&self, id: NodeId, outer: &Bindings<'a>) -> Bindings<'a> {
        let own = self.anchors.get(&self.resources[id.0]).into_iter().flatten().copied();
        own.chain(outer.clone()).collect()
    }

    fn copy(&mut self, id: NodeId, outer: &Bindings<'a>) -> Result<NodeId, Refusal> {
        let key = (id, self.entering(id, outer));
        if let Some(copy) = self.copies.get(&key) {
            return Ok(*copy);
        }
        let mut copy = id;
        if !self.used.insert(id) {
            copy = NodeId(self.nodes.len());
            self.nodes.push(self.written[id.0].clone());
        }
        if self.nodes.len() > self.written.len() + MAX_COPIES {
            let reason = format!("leads to more than the limit of {MAX_COPIES} copies of schemas");
            return Err(self.written[id.0].location.refuse(Keyword::DynamicRef, reason));
        }
        self.copies.insert(key.clone(), copy);
        self.fill(copy, id, &key.1).map(|()| copy)
    }

    /// Points the keywords of `copy` at the right copies of what those of `id` hold.
    fn fill(&mut self, copy: NodeId, id: NodeId, bindings: &Bindings<'a>) -> Result<(), Refusal> {
        let written = &self.written[id.0];
        let mut keywords = written.keywords.clone();
        let applied = keywords
            .iter_mut()
            .filter(|(it, _)| !matches!(it, Keyword::Defs | Keyword::Definitions));
        for (keyword, argument) in applied {
            let bound =
                written.dynamic_anchor.as_deref().filter(|_| *keyword == Keyword::DynamicRef);
            let bound = bound.and_then(|anchor| bindings.get(anchor).copied());
            for child in argument.schemas_mut() {
                *child = self.copy(bound.unwrap_or(*child), bindings)?;
            }
        }
        self.nodes[copy.0].keywords = keywords;
        Ok(())
    }
}
