//! One step of a proof of inclusion, by the shapes of the two types.

use serde_json::Value;

use super::inclusion::{Mismatch, Obligations, Prover, Segment, Typed};
use crate::formula::Formula;
use crate::ir::{Check, Choice, Comparison, Range, Rule, Shape, Type, Union, Unit};

impl Prover<'_> {
    /// With `ignores_new_names`, documents don't count that use a name which only `wide` gives a meaning.
    pub(super) fn obligations(
        &mut self,
        narrow: &Typed,
        wide: &Typed,
        ignores_new_names: bool,
    ) -> Obligations {
        let mut obligations = Obligations::default();
        let same = |narrow, wide| (Segment::Same, narrow, wide);
        if narrow.ty == Type::Never
            || wide.ty == Type::Any
            || narrow.ty == wide.ty && wide.ty.definition().is_none()
        {
            return obligations;
        }
        let few_multiples = || Some(self.multiples(narrow).filter(|it| it.is_complete)?.values);
        if let Some(values) = self.listed(narrow).or_else(few_multiples) {
            obligations.mismatches.extend(
                values.into_iter().filter(|it| !self.accepts(wide, it)).map(Mismatch::Value),
            );
            return obligations;
        }
        match (self.shape(narrow), self.shape(wide)) {
            (Some(Shape::Tagged(ours)), Some(Shape::Tagged(theirs)))
                if ours.path == theirs.path =>
            {
                self.tagged((narrow, ours), (wide, theirs), ignores_new_names, &mut obligations);
            }
            (
                Some(Shape::Union(ours @ Union { choice: Choice::If(one), .. })),
                Some(Shape::Union(theirs @ Union { choice: Choice::If(other), .. })),
            ) if self.are_equal(&narrow.with(one), &wide.with(other)) => {
                obligations.parts.extend(
                    ours.variants
                        .iter()
                        .zip(&theirs.variants)
                        .map(|(a, b)| same(narrow.with(&a.ty), wide.with(&b.ty))),
                );
            }
            (Some(Shape::Union(ours)), Some(Shape::Union(theirs)))
                if ours.choice != Choice::ByKind && theirs.choice != Choice::ByKind =>
            {
                ours.variants.iter().for_each(|it| {
                    self.within_union(
                        &narrow.with(&it.ty),
                        Some((it, ours)),
                        (wide, theirs),
                        &mut obligations,
                    )
                });
            }
            _ if let Some(cases) = self.cases(narrow) => {
                obligations.parts.extend(cases.iter().map(|it| same(narrow.with(it), wide.clone())))
            }
            (_, Some(Shape::Newtype(it))) if it.rules.is_empty() => {
                obligations.parts.push(same(narrow.clone(), wide.with(&it.inner)))
            }
            (_, Some(Shape::Union(theirs))) => {
                self.within_union(narrow, None, (wide, theirs), &mut obligations)
            }
            (_, Some(Shape::Tagged(theirs))) => match self.variant_for(narrow, wide, theirs) {
                Some(variant) => obligations.parts.push(same(narrow.clone(), variant)),
                None => obligations.mismatches.push(Mismatch::Whole),
            },
            _ if let Type::Nullable(inner) = &wide.ty => {
                obligations.parts.push(same(narrow.clone(), wide.with(inner)))
            }
            _ => self.single_kind(narrow, wide, ignores_new_names, &mut obligations),
        }
        obligations
    }

    pub(super) fn are_equal(&mut self, one: &Typed, other: &Typed) -> bool {
        self.proves(one, other) && self.proves(other, one)
    }

    /// Every value, if there are few.
    pub(super) fn listed(&self, it: &Typed) -> Option<Vec<Value>> {
        match self.shape(it) {
            Some(Shape::Enum(constants)) => {
                Some(constants.iter().map(|it| it.value.clone()).collect())
            }
            _ if it.ty == Type::Null => Some(vec![Value::Null]),
            _ => (it.ty == Type::Bool).then(|| vec![false.into(), true.into()]),
        }
    }

    /// Types that between them hold every value, if it is a choice. They may hold more.
    pub(super) fn cases(&self, it: &Typed) -> Option<Vec<Type>> {
        let any = || Box::new(Type::Any);
        match (&it.ty, self.shape(it)) {
            (Type::Any, _) => Some(vec![
                Type::Number,
                Type::String,
                Type::Null,
                Type::Bool,
                Type::List(any()),
                Type::Map(any()),
            ]),
            (Type::Nullable(inner), _) => Some(vec![(**inner).clone(), Type::Null]),
            (_, Some(Shape::Newtype(newtype))) if newtype.rules.is_empty() => {
                Some(vec![newtype.inner.clone()])
            }
            (_, Some(shape @ (Shape::Tagged(_) | Shape::Union(_)))) => {
                Some(shape.parts().into_iter().cloned().collect())
            }
            _ => None,
        }
    }

    /// The plainest type that holds it, and the rules that narrow that down to it.
    pub(super) fn normal(&self, it: &Typed) -> (Type, Vec<Rule>) {
        let size = |unit| vec![Formula::Test(Check::Size(unit, Comparison::AtLeast, 1))];
        match (&it.ty, self.shape(it)) {
            (Type::NonEmptyString, _) => (Type::String, size(Unit::Character)),
            (Type::NonEmptyList(item), _) => (Type::List(item.clone()), size(Unit::Item)),
            (Type::Integer(range), _) => (Type::Integer(Range::ALL), range.rules()),
            (_, Some(Shape::Newtype(it)))
                if matches!(it.inner, Type::Integer(_)) && !it.rules.is_empty() =>
            {
                (Type::Integer(Range::ALL), it.rules.clone())
            }
            (ty, Some(Shape::Tuple(tuple))) => {
                let least = (tuple.required > 0).then_some((Comparison::AtLeast, tuple.required));
                let most = tuple.rest.is_none().then_some((Comparison::AtMost, tuple.items.len()));
                let sizes = least.into_iter().chain(most);
                let sizes = sizes
                    .map(|(how, size)| Formula::Test(Check::Size(Unit::Item, how, size as u64)));
                (ty.clone(), sizes.chain(tuple.rules.clone()).collect())
            }
            (_, Some(Shape::Newtype(newtype))) => {
                let (base, rules) = self.normal(&it.with(&newtype.inner));
                (base, [rules, newtype.rules.clone()].concat())
            }
            (ty, shape) => (ty.clone(), shape.map(Shape::rules).unwrap_or_default().to_vec()),
        }
    }

    /// The type at each position of an array. The last holds for all further ones too.
    pub(super) fn items(&self, it: &Typed) -> Option<Vec<Type>> {
        if let Type::List(item) = &it.ty {
            return Some(vec![(**item).clone()]);
        }
        let Shape::Tuple(tuple) = self.shape(it)? else { return None };
        Some((0..=tuple.items.len()).map(|at| tuple.item(at).clone()).collect())
    }

    fn single_kind(
        &mut self,
        narrow: &Typed,
        wide: &Typed,
        ignores_new_names: bool,
        obligations: &mut Obligations,
    ) {
        let ((ours, known), (theirs, rules)) = (self.normal(narrow), self.normal(wide));
        let mut absent = Vec::new();
        match (&ours, &theirs) {
            _ if let Some((one, other)) =
                self.items(&narrow.with(&ours)).zip(self.items(&wide.with(&theirs))) =>
            {
                // Past its length, an array is kept out by a rule and not by an item.
                let is_reached = |at: &usize| [&known, &rules].iter().all(|it| has_room(it, *at));
                let item = |items: &[Type], at: usize| items[at.min(items.len() - 1)].clone();
                obligations.parts.extend((0..one.len().max(other.len())).filter(is_reached).map(
                    |at| {
                        (
                            Segment::Item(at),
                            narrow.with(&item(&one, at)),
                            wide.with(&item(&other, at)),
                        )
                    },
                ));
            }
            (Type::String, Type::String)
            | (Type::Integer(_), Type::Integer(_) | Type::Number)
            | (Type::Number, Type::Number) => {}
            _ => match self.objects(
                &narrow.with(&ours),
                &wide.with(&theirs),
                ignores_new_names,
                obligations,
            ) {
                Some(new_keys) => absent = new_keys,
                None => return obligations.mismatches.push(Mismatch::Whole),
            },
        }
        let exempt =
            self.exempt.get(&wide.ty).filter(|_| ignores_new_names).cloned().unwrap_or_default();
        for rule in rules {
            if !self.implies(&narrow.with(&ours), &known, (wide.side, &rule), &absent, &exempt) {
                obligations.mismatches.push(Mismatch::Rule(rule));
            }
        }
        // Such as `minimum: 1` and `exclusiveMinimum: 0`.
        if !obligations.mismatches.is_empty()
            && obligations.parts.is_empty()
            && self.has_no_remainder(narrow, wide)
        {
            obligations.mismatches.clear();
        }
    }
}

/// Whether no rule on its length keeps an array from having an item at this index.
pub(super) fn has_room(rules: &[Rule], at: usize) -> bool {
    !rules.iter().any(|rule| {
        matches!(rule, Formula::Test(Check::Size(Unit::Item, Comparison::AtMost, most)) if *most <= at as u64)
    })
}

/// How many items the rules demand of an array.
pub(super) fn least_items(rules: &[Rule]) -> u64 {
    let sizes = rules.iter().filter_map(|rule| {
        let Formula::Test(Check::Size(Unit::Item, Comparison::AtLeast, least)) = rule else {
            return None;
        };
        Some(*least)
    });
    sizes.max().unwrap_or(0)
}
