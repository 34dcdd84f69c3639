//! Valid documents that between them touch every part of a type.
//!
//! The first sample of a type is its plainest. Each later one differs from it in one spot, so
//! their number grows with the size of the schema and not with its combinations.

mod bounds;
mod library;
mod text;

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::{Map, Number, Value, json};

pub(crate) use self::library::is_known_format;
pub(crate) use self::text::matching;
use crate::ir::{Checker, Content, DefId, Program, Range, Record, Shape, Tuple, Type};

/// Per type.
const MAX_SAMPLES: usize = 2_000;
/// Per type, where the depth has run out.
const FEW: usize = 3;
/// Up to this many optional members, every pair of them is tried.
const MAX_PAIRED: usize = 24;

/// Keys for members that a schema does not name.
pub(crate) fn placeholder_keys(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("other{number}")).collect()
}

pub(crate) fn is_placeholder(key: &str) -> bool {
    key.strip_prefix("other").is_some_and(|number| number.parse::<usize>().is_ok())
}

/// Through how many levels of members and items the samples vary.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Depth(pub(crate) u8);

impl Depth {
    pub(crate) const ALL: Self = Self(u8::MAX);

    fn below(self) -> Self {
        if self == Self::ALL { self } else { Self(self.0.saturating_sub(1)) }
    }
}

pub(crate) struct Sampler<'a> {
    pub(crate) checker: Checker<'a>,
    done: HashMap<(DefId, Depth), Vec<Value>>,
    /// A type that is met again while it is being sampled gives nothing, which ends any recursion.
    open: HashSet<(DefId, Depth)>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self { checker: Checker::new(program), done: HashMap::new(), open: HashSet::new() }
    }

    fn of_definition(&mut self, id: DefId, depth: Depth) -> Vec<Value> {
        if let Some(samples) = self.done.get(&(id, depth)) {
            return samples.clone();
        } else if !self.open.insert((id, depth)) {
            return Vec::new();
        }
        let (ty, shape) = (Type::Named(id), &self.checker.program[id].shape);
        let candidates = match shape {
            Shape::Record(record) => self.record(&ty, record, depth),
            Shape::Tuple(tuple) => self.tuple(tuple, depth),
            Shape::Enum(constants) => constants.iter().map(|it| it.value.clone()).collect(),
            Shape::Tagged(_) | Shape::Union(_) => {
                let variants: Vec<_> =
                    shape.parts().into_iter().map(|it| self.of(it, depth)).collect();
                let (plainest, others) =
                    (variants.iter().flat_map(|it| it.first()), variants.iter().flatten());
                plainest.chain(others).cloned().collect()
            }
            Shape::Newtype(newtype) => {
                let checks: Vec<_> = shape.checks().collect();
                [self.of(&newtype.inner, depth), self.at_bounds(&newtype.inner, &checks, depth)]
                    .concat()
            }
        };
        let needs_check = !shape.rules().is_empty() || matches!(shape, Shape::Union(_));
        let valid = candidates
            .into_iter()
            .collect::<IndexSet<_>>()
            .into_iter()
            .filter(|it| !needs_check || self.checker.accepts(&ty, it));
        let samples: Vec<_> =
            valid.take(if depth == Depth(0) { FEW } else { MAX_SAMPLES }).collect();
        self.open.remove(&(id, depth));
        self.done.insert((id, depth), samples.clone());
        samples
    }

    pub(crate) fn of(&mut self, ty: &Type, depth: Depth) -> Vec<Value> {
        let within = if matches!(ty, Type::Nullable(_)) { depth } else { depth.below() };
        let is_empty = depth == Depth(0) && matches!(ty, Type::List(_) | Type::Map(_));
        let elements = ty
            .element()
            .filter(|_| !is_empty)
            .map(|element| self.of(element, within))
            .unwrap_or_default();
        let lists = || {
            let pairs = elements.iter().take(2).map(|second| json!([elements[0], second]));
            elements.iter().map(|it| json!([it])).chain(pairs)
        };
        let fixed = match ty {
            Type::Named(id) => return self.of_definition(*id, depth),
            Type::List(_) => return [json!([])].into_iter().chain(lists()).collect(),
            Type::NonEmptyList(_) => return lists().collect(),
            Type::Map(_) => {
                return [json!({})]
                    .into_iter()
                    .chain(elements.iter().map(|it| json!({ "a": it })))
                    .collect();
            }
            Type::Nullable(_) => return [elements, vec![Value::Null]].concat(),
            Type::Integer(range) => return integers(*range),
            Type::Never | Type::Foreign(_) => json!([]),
            Type::Any => json!([0, "a", null, true, 0.5, [], {}]),
            Type::Null => json!([null]),
            Type::Bool => json!([true, false]),
            Type::String => json!(["a", "", "Two words!"]),
            Type::NonEmptyString => json!(["a", "Two words!"]),
            Type::Number => json!([1, 0, -1, 0.5, -1e18, 1e18]),
        };
        fixed.as_array().expect("each arm gives a list").clone()
    }

    /// Each length that it can have, up to two further items; then each value of each item.
    fn tuple(&mut self, tuple: &Tuple, depth: Depth) -> Vec<Value> {
        let types = (0..tuple.items.len() + 2).map(|at| self.of(tuple.item(at), depth.below()));
        let items: Vec<_> = types.take_while(|values| !values.is_empty()).collect();
        if items.len() < tuple.required {
            return Vec::new();
        }
        let plain =
            |length: usize| items[..length].iter().map(|it| it[0].clone()).collect::<Value>();
        let mut samples: Vec<_> = (tuple.required..=items.len()).map(plain).collect();
        for (at, values) in items.iter().enumerate() {
            samples.extend(values.iter().map(|value| {
                let mut sample = plain(tuple.required.max(at + 1));
                sample[at] = value.clone();
                sample
            }));
        }
        samples
    }

    fn record(&mut self, ty: &Type, record: &Record, depth: Depth) -> Vec<Value> {
        // Where the depth has run out, an optional member is only worth making if a rule may need it.
        let varies = depth != Depth(0) || !record.rules.is_empty();
        let (mut plain, mut fields, mut optional) = (Map::new(), Vec::new(), Vec::new());
        for member in record.members.iter().filter(|it| varies || !it.is_optional()) {
            let mut values = member.ty().map(|ty| self.of(ty, depth.below())).unwrap_or_default();
            values.extend(self.mentioned(member, &record.rules, depth));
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
        let maps = record.patterned.iter().map(|it| (matching(&it.pattern, &[]), &it.ty));
        for (keys, ty) in maps
            .chain(record.extra.iter().map(|ty| (placeholder_keys(record.members.len() + 1), ty)))
            .filter(|_| varies)
        {
            let key = keys.into_iter().find(|key| record.member(key).is_none());
            let values = self.of(ty, depth.below()).into_iter().take(if *ty == Type::Any {
                2
            } else {
                MAX_SAMPLES
            });
            fields.extend(key.map(|key| (key, values.collect())));
        }

        let with = |members: &[&(String, Value)]| -> Value {
            plain.clone().into_iter().chain(members.iter().copied().cloned()).collect()
        };
        let mut bases = vec![with(&[])];
        bases.extend(optional.iter().map(|member| with(&[member])));
        for (at, second) in optional
            .iter()
            .enumerate()
            .take(MAX_PAIRED)
            .filter(|_| depth != Depth(0) || optional.len() < 8)
        {
            bases.extend(optional[..at].iter().map(|first| with(&[first, second])));
        }
        bases.push(with(&optional.iter().collect::<Vec<_>>()));

        // Each value goes into the smallest object whose rules allow it.
        let is_valid = |value: &Value| {
            record.rules.is_empty() && record.patterned.is_empty()
                || self.checker.accepts(ty, value)
        };
        let varied =
            fields.iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value)));
        let varied = varied.filter_map(|(key, value)| {
            let mut documents = bases.iter().cloned().map(|mut document| {
                document[key] = value.clone();
                document
            });
            documents.find(is_valid)
        });
        let plainest = bases.iter().find(|base| is_valid(base)).cloned();
        let all = plainest
            .into_iter()
            .chain(varied)
            .chain(bases.iter().filter(|it| is_valid(it)).cloned());
        all.take(if depth == Depth(0) { 2 * FEW } else { usize::MAX }).collect()
    }
}

/// Small ones, and then the ends.
fn integers(range: Range) -> Vec<Value> {
    let largest = if range.contains(-1) { i64::MAX.into() } else { u64::MAX.into() };
    let ends = [range.min.unwrap_or(i64::MIN.into()), range.max.unwrap_or(largest)];
    let values: IndexSet<_> = [1, 0, -1].into_iter().chain(ends).collect();
    let valid = values.into_iter().filter(|it| range.contains(*it));
    valid.map(|it| Number::from_i128(it).expect("an end fits in 64 bits").into()).collect()
}
