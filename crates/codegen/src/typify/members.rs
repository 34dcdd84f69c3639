//! Objects and arrays, as far as typify's types check them.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::scalars::is_portable;
use super::translator::{Merged, Translator};
use crate::schema::{Clause, Keyword, Kinds, NodeId};

/// The standard library and serde implement their traits for tuples up to this length.
const MAX_TUPLE: u32 = 12;

impl Translator<'_> {
    pub(super) fn object(&mut self, merged: &mut Merged, name: &str) -> Map<String, Value> {
        let model = self.model;
        let declaring = merged.take(Keyword::Properties);
        let required: IndexSet<_> = merged
            .take(Keyword::Required)
            .into_iter()
            .flat_map(|it| model[it].required())
            .collect();
        let declared = declaring.iter().flat_map(|it| model[*it].members(Keyword::Properties));
        let keys: IndexSet<_> =
            declared.map(|(key, _)| key).chain(required.iter().copied()).collect();
        let mut holders: IndexSet<_> = declaring.iter().copied().collect();
        holders.extend(
            [Keyword::PatternProperties, Keyword::AdditionalProperties]
                .into_iter()
                .flat_map(|it| merged.with(it)),
        );

        let mut schema = self.other_members(merged, keys.is_empty(), name);
        let mut properties = Map::new();
        for key in keys {
            let nodes: Vec<_> =
                holders.iter().flat_map(|it| self.schemas_of_member(*it, key)).collect();
            let part = self.part(&nodes, &format!("{name} {key}"));
            if part != false {
                properties.insert(key.to_owned(), part);
            } else if required.contains(key)
                || schema.get("additionalProperties") != Some(&json!(false))
            {
                self.unenforced.extend(nodes.iter().map(|it| model[*it].location.clone()));
            }
        }
        let required: Value =
            required.into_iter().filter(|it| properties.contains_key(*it)).collect();
        schema.extend([
            ("required".to_owned(), required),
            ("properties".to_owned(), properties.into()),
        ]);
        schema
    }

    fn schemas_of_member(&self, holder: NodeId, key: &str) -> Vec<NodeId> {
        let node = &self.model[holder];
        let matching = node
            .members(Keyword::PatternProperties)
            .filter(|(it, _)| self.interpreter.patterns.matches(it, key));
        let own: Vec<_> =
            node.property(key).into_iter().chain(matching.map(|(_, it)| it)).collect();
        if own.is_empty() { node.schemas(Keyword::AdditionalProperties) } else { own }
    }

    /// What is said of the members that are no fields. With `is_map`, that is all of them.
    fn other_members(
        &mut self,
        merged: &mut Merged,
        is_map: bool,
        name: &str,
    ) -> Map<String, Value> {
        let model = self.model;
        let mut schema = Map::new();
        let (mut values, patterned) = (Vec::new(), merged.with(Keyword::PatternProperties));
        let mut enforce = |node, keyword, part: Option<NodeId>| {
            merged.clauses.remove(&Clause { node, keyword });
            values.extend(part);
        };
        if let [node] = patterned[..]
            && let [(pattern, part)] =
                Vec::from_iter(model[node].members(Keyword::PatternProperties))[..]
        {
            let is_closed = model[node]
                .schema(Keyword::AdditionalProperties)
                .is_some_and(|it| model[it].refuses_all);
            let takes_all = ["", ".*", "^.*$", "^.*"].contains(&pattern);
            if takes_all || is_map && is_closed && is_portable(pattern) {
                enforce(node, Keyword::PatternProperties, Some(part));
                enforce(node, Keyword::AdditionalProperties, None);
                let title = (!takes_all).then(|| self.names.claim(&[&format!("{name}Key")]));
                schema.extend(title.map(|it| {
                    ("propertyNames".to_owned(), json!({ "title": it, "pattern": pattern }))
                }));
            }
        }
        let unpatterned = |it: &NodeId| !model[*it].has(Keyword::PatternProperties);
        for keyword in [Keyword::AdditionalProperties, Keyword::UnevaluatedProperties] {
            for node in merged.with(keyword) {
                let is_trivial = model[node].schema(keyword).is_some_and(|it| model.is_trivial(it));
                let is_certain = if keyword == Keyword::AdditionalProperties {
                    unpatterned(&node)
                } else {
                    self.evaluates_only_properties(node)
                };
                if is_trivial || is_certain {
                    merged.clauses.remove(&Clause { node, keyword });
                    values.extend(model[node].schema(keyword).filter(|_| !is_trivial));
                }
            }
        }
        if !values.is_empty() {
            let word = if is_map { "Value" } else { "ExtraValue" };
            schema.insert(
                "additionalProperties".to_owned(),
                self.part(&values, &format!("{name}{word}")),
            );
        }
        if is_map && !schema.contains_key("propertyNames") {
            let nodes: Vec<_> = merged
                .with(Keyword::PropertyNames)
                .into_iter()
                .flat_map(|it| model[it].schemas(Keyword::PropertyNames))
                .collect();
            let mut keys = Merged::of(model, &nodes);
            let rules = self
                .listed(&Merged { kinds: Kinds::STRING, ..keys.clone() })
                .inspect(|_| keys.clauses.clear());
            let mut rules =
                rules.unwrap_or_else(|| self.scalar(Kinds::STRING, None, &mut keys).into());
            if keys.clauses.is_empty() && keys.kinds.contains(Kinds::STRING) && rules.is_object() {
                merged.take(Keyword::PropertyNames);
            }
            if rules.as_object().is_some_and(|it| !it.is_empty()) {
                rules["title"] = self.names.claim(&[&format!("{name}Key")]).into();
                schema.insert("propertyNames".to_owned(), rules);
            }
        }
        schema
    }

    /// Whether `unevaluatedProperties` here is about the members that no `properties` names, whatever the value.
    fn evaluates_only_properties(&self, node: NodeId) -> bool {
        let parts = self.model.reach(&[node], Keyword::applies_in_place);
        let has_others = |it: &NodeId| {
            let own = &self.model[*it];
            own.has(Keyword::PatternProperties)
                || own.has(Keyword::AdditionalProperties)
                || *it != node && own.has(Keyword::UnevaluatedProperties)
        };
        parts.len() == self.model.flatten(&[node]).len() && !parts.iter().any(has_others)
    }

    /// typify has tuples and arrays of one length, and otherwise a `Vec` that checks only its items.
    pub(super) fn array(&mut self, merged: &mut Merged, name: &str) -> Map<String, Value> {
        let model = self.model;
        let holders: IndexSet<_> = [Keyword::PrefixItems, Keyword::Items]
            .into_iter()
            .flat_map(|it| merged.with(it))
            .collect();
        let prefix = |node: &NodeId| model[*node].schemas(Keyword::PrefixItems);
        let closed = holders.iter().filter(|it| {
            model[**it].schema(Keyword::Items).is_some_and(|it| model[it].refuses_all)
        });
        let min =
            self.counts(&merged.with(Keyword::MinItems), Keyword::MinItems).max().unwrap_or(0);
        let max = self
            .counts(&merged.with(Keyword::MaxItems), Keyword::MaxItems)
            .chain(closed.map(|it| prefix(it).len() as u32))
            .min();
        let has_prefix = !merged.with(Keyword::PrefixItems).is_empty();
        let is_fixed = max == Some(min) && (1..=MAX_TUPLE).contains(&min);
        let mut schema = Map::new();
        if is_fixed {
            [Keyword::MinItems, Keyword::MaxItems].into_iter().for_each(|it| _ = merged.take(it));
            schema.extend(["minItems", "maxItems"].map(|it| (it.to_owned(), min.into())));
        }
        if is_fixed || !has_prefix {
            [Keyword::PrefixItems, Keyword::Items].into_iter().for_each(|it| _ = merged.take(it));
            let mut item = |at: usize, word: &str| {
                let schemas = holders.iter().filter_map(|it| {
                    prefix(it).get(at).copied().or(model[*it].schema(Keyword::Items))
                });
                self.part(&schemas.collect::<Vec<_>>(), &format!("{name}{word}"))
            };
            let items = if has_prefix {
                (0..min as usize).map(|at| item(at, &format!("Item{at}"))).collect()
            } else {
                item(0, "Item")
            };
            schema.insert("items".to_owned(), items);
        }
        let says_nothing = |it: &Clause| match (it.keyword, model[it.node].data(it.keyword)) {
            (Keyword::UniqueItems, Some(flag)) => flag == false,
            (Keyword::MinItems, Some(count)) => count == 0,
            _ => false,
        };
        merged.clauses.retain(|it| !says_nothing(it));
        schema
    }
}
