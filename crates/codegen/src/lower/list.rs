//! Arrays: lists and tuples.

use super::hint::Hint;
use super::leaf::{at_least_one, checked};
use super::set::{Reduced, SchemaSet};
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Check, Comparison, Rule, Shape, Tuple, Type, Unit};
use crate::schema::Keyword;

impl Lowering<'_> {
    pub(super) fn list(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let mut rules = self.all_rules(reduced, hint);
        let least = sizes(&rules, Comparison::AtLeast).max().unwrap_or(0);
        let most = sizes(&rules, Comparison::AtMost).min().unwrap_or(u64::MAX);
        let (items, rest) = self.positions(reduced, most, hint);
        let Some(first) = items.first() else { return list(rest.unwrap_or(Type::Never), rules) };

        let length = items.len() as u64;
        if rest.is_none() && least > length || rules.contains(&Formula::Known(false)) {
            return Lowered::Plain(Type::Never);
        }
        // Items of one type are a list, unless their number is fixed as in a point.
        let is_fixed = rest.is_none() && least == length;
        if !is_fixed && items.iter().chain(&rest).all(|it| it == first) {
            let limit = Formula::Test(Check::Size(Unit::Item, Comparison::AtMost, length));
            rules.extend((rest.is_none() && most > length).then_some(limit));
            return list(first.clone(), rules);
        }
        rules.retain(|rule| {
            let Formula::Test(Check::Size(_, comparison, size)) = rule else { return true };
            if *comparison == Comparison::AtLeast { *size > length } else { rest.is_some() }
        });
        let required = least.min(length) as usize;
        Lowered::Named(Shape::Tuple(Tuple { items, required, rest, rules }))
    }

    /// The type at each position that some `prefixItems` has, and that of the items after them. They end
    /// early, and with nothing after them, at `most` or at a position that takes no value.
    fn positions(
        &mut self,
        reduced: &Reduced,
        most: u64,
        hint: &Hint,
    ) -> (Vec<Type>, Option<Type>) {
        let nodes = reduced.set.nodes.iter().map(|it| &self.model[*it]);
        let arrays: Vec<_> =
            nodes.map(|it| (it.schemas(Keyword::PrefixItems), it.schema(Keyword::Items))).collect();
        let length = arrays.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        let mut items = Vec::new();
        for at in 0..=length {
            if length > 0 && at as u64 >= most {
                return (items, None);
            }
            let schemas =
                arrays.iter().filter_map(|(prefix, rest)| prefix.get(at).copied().or(*rest));
            let word = if at < length { format!("Item{at}") } else { "Item".to_owned() };
            let ty = self.lower(&SchemaSet::of(schemas.collect()), &hint.part(&word));
            if ty == Type::Never {
                return (items, None);
            }
            items.push(ty);
        }
        let rest = items.pop();
        (items, rest)
    }
}

fn list(item: Type, rules: Vec<Rule>) -> Lowered {
    if rules == at_least_one(Unit::Item) {
        return Lowered::Plain(Type::NonEmptyList(item.into()));
    }
    checked(Type::List(item.into()), rules)
}

fn sizes(rules: &[Rule], wanted: Comparison) -> impl Iterator<Item = u64> {
    rules.iter().filter_map(move |rule| {
        let Formula::Test(Check::Size(_, comparison, size)) = rule else { return None };
        (*comparison == wanted).then_some(*size)
    })
}
