//! Which schemas apply to a member of an object.
//!
//! A member is either named somewhere, or goes into the map of the first pattern that its key matches, or
//! is one of the others. `unevaluatedProperties` applies to it unless a schema that holds for the object
//! has evaluated it, which is a [`Condition`] on the object:
//!
//! ```text
//! { if: A, then: { properties: { x } }, unevaluatedProperties: false }      x is absent, or A holds
//! ```
//!
//! That makes a rule for a named member. For unnamed ones it has to be the same for every value, or else
//! the keyword is left to the jsonschema crate.

use indexmap::IndexSet;

use super::Lowering;
use super::condition::{Condition, Context, Test};
use super::goal::{Goal, Settled, facts_below};
use crate::Api;
use crate::formula::Formula;
use crate::schema::{Keyword, NodeId};

/// A member, or all that go into one map.
#[derive(Clone, Copy)]
pub(super) enum Subject<'k> {
    Key(&'k str),
    /// Those that match the last of these patterns, and none before it.
    Matching(&'k [&'k str]),
    /// Those that match none of these.
    Others(&'k [&'k str]),
}

impl<'a> Lowering<'a> {
    /// The patterns that get a map each.
    pub(super) fn patterns(&self, settled: &Settled) -> Vec<&'a str> {
        let nodes = settled.goal.nodes.iter().filter(|_| self.api != Api::V1);
        let patterns = nodes.flat_map(|it| self.model[*it].members(Keyword::PatternProperties));
        patterns.map(|(pattern, _)| pattern).collect::<IndexSet<_>>().into_iter().collect()
    }

    pub(super) fn member_goal(&self, settled: &Settled, key: &str) -> Goal {
        Goal {
            facts: facts_below(&settled.goal.facts, key),
            ..self.subject_goal(settled, Subject::Key(key))
        }
    }

    /// The schemas that are certain to apply.
    pub(super) fn subject_goal(&self, settled: &Settled, subject: Subject<'_>) -> Goal {
        let mut nodes = Vec::new();
        for id in settled.goal.nodes.iter().copied() {
            let node = &self.model[id];
            let property = if let Subject::Key(key) = subject { node.property(key) } else { None };
            nodes.extend(property);
            if self.api != Api::V1 {
                let matching = node
                    .members(Keyword::PatternProperties)
                    .filter(|(it, _)| self.matches(it, subject) == Some(true));
                nodes.extend(matching.map(|(_, schema)| schema));
            } else if property.is_none() {
                nodes.extend(self.sole_pattern(id).map(|(_, schema)| schema));
            }
            let is_unmatched =
                |(pattern, _)| self.api != Api::V1 && self.matches(pattern, subject) == Some(false);
            if property.is_none() && node.members(Keyword::PatternProperties).all(is_unmatched) {
                nodes.extend(node.schema(Keyword::AdditionalProperties));
            }
            if self.has_shape(id, settled) {
                match (self.evaluated(id, subject, settled, &settled.context()).known(), subject) {
                    (Some(false), _) => nodes.extend(node.schema(Keyword::UnevaluatedProperties)),
                    (None, Subject::Key(key)) => nodes.extend(self.gatekeeper(id, key)),
                    _ => {}
                }
            }
        }
        Goal::of(nodes)
    }

    /// Where unevaluated members are forbidden, and all that could evaluate `key` lies within one branch
    /// that declares it, the member is there only if that branch holds. So this is the schema that it has.
    fn gatekeeper(&self, id: NodeId, key: &str) -> Option<NodeId> {
        let model = self.model;
        model[id].schema(Keyword::UnevaluatedProperties).filter(|it| model[*it].refuses_all)?;
        let may_evaluate = |part: NodeId| {
            let node = &model[part];
            node.property(key).is_some()
                || node.has(Keyword::AdditionalProperties)
                || node.has(Keyword::UnevaluatedProperties) && part != id
                || node
                    .members(Keyword::PatternProperties)
                    .any(|(pattern, _)| self.oracle.patterns.matches(pattern, key))
        };
        let (mut outermost, mut seen, mut pending) = (Vec::new(), IndexSet::new(), vec![id]);
        while let Some(part) = pending.pop().filter(|_| outermost.len() < 2) {
            if !seen.insert(part) {
                continue;
            } else if may_evaluate(part) {
                outermost.push(part);
            } else {
                pending.extend(
                    model[part]
                        .keywords
                        .keys()
                        .filter(|it| it.applies_in_place())
                        .flat_map(|it| model[part].schemas(*it)),
                );
            }
        }
        let [only] = outermost[..] else { return None };
        model[only].property(key)
    }

    /// None if that depends on the key.
    pub(super) fn matches(&self, pattern: &str, subject: Subject<'_>) -> Option<bool> {
        match subject {
            Subject::Key(key) => Some(self.oracle.patterns.matches(pattern, key)),
            Subject::Matching([.., own]) if *own == pattern => Some(true),
            Subject::Matching(patterns) | Subject::Others(patterns) => {
                patterns.contains(&pattern).then_some(false)
            }
        }
    }

    /// The pattern and value schema of a map whose keys must all match one pattern.
    pub(super) fn sole_pattern(&self, id: NodeId) -> Option<(&'a str, NodeId)> {
        let node = &self.model[id];
        let closed = self.model[node.schema(Keyword::AdditionalProperties)?].refuses_all;
        let patterns: Vec<_> = node.members(Keyword::PatternProperties).collect();
        let is_map = closed && patterns.len() == 1 && !node.has(Keyword::Properties);
        patterns.first().copied().filter(|_| is_map)
    }

    /// Whether a schema has an `unevaluatedProperties` that types and rules can express.
    pub(super) fn has_shape(&self, id: NodeId, settled: &Settled) -> bool {
        let model = self.model;
        if model[id].schema(Keyword::UnevaluatedProperties).is_none_or(|it| model.is_trivial(it)) {
            return false;
        }
        if self.api != Api::V1 {
            let (patterns, context) = (self.patterns(settled), settled.context());
            let mut subjects = (1..=patterns.len())
                .map(|end| Subject::Matching(&patterns[..end]))
                .chain([Subject::Others(&patterns)]);
            return subjects
                .all(|subject| self.evaluated(id, subject, settled, &context).known().is_some());
        }
        let certain = model.flatten(&[id]);
        !self.evaluators(id).iter().any(|part| {
            let node = &model[*part];
            node.has(Keyword::PatternProperties)
                || node.has(Keyword::AdditionalProperties)
                || node.has(Keyword::UnevaluatedProperties) && *part != id
                || node.has(Keyword::Properties) && !certain.contains(part)
        })
    }

    /// The schemas that may evaluate a member for `id`.
    fn evaluators(&self, id: NodeId) -> Vec<NodeId> {
        self.model.reach(&[id], |keyword| keyword.applies_in_place() && keyword != Keyword::Not)
    }

    /// The keys that only some branches evaluate, each with what `unevaluatedProperties` demands of it.
    pub(super) fn partly_evaluated(&self, settled: &Settled) -> Vec<(&'a str, Condition)> {
        let (model, context, mut found) = (self.model, settled.context(), Vec::new());
        for id in settled.goal.nodes.iter().copied().filter(|id| self.has_shape(*id, settled)) {
            let parts = self.evaluators(id).into_iter();
            let keys: IndexSet<_> = parts
                .flat_map(|it| model[it].members(Keyword::Properties))
                .map(|(key, _)| key)
                .collect();
            for key in keys {
                let evaluated = self.evaluated(id, Subject::Key(key), settled, &context);
                if evaluated.known() != Some(false) {
                    let otherwise = model[id]
                        .schema(Keyword::UnevaluatedProperties)
                        .map(|it| self.member(key, it, &context));
                    found.push((key, Formula::any(otherwise.into_iter().chain([evaluated]))));
                }
            }
        }
        found
    }

    /// Whether the schema `id`, given that it holds, evaluates `subject` by more than its own
    /// `unevaluatedProperties`.
    #[expect(clippy::wildcard_enum_match_arm, reason = "no other keyword evaluates members")]
    fn evaluated(
        &self,
        id: NodeId,
        subject: Subject<'_>,
        settled: &Settled,
        context: &Context,
    ) -> Condition {
        let node = &self.model[id];
        let within = |part: NodeId| {
            let takes_rest = self.model[part].has(Keyword::UnevaluatedProperties);
            if takes_rest {
                Formula::Known(true)
            } else {
                self.evaluated(part, subject, settled, context)
            }
        };
        let holds = |part: NodeId| {
            if settled.goal.nodes.contains(&part) {
                Formula::Known(true)
            } else {
                self.condition(part, context)
            }
        };
        let any = |keyword| Formula::any(node.schemas(keyword).into_iter().map(within));
        Formula::any(node.keywords.keys().map(|keyword| {
            match *keyword {
                Keyword::Properties => Formula::Known(
                    matches!(subject, Subject::Key(key) if node.property(key).is_some()),
                ),
                Keyword::PatternProperties => {
                    Formula::any(node.members(*keyword).map(|(pattern, _)| {
                        // Any test will do for "not known": nothing is made of such an answer.
                        self.matches(pattern, subject)
                            .map_or(Formula::Test(Test::Whole(id)), Formula::Known)
                    }))
                }
                Keyword::AdditionalProperties => Formula::Known(true),
                Keyword::Ref | Keyword::DynamicRef | Keyword::AllOf => any(*keyword),
                Keyword::AnyOf | Keyword::OneOf => Formula::any(
                    node.schemas(*keyword)
                        .into_iter()
                        .map(|it| Formula::all([within(it), holds(it)])),
                ),
                Keyword::If => {
                    let premise = Formula::all(node.schemas(Keyword::If).into_iter().map(holds));
                    let then = Formula::all([
                        premise.clone(),
                        Formula::any([any(Keyword::If), any(Keyword::Then)]),
                    ]);
                    Formula::any([then, Formula::all([premise.negated(), any(Keyword::Else)])])
                }
                Keyword::DependentSchemas => Formula::any(
                    node.members(*keyword)
                        .map(|(key, it)| Formula::all([context.has(key), within(it)])),
                ),
                _ => Formula::Known(false),
            }
        }))
    }
}
