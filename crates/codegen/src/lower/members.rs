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
use super::set::{Condition, Context, Reduced, SchemaSet, Test, facts_below};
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
    pub(super) fn patterns(&self, reduced: &Reduced) -> Vec<&'a str> {
        let nodes = reduced.set.nodes.iter();
        let patterns = nodes.flat_map(|it| self.model[*it].members(Keyword::PatternProperties));
        patterns.map(|(pattern, _)| pattern).collect::<IndexSet<_>>().into_iter().collect()
    }

    pub(super) fn member_set(&self, reduced: &Reduced, key: &str) -> SchemaSet {
        SchemaSet {
            facts: facts_below(&reduced.set.facts, key),
            ..self.subject_set(reduced, Subject::Key(key))
        }
    }

    /// The schemas that are certain to apply.
    pub(super) fn subject_set(&self, reduced: &Reduced, subject: Subject<'_>) -> SchemaSet {
        let mut nodes = Vec::new();
        for id in reduced.set.nodes.iter().copied() {
            let node = &self.model[id];
            let property = if let Subject::Key(key) = subject { node.property(key) } else { None };
            nodes.extend(property);
            let matching = node
                .members(Keyword::PatternProperties)
                .filter(|(it, _)| self.matches(it, subject) == Some(true));
            nodes.extend(matching.map(|(_, schema)| schema));
            let is_unmatched = |(pattern, _)| self.matches(pattern, subject) == Some(false);
            if property.is_none() && node.members(Keyword::PatternProperties).all(is_unmatched) {
                nodes.extend(node.schema(Keyword::AdditionalProperties));
            }
            if self.has_shape(id, reduced) {
                match (self.evaluated(id, subject, reduced, &reduced.context()).known(), subject) {
                    (Some(false), _) => nodes.extend(node.schema(Keyword::UnevaluatedProperties)),
                    (None, Subject::Key(key)) => nodes.extend(self.sole_declaration(id, key)),
                    _ => {}
                }
            }
        }
        SchemaSet::of(nodes)
    }

    /// Where unevaluated members are forbidden, and all that could evaluate `key` lies within one branch
    /// that declares it, the member is there only if that branch holds. So this is the schema that it has.
    fn sole_declaration(&self, id: NodeId, key: &str) -> Option<NodeId> {
        let model = self.model;
        model[id].schema(Keyword::UnevaluatedProperties).filter(|it| model[*it].refuses_all)?;
        let may_evaluate = |part: NodeId| {
            let node = &model[part];
            node.property(key).is_some()
                || node.has(Keyword::AdditionalProperties)
                || node.has(Keyword::UnevaluatedProperties) && part != id
                || node
                    .members(Keyword::PatternProperties)
                    .any(|(pattern, _)| self.interpreter.patterns.matches(pattern, key))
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
            Subject::Key(key) => Some(self.interpreter.patterns.matches(pattern, key)),
            Subject::Matching([.., own]) if *own == pattern => Some(true),
            Subject::Matching(patterns) | Subject::Others(patterns) => {
                patterns.contains(&pattern).then_some(false)
            }
        }
    }

    /// Whether a schema has an `unevaluatedProperties` that types and rules can express.
    pub(super) fn has_shape(&self, id: NodeId, reduced: &Reduced) -> bool {
        let model = self.model;
        if model[id].schema(Keyword::UnevaluatedProperties).is_none_or(|it| model.is_trivial(it)) {
            return false;
        }
        let (patterns, context) = (self.patterns(reduced), reduced.context());
        let mut subjects = (1..=patterns.len())
            .map(|end| Subject::Matching(&patterns[..end]))
            .chain([Subject::Others(&patterns)]);
        subjects.all(|subject| self.evaluated(id, subject, reduced, &context).known().is_some())
    }

    /// The schemas that may evaluate a member for `id`.
    fn evaluators(&self, id: NodeId) -> Vec<NodeId> {
        self.model.reach(&[id], |keyword| keyword.applies_in_place() && keyword != Keyword::Not)
    }

    /// The keys that only some branches evaluate, each with what `unevaluatedProperties` requires of it.
    pub(super) fn partly_evaluated(&self, reduced: &Reduced) -> Vec<(&'a str, Condition)> {
        let (model, context, mut found) = (self.model, reduced.context(), Vec::new());
        for id in reduced.set.nodes.iter().copied().filter(|id| self.has_shape(*id, reduced)) {
            let parts = self.evaluators(id).into_iter();
            let keys: IndexSet<_> = parts
                .flat_map(|it| model[it].members(Keyword::Properties))
                .map(|(key, _)| key)
                .collect();
            for key in keys {
                let evaluated = self.evaluated(id, Subject::Key(key), reduced, &context);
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
        reduced: &Reduced,
        context: &Context,
    ) -> Condition {
        let node = &self.model[id];
        let within = |part: NodeId| {
            let takes_rest = self.model[part].has(Keyword::UnevaluatedProperties);
            if takes_rest {
                Formula::Known(true)
            } else {
                self.evaluated(part, subject, reduced, context)
            }
        };
        let holds = |part: NodeId| {
            if reduced.set.nodes.contains(&part) {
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
