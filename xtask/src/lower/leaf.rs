//! Enums, strings, numbers and lists.

use serde_json::Value;

use super::goal::{Goal, Settled, own_case};
use super::naming::Hint;
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Case, Check, Comparison, Constant, Newtype, Rule, Shape, Type, Unit};
use crate::names::{self, Scope};
use crate::schema::{Keyword, Kinds};

impl Lowering<'_> {
    /// Every valid value, if the schemas spell them out.
    pub(super) fn finite_values(&self, settled: &Settled) -> Option<Vec<Value>> {
        let Goal { nodes, kinds, facts, .. } = &settled.goal;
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
            kinds.covers(Kinds::of(value))
                && !matches!(case, Some(Case::NoneOf(excluded)) if excluded.contains(value))
                && settled.clauses().all(|clause| self.oracle.allows(clause, value))
        });
        Some(values)
    }

    pub(super) fn finite(&mut self, settled: &Settled, values: Vec<Value>, hint: &Hint) -> Lowered {
        match values.as_slice() {
            [] => return Lowered::Plain(Type::Never),
            [Value::Null] => return Lowered::Plain(Type::Null),
            [Value::Bool(_), Value::Bool(_)] => return Lowered::Plain(Type::Bool),
            _ if values.contains(&Value::Null) => return self.nullable(settled, hint),
            _ => {}
        }
        let model = self.model;
        let branches =
            model.reach(&settled.goal.nodes, |it| matches!(it, Keyword::OneOf | Keyword::AnyOf));
        let mut scope = Scope::reserving(&["ALL", "RULE"]);
        let constants = values.into_iter().map(|value| {
            let mut nodes =
                branches.iter().filter(|it| !settled.goal.nodes.contains(it)).map(|it| &model[*it]);
            let own = nodes.find(|node| node.data(Keyword::Const) == Some(&value));
            let title =
                own.and_then(|node| node.text(Keyword::Title)).filter(|_| !value.is_string());
            Constant {
                name: scope.claim(title.map_or_else(|| names::variant(&value), names::pascal)),
                description: own
                    .and_then(|node| node.text(Keyword::Description))
                    .map(str::to_owned),
                value,
            }
        });
        Lowered::Named(Shape::Enum(constants.collect()))
    }

    /// A string, a number or a list.
    pub(super) fn leaf(&mut self, settled: &Settled, hint: &Hint) -> Lowered {
        let mut rules = self.limits(settled, hint);
        let open = Formula::all(settled.open.iter().map(|(_, condition)| condition.clone()));
        rules.extend(self.rule(&open, settled, hint).conjuncts());
        let at_least_one = |unit| [Formula::Test(Check::Size(unit, Comparison::AtLeast, 1))];

        let inner = match settled.goal.kinds {
            Kinds::STRING if rules == at_least_one(Unit::Character) => {
                return Lowered::Plain(Type::NonEmptyString);
            }
            Kinds::STRING => Type::String,
            Kinds::ARRAY => {
                // Beside `prefixItems`, `items` describes only the tail, and the library checks it.
                let nodes = settled.goal.nodes.iter().map(|node| &self.model[*node]);
                let uniform = nodes.filter(|node| !node.has(Keyword::PrefixItems));
                let items = Goal::of(uniform.filter_map(|it| it.schema(Keyword::Items)).collect());
                let item = Box::new(self.lower(&items, &hint.part("Item")));
                if rules == at_least_one(Unit::Item) {
                    return Lowered::Plain(Type::NonEmptyList(item));
                }
                Type::List(item)
            }
            Kinds::INTEGER => integer_type(&mut rules),
            _ => Type::Number,
        };
        checked(inner, rules)
    }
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

/// The narrowest integer type that holds every valid value. Rules that it carries are removed.
fn integer_type(rules: &mut Vec<Rule>) -> Type {
    let bounds: Vec<(Comparison, f64)> = (rules.iter())
        .filter_map(|rule| {
            let Formula::Test(Check::Bound(comparison, bound)) = rule else { return None };
            Some((*comparison, bound.as_f64()?))
        })
        .collect();
    let (mut least, mut most) = (f64::NEG_INFINITY, f64::INFINITY);
    for (comparison, bound) in &bounds {
        match comparison {
            Comparison::AtLeast => least = least.max(bound.ceil()),
            Comparison::Above => least = least.max(bound.floor() + 1.0),
            Comparison::AtMost | Comparison::Below => most = most.min(*bound),
        }
    }
    if bounds.len() == rules.len() && most.is_infinite() && (least == 0.0 || least == 1.0) {
        rules.clear();
        if least == 0.0 { Type::U64 } else { Type::NonZeroU64 }
    } else if least >= 0.0 {
        Type::U64
    } else if most < i64::MAX as f64 {
        Type::I64
    } else {
        Type::Integer
    }
}
