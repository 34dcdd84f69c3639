//! The schemas of requests and of responses, where `readOnly` and `writeOnly` make them differ.
//!
//! Up to OpenAPI 3.0, a member that is `required` and `readOnly` is required only in a response, and one
//! that is `writeOnly` only in a request. A definition keeps what it says. An operation gets copies of the
//! schemas that differ, and of those on the way to them:
//!
//! ```text
//! Pet:  { required: [id, name], id: readOnly }      CreatePetRequest ──▶ PetInput: { required: [name] }
//! ```

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::operation::Operation;
use crate::schema::{Argument, Keyword, Model, Node, NodeId};

impl Model {
    /// The model that types are made from, if that is another than this.
    pub(crate) fn directed(&self) -> Option<Self> {
        let mut directed = None;
        for (keyword, word) in [(Keyword::ReadOnly, "input"), (Keyword::WriteOnly, "output")] {
            let excused = self.excused(keyword);
            let differing = self.leading_to(excused.keys().copied().collect());
            let named = self.named_bodies(keyword).into_iter().filter(|it| differing.contains(it));
            let mut copies = HashMap::new();
            for id in named.collect::<Vec<_>>() {
                let model = directed.get_or_insert_with(|| self.clone());
                let mut copier = Copier {
                    written: self,
                    model,
                    word,
                    excused: &excused,
                    differing: &differing,
                    copies: &mut copies,
                };
                let copy = copier.copy(id);
                // The operation's name moves to the copy. One schema may serve both directions.
                if let Some(label) = model.nodes[id.0].label.take() {
                    model.nodes[copy.0].label = Some(label);
                }
                model.of_operations.insert(copy);
            }
        }
        directed
    }

    /// For each schema, the members that it requires although they have `keyword`. The two may be said in
    /// different branches of an `allOf`.
    fn excused(&self, keyword: Keyword) -> HashMap<NodeId, HashSet<&str>> {
        let mut excused = HashMap::<_, HashSet<_>>::new();
        if self.directional.is_empty() || !self.nodes.iter().any(|it| it.has(keyword)) {
            return excused;
        }
        let is_marked =
            |id: NodeId| self.annotation(&self.flatten(&[id]), keyword) == Some(&Value::Bool(true));
        for id in self.ids() {
            let parts = self.flatten(&[id]);
            for part in
                parts.iter().filter(|it| self.directional.contains(&self[**it].location.file))
            {
                for key in self[*part].required() {
                    if parts.iter().filter_map(|it| self[*it].property(key)).any(is_marked) {
                        excused.entry(*part).or_default().insert(key);
                    }
                }
            }
        }
        excused
    }

    /// `targets`, and every schema from which one of them is applied.
    fn leading_to(&self, mut pending: Vec<NodeId>) -> HashSet<NodeId> {
        let mut users = HashMap::<_, Vec<_>>::new();
        for id in self.ids().filter(|_| !pending.is_empty()) {
            for keyword in self[id].keywords.keys().filter(|it| is_applied(**it)) {
                self[id]
                    .schemas(*keyword)
                    .into_iter()
                    .for_each(|it| users.entry(it).or_default().push(id));
            }
        }
        let mut found = HashSet::new();
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(users.get(&id).into_iter().flatten());
            }
        }
        found
    }

    /// The named schemas of the bodies that leave out members with `keyword`.
    fn named_bodies(&self, keyword: Keyword) -> Vec<NodeId> {
        let of = |operation: &Operation| -> Vec<_> {
            // `readOnly` is about the API's clients, who answer a callback.
            if (keyword == Keyword::ReadOnly) != operation.is_callback {
                operation
                    .request
                    .iter()
                    .flat_map(|it| &it.content)
                    .filter_map(|it| it.schema)
                    .collect()
            } else {
                operation
                    .responses
                    .iter()
                    .flat_map(|it| &it.content)
                    .filter_map(|it| it.schema)
                    .collect()
            }
        };
        let bodies: HashSet<_> = self.operations.iter().flat_map(of).collect();
        let is_body = |id: &NodeId| {
            bodies.contains(id)
                || self[*id].schema(Keyword::Ref).is_some_and(|it| bodies.contains(&it))
        };
        self.of_operations.iter().copied().filter(is_body).collect()
    }
}

fn is_applied(keyword: Keyword) -> bool {
    !matches!(keyword, Keyword::Defs | Keyword::Definitions)
}

struct Copier<'a> {
    written: &'a Model,
    model: &'a mut Model,
    /// What the name of a definition's copy ends in.
    word: &'a str,
    excused: &'a HashMap<NodeId, HashSet<&'a str>>,
    differing: &'a HashSet<NodeId>,
    copies: &'a mut HashMap<NodeId, NodeId>,
}

impl Copier<'_> {
    fn copy(&mut self, id: NodeId) -> NodeId {
        if !self.differing.contains(&id) {
            return id;
        }
        if let Some(copy) = self.copies.get(&id) {
            return *copy;
        }
        let (copy, mut node) = (NodeId(self.model.nodes.len()), self.written[id].clone());
        self.copies.insert(id, copy);
        self.model.nodes.push(node.clone());
        node.label = self.written.written_name(id).map(|name| format!("{name} {}", self.word));
        node.keywords.retain(|keyword, _| is_applied(*keyword) && *keyword != Keyword::Title);
        if let Some(excused) = self.excused.get(&id) {
            let required = self.written[id].required().filter(|key| !excused.contains(key));
            node.keywords.insert(Keyword::Required, Argument::Data(required.collect()));
        }
        for child in node.keywords.values_mut().flat_map(Argument::schemas_mut) {
            let is_shared =
                !self.differing.contains(child) && self.written.written_name(*child).is_none();
            *child = if is_shared { self.reference(*child) } else { self.copy(*child) };
        }
        self.model.nodes[copy.0] = node;
        copy
    }

    /// A schema is named after the one that holds it, so a copy only refers to those that it shares.
    fn reference(&mut self, id: NodeId) -> NodeId {
        let mut node = Node::new(self.written[id].location.clone());
        node.keywords.insert(Keyword::Ref, Argument::Schema(id));
        self.model.nodes.push(node);
        NodeId(self.model.nodes.len() - 1)
    }
}
