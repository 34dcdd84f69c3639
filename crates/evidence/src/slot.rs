//! What a schema says of one place in the data.

use serde_json::Value;

use crate::subschema::{Conjunction, Resolver};
use crate::temporal::Temporal;

/// The keyword that marks a field as written freely, such as a summary.
pub const FREE: &str = "x-free";

/// The alternatives that a schema allows at one place.
pub struct Slot<'a> {
    /// Those that allow something other than `null`.
    pub alternatives: Vec<Conjunction<'a>>,
    /// Whether `null` is allowed.
    pub is_nullable: bool,
}

impl<'a> Slot<'a> {
    /// The place where all of `schemas` hold. `None` if the schema is too involved to work out.
    pub fn new(resolver: &mut Resolver<'a>, schemas: &[&'a Value]) -> Option<Self> {
        let mut alternatives = resolver.alternatives(schemas)?;
        let is_nullable = alternatives.iter().any(|it| it.allows(&Value::Null));
        alternatives.retain(|it| match it.literals() {
            Some(literals) => literals.iter().any(|literal| !literal.is_null()),
            None => ["boolean", "integer", "string", "array", "object"]
                .into_iter()
                .any(|name| it.allows_type(name)),
        });
        Some(Self { alternatives, is_nullable })
    }

    /// Whether the schema marks it with [`FREE`].
    pub fn is_free(&self) -> bool {
        self.alternatives.iter().flat_map(|it| it.all(FREE)).any(|mark| *mark == true)
    }

    /// The outermost description that is not just one alternative's.
    pub fn description(&self) -> Option<&'a str> {
        let is_common = |schema: &&&Value| {
            self.alternatives.iter().all(|it| it.0.iter().any(|own| std::ptr::eq(*own, **schema)))
        };
        self.alternatives
            .first()?
            .0
            .iter()
            .filter(is_common)
            .find_map(|it| it.get("description")?.as_str())
    }
}

impl<'a> Conjunction<'a> {
    /// Whether the value has an allowed type, and is among the literals if there are any.
    pub fn allows(&self, value: &Value) -> bool {
        self.allows_type(crate::subschema::type_of(value))
            && self.literals().is_none_or(|literals| literals.contains(&value))
    }

    /// The kind of date or time that its `format` names.
    pub fn temporal(&self) -> Option<Temporal> {
        self.all("format").filter_map(Value::as_str).find_map(Temporal::of)
    }

    /// The keys of `properties`, in their order.
    pub fn keys(&self) -> Vec<&'a str> {
        let mut seen = std::collections::HashSet::new();
        let keys = self.all("properties").filter_map(Value::as_object).flat_map(|it| it.keys());
        keys.map(String::as_str).filter(|key| seen.insert(*key)).collect()
    }

    /// Whether `required` has the key.
    pub fn requires(&self, key: &str) -> bool {
        self.all("required").filter_map(Value::as_array).flatten().any(|it| it == key)
    }

    /// The schemas of a member. Those of `patternProperties` are not looked for.
    pub fn member(&self, key: &str) -> Vec<&'a Value> {
        let named = self.all("properties").filter_map(|properties| properties.get(key));
        let named: Vec<_> = named.collect();
        if !named.is_empty() || self.has("patternProperties") {
            return named;
        }
        self.all("additionalProperties").collect()
    }

    /// The schemas of the item at `index`.
    pub fn item(&self, index: usize) -> Vec<&'a Value> {
        let of = |schema: &&'a Value| match (schema.get("prefixItems"), schema.get("items")) {
            (None, Some(Value::Array(items))) => items.get(index).or(schema.get("additionalItems")),
            (prefix, items) => prefix.and_then(|prefix| prefix.get(index)).or(items),
        };
        self.0.iter().filter_map(of).collect()
    }
}
