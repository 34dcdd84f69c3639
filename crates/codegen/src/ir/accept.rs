//! Whether a type takes a value, without compiling it.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use serde_json::{Number, Value};

use super::{Check, Choice, Comparison, Content, Program, Record, Rule, Shape, Type, Unit};
use crate::formula::Formula;
use crate::refusal::Location;
use crate::schema::{Keyword, Patterns, validator};

/// Values must have their whole numbers as integers, as those from a schema do.
pub(crate) struct Checker<'a> {
    pub(crate) program: &'a Program,
    pub(crate) patterns: Patterns,
    /// By the keyword that each stands for.
    validators: RefCell<HashMap<(Location, Keyword), jsonschema::Validator>>,
}

/// What an object takes under one key.
#[derive(Clone, Copy)]
pub(crate) enum Allowed<'a> {
    Type(&'a Type),
    Constant(&'a Value),
}

impl<'a> Checker<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self { program, patterns: Patterns::default(), validators: RefCell::default() }
    }

    /// A type of the user's counts as taking nothing.
    pub(crate) fn accepts(&self, ty: &Type, value: &Value) -> bool {
        let all = |item| {
            value.as_array().is_some_and(|items| items.iter().all(|it| self.accepts(item, it)))
        };
        match ty {
            Type::Never | Type::Foreign(_) => false,
            Type::Any => true,
            Type::Null => value.is_null(),
            Type::Bool => value.is_boolean(),
            Type::String => value.is_string(),
            Type::NonEmptyString => value.as_str().is_some_and(|text| !text.is_empty()),
            Type::Integer(range) => {
                value.as_number().and_then(Number::as_i128).is_some_and(|it| range.contains(it))
            }
            Type::Number => value.is_number(),
            Type::List(item) => all(item),
            Type::NonEmptyList(item) => value.get(0).is_some() && all(item),
            Type::Map(ty) => value
                .as_object()
                .is_some_and(|members| members.values().all(|it| self.accepts(ty, it))),
            Type::Nullable(inner) => value.is_null() || self.accepts(inner, value),
            Type::Named(id) => {
                let shape = &self.program[*id].shape;
                self.has_shape(shape, value)
                    && shape.rules().iter().all(|rule| self.holds(rule, shape, value))
            }
        }
    }

    fn has_shape(&self, shape: &Shape, value: &Value) -> bool {
        let fitting = || shape.parts().into_iter().filter(|ty| self.accepts(ty, value));
        match shape {
            Shape::Record(record) => value.as_object().is_some_and(|members| {
                record.required.iter().all(|key| members.contains_key(key))
                    && members
                        .iter()
                        .all(|(key, member)| self.allows(self.allowed(record, key), member))
            }),
            Shape::Tuple(tuple) => value.as_array().is_some_and(|items| {
                items.len() >= tuple.required
                    && items.iter().enumerate().all(|(at, it)| self.accepts(tuple.item(at), it))
            }),
            Shape::Enum(constants) => constants.iter().any(|it| it.value == *value),
            Shape::Tagged(tagged) => {
                tagged.variant_for(value).is_some_and(|it| self.accepts(&it.ty, value))
            }
            Shape::Newtype(newtype) => self.accepts(&newtype.inner, value),
            Shape::Union(union) => match &union.choice {
                Choice::ByKind | Choice::AnyOf => fitting().next().is_some(),
                Choice::OneOf => fitting().count() == 1,
                Choice::If(premise) => self
                    .accepts(&union.variants[usize::from(!self.accepts(premise, value))].ty, value),
            },
        }
    }

    pub(crate) fn allows(&self, allowed: Allowed<'_>, value: &Value) -> bool {
        match allowed {
            Allowed::Type(ty) => self.accepts(ty, value),
            Allowed::Constant(constant) => constant == value,
        }
    }

    pub(crate) fn allowed<'r>(&self, record: &'r Record, key: &str) -> Allowed<'r> {
        match record.member(key).map(|member| &member.content) {
            Some(Content::Required(ty) | Content::Optional(ty)) => Allowed::Type(ty),
            Some(Content::Constant(value)) => Allowed::Constant(value),
            Some(Content::Forbidden) => Allowed::Type(&Type::Never),
            None => {
                let map = self.map_for(record, key).map(|at| &record.patterned[at].ty);
                Allowed::Type(map.or(record.extra.as_ref()).unwrap_or(&Type::Never))
            }
        }
    }

    fn map_for(&self, record: &Record, key: &str) -> Option<usize> {
        record.patterned.iter().position(|it| self.patterns.matches(&it.pattern, key))
    }

    /// Whether a value of the shape `owner` keeps one of its rules.
    pub(crate) fn holds(&self, rule: &Rule, owner: &Shape, value: &Value) -> bool {
        rule.bind(&mut |check| Formula::<()>::Known(self.passes(check, owner, value))).known()
            == Some(true)
    }

    fn passes(&self, check: &Check, owner: &Shape, value: &Value) -> bool {
        let mut members = value.as_object().into_iter().flatten();
        let items = value.as_array().map_or(&[][..], Vec::as_slice);
        match check {
            Check::Has(key) => value.get(key).is_some(),
            Check::MemberIs(key, values) => value.get(key).is_none_or(|it| values.contains(it)),
            Check::MemberFits(key, target) => value.get(key).is_none_or(|it| self.accepts(&target.ty, it)),
            Check::Fits(target) => self.accepts(&target.ty, value),
            Check::KeysFit(target) => members.all(|(key, _)| self.accepts(&target.ty, &key.as_str().into())),
            Check::KeysMatch(pattern) => members.all(|(key, _)| self.patterns.matches(pattern, key)),
            Check::PatternedFit { map, patterns, unless, target } => members.all(|(key, member)| {
                let is_in_map = matches!(owner, Shape::Record(it) if it.member(key).is_none() && self.map_for(it, key) == Some(*map));
                !is_in_map || patterns.iter().any(|it| self.patterns.matches(it, key)) == *unless || self.accepts(&target.ty, member)
            }),
            Check::Among(values) => values.contains(value),
            Check::Bound(comparison, bound) => value.as_number().is_none_or(|it| comparison.holds(compare(it, bound))),
            Check::Size(unit, comparison, limit) => {
                let size = match unit {
                    Unit::Character => value.as_str().map_or(0, |text| text.chars().count()),
                    Unit::Item => items.len(),
                    Unit::Member => members.count(),
                };
                comparison.holds((size as u64).cmp(limit))
            }
            Check::MultipleOf(divisor) => match value.as_number().and_then(Number::as_i128) {
                Some(whole) => whole % i128::from(*divisor) == 0,
                None => value.as_f64().is_none_or(|number| number % *divisor as f64 == 0.0),
            },
            Check::Pattern(pattern) => value.as_str().is_none_or(|text| self.patterns.matches(pattern, text)),
            Check::Unique => items.iter().collect::<HashSet<_>>().len() == items.len(),
            Check::Library(library) => {
                let mut validators = self.validators.borrow_mut();
                let compiled = validators.entry((library.location.clone(), library.keyword)).or_insert_with(|| validator(&library.schema).expect("lowering has compiled it"));
                compiled.is_valid(value)
            }
        }
    }
}

/// Integers are compared as such, since large ones round to the same double.
pub(crate) fn compare(one: &Number, other: &Number) -> Ordering {
    match one.as_i128().zip(other.as_i128()) {
        Some((one, other)) => one.cmp(&other),
        None => one.as_f64().partial_cmp(&other.as_f64()).expect("JSON has no NaN"),
    }
}

impl Comparison {
    /// Given how a value compares with the bound.
    pub(crate) fn holds(self, order: Ordering) -> bool {
        match self {
            Self::AtLeast => order.is_ge(),
            Self::Above => order.is_gt(),
            Self::AtMost => order.is_le(),
            Self::Below => order.is_lt(),
        }
    }
}
