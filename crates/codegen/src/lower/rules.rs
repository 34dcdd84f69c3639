//! The conditions that no type carries, as rules that run on a value.

use serde_json::Value;

use super::Lowering;
use super::hint::Hint;
use super::set::{Condition, Reduced, SchemaSet, Test, own_case};
use crate::formula::Formula;
use crate::ir::{Case, Check, Comparison, ForeignId, Library, Rule, Target, Unit};
use crate::schema::{Bundle, Clause, Keyword, Kinds, NodeId};

impl Lowering<'_> {
    /// The rules of a value that has no members.
    pub(super) fn all_rules(&mut self, reduced: &Reduced, hint: &Hint) -> Vec<Rule> {
        let mut rules = self.limits(reduced, hint);
        let open = Formula::all(reduced.open.iter().map(|(_, condition)| condition.clone()));
        rules.extend(self.rule(&open, reduced, hint).conjuncts());
        rules
    }

    /// The user's type for a `format`.
    pub(super) fn format_type(&self, Clause { node, keyword }: Clause) -> Option<ForeignId> {
        let format =
            self.model[node].text(keyword).filter(|_| keyword == Keyword::AssertedFormat)?;
        self.substitutes.formats.get(format).copied()
    }

    /// Whether a `format` is left to the user's type, or has an effect only in the language of that type.
    fn is_left_to_type(&self, clause: Clause) -> bool {
        let format = self.model[clause.node].text(clause.keyword);
        let has_type = format.is_some_and(|it| self.options.formats.contains_key(it));
        self.format_type(clause).is_some() || has_type && !self.options.assert_formats
    }

    /// The rules for the plain keywords that the shape of a type does not express.
    pub(super) fn limits(&mut self, reduced: &Reduced, hint: &Hint) -> Vec<Rule> {
        let mut rules: Vec<Rule> = Vec::new();
        for clause in &reduced.plain {
            rules.extend(self.limit(*clause, reduced, hint).map(Formula::Test));
        }
        if let Some(Case::NoneOf(values)) = own_case(&reduced.set.facts) {
            rules.push(Formula::Test(Check::Among(values.clone())).negated());
        }
        Formula::all(rules).conjuncts()
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "the library checks any other keyword")]
    fn limit(&mut self, clause: Clause, reduced: &Reduced, hint: &Hint) -> Option<Check> {
        use Comparison::{Above, AtLeast, AtMost, Below};

        const CHECKED: &str = "the loader has checked each argument against the meta-schema";
        let node = &self.model[clause.node];
        let data = node.data(clause.keyword);
        let number = || data.and_then(Value::as_number).expect(CHECKED);
        let bound = |comparison| Some(Check::Bound(comparison, number().clone()));
        let size = |unit, comparison| {
            // A limit past 64 bits is as good as the largest one.
            let size = number().as_u64().unwrap_or(u64::MAX);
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
            Keyword::Pattern => {
                Some(Check::Pattern(data.and_then(Value::as_str).expect(CHECKED).to_owned()))
            }
            Keyword::UniqueItems => {
                data.and_then(Value::as_bool).expect(CHECKED).then_some(Check::Unique)
            }
            Keyword::Enum | Keyword::Const => {
                Some(Check::Among(node.listed(clause.keyword).expect(CHECKED).to_vec()))
            }
            Keyword::PropertyNames => {
                let names = node.schema(clause.keyword).expect(CHECKED);
                Some(Check::KeysFit(self.target(names, Kinds::STRING, &hint.part("Key"))))
            }
            Keyword::AssertedFormat if self.is_left_to_type(clause) => None,
            Keyword::UnevaluatedProperties if self.has_shape(clause.node, reduced) => None,
            Keyword::Properties
            | Keyword::PatternProperties
            | Keyword::PrefixItems
            | Keyword::AdditionalProperties
            | Keyword::Required
            | Keyword::Items => None,
            _ => Some(self.library(clause)),
        }
    }

    /// Leaves a keyword to the jsonschema crate, with those that it has a bearing on.
    fn library(&self, clause: Clause) -> Check {
        let mut bundle = Bundle::new(self.model);
        let schema = bundle.clause(clause);
        let schema = bundle.finish(schema);
        self.interpreter.compile(clause, &schema);
        let location = self.model[clause.node].location.clone();
        Check::Library(Library { location, keyword: clause.keyword, schema })
    }

    /// The rule for a condition on the value that `reduced` describes.
    pub(super) fn rule(&mut self, condition: &Condition, reduced: &Reduced, hint: &Hint) -> Rule {
        condition.bind(&mut |test| {
            Formula::Test(match test {
                Test::Has(key) => Check::Has(key.clone()),
                Test::Among(values) => Check::Among(values.clone()),
                Test::Whole(node) => {
                    Check::Fits(self.target(*node, reduced.set.kinds, &hint.part("Rule")))
                }
                Test::Member(key, node) => self.member_check(key, *node, reduced, hint),
            })
        })
    }

    fn member_check(&mut self, key: &str, node: NodeId, reduced: &Reduced, hint: &Hint) -> Check {
        let kinds = self.reduce(&self.member_set(reduced, key)).set.kinds;
        let set = SchemaSet { kinds, ..SchemaSet::of(vec![node]) };
        match self.finite_values(&self.reduce(&set)) {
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
        let summary = json.unwrap_or_else(|| self.model[node].location.to_string());
        let ty = self.lower(&SchemaSet { kinds, ..SchemaSet::of(vec![node]) }, hint);
        Target { ty, summary: format!("`{summary}`") }
    }
}
