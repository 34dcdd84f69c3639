//! The schemas that a type has to express, and what is known about its values.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::Value;

use crate::formula::Formula;
use crate::ir::Case;
use crate::schema::{Clause, Kinds, NodeId};

/// Something assumed of the value at `path`. The objects on the way there exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fact {
    pub(super) path: Vec<String>,
    pub(super) case: Case,
}

/// The facts about the member `key`, as seen from that member.
pub(super) fn facts_below(facts: &[Fact], key: &str) -> Vec<Fact> {
    let below = facts.iter().filter(|fact| fact.path.first().is_some_and(|first| first == key));
    below.map(|fact| Fact { path: fact.path[1..].to_vec(), case: fact.case.clone() }).collect()
}

/// What the facts say about the value itself.
pub(super) fn own_case(facts: &[Fact]) -> Option<&Case> {
    facts.iter().find(|fact| fact.path.is_empty()).map(|fact| &fact.case)
}

/// The values that satisfy all of `nodes`, `kinds` and `facts`.
#[derive(Clone)]
pub(super) struct SchemaSet {
    pub(super) nodes: Vec<NodeId>,
    pub(super) kinds: Kinds,
    pub(super) facts: Vec<Fact>,
    /// Each `anyOf` or `oneOf` that an enclosing union takes care of.
    pub(super) chosen: Vec<Clause>,
}

impl SchemaSet {
    pub(super) fn of(nodes: Vec<NodeId>) -> Self {
        Self { nodes, kinds: Kinds::ALL, facts: Vec::new(), chosen: Vec::new() }
    }
}

/// A set whose `nodes` hold every schema that is certain to apply.
pub(super) struct Reduced {
    pub(super) set: SchemaSet,
    /// Keywords that constrain the value by themselves.
    pub(super) plain: Vec<Clause>,
    /// Keywords whose outcome depends on the value.
    pub(super) open: Vec<(Clause, Condition)>,
    pub(super) required: IndexSet<String>,
}

/// Two sets with the same key accept the same values, and share a type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) kinds: Kinds,
    pub(super) clauses: BTreeSet<Clause>,
    pub(super) facts: Vec<Fact>,
    /// Tells apart the types that have no clause, such as "a string or a number", by who names them.
    pub(super) owner: Option<NodeId>,
}

impl Reduced {
    pub(super) fn clauses(&self) -> impl Iterator<Item = Clause> {
        self.plain.iter().copied().chain(self.open.iter().map(|(clause, _)| *clause))
    }

    pub(super) fn context(&self) -> Context {
        let SchemaSet { kinds, facts, .. } = self.set.clone();
        Context { kinds, facts, required: self.required.clone() }
    }
}

pub(super) type Condition = Formula<Test>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    Has(String),
    /// The member is absent, or satisfies the schema.
    Member(String, NodeId),
    /// The value satisfies the schema.
    Whole(NodeId),
    Among(Vec<Value>),
}

/// What is known about the value.
pub(super) struct Context {
    pub(super) kinds: Kinds,
    pub(super) facts: Vec<Fact>,
    pub(super) required: IndexSet<String>,
}

impl Context {
    pub(super) fn has(&self, key: &str) -> Condition {
        if own_case(&facts_below(&self.facts, key)) == Some(&Case::Absent) {
            Formula::Known(false)
        } else if self.required.contains(key) {
            Formula::Known(true)
        } else {
            Formula::Test(Test::Has(key.to_owned()))
        }
    }

    /// The context of a value of which only `facts` are known.
    pub(super) fn from_facts(facts: Vec<Fact>) -> Self {
        let is_object = facts.iter().any(|fact| !fact.path.is_empty());
        let present = facts.iter().filter(|it| it.path.len() > 1 || it.case != Case::Absent);
        let required = present.filter_map(|fact| fact.path.first().cloned()).collect();
        Self { kinds: if is_object { Kinds::OBJECT } else { Kinds::ALL }, facts, required }
    }
}
