//! `oneOf` and `anyOf`, as typify makes enums of them.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::names::{have_variant_names, type_name};
use super::scalars::as_pattern;
use super::translate::reference;
use super::translator::{Merged, Translator};
use crate::schema::{Clause, Keyword, Kinds, NodeId, strings};

impl Translator<'_> {
    /// Takes out the first `oneOf` or `anyOf` whose branches differ in shape, and not only in their rules.
    pub(super) fn choice(&self, merged: &mut Merged) -> Option<Clause> {
        use Keyword::{AnyOf, Const, Enum, Items, OneOf, PrefixItems, Properties, Type};
        let has_shape = |branch: &NodeId| {
            let has = |it: &NodeId| {
                [Type, Enum, Const, Properties, Items, PrefixItems, OneOf, AnyOf]
                    .iter()
                    .any(|keyword| self.model[*it].has(*keyword))
            };
            self.model.flatten(&[*branch]).iter().any(has)
        };
        let choice = merged.clauses.iter().copied().find(|it| {
            matches!(it.keyword, OneOf | AnyOf)
                && self.model[it.node].schemas(it.keyword).iter().any(has_shape)
        })?;
        merged.clauses.remove(&choice);
        Some(choice)
    }

    /// Both kinds of choice become a `oneOf`, and so an enum. Of an `anyOf` typify would make a struct that
    /// reads only objects.
    pub(super) fn alternatives(&mut self, choice: Clause, rest: &Merged, name: &str) -> Value {
        let mut rest = rest.clone();
        // Further choices would multiply the variants.
        let others: Vec<_> = rest
            .clauses
            .extract_if(.., |it| matches!(it.keyword, Keyword::OneOf | Keyword::AnyOf))
            .collect();
        others.into_iter().for_each(|it| self.report(it));
        let branches = self.model[choice.node].schemas(choice.keyword).into_iter();
        let mut branches: Vec<_> =
            branches.map(|it| (it, rest.clone().and(self.model, &[it]))).collect();
        branches.retain(|(_, it)| it.kinds != Kinds::NONE);
        if choice.keyword == Keyword::OneOf && !self.are_exclusive(&branches) {
            self.report(choice);
        }
        let is_option = branches.iter().filter(|(_, it)| it.kinds != Kinds::NULL).count() == 1;
        let mut schemas = IndexSet::new();
        for (at, (branch, merged)) in branches.into_iter().enumerate() {
            let suggested =
                if is_option { format!("{name}Inner") } else { format!("{name}Variant{at}") };
            let mut schema = self.inline(&[branch], merged, &suggested);
            // typify's own suggestion depends on the kind of enum, so every part is told its name.
            name_parts(&mut schema, &suggested);
            let mut schema = self.annotated(schema, &[branch]);
            schema.as_object_mut().and_then(|it| it.shift_remove("default"));
            schemas.extend((schema != false).then_some(schema));
        }
        // typify makes one enum of the strings of all branches.
        let texts: Vec<_> = schemas.iter().flat_map(|it| strings(it.get("enum"))).collect();
        if !have_variant_names(&texts) {
            let joined = as_pattern(&texts);
            schemas.retain(|it| strings(it.get("enum")).next().is_none());
            schemas.insert(joined);
        }
        match Vec::from_iter(schemas).as_slice() {
            [] => Value::Bool(false),
            [only] => only.clone(),
            [null, other] | [other, null] if null["type"] == "null" => {
                self.optional(other.clone(), choice, name)
            }
            schemas => json!({ "oneOf": schemas }),
        }
    }

    /// Of a `oneOf` with null, typify would give one name to the option and to what it holds.
    fn optional(&mut self, mut schema: Value, choice: Clause, name: &str) -> Value {
        let title = schema.as_object_mut().and_then(|it| it.shift_remove("title"));
        if schema["type"].is_string() {
            schema["type"] = json!([schema["type"], "null"]);
            return schema;
        }
        if schema.get("oneOf").is_some() || schema["type"].is_array() {
            let inner = title
                .as_ref()
                .and_then(Value::as_str)
                .map_or_else(|| type_name(&format!("{name}Inner")), str::to_owned);
            let location = self.model[choice.node].location.clone();
            let held = std::mem::replace(&mut schema, reference(&inner));
            self.definitions.insert(inner, (location, held));
        }
        json!({ "oneOf": [schema, { "type": "null" }] })
    }

    /// Whether no value can match two branches: they differ in JSON type, in their values, or in a tag.
    fn are_exclusive(&self, branches: &[(NodeId, Merged)]) -> bool {
        let model = self.model;
        let differ = |a: NodeId, b: NodeId| {
            let values = model.possible_values(a).zip(model.possible_values(b));
            values.is_some_and(|(a, b)| !a.iter().any(|it| b.contains(it)))
        };
        let tag = |merged: &Merged, key: &str| {
            let mut schemas = merged
                .with(Keyword::Properties)
                .into_iter()
                .filter_map(|it| model[it].property(key));
            schemas.rfind(|it| model.possible_values(*it).is_some())
        };
        let excludes = |(a, ours): &(NodeId, Merged), (b, theirs): &(NodeId, Merged)| {
            let mut required =
                ours.with(Keyword::Required).into_iter().flat_map(|it| model[it].required());
            !ours.kinds.intersects(theirs.kinds)
                || differ(*a, *b)
                || required.any(|key| {
                    tag(ours, key).zip(tag(theirs, key)).is_some_and(|(a, b)| differ(a, b))
                })
        };
        branches.iter().enumerate().all(|(at, a)| branches[..at].iter().all(|b| excludes(a, b)))
    }
}

/// Gives the members of a variant the titles that [`Translator::part`] took for granted.
fn name_parts(schema: &mut Value, name: &str) {
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (key, part) in properties {
        if let Some(members) = part.as_object_mut().filter(|it| !it.contains_key("$ref")) {
            members.entry("title").or_insert_with(|| type_name(&format!("{name} {key}")).into());
        }
    }
}
