//! Enums, strings and numbers.

use std::collections::HashMap;

use serde_json::Value;

use super::hint::Hint;
use super::integer::integer_type;
use super::set::{Reduced, SchemaSet, own_case};
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Case, Check, Comparison, Constant, Newtype, Rule, Shape, Target, Type, Unit};
use crate::names::{self, Scope};
use crate::schema::{Keyword, Kinds};

impl Lowering<'_> {
    /// Every valid value, if the schemas list them.
    pub(super) fn finite_values(&self, reduced: &Reduced) -> Option<Vec<Value>> {
        let SchemaSet { nodes, kinds, facts, .. } = &reduced.set;
        let case = own_case(facts);
        let mut values = match case {
            Some(Case::Is(value)) => vec![value.clone()],
            _ if *kinds == Kinds::NULL => vec![Value::Null],
            _ if *kinds == Kinds::BOOLEAN => vec![false.into(), true.into()],
            _ if facts.iter().any(|fact| !fact.path.is_empty()) => return None,
            Some(Case::NoneOf(_) | Case::Absent) | None => {
                nodes.iter().find_map(|node| self.model.possible_values(*node))?
            }
        };
        values.retain(|value| {
            kinds.contains(Kinds::of(value))
                && !matches!(case, Some(Case::NoneOf(excluded)) if excluded.contains(value))
                && reduced.clauses().all(|clause| self.interpreter.allows(clause, value))
        });
        Some(values)
    }

    pub(super) fn finite(&mut self, reduced: &Reduced, values: Vec<Value>, hint: &Hint) -> Lowered {
        match values.as_slice() {
            [] => return Lowered::Plain(Type::Never),
            [Value::Null] => return Lowered::Plain(Type::Null),
            [Value::Bool(_), Value::Bool(_)] => return Lowered::Plain(Type::Bool),
            _ if values.contains(&Value::Null) => return self.nullable(reduced, hint),
            _ => {}
        }
        let model = self.model;
        let branches =
            model.reach(&reduced.set.nodes, |it| matches!(it, Keyword::OneOf | Keyword::AnyOf));
        let others = branches
            .iter()
            .rev()
            .filter(|it| !reduced.set.nodes.contains(it))
            .map(|it| &model[*it]);
        let owners: HashMap<_, _> =
            others.filter_map(|node| Some((node.data(Keyword::Const)?, node))).collect();
        let is_strict_integer = model.strict_integers
            && reduced.set.nodes.iter().any(|it| model[*it].demands_integer());
        let mut scope = Scope::default();
        let constants = values.into_iter().map(|value| {
            let own = owners.get(&value);
            let title =
                own.and_then(|node| node.text(Keyword::Title)).filter(|_| !value.is_string());
            Constant {
                name: scope
                    .claim(title.map_or_else(|| names::variant_or_version(&value), names::pascal)),
                description: own
                    .and_then(|node| node.text(Keyword::Description))
                    .map(str::to_owned),
                is_strict_integer: is_strict_integer && value.is_number(),
                value,
            }
        });
        Lowered::Named(Shape::Enum(constants.collect()))
    }

    /// A string or a number.
    pub(super) fn leaf(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let mut rules = self.all_rules(reduced, hint);
        if let Some(foreign) = reduced.plain.iter().find_map(|clause| self.format_type(*clause)) {
            self.foreign.insert(foreign, None);
            if rules.is_empty() {
                return Lowered::Plain(Type::Foreign(foreign));
            }
            // The other rules are held against the text that the user's type writes.
            let summary = format!("the rules ({})", Formula::all(rules.clone()).describe());
            let text = self.origin_of_helper(&hint.part("Rule"));
            let text =
                self.candidate(text, Some(Shape::Newtype(Newtype { inner: Type::String, rules })));
            let rule = Formula::Test(Check::Fits(Target { ty: Type::Named(text), summary }));
            return checked(Type::Foreign(foreign), vec![rule]);
        }
        let inner = match reduced.set.kinds {
            Kinds::STRING if rules == at_least_one(Unit::Character) => {
                return Lowered::Plain(Type::NonEmptyString);
            }
            Kinds::STRING => Type::String,
            Kinds::INTEGER => integer_type(&mut rules, self.options.wide_integers),
            _ => Type::Number,
        };
        checked(inner, rules)
    }
}

pub(super) fn at_least_one(unit: Unit) -> [Rule; 1] {
    [Formula::Test(Check::Size(unit, Comparison::AtLeast, 1))]
}

/// `inner` as it is if there are no rules, else a newtype that enforces them.
pub(super) fn checked(inner: Type, rules: Vec<Rule>) -> Lowered {
    if rules.is_empty() {
        Lowered::Plain(inner)
    } else if rules.contains(&Formula::Known(false)) {
        Lowered::Plain(Type::Never)
    } else {
        Lowered::Named(Shape::Newtype(Newtype { inner, rules }))
    }
}
