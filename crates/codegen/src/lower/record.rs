//! Objects: structs and maps.

use indexmap::IndexSet;

use super::hint::Hint;
use super::leaf::checked;
use super::members::Subject;
use super::set::{Condition, Reduced, SchemaSet, Test, own_case};
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Case, Check, Content, Member, Patterned, Record, Rule, Shape, Type};
use crate::schema::{Clause, Keyword, Kinds};

impl Lowering<'_> {
    pub(super) fn object(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let (evaluated, conditions): (Vec<_>, Vec<_>) =
            self.partly_evaluated(reduced).into_iter().unzip();
        let open = Formula::all(
            reduced.open.iter().map(|(_, condition)| condition.clone()).chain(conditions),
        );
        let mut required = reduced.required.clone();
        let mut forbidden = IndexSet::new();
        for conjunct in open.clone().conjuncts() {
            if let Formula::Test(Test::Has(key)) = conjunct {
                required.insert(key);
            } else if let Formula::Test(Test::Has(key)) = conjunct.negated() {
                forbidden.insert(key);
            }
        }

        let mut members = Vec::new();
        let mut keys = self.keys(reduced, &open);
        keys.extend(evaluated.into_iter().map(str::to_owned));
        for key in keys {
            let set = self.member_set(reduced, &key);
            let is_required = required.contains(&key);
            let content = if forbidden.contains(&key) || own_case(&set.facts) == Some(&Case::Absent)
            {
                Content::Forbidden
            } else {
                self.content(&set, is_required, &hint.part(&key))
            };
            if is_required && content == Content::Forbidden {
                return Lowered::Plain(Type::Never);
            }
            let declared =
                reduced.set.nodes.iter().rev().filter_map(|it| self.model[*it].property(&key));
            let declared: Vec<_> = declared.collect();
            members.push(Member {
                key,
                description: self.model.description(&declared),
                content,
                declared: !declared.is_empty(),
                deprecated: self.model.is_deprecated(&declared),
                default: self.model.annotation(&declared, Keyword::Default).cloned(),
            });
        }

        let mut rules = self.limits(reduced, hint);
        let open = open.bind(&mut |test| self.given_members(test, &members));
        rules.extend(self.rule(&open, reduced, hint).conjuncts());
        let patterned = self.patterned(reduced, &mut rules, hint);
        let patterns = self.patterns(reduced);
        let extra = if patterns.iter().copied().any(matches_all) {
            Type::Never
        } else {
            self.lower(&self.subject_set(reduced, Subject::Others(&patterns)), &hint.part("Value"))
        };
        match (members.as_slice(), patterned.as_slice(), extra == Type::Never) {
            ([], [], false) => return checked(Type::Map(extra.into()), rules),
            ([], [Patterned { pattern, ty }], true) => {
                rules.extend(
                    (!matches_all(pattern))
                        .then(|| Formula::Test(Check::KeysMatch(pattern.clone()))),
                );
                return checked(Type::Map(ty.clone().into()), rules);
            }
            _ => {}
        }
        if rules.contains(&Formula::Known(false)) {
            return Lowered::Plain(Type::Never);
        }
        let extra = Some(extra).filter(|ty| *ty != Type::Never);
        let required = required.into_iter().collect();
        Lowered::Named(Shape::Record(Record { members, required, patterned, extra, rules }))
    }

    /// Every key that is mentioned. The properties of an extended schema come before its own.
    pub(super) fn keys(&self, reduced: &Reduced, open: &Condition) -> IndexSet<String> {
        let nodes = reduced.set.nodes.iter().map(|node| &self.model[*node]);
        let declared = nodes.flat_map(|node| node.members(Keyword::Properties).map(|(key, _)| key));
        let tested = open.tests().into_iter().filter_map(|test| match test {
            Test::Has(key) | Test::Member(key, _) => Some(key),
            Test::Whole(_) | Test::Among(_) => None,
        });
        let tags = reduced.set.facts.iter().filter_map(|fact| fact.path.first());
        let others = reduced.required.iter().chain(tested).chain(tags).cloned();
        declared.map(str::to_owned).chain(others).collect()
    }

    fn content(&mut self, set: &SchemaSet, required: bool, hint: &Hint) -> Content {
        let reduced = self.reduce(set);
        let fixes = |it: &Clause| {
            it.keyword == Keyword::Const
                || it.keyword == Keyword::Enum && !self.options.growing_enums
        };
        let is_fixed = own_case(&set.facts).is_some() || reduced.plain.iter().any(fixes);
        if required
            && is_fixed
            && let Some([value]) = self.finite_values(&reduced).as_deref()
        {
            return Content::Constant(value.clone());
        }
        let ty = self.lower(set, hint);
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
                Some(Content::Constant(value)) => Some(self.interpreter.accepts(*node, value)),
                Some(Content::Forbidden) => Some(true),
                Some(Content::Required(_) | Content::Optional(_)) | None => None,
            },
            Test::Whole(_) | Test::Among(_) => None,
        };
        known.map_or_else(|| Formula::Test(test.clone()), Formula::Known)
    }

    /// A map for each pattern. What applies to only some keys of a map becomes a rule.
    fn patterned(
        &mut self,
        reduced: &Reduced,
        rules: &mut Vec<Rule>,
        hint: &Hint,
    ) -> Vec<Patterned> {
        let (model, patterns, hint) = (self.model, self.patterns(reduced), hint.part("Value"));
        let mut maps = Vec::new();
        for (map, pattern) in patterns.iter().enumerate() {
            let subject = Subject::Matching(&patterns[..=map]);
            for node in reduced.set.nodes.iter().map(|it| &model[*it]) {
                let own = || node.members(Keyword::PatternProperties);
                let open: Vec<_> =
                    own().filter(|(it, _)| self.matches(it, subject).is_none()).collect();
                let mut cases: Vec<_> = open
                    .iter()
                    .map(|(it, schema)| (vec![(*it).to_owned()], false, *schema))
                    .collect();
                if !open.is_empty() && own().all(|(it, _)| it != *pattern) {
                    let all = open.iter().map(|(it, _)| (*it).to_owned()).collect();
                    cases.extend(
                        node.schema(Keyword::AdditionalProperties)
                            .map(|schema| (all, true, schema)),
                    );
                }
                for (patterns, unless, schema) in
                    cases.into_iter().filter(|(.., it)| !model.is_trivial(*it))
                {
                    let target = self.target(schema, Kinds::ALL, &hint);
                    rules.push(Formula::Test(Check::PatternedFit {
                        map,
                        patterns,
                        unless,
                        target,
                    }));
                }
            }
            maps.push(Patterned {
                pattern: (*pattern).to_owned(),
                ty: self.lower(&self.subject_set(reduced, subject), &hint),
            });
        }
        maps
    }
}

/// Whether a pattern is one of the ways to say "any key".
fn matches_all(pattern: &str) -> bool {
    matches!(pattern, "" | "^" | ".*" | "^.*" | ".*$" | "(.*)")
}
