//! A schema as a yes-or-no question, answered as far as the context allows.

use serde_json::Value;

use super::Lowering;
use super::set::{Condition, Context, Test, facts_below, own_case};
use crate::formula::Formula;
use crate::ir::Case;
use crate::schema::{Clause, Keyword, Kinds, NodeId, strings};

impl Lowering<'_> {
    pub(super) fn condition(&self, node: NodeId, context: &Context) -> Condition {
        let model = self.model;
        match own_case(&context.facts) {
            Some(Case::Is(value)) => return Formula::Known(self.interpreter.accepts(node, value)),
            Some(Case::NoneOf(excluded)) => {
                let values = model.possible_values(node);
                if values.is_some_and(|values| values.iter().all(|it| excluded.contains(it))) {
                    return Formula::Known(false);
                }
            }
            Some(Case::Absent) | None => {}
        }
        if !self.possible_kinds(node).intersects(context.kinds) {
            return Formula::Known(false);
        }
        let clauses = model[node].keywords.keys().map(|keyword| Clause { node, keyword: *keyword });
        let clauses = clauses.filter(|clause| self.can_refuse(*clause, context.kinds));
        Formula::all(clauses.map(|clause| self.clause_condition(clause, context)))
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "asking the whole schema is always exact")]
    pub(super) fn clause_condition(&self, clause: Clause, context: &Context) -> Condition {
        let Clause { node: id, keyword } = clause;
        let node = &self.model[id];
        let of = |keyword| node.schemas(keyword).into_iter().map(|it| self.condition(it, context));
        let is_object = context.kinds == Kinds::OBJECT;
        match keyword {
            Keyword::Ref | Keyword::DynamicRef | Keyword::AllOf => Formula::all(of(keyword)),
            Keyword::AnyOf => Formula::any(of(keyword)),
            Keyword::OneOf => Formula::one(of(keyword)),
            Keyword::Not => Formula::all(of(keyword)).negated(),
            Keyword::If => {
                let premise = Formula::all(of(Keyword::If));
                let then = premise.clone().implies(Formula::all(of(Keyword::Then)));
                Formula::all([then, premise.negated().implies(Formula::all(of(Keyword::Else)))])
            }
            Keyword::Type if node.kinds().contains(context.kinds) => Formula::Known(true),
            Keyword::Enum | Keyword::Const => Formula::Test(Test::Among(
                node.listed(keyword).expect("the loader has checked it").to_vec(),
            )),
            Keyword::Required if is_object => {
                Formula::all(node.required().map(|it| context.has(it)))
            }
            Keyword::Properties if is_object => {
                Formula::all(node.members(keyword).map(|(key, it)| self.member(key, it, context)))
            }
            Keyword::DependentRequired if is_object => {
                let dependencies =
                    node.data(keyword).and_then(Value::as_object).into_iter().flatten();
                Formula::all(dependencies.map(|(key, others)| {
                    let others = strings(Some(others)).map(|other| context.has(other));
                    context.has(key).implies(Formula::all(others))
                }))
            }
            Keyword::DependentSchemas if is_object => Formula::all(
                node.members(keyword)
                    .map(|(key, schema)| context.has(key).implies(self.condition(schema, context))),
            ),
            _ => Formula::Test(Test::Whole(id)),
        }
    }

    pub(super) fn member(&self, key: &str, schema: NodeId, context: &Context) -> Condition {
        let facts = facts_below(&context.facts, key);
        let known = if own_case(&facts) == Some(&Case::Absent) || self.model.is_trivial(schema) {
            Some(true)
        } else if facts.is_empty() {
            self.model[schema].refuses_all.then_some(false)
        } else {
            self.condition(schema, &Context::from_facts(facts)).known()
        };
        match known {
            Some(true) => Formula::Known(true),
            Some(false) => context.has(key).negated(),
            None => Formula::Test(Test::Member(key.to_owned(), schema)),
        }
    }
}
