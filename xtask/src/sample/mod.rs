//! Valid documents that between them touch every part of a type.
//!
//! The first sample of a type is its plainest. Each later one differs from it in one spot, so
//! their number grows with the size of the schema and not with its combinations.

mod text;

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use crate::ir::{Check, Content, DefId, Newtype, Program, Record, Shape, Type};

/// Per type.
const MAX_SAMPLES: usize = 2_000;
/// The longest string, list or map that is made to reach a bound.
const MAX_SIZE: u64 = 100_000;
/// Up to this many optional members, every pair of them is tried.
const MAX_PAIRED: usize = 24;

pub(crate) struct Sampler<'a> {
    program: &'a Program,
    /// Empty while a type is being sampled, which ends any recursion.
    done: HashMap<DefId, Vec<Value>>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self { program, done: HashMap::new() }
    }

    pub(crate) fn of_definition(&mut self, id: DefId) -> Vec<Value> {
        if let Some(samples) = self.done.get(&id) {
            return samples.clone();
        }
        self.done.insert(id, Vec::new());
        let shape = &self.program[id].shape;
        let needs_check = !shape.rules().is_empty() || matches!(shape, Shape::Union(_));
        let validator = needs_check.then(|| {
            jsonschema::draft202012::new(&self.program.standalone_schema(&Type::Named(id)))
        });
        let is_valid = |value: &Value| {
            validator.as_ref().is_none_or(|it| it.as_ref().is_ok_and(|it| it.is_valid(value)))
        };
        let candidates = match shape {
            Shape::Record(record) => self.record(record, &is_valid),
            Shape::Enum(constants) => constants.iter().map(|it| it.value.clone()).collect(),
            Shape::Tagged(_) | Shape::Union(_) => {
                shape.parts().into_iter().flat_map(|it| self.of(it)).collect()
            }
            Shape::Newtype(newtype) => self.newtype(newtype),
        };
        let samples: IndexSet<_> = candidates.into_iter().filter(is_valid).collect();
        let samples: Vec<_> = samples.into_iter().take(MAX_SAMPLES).collect();
        self.done.insert(id, samples.clone());
        samples
    }

    fn of(&mut self, ty: &Type) -> Vec<Value> {
        let elements = ty.element().map(|element| self.of(element)).unwrap_or_default();
        let lists = || {
            let pairs = elements.iter().take(2).map(|second| json!([elements[0], second]));
            elements.iter().map(|it| json!([it])).chain(pairs)
        };
        let fixed = match ty {
            Type::Named(id) => return self.of_definition(*id),
            Type::List(_) => return [json!([])].into_iter().chain(lists()).collect(),
            Type::NonEmptyList(_) => return lists().collect(),
            Type::Map(_) => {
                return [json!({})]
                    .into_iter()
                    .chain(elements.iter().map(|it| json!({ "a": it })))
                    .collect();
            }
            Type::Nullable(_) => return [elements, vec![Value::Null]].concat(),
            Type::Never => json!([]),
            Type::Any => json!([0, "a", null, true, 0.5, [], {}]),
            Type::Null => json!([null]),
            Type::Bool => json!([true, false]),
            Type::String => json!(["a", "", "Two words!"]),
            Type::NonEmptyString => json!(["a", "Two words!"]),
            Type::U64 => json!([1, 0, u64::MAX]),
            Type::NonZeroU64 => json!([1, u64::MAX]),
            Type::I64 | Type::Integer => json!([1, 0, -1, i64::MIN, i64::MAX]),
            Type::Number => json!([1, 0, -1, 0.5, -1e18, 1e18]),
        };
        fixed.as_array().cloned().unwrap_or_default()
    }

    /// The samples of what it wraps, and values at each of its bounds.
    fn newtype(&mut self, newtype: &Newtype) -> Vec<Value> {
        let mut samples = self.of(&newtype.inner);
        let elements = newtype.inner.element().map(|it| self.of(it)).unwrap_or_default();
        let checks: Vec<_> = newtype.rules.iter().flat_map(|rule| rule.tests()).collect();
        let sizes = checks.iter().filter_map(|check| {
            let Check::Size(_, _, size @ ..=MAX_SIZE) = check else { return None };
            usize::try_from(*size).ok()
        });
        let sizes: Vec<_> = sizes.collect();
        let mut bounds = Vec::new();
        for check in &checks {
            if let Check::Bound(_, bound) = check {
                samples.push(Value::Number(bound.clone()));
                bounds.extend(bound.as_f64());
            } else if let Check::MultipleOf(divisor) = check {
                samples.push(json!(divisor));
            } else if let Check::Pattern(pattern) = check {
                samples.extend(text::matching(pattern, &sizes).into_iter().map(Value::String));
            }
        }
        let middle = bounds.iter().sum::<f64>() / bounds.len() as f64;
        let near = bounds.iter().flat_map(|it| [it.floor() + 1.0, it.ceil() - 1.0, middle]);
        samples.extend(near.map(|number| crate::schema::normalise(&json!(number))));
        for size in sizes {
            let items = || elements.iter().cycle().take(size).cloned();
            let members = items().enumerate().map(|(at, it)| (format!("a{at}"), it));
            samples.extend([json!("a".repeat(size)), items().collect(), members.collect()]);
        }
        samples
    }

    fn record(&mut self, record: &Record, is_valid: &dyn Fn(&Value) -> bool) -> Vec<Value> {
        let (mut plain, mut fields, mut optional) = (Map::new(), Vec::new(), Vec::new());
        for member in &record.members {
            let values = member.ty().map(|ty| self.of(ty)).unwrap_or_default();
            match (&member.content, values.first()) {
                (Content::Required(_), None) => return Vec::new(),
                (Content::Constant(value), _) | (Content::Required(_), Some(value)) => {
                    plain.insert(member.key.clone(), value.clone());
                }
                (Content::Optional(_), Some(value)) => {
                    optional.push((member.key.clone(), value.clone()))
                }
                (Content::Optional(_) | Content::Forbidden, _) => {}
            }
            fields.push((member.key.clone(), values));
        }
        if let Some(extra) = &record.extra {
            let key = (0..).map(|n| format!("other{n}")).find(|key| record.member(key).is_none());
            fields.extend(key.map(|key| (key, self.of(extra).into_iter().take(2).collect())));
        }

        let with = |members: &[&(String, Value)]| -> Value {
            plain.clone().into_iter().chain(members.iter().copied().cloned()).collect()
        };
        let mut frames = vec![with(&[])];
        frames.extend(optional.iter().map(|member| with(&[member])));
        for (at, second) in optional.iter().enumerate().take(MAX_PAIRED) {
            frames.extend(optional[..at].iter().map(|first| with(&[first, second])));
        }
        frames.push(with(&optional.iter().collect::<Vec<_>>()));

        // Each value goes into the smallest frame whose rules allow it.
        let varied =
            fields.iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value)));
        let varied = varied.filter_map(|(key, value)| {
            let mut documents = frames.iter().cloned().map(|mut document| {
                document[key] = value.clone();
                document
            });
            documents.find(is_valid)
        });
        let plainest = frames.iter().find(|frame| is_valid(frame)).cloned();
        plainest.into_iter().chain(varied).chain(frames.iter().cloned()).collect()
    }
}
