//! Types as JSON Schema again: the same verdicts, with a variant where there was a conditional.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value, json};

use super::{Check, Choice, Comparison, Content, Newtype, Record, Rule, Shape, Type, Union, Unit};
use crate::formula::Formula;
use crate::schema::Patterns;

/// Gives the schema of a part, or a reference to it. A struct's member comes with its key.
type Parts<'a> = dyn FnMut(&Type, Option<&str>) -> Value + 'a;

impl Type {
    /// `inner` gives the schema of a container's element, or of the type itself if it is named.
    pub(crate) fn schema(&self, inner: impl FnOnce(&Self) -> Value) -> Value {
        match self {
            Self::Never => json!({ "not": {} }),
            Self::Any | Self::Foreign(_) => json!({}),
            Self::Null => json!({ "type": "null" }),
            Self::Bool => json!({ "type": "boolean" }),
            Self::String => json!({ "type": "string" }),
            Self::NonEmptyString => json!({ "type": "string", "minLength": 1 }),
            Self::Integer(range) => {
                let ends = ["minimum", "maximum"].into_iter().zip(range.ends());
                let ends = ends.filter_map(|(keyword, end)| Some((keyword, end?.into())));
                [("type", json!("integer"))].into_iter().chain(ends).collect()
            }
            Self::Number => json!({ "type": "number" }),
            Self::List(item) => json!({ "type": "array", "items": inner(item) }),
            Self::NonEmptyList(item) => {
                json!({ "type": "array", "minItems": 1, "items": inner(item) })
            }
            Self::Map(value) if **value == Self::Any => json!({ "type": "object" }),
            Self::Map(value) => json!({ "type": "object", "additionalProperties": inner(value) }),
            Self::Nullable(value) => json!({ "anyOf": [inner(value), { "type": "null" }] }),
            Self::Named(_) => inner(self),
        }
    }
}

impl Shape {
    pub(crate) fn schema(&self, parts: &mut Parts<'_>) -> Value {
        let mut schema = match self {
            Self::Record(record) => record.schema(parts),
            Self::Tuple(tuple) => {
                let items: Vec<_> = tuple.items.iter().map(|ty| parts(ty, None)).collect();
                let rest = tuple.rest.as_ref().map_or(json!(false), |ty| parts(ty, None));
                json!({ "type": "array", "prefixItems": items, "items": rest, "minItems": tuple.required })
            }
            Self::Enum(constants) => {
                let values: Vec<_> = constants.iter().map(|it| &it.value).collect();
                let mut schema = json!({ "enum": values });
                if values.iter().all(|value| value.is_string()) {
                    schema["type"] = "string".into();
                }
                schema
            }
            Self::Union(Union { choice: Choice::If(premise), variants }) => {
                let [then, otherwise] = [0, 1].map(|at| parts(&variants[at].ty, None));
                json!({ "if": parts(premise, None), "then": then, "else": otherwise })
            }
            Self::Tagged(_) | Self::Union(_) => {
                let is_exclusive = matches!(self, Self::Union(it) if it.choice == Choice::OneOf);
                let variants: Vec<_> = self.parts().into_iter().map(|ty| parts(ty, None)).collect();
                json!({ if is_exclusive { "oneOf" } else { "anyOf" }: variants })
            }
            // Its rules have the bounds.
            Self::Newtype(Newtype { inner: Type::Integer(_), rules }) if !rules.is_empty() => {
                json!({ "type": "integer" })
            }
            Self::Newtype(newtype) => parts(&newtype.inner, None),
        };
        for rule in self.rules() {
            schema = conjoin(schema, rule.schema(self, parts));
        }
        schema
    }
}

/// Both schemas as one, flat where no keyword could change its meaning.
fn conjoin(mut schema: Value, rule: Value) -> Value {
    let is_free = |(keyword, _): (&String, &Value)| {
        let is_limit = keyword.starts_with("m") || keyword.starts_with("exclusive");
        (is_limit || ["pattern", "uniqueItems"].contains(&&**keyword))
            && schema.get(keyword).is_none_or(|it| *it == rule[keyword])
    };
    let flat = rule.as_object().filter(|keywords| keywords.iter().all(is_free)).cloned();
    let Some(keywords) = schema.as_object_mut() else { return json!({ "allOf": [schema, rule] }) };
    match flat {
        Some(flat) => keywords.extend(flat),
        None => {
            let others = keywords.entry("allOf").or_insert(json!([])).as_array_mut();
            others.expect("`allOf` is a list").push(rule);
        }
    }
    schema
}

impl Record {
    fn schema(&self, parts: &mut Parts<'_>) -> Value {
        let properties = self.members.iter().map(|member| {
            let schema = match &member.content {
                Content::Required(ty) | Content::Optional(ty) => parts(ty, Some(&member.key)),
                Content::Constant(value) => json!({ "const": value }),
                Content::Forbidden => json!(false),
            };
            (member.key.clone(), schema)
        });
        let mut schema =
            json!({ "type": "object", "properties": properties.collect::<Map<_, _>>() });
        if !self.required.is_empty() {
            schema["required"] = json!(self.required);
        }
        for (at, map) in self.patterned.iter().enumerate() {
            schema["patternProperties"][self.keys_of(at, "")] = parts(&map.ty, None);
        }
        match &self.extra {
            Some(Type::Any) => {}
            Some(ty) => schema["additionalProperties"] = parts(ty, None),
            None => schema["additionalProperties"] = false.into(),
        }
        schema
    }

    /// A pattern for just the keys that go into one map, and pass a further look-ahead.
    fn keys_of(&self, map: usize, further: &str) -> String {
        let (pattern, patterns) = (&self.patterned[map].pattern, Patterns::default());
        let fields = self.members.iter().filter(|it| patterns.matches(pattern, &it.key));
        let fields = fields.map(|it| format!("(?!{}$)", regex_syntax::escape(&it.key)));
        let earlier =
            self.patterned[..map].iter().map(|it| format!("(?!{})", anywhere(&it.pattern)));
        let guards: String = fields.chain(earlier).chain([further.to_owned()]).collect();
        if guards.is_empty() { pattern.clone() } else { format!("^{guards}{}", anywhere(pattern)) }
    }
}

fn anywhere(pattern: &str) -> String {
    format!(r"[\s\S]*?(?:{pattern})")
}

impl Rule {
    fn schema(&self, owner: &Shape, parts: &mut Parts<'_>) -> Value {
        let mut each =
            |terms: &[Self]| terms.iter().map(|it| it.schema(owner, parts)).collect::<Value>();
        match self {
            Formula::Known(value) => json!(value),
            Formula::All(terms) => json!({ "allOf": each(terms) }),
            Formula::Any(terms) => json!({ "anyOf": each(terms) }),
            Formula::One(terms) => json!({ "oneOf": each(terms) }),
            Formula::Test(check) => check.schema(owner, parts),
            Formula::Not(inner) => json!({ "not": inner.schema(owner, parts) }),
            Formula::Implies(premise, consequence) => {
                json!({ "if": premise.schema(owner, parts), "then": consequence.schema(owner, parts) })
            }
        }
    }
}

impl Check {
    fn schema(&self, owner: &Shape, parts: &mut Parts<'_>) -> Value {
        match self {
            Self::Has(key) => json!({ "required": [key] }),
            Self::MemberIs(key, values) => json!({ "properties": { key: { "enum": values } } }),
            Self::MemberFits(key, it) => {
                json!({ "properties": { key: parts(&it.ty, None) } })
            }
            Self::Fits(target) => parts(&target.ty, None),
            Self::KeysFit(target) => json!({ "propertyNames": parts(&target.ty, None) }),
            Self::KeysMatch(pattern) => json!({ "propertyNames": { "pattern": pattern } }),
            Self::PatternedFit { map, patterns, unless, target } => {
                let Shape::Record(record) = owner else {
                    unreachable!("only a struct has pattern maps")
                };
                let guard = format!(
                    "(?{}{})",
                    if *unless { '!' } else { '=' },
                    anywhere(&patterns.join("|"))
                );
                json!({ "patternProperties": { record.keys_of(*map, &guard): parts(&target.ty, None) } })
            }
            Self::Among(values) => json!({ "enum": values }),
            Self::Bound(Comparison::AtLeast, bound) => json!({ "minimum": bound }),
            Self::Bound(Comparison::Above, bound) => json!({ "exclusiveMinimum": bound }),
            Self::Bound(Comparison::AtMost, bound) => json!({ "maximum": bound }),
            Self::Bound(Comparison::Below, bound) => json!({ "exclusiveMaximum": bound }),
            Self::Size(unit, comparison, size) => {
                let end = if *comparison == Comparison::AtLeast { "min" } else { "max" };
                let unit = match unit {
                    Unit::Character => "Length",
                    Unit::Item => "Items",
                    Unit::Member => "Properties",
                };
                json!({ format!("{end}{unit}"): size })
            }
            Self::MultipleOf(divisor) => json!({ "multipleOf": divisor }),
            Self::Pattern(pattern) => json!({ "pattern": pattern }),
            Self::Unique => json!({ "uniqueItems": true }),
            Self::Library(library) => {
                // An `$id` keeps its references pointing into its own `$defs`.
                let mut schema = library.schema.clone();
                if schema.get("$defs").is_some() {
                    let mut hasher = DefaultHasher::new();
                    schema.hash(&mut hasher);
                    schema["$id"] = format!("urn:part:{:x}", hasher.finish()).into();
                }
                schema
            }
        }
    }
}
