//! Arrays.

use super::hint::Hint;
use super::leaf::{at_least_one, checked};
use super::set::{Reduced, SchemaSet};
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Check, Comparison, Rule, Type, Unit};
use crate::schema::{Keyword, Kinds, NodeId};

impl Lowering<'_> {
    pub(super) fn list(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let mut rules = self.all_rules(reduced, hint);
        let (tuples, uniform): (Vec<NodeId>, Vec<_>) =
            reduced.set.nodes.iter().partition(|it| self.model[**it].has(Keyword::PrefixItems));
        let items: Vec<_> =
            uniform.iter().filter_map(|it| self.model[*it].schema(Keyword::Items)).collect();
        let item = match self.alike(&tuples, &items, &mut rules, hint) {
            Some(item) => item,
            None => {
                tuples.into_iter().for_each(|tuple| self.tuple_rules(tuple, &mut rules, hint));
                self.lower(&SchemaSet::of(items), &hint.part("Item"))
            }
        };
        if rules == at_least_one(Unit::Item) {
            return Lowered::Plain(Type::NonEmptyList(item.into()));
        }
        checked(Type::List(item.into()), rules)
    }

    /// The type of all items of a tuple that has a last one, if they have one type, as in a point.
    fn alike(
        &mut self,
        tuples: &[NodeId],
        items: &[NodeId],
        rules: &mut Vec<Rule>,
        hint: &Hint,
    ) -> Option<Type> {
        let [tuple] = tuples else { return None };
        let (mut schemas, tail) = (
            self.model[*tuple].schemas(Keyword::PrefixItems),
            self.model[*tuple].schema(Keyword::Items),
        );
        let length = schemas.len() as u64;
        let is_closed = tail.is_some_and(|it| self.model[it].refuses_all);
        let is_short = rules.iter().any(|it| matches!(it, Formula::Test(Check::Size(Unit::Item, Comparison::AtMost, most)) if *most <= length));
        if !is_closed && !is_short {
            schemas.push(tail?);
        }
        let types = schemas
            .into_iter()
            .map(|it| self.lower(&SchemaSet::of([items, &[it]].concat()), &hint.part("Item")));
        let mut types: Vec<_> = types.collect();
        types.dedup();
        let [item] = <[Type; 1]>::try_from(types).ok()?;
        rules.extend((is_closed && !is_short).then_some(Formula::Test(Check::Size(
            Unit::Item,
            Comparison::AtMost,
            length,
        ))));
        Some(item)
    }

    fn tuple_rules(&mut self, tuple: NodeId, rules: &mut Vec<Rule>, hint: &Hint) {
        let model = self.model;
        let prefix = model[tuple].schemas(Keyword::PrefixItems);
        let schemas = prefix.iter().copied().chain(model[tuple].schema(Keyword::Items)).enumerate();
        for (start, schema) in schemas.filter(|(_, it)| !model.is_trivial(*it)) {
            rules.push(Formula::Test(if model[schema].refuses_all {
                Check::Size(Unit::Item, Comparison::AtMost, start as u64)
            } else {
                Check::ItemsFit {
                    start,
                    to_end: start == prefix.len(),
                    target: self.target(schema, Kinds::ALL, &hint.part("Item")),
                }
            }));
        }
    }
}
