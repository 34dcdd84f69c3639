//! Finds the values that a schema lists and can never accept, which its author will not have meant.

use std::collections::HashMap;

use serde_json::Value;

use super::{Clause, Interpreter, Keyword, Kinds, Model, NodeId};
use crate::refusal::Refusal;

impl Model {
    pub(super) fn unmatched_values(&self) -> Vec<Refusal> {
        let (interpreter, holders) = (Interpreter::new(self), self.holders_of_branches());
        let mut warnings = Vec::new();
        for id in self.ids() {
            let node = &self[id];
            let listed = [Keyword::Enum, Keyword::Const].into_iter().flat_map(|keyword| {
                node.listed(keyword).into_iter().flatten().map(move |value| (keyword, value))
            });
            // Many documents say `default: null` for "none".
            let default = node.data(Keyword::Default).filter(|it| !it.is_null());
            for (keyword, value) in listed.chain(default.map(|it| (Keyword::Default, it))) {
                let own = node.keywords.keys().filter(|it| it.validates() && **it != keyword);
                let own = own.map(|it| Clause { node: id, keyword: *it });
                let around = std::iter::successors(holders.get(&id), |it| holders.get(it));
                let around = self.flatten(&around.copied().collect::<Vec<_>>()).into_iter();
                let types = around.filter(|it| self[*it].has(Keyword::Type));
                let types = types.map(|node| Clause { node, keyword: Keyword::Type });
                // The null that `nullable` allows is decided further out.
                let mut clauses = own.chain(types.filter(|_| !value.is_null()));
                if let Some(clause) = clauses.find(|it| !interpreter.allows(*it, value)) {
                    warnings
                        .push(node.location.refuse(keyword, self.reason(keyword, value, clause)));
                }
            }
        }
        warnings
    }

    /// For each branch of an `allOf`, `anyOf` or `oneOf`, the schema that it is written in.
    fn holders_of_branches(&self) -> HashMap<NodeId, NodeId> {
        let branches = |id: NodeId| {
            let lists =
                [Keyword::AllOf, Keyword::AnyOf, Keyword::OneOf].map(|it| self[id].schemas(it));
            lists.into_iter().flatten().map(move |branch| (branch, id))
        };
        self.ids().flat_map(branches).collect()
    }

    fn reason(&self, keyword: Keyword, value: &Value, clause: Clause) -> String {
        let effect = if keyword == Keyword::Default { "is not used" } else { "can never match" };
        let is_unquoted = clause.keyword == Keyword::Type
            && self[clause.node].kinds().contains(Kinds::STRING)
            && !(value.is_array() || value.is_object());
        let advice = if is_unquoted { "; if the string is meant, put it in quotes" } else { "" };
        format!("has {value}, which {effect} because `{}` refuses it{advice}", clause.keyword)
    }
}
