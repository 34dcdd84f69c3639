//! `nullable: true`, said with the keywords of JSON Schema.
//!
//! OpenAPI 3.0.3 gives it an effect only on a `type` beside it. Published documents also put it beside
//! `$ref`, `allOf` and an `enum` without `null`, and their servers do send `null` there. So here it always
//! means "this, or null".

use indexmap::IndexMap;
use serde_json::Value;

use crate::schema::load::Loader;
use crate::schema::{Argument, Keyword, Kinds, Node, NodeId, Role};

impl Loader<'_> {
    pub(in crate::schema) fn apply_nullable(&mut self) {
        // `allOf: [$ref, nullable: true]` is a way around the rule that nothing counts beside a `$ref`.
        let says_only_nullable =
            |id: &NodeId| self.nullable.contains(id) && self.model.is_trivial(*id);
        let holders = self
            .model
            .ids()
            .filter(|id| self.model[*id].schemas(Keyword::AllOf).iter().any(says_only_nullable));
        let mut nullable = self.nullable.clone();
        nullable.extend(holders);
        for id in nullable {
            let is_composed = |it: &Keyword| it.role() == Role::Combines || *it == Keyword::Const;
            if self.model[id].keywords.keys().any(is_composed) {
                self.or_null(id);
            } else {
                list_null(&mut self.model.nodes[id.0]);
            }
        }
    }

    /// Makes `id` an `anyOf` of what it was and null. It keeps its names and its annotations.
    fn or_null(&mut self, id: NodeId) {
        let node = &mut self.model.nodes[id.0];
        let stays = |it: &Keyword| {
            matches!(it.role(), Role::Annotates | Role::Organises) && *it != Keyword::Format
        };
        let (outer, inner) =
            std::mem::take(&mut node.keywords).into_iter().partition(|(it, _)| stays(it));
        node.keywords = outer;
        let (location, anchor) = (node.location.join("nullable"), node.dynamic_anchor.take());
        let null = IndexMap::from([(Keyword::Type, Argument::Data("null".into()))]);
        let branches = vec![
            self.add_made(id, location.join(0), inner),
            self.add_made(id, location.join(1), null),
        ];
        self.model.nodes[branches[0].0].dynamic_anchor = anchor;
        self.model.nodes[id.0].keywords.insert(Keyword::AnyOf, Argument::List(branches));
    }
}

/// Adds null to `type` and `enum`, which are the only keywords of `node` that could refuse it.
fn list_null(node: &mut Node) {
    if !node.kinds().contains(Kinds::NULL) {
        let names = (node.kinds() | Kinds::NULL).each().into_iter().rev().map(|(name, _)| name);
        node.keywords.insert(Keyword::Type, Argument::Data(names.collect()));
    }
    if let Some(Argument::Data(Value::Array(values))) = node.keywords.get_mut(&Keyword::Enum)
        && !values.contains(&Value::Null)
    {
        values.push(Value::Null);
    }
}
