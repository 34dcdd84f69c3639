//! Objects: structs and maps.

use indexmap::IndexSet;

use super::condition::{Condition, Test};
use super::goal::{Goal, Settled, facts_below, own_case};
use super::leaf::checked;
use super::naming::Hint;
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Case, Content, Member, Record, Shape, Type};
use crate::names::{self, Scope};
use crate::schema::{Keyword, NodeId};

impl<'a> Lowering<'a> {
    pub(super) fn object(&mut self, settled: &Settled, hint: &Hint) -> Lowered {
        let open = Formula::all(settled.open.iter().map(|(_, condition)| condition.clone()));
        let mut required = settled.required.clone();
        let mut forbidden = IndexSet::new();
        for demand in open.clone().conjuncts() {
            if let Formula::Test(Test::Has(key)) = demand {
                required.insert(key);
            } else if let Formula::Test(Test::Has(key)) = demand.negated() {
                forbidden.insert(key);
            }
        }

        let mut scope = Scope::reserving(&["extra"]);
        let mut members = Vec::new();
        for key in self.keys(settled, &open) {
            let goal = self.member_goal(settled, Some(&key));
            let is_required = required.contains(&key);
            let content =
                if forbidden.contains(&key) || own_case(&goal.facts) == Some(&Case::Absent) {
                    Content::Forbidden
                } else {
                    self.content(&goal, is_required, &hint.part(&key))
                };
            if is_required && content == Content::Forbidden {
                return Lowered::Plain(Type::Never);
            }
            let declared =
                settled.goal.nodes.iter().rev().filter_map(|it| self.model[*it].property(&key));
            let description = self.model.description(&declared.collect::<Vec<_>>());
            members.push(Member {
                name: scope.claim(names::snake(&key)),
                key,
                description,
                content,
            });
        }

        let mut rules = self.limits(settled, hint);
        let open = open.bind(&mut |test| self.given_members(test, &members));
        rules.extend(self.rule(&open, settled, hint).conjuncts());
        let extra = self.lower(&self.member_goal(settled, None), &hint.part("Value"));
        if members.is_empty() && extra != Type::Never {
            return checked(Type::Map(extra.into()), rules);
        }
        if rules.contains(&Formula::Known(false)) {
            return Lowered::Plain(Type::Never);
        }
        let extra = Some(extra).filter(|ty| *ty != Type::Never);
        let required = required.into_iter().collect();
        Lowered::Named(Shape::Record(Record { members, required, extra, rules }))
    }

    /// Every key that is mentioned. The properties of an extended schema come before its own.
    pub(super) fn keys(&self, settled: &Settled, open: &Condition) -> IndexSet<String> {
        let nodes = settled.goal.nodes.iter().map(|node| &self.model[*node]);
        let declared = nodes.flat_map(|node| node.members(Keyword::Properties).map(|(key, _)| key));
        let tested = open.tests().into_iter().filter_map(|test| match test {
            Test::Has(key) | Test::Member(key, _) => Some(key),
            Test::Whole(_) | Test::Among(_) => None,
        });
        let tags = settled.goal.facts.iter().filter_map(|fact| fact.path.first());
        let others = settled.required.iter().chain(tested).chain(tags).cloned();
        declared.map(str::to_owned).chain(others).collect()
    }

    fn content(&mut self, goal: &Goal, required: bool, hint: &Hint) -> Content {
        // An `enum` of one value keeps its field, because it is expected to grow.
        let settled = self.settle(goal);
        let is_fixed = own_case(&goal.facts).is_some()
            || settled.plain.iter().any(|it| it.keyword == Keyword::Const);
        if required
            && is_fixed
            && let Some([value]) = self.finite_values(&settled).as_deref()
        {
            return Content::Constant(value.clone());
        }
        let ty = self.lower(goal, hint);
        if ty == Type::Never {
            Content::Forbidden
        } else if required {
            Content::Required(ty)
        } else {
            Content::Optional(ty)
        }
    }

    /// Answers a test about a member that is always there, never there, or always the same.
    fn given_members(&self, test: &Test, members: &[Member]) -> Condition {
        let content = |key: &str| members.iter().find(|it| it.key == key).map(|it| &it.content);
        let known = match test {
            Test::Has(key) => match content(key) {
                Some(Content::Required(_) | Content::Constant(_)) => Some(true),
                Some(Content::Forbidden) => Some(false),
                Some(Content::Optional(_)) | None => None,
            },
            Test::Member(key, node) => match content(key) {
                Some(Content::Constant(value)) => Some(self.oracle.accepts(*node, value)),
                Some(Content::Forbidden) => Some(true),
                Some(Content::Required(_) | Content::Optional(_)) | None => None,
            },
            Test::Whole(_) | Test::Among(_) => None,
        };
        known.map_or_else(|| Formula::Test(test.clone()), Formula::Known)
    }

    /// The goal of the member `key`, or of any member that no schema names.
    pub(super) fn member_goal(&self, settled: &Settled, key: Option<&str>) -> Goal {
        let mut nodes = Vec::new();
        for id in &settled.goal.nodes {
            let node = &self.model[*id];
            if let Some(property) = key.and_then(|key| node.property(key)) {
                nodes.push(property);
            } else if let Some((_, values)) = self.sole_pattern(*id) {
                nodes.push(values);
            } else if !node.has(Keyword::PatternProperties) {
                nodes.extend(node.schema(Keyword::AdditionalProperties));
            }
            if self
                .evaluated_keys(*id)
                .is_some_and(|keys| !key.is_some_and(|it| keys.contains(&it)))
            {
                nodes.extend(node.schema(Keyword::UnevaluatedProperties));
            }
        }
        let facts = key.map(|key| facts_below(&settled.goal.facts, key)).unwrap_or_default();
        Goal { facts, ..Goal::of(nodes) }
    }

    /// The pattern and value schema of a map whose keys must all match one pattern.
    pub(super) fn sole_pattern(&self, id: NodeId) -> Option<(&'a str, NodeId)> {
        let node = &self.model[id];
        let closed = self.model[node.schema(Keyword::AdditionalProperties)?].refuses_all;
        let patterns: Vec<_> = node.members(Keyword::PatternProperties).collect();
        let is_map = closed && patterns.len() == 1 && !node.has(Keyword::Properties);
        patterns.first().copied().filter(|_| is_map)
    }

    /// The keys that `unevaluatedProperties` leaves alone, if they are the same for every value.
    pub(super) fn evaluated_keys(&self, id: NodeId) -> Option<Vec<&'a str>> {
        let model = self.model;
        model[id].schema(Keyword::UnevaluatedProperties)?;
        let certain = model.flatten(&[id]);
        let all =
            model.reach(&[id], |keyword| keyword.applies_in_place() && keyword != Keyword::Not);
        let varies = |part: &NodeId| {
            let node = &model[*part];
            node.has(Keyword::PatternProperties)
                || node.has(Keyword::AdditionalProperties)
                || node.has(Keyword::UnevaluatedProperties) && *part != id
                || node.has(Keyword::Properties) && !certain.contains(part)
        };
        let keys = certain.iter().flat_map(|part| model[*part].members(Keyword::Properties));
        (!all.iter().any(varies)).then(|| keys.map(|(key, _)| key).collect())
    }
}
