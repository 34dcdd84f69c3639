//! What a type has to express, and the normal form in which equal demands meet.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::Lowering;
use super::condition::{Condition, Context};
use crate::Api;
use crate::ir::Case;
use crate::schema::{Clause, Keyword, Kinds, NodeId, Role};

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
pub(super) struct Goal {
    pub(super) nodes: Vec<NodeId>,
    pub(super) kinds: Kinds,
    pub(super) facts: Vec<Fact>,
    /// Each `anyOf` or `oneOf` that an enclosing union takes care of.
    pub(super) chosen: Vec<Clause>,
}

impl Goal {
    pub(super) fn of(nodes: Vec<NodeId>) -> Self {
        Self { nodes, kinds: Kinds::ALL, facts: Vec::new(), chosen: Vec::new() }
    }
}

/// A goal whose `nodes` hold every schema that is certain to apply.
pub(super) struct Settled {
    pub(super) goal: Goal,
    /// Keywords that constrain the value by themselves.
    pub(super) plain: Vec<Clause>,
    /// Keywords whose outcome depends on the value.
    pub(super) open: Vec<(Clause, Condition)>,
    pub(super) required: IndexSet<String>,
}

/// Two goals with the same key accept the same values, and share a type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) kinds: Kinds,
    pub(super) clauses: BTreeSet<Clause>,
    pub(super) facts: Vec<Fact>,
    /// Tells apart the types that have no clause, such as "a string or a number", by who names them.
    pub(super) owner: Option<NodeId>,
}

impl Settled {
    pub(super) fn clauses(&self) -> impl Iterator<Item = Clause> {
        self.plain.iter().copied().chain(self.open.iter().map(|(clause, _)| *clause))
    }

    pub(super) fn context(&self) -> Context {
        let Goal { kinds, facts, .. } = self.goal.clone();
        Context { kinds, facts, required: self.required.clone() }
    }
}

impl Lowering<'_> {
    /// Pulls in each branch that the goal makes certain, until none is left.
    pub(super) fn settle(&self, goal: &Goal) -> Settled {
        let mut goal = goal.clone();
        loop {
            let (settled, certain) = self.survey(goal);
            let Some(branch) = certain else { return settled };
            goal = settled.goal;
            goal.nodes.push(branch);
        }
    }

    fn survey(&self, mut goal: Goal) -> (Settled, Option<NodeId>) {
        let model = self.model;
        goal.nodes = model.flatten(&goal.nodes);
        goal.kinds =
            goal.nodes.iter().fold(goal.kinds, |kinds, it| kinds & self.possible_kinds(*it));
        if goal.facts.iter().any(|fact| !fact.path.is_empty()) {
            goal.kinds = goal.kinds & Kinds::OBJECT;
        }
        let required = goal.nodes.iter().flat_map(|it| model[*it].required()).map(str::to_owned);
        let tags = goal.facts.iter().filter(|it| it.path.len() > 1 || it.case != Case::Absent);
        let required = required.chain(tags.filter_map(|fact| fact.path.first().cloned())).collect();
        let mut settled = Settled { goal, plain: Vec::new(), open: Vec::new(), required };

        let context = settled.context();
        for node in settled.goal.nodes.clone() {
            for keyword in model[node].keywords.keys().copied() {
                let clause = Clause { node, keyword };
                if !self.is_in_force(clause, context.kinds) || settled.goal.chosen.contains(&clause)
                {
                    continue;
                }
                if !keyword.applies_in_place() && keyword != Keyword::DependentRequired {
                    settled.plain.push(clause);
                } else if let Some(branch) = self.certain_branch(clause, &context) {
                    if !settled.goal.nodes.contains(&branch) {
                        return (settled, Some(branch));
                    }
                } else {
                    let condition = self.clause_condition(clause, &context);
                    if condition.known() != Some(true) {
                        settled.open.push((clause, condition));
                    }
                }
            }
        }
        if settled.open.iter().any(|(_, condition)| condition.known() == Some(false)) {
            settled.goal.kinds = Kinds::NONE;
        }
        (settled, None)
    }

    /// The types that a valid value can have. It may name too many, never too few.
    pub(super) fn possible_kinds(&self, id: NodeId) -> Kinds {
        if let Some(kinds) = self.kinds.borrow().get(&id) {
            return *kinds;
        }
        let node = &self.model[id];
        let of = |keyword| node.schemas(keyword).into_iter().map(|it| self.possible_kinds(it));
        let mut kinds = node.kinds();
        for keyword in node.keywords.keys().copied() {
            if keyword.is_conjunction() {
                kinds = of(keyword).fold(kinds, |kinds, part| kinds & part);
            } else if matches!(keyword, Keyword::AnyOf | Keyword::OneOf) {
                kinds = kinds & of(keyword).collect();
            } else if matches!(keyword, Keyword::Enum | Keyword::Const) {
                kinds = kinds
                    & node.listed(keyword).unwrap_or_default().iter().map(Kinds::of).collect();
            } else if keyword == Keyword::If && self.api != Api::V1 && node.has(Keyword::Else) {
                let then = of(Keyword::If)
                    .chain(of(Keyword::Then))
                    .fold(Kinds::ALL, |kinds, part| kinds & part);
                kinds = kinds & of(Keyword::Else).chain([then]).collect();
            }
        }
        self.kinds.borrow_mut().insert(id, kinds);
        kinds
    }

    /// Whether a keyword can refuse a value of `kinds`, other than through the goal's nodes and kinds.
    fn is_in_force(&self, clause: Clause, kinds: Kinds) -> bool {
        let Clause { keyword, .. } = clause;
        keyword != Keyword::Type && !keyword.is_conjunction() && self.can_refuse(clause, kinds)
    }

    pub(super) fn can_refuse(&self, Clause { node, keyword }: Clause, kinds: Kinds) -> bool {
        let node = &self.model[node];
        match keyword.role() {
            Role::Combines => true,
            Role::Asserts(applies) => {
                let takes_any = node.schema(keyword).is_some_and(|it| self.model.is_trivial(it));
                let vacuous = takes_any
                    && matches!(
                        keyword,
                        Keyword::AdditionalProperties
                            | Keyword::UnevaluatedProperties
                            | Keyword::PropertyNames
                            | Keyword::Items
                            | Keyword::UnevaluatedItems
                    );
                applies.overlaps(kinds) && !vacuous
            }
            Role::Supports | Role::Annotates | Role::Organises => false,
        }
    }

    /// The one schema that a conditional or a choice comes down to.
    fn certain_branch(&self, clause: Clause, context: &Context) -> Option<NodeId> {
        let node = &self.model[clause.node];
        if clause.keyword == Keyword::If {
            let holds = self.condition(node.schema(Keyword::If)?, context).known()?;
            return node.schema(if holds { Keyword::Then } else { Keyword::Else });
        }
        let live = self.live_branches(clause, context);
        live.first().copied().filter(|_| live.len() == 1)
    }

    /// The branches of an `anyOf` or `oneOf` that can still hold.
    pub(super) fn live_branches(&self, clause: Clause, context: &Context) -> Vec<NodeId> {
        if !matches!(clause.keyword, Keyword::AnyOf | Keyword::OneOf) {
            return Vec::new();
        }
        let mut branches = self.model[clause.node].schemas(clause.keyword);
        branches.retain(|branch| self.condition(*branch, context).known() != Some(false));
        branches
    }

    pub(super) fn key(&self, settled: &Settled) -> Key {
        let facts = settled.goal.facts.iter().filter(|fact| !self.restates(fact, &settled.goal));
        Key {
            kinds: settled.goal.kinds,
            clauses: settled.clauses().collect(),
            facts: facts.cloned().collect(),
            owner: None,
        }
    }

    /// Whether the schemas say the same already, as a `oneOf` branch does of its own tag.
    fn restates(&self, fact: &Fact, goal: &Goal) -> bool {
        let (Case::Is(value), [key]) = (&fact.case, fact.path.as_slice()) else { return false };
        let nodes = || goal.nodes.iter().map(|node| &self.model[*node]);
        let only: &[Value] = std::slice::from_ref(value);
        let fixes = |property| self.model.possible_values(property).as_deref() == Some(only);
        nodes().any(|node| node.required().any(|it| it == key))
            && nodes().any(|node| node.property(key).is_some_and(fixes))
    }
}
