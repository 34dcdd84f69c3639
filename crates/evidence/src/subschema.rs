//! Takes the applicators out of a schema: `$ref` and `allOf` add subschemas that hold together, and
//! `anyOf` and `oneOf` multiply the alternatives.

use std::collections::{HashMap, VecDeque};

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// The work that one schema may cause. Alternatives multiply, so a small schema can ask for any amount.
const MAX_STEPS: usize = 500_000;

/// Subschemas that all hold for one value. Their applicators have been followed.
#[derive(Clone, Default)]
pub struct Conjunction<'a>(pub Vec<&'a Value>);

impl<'a> Conjunction<'a> {
    /// The keyword's value in each subschema that has it.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |schema| schema.get(keyword))
    }

    /// Whether any subschema has the keyword.
    pub fn has(&self, keyword: &str) -> bool {
        self.all(keyword).next().is_some()
    }

    /// The tightest of two keywords such as `minItems` and `maxItems`.
    pub fn counts(&self, min: &str, max: &str) -> (usize, Option<usize>) {
        let counts = |keyword| self.all(keyword).filter_map(Value::as_f64).map(|it| it as usize);
        (counts(min).max().unwrap_or(0), counts(max).min())
    }

    /// Whether every `type` allows this one.
    pub fn allows_type(&self, name: &str) -> bool {
        let is = |allowed: &Value| allowed == name || (allowed == "number" && name == "integer");
        self.all("type").all(|types| types.as_array().map_or(is(types), |all| all.iter().any(is)))
    }

    /// The only values that are allowed, if there is an `enum` or a `const`.
    pub fn literals(&self) -> Option<Vec<&'a Value>> {
        let enums = self.all("enum").filter_map(|it| Some(it.as_array()?.as_slice()));
        let lists: Vec<_> = enums.chain(self.all("const").map(std::slice::from_ref)).collect();
        let (first, others) = lists.split_first()?;
        let fits = |value: &&Value| {
            self.allows_type(type_of(value)) && others.iter().all(|list| list.contains(value))
        };
        Some(first.iter().filter(fits).collect())
    }
}

pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Whether it is `true` or `{}`.
pub fn allows_all(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(|keywords| keywords.is_empty())
}

/// Follows the references of one schema, with a bound on the work.
pub struct Resolver<'a> {
    root: &'a Value,
    /// Subschemas by their `$id`, and by their anchor without its `#`.
    named: HashMap<&'a str, &'a Value>,
    steps_left: usize,
}

/// An alternative in the making.
#[derive(Clone, Default)]
struct Partial<'a> {
    done: Conjunction<'a>,
    pending: VecDeque<&'a Value>,
    choices: Vec<&'a Vec<Value>>,
}

impl<'a> Resolver<'a> {
    /// A resolver for the schema `root`.
    pub fn new(root: &'a Value) -> Self {
        let (mut named, mut pending) = (HashMap::new(), vec![root]);
        while let Some(value) = pending.pop() {
            let names =
                ["$id", "id", "$anchor"].into_iter().filter_map(|it| value.get(it)?.as_str());
            named.extend(names.map(|name| (name.trim_matches('#'), value)));
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|members| members.values()));
        }
        Self { root, named, steps_left: MAX_STEPS }
    }

    /// The ways in which a value can fit all of `schemas`. `None` if they can't be worked out.
    pub fn alternatives(&mut self, schemas: &[&'a Value]) -> Option<Vec<Conjunction<'a>>> {
        let first = Partial { pending: schemas.iter().copied().collect(), ..Partial::default() };
        let (mut partials, mut found) = (vec![first], Vec::new());
        while let Some(mut partial) = partials.pop() {
            let size = 1 + partial.done.0.len() + partial.choices.len();
            self.spend(size)?;
            if let Some(schema) = partial.pending.pop_front() {
                // Zod 3 writes `undefined` as `{"not": {}}`.
                if *schema == false || schema.get("not").is_some_and(allows_all) {
                    continue;
                }
                if !partial.done.0.iter().any(|done| std::ptr::eq(*done, schema)) {
                    let list = |keyword| schema.get(keyword).and_then(Value::as_array);
                    if let Some(reference) = schema.get("$ref").and_then(Value::as_str) {
                        partial.pending.push_back(self.resolve(reference)?);
                    }
                    partial.pending.extend(list("allOf").into_iter().flatten());
                    partial.choices.extend(list("anyOf").into_iter().chain(list("oneOf")));
                    partial.done.0.push(schema);
                }
                partials.push(partial);
            } else if let Some(branches) = partial.choices.pop() {
                self.spend(size * branches.len())?;
                let with = |branch| Partial { pending: [branch].into(), ..partial.clone() };
                partials.extend(branches.iter().rev().map(with));
            } else {
                found.push(partial.done);
            }
        }
        Some(found)
    }

    /// Starts the bound on the work afresh.
    pub(crate) fn refill(&mut self) {
        self.steps_left = MAX_STEPS;
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        (self.steps_left > 0).then_some(())
    }

    fn resolve(&self, reference: &str) -> Option<&'a Value> {
        let (id, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        let resource = if id.is_empty() { self.root } else { self.named.get(id)? };
        resource.pointer(&fragment).or_else(|| self.named.get(&*fragment).copied())
    }
}
