//! Brings the schemas that apply to one value into a normal form, so that equal sets share a type.

use serde_json::Value;

use super::Lowering;
use super::set::{Context, Fact, Key, Reduced, SchemaSet};
use crate::ir::Case;
use crate::schema::{Clause, Keyword, Kinds, NodeId, Role};

impl Lowering<'_> {
    /// Pulls in each branch that the set makes certain, until none is left.
    pub(super) fn reduce(&self, set: &SchemaSet) -> Reduced {
        let mut set = set.clone();
        loop {
            let (reduced, certain) = self.reduce_once(set);
            let Some(branch) = certain else { return reduced };
            set = reduced.set;
            set.nodes.push(branch);
        }
    }

    fn reduce_once(&self, mut set: SchemaSet) -> (Reduced, Option<NodeId>) {
        let model = self.model;
        set.nodes = model.flatten(&set.nodes);
        set.kinds = set.nodes.iter().fold(set.kinds, |kinds, it| kinds & self.possible_kinds(*it));
        if set.facts.iter().any(|fact| !fact.path.is_empty()) {
            set.kinds &= Kinds::OBJECT;
        }
        let required = set.nodes.iter().flat_map(|it| model[*it].required()).map(str::to_owned);
        let tags = set.facts.iter().filter(|it| it.path.len() > 1 || it.case != Case::Absent);
        let required = required.chain(tags.filter_map(|fact| fact.path.first().cloned())).collect();
        let mut reduced = Reduced { set, plain: Vec::new(), open: Vec::new(), required };

        let context = reduced.context();
        for node in reduced.set.nodes.clone() {
            for keyword in model[node].keywords.keys().copied() {
                let clause = Clause { node, keyword };
                if !self.is_in_force(clause, context.kinds) || reduced.set.chosen.contains(&clause)
                {
                    continue;
                }
                if !keyword.applies_in_place() && keyword != Keyword::DependentRequired {
                    reduced.plain.push(clause);
                } else if let Some(branch) = self.certain_branch(clause, &context) {
                    if !reduced.set.nodes.contains(&branch) {
                        return (reduced, Some(branch));
                    }
                } else {
                    let condition = self.clause_condition(clause, &context);
                    if condition.known() != Some(true) {
                        reduced.open.push((clause, condition));
                    }
                }
            }
        }
        if reduced.open.iter().any(|(_, condition)| condition.known() == Some(false)) {
            reduced.set.kinds = Kinds::NONE;
        }
        (reduced, None)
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
                kinds &= of(keyword).collect();
            } else if matches!(keyword, Keyword::Enum | Keyword::Const) {
                let values = node.listed(keyword).expect("the loader has checked it");
                kinds &= values.iter().map(Kinds::of).collect();
            } else if keyword == Keyword::If && node.has(Keyword::Else) {
                let then = of(Keyword::If)
                    .chain(of(Keyword::Then))
                    .fold(Kinds::ALL, |kinds, part| kinds & part);
                kinds &= of(Keyword::Else).chain([then]).collect();
            }
        }
        self.kinds.borrow_mut().insert(id, kinds);
        kinds
    }

    /// Whether a keyword can refuse a value of `kinds`, other than through the set's nodes and kinds.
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
                applies.intersects(kinds) && !vacuous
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

    pub(super) fn key(&self, reduced: &Reduced) -> Key {
        let facts = reduced.set.facts.iter().filter(|fact| !self.restates(fact, &reduced.set));
        Key {
            kinds: reduced.set.kinds,
            clauses: reduced.clauses().collect(),
            facts: facts.cloned().collect(),
            owner: None,
        }
    }

    /// Whether the schemas say the same already, as a `oneOf` branch does of its own tag.
    fn restates(&self, fact: &Fact, set: &SchemaSet) -> bool {
        let (Case::Is(value), [key]) = (&fact.case, fact.path.as_slice()) else { return false };
        let nodes = || set.nodes.iter().map(|node| &self.model[*node]);
        let only: &[Value] = std::slice::from_ref(value);
        let fixes = |property| self.model.possible_values(property).as_deref() == Some(only);
        nodes().any(|node| node.required().any(|it| it == key))
            && nodes().any(|node| node.property(key).is_some_and(fixes))
    }
}
