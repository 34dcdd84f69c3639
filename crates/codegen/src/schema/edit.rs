//! Changing a copy of a model, for a stage that reads the schemas in a way of its own.

use std::ops::IndexMut;

use super::{Model, Node, NodeId};

impl IndexMut<NodeId> for Model {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}

impl Model {
    /// Adds a schema that no file has. Its location must be in one of them all the same.
    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }
}
