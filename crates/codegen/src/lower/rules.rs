//! The demands that no Rust type carries, as rules that run on a value.

use serde_json::Value;

use super::Lowering;
use super::condition::{Condition, Test};
use super::goal::{Goal, Settled, own_case};
use super::origin::Hint;
use crate::Api;
use crate::formula::Formula;
use crate::ir::{Case, Check, Comparison, Library, Rule, Target, Unit};
use crate::schema::{Bundle, Clause, Keyword, Kinds, NodeId};

impl<'a> Lowering<'a> {
    /// The rules of a value that has no members.
    pub(super) fn all_rules(&mut self, settled: &Settled, hint: &Hint) -> Vec<Rule> {
        let mut rules = self.limits(settled, hint);
        let open = Formula::all(settled.open.iter().map(|(_, condition)| condition.clone()));
        rules.extend(self.rule(&open, settled, hint).conjuncts());
        rules
    }

    /// The user's type for a `format`.
    pub(super) fn format_type(&self, Clause { node, keyword }: Clause) -> Option<&'a str> {
        let format =
            self.model[node].text(keyword).filter(|_| keyword == Keyword::AssertedFormat)?;
        self.options.formats.get(format).map(String::as_str)
    }

    /// The rules for the plain keywords that the shape of a type does not express.
    pub(super) fn limits(&mut self, settled: &Settled, hint: &Hint) -> Vec<Rule> {
        let mut rules: Vec<Rule> = Vec::new();
        for clause in &settled.plain {
            rules.extend(self.limit(*clause, settled, hint).map(Formula::Test));
        }
        if let Some(Case::NoneOf(values)) = own_case(&settled.goal.facts) {
            rules.push(Formula::Test(Check::Among(values.clone())).negated());
        }
        Formula::all(rules).conjuncts()
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "the library checks any other keyword")]
    fn limit(&mut self, clause: Clause, settled: &Settled, hint: &Hint) -> Option<Check> {
        use Comparison::{Above, AtLeast, AtMost, Below};

        let node = &self.model[clause.node];
        let data = node.data(clause.keyword);
        let bound = |comparison| Some(Check::Bound(comparison, data?.as_number()?.clone()));
        let size = |unit, comparison| {
            let size = data?.as_u64().unwrap_or(u64::MAX);
            (size > 0 || comparison == AtMost).then_some(Check::Size(unit, comparison, size))
        };
        match clause.keyword {
            Keyword::Minimum => bound(AtLeast),
            Keyword::ExclusiveMinimum => bound(Above),
            Keyword::Maximum => bound(AtMost),
            Keyword::ExclusiveMaximum => bound(Below),
            Keyword::MinLength => size(Unit::Character, AtLeast),
            Keyword::MaxLength => size(Unit::Character, AtMost),
            Keyword::MinItems => size(Unit::Item, AtLeast),
            Keyword::MaxItems => size(Unit::Item, AtMost),
            Keyword::MinProperties => size(Unit::Member, AtLeast),
            Keyword::MaxProperties => size(Unit::Member, AtMost),
            Keyword::MultipleOf if let Some(divisor) = data.and_then(Value::as_u64) => {
                Some(Check::MultipleOf(divisor))
            }
            Keyword::Pattern => Some(Check::Pattern(data?.as_str()?.to_owned())),
            Keyword::UniqueItems => data?.as_bool()?.then_some(Check::Unique),
            Keyword::Enum | Keyword::Const => {
                Some(Check::Among(node.listed(clause.keyword)?.to_vec()))
            }
            Keyword::PropertyNames => {
                let names = node.schema(clause.keyword)?;
                Some(Check::KeysFit(self.target(names, Kinds::STRING, &hint.part("Key"))))
            }
            Keyword::PatternProperties | Keyword::PrefixItems if self.api != Api::V1 => None,
            Keyword::AssertedFormat if self.format_type(clause).is_some() => None,
            Keyword::PatternProperties
                if let Some((pattern, _)) = self.sole_pattern(clause.node) =>
            {
                Some(Check::KeysMatch(pattern.to_owned()))
            }
            Keyword::UnevaluatedProperties if self.has_shape(clause.node, settled) => None,
            Keyword::Properties
            | Keyword::AdditionalProperties
            | Keyword::Required
            | Keyword::Items => None,
            _ => Some(self.library(clause)),
        }
    }

    /// Leaves a keyword to the jsonschema crate, with those that it has a bearing on.
    fn library(&self, clause: Clause) -> Check {
        let mut bundle = Bundle::new(self.model);
        let widest = [
            (Keyword::PrefixItems, Keyword::Items),
            (Keyword::PatternProperties, Keyword::AdditionalProperties),
        ];
        let widest = widest.into_iter().find(|(keyword, _)| *keyword == clause.keyword);
        let schema =
            bundle.clause(Clause { keyword: widest.map_or(clause.keyword, |it| it.1), ..clause });
        let schema = bundle.finish(schema);
        self.oracle.compile(clause, &schema);
        let place = self.model[clause.node].place.clone();
        Check::Library(Library { place, keyword: clause.keyword, schema })
    }

    /// The rule for a condition on the value that `settled` describes.
    pub(super) fn rule(&mut self, condition: &Condition, settled: &Settled, hint: &Hint) -> Rule {
        condition.bind(&mut |test| {
            Formula::Test(match test {
                Test::Has(key) => Check::Has(key.clone()),
                Test::Among(values) => Check::Among(values.clone()),
                Test::Whole(node) => {
                    Check::Fits(self.target(*node, settled.goal.kinds, &hint.part("Rule")))
                }
                Test::Member(key, node) => self.member_check(key, *node, settled, hint),
            })
        })
    }

    fn member_check(&mut self, key: &str, node: NodeId, settled: &Settled, hint: &Hint) -> Check {
        let kinds = self.settle(&self.member_goal(settled, key)).goal.kinds;
        let goal = Goal { kinds, ..Goal::of(vec![node]) };
        match self.finite_values(&self.settle(&goal)) {
            Some(values) if !values.is_empty() => Check::MemberIs(key.to_owned(), values),
            _ => Check::MemberFits(
                key.to_owned(),
                self.target(node, kinds, &hint.part(key).part("Rule")),
            ),
        }
    }

    pub(super) fn target(&mut self, node: NodeId, kinds: Kinds, hint: &Hint) -> Target {
        const SHORT: usize = 80;
        let mut bundle = Bundle::new(self.model);
        let json = Some(bundle.schema(node).to_string())
            .filter(|json| json.len() <= SHORT && !json.contains("\"$ref\""));
        let summary = json.unwrap_or_else(|| self.model[node].place.to_string());
        let ty = self.lower(&Goal { kinds, ..Goal::of(vec![node]) }, hint);
        Target { ty, summary: format!("`{summary}`") }
    }
}
