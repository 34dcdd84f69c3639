//! Merges what the parts of a text gave, and builds the data from it.

use std::collections::HashMap;
use std::ops::Range;

use nearside_evidence::{Belief, child_pointer, is_placeholder};
use serde_json::Value;

use super::confidence::{Observation, Outcomes, Verdict};
use super::list::{Item, List};
use super::plan::{Node, Shape};

/// What a field of the root has come to.
pub(super) enum Reading {
    Leaf(Verdict, Outcomes),
    List(List),
}

impl Reading {
    /// Adds the next part's reading. Its first `overlap` bytes were in this one too.
    pub(super) fn merge(&mut self, next: Self, overlap: usize) {
        match (self, next) {
            (Self::Leaf(verdict, outcomes), Self::Leaf(other, other_outcomes)) => {
                // What any part affirms holds, whatever the others fail to show.
                let rank = |it: &Verdict| {
                    let is_denial = it.candidate.as_ref().is_some_and(|it| it.value == false);
                    (!it.is_absent, it.candidate.is_some(), !is_denial, it.confidence)
                };
                let value = |it: &Verdict| it.candidate.as_ref().map(|it| it.value.clone());
                let is_same = value(verdict) == value(&other);
                let loser = if rank(&other) > rank(verdict) {
                    *outcomes = other_outcomes;
                    std::mem::replace(verdict, other)
                } else {
                    other
                };
                if verdict.candidate.is_none() {
                    verdict.confidence = loser.confidence;
                } else if !is_same && !loser.is_absent {
                    // At most one of the two is right.
                    let (own, rival) = (verdict.confidence.min(0.999), loser.confidence);
                    verdict.confidence = own * (1.0 - rival) / (1.0 - own * rival);
                }
            }
            (Self::List(list), Self::List(mut other)) => {
                let known = Vec::from_iter(list.items.iter().map(values));
                let is_repeated = |item: &Item| {
                    let mut stated = item
                        .iter()
                        .filter_map(|(_, it)| it.candidate.as_ref())
                        .filter(|it| it.span.is_some());
                    let is_within = |span: &Range<usize>| span.end <= overlap;
                    known.contains(&values(item))
                        && stated
                            .next()
                            .is_none_or(|first| first.span.as_ref().is_some_and(is_within))
                };
                other.items.retain(|item| !is_repeated(item));
                list.items.extend(other.items);
                list.ends = list.ends.min(other.ends);
            }
            (Self::Leaf(..), Self::List(_)) | (Self::List(_), Self::Leaf(..)) => {
                unreachable!("each part is read for the same fields")
            }
        }
    }
}

fn values(item: &Item) -> Vec<Option<Value>> {
    item.iter().map(|(_, it)| it.candidate.as_ref().map(|it| it.value.clone())).collect()
}

/// The data, a member after another.
#[derive(Default)]
pub(super) struct Assembly {
    pub(super) beliefs: HashMap<String, Belief>,
    pub(super) observations: Vec<Observation>,
}

/// A part of the data.
pub(super) struct Built {
    /// `None` if it is left out.
    pub(super) value: Option<Value>,
    /// Whether the text states anything of it.
    is_stated: bool,
    /// That of its least certain leaf.
    confidence: f32,
}

impl Assembly {
    /// Builds `node` from the readings of its [fields](Node::fields).
    pub(super) fn build(
        &mut self,
        node: &Node,
        pointer: &str,
        readings: &mut dyn Iterator<Item = Reading>,
    ) -> Built {
        let mut next = || readings.next().expect("each field has been read");
        let mut built = match &node.shape {
            Shape::Leaf(_) => {
                let Reading::Leaf(verdict, outcomes) = next() else { unreachable!("it is a leaf") };
                self.observations.push(outcomes.observation(pointer.to_owned()));
                let is_named = |it: &Value| it.as_str().is_some_and(is_placeholder);
                let candidate =
                    verdict.candidate.filter(|it| it.span.is_none() || !is_named(&it.value));
                let is_stated = candidate.is_some() && !verdict.is_absent;
                Built {
                    value: candidate.map(|it| it.value),
                    is_stated,
                    confidence: verdict.confidence,
                }
            }
            Shape::List { item, min, max, is_unique } => {
                let Reading::List(list) = next() else { unreachable!("it is a list") };
                let (mut items, count) = (Vec::new(), list.items.len());
                // The last item also answers for there being no more.
                let ends = if max.is_some_and(|max| count > max) { 0.0 } else { list.ends };
                for (index, mut fields) in
                    list.items.into_iter().enumerate().take(max.unwrap_or(count))
                {
                    if index + 1 == count.min(max.unwrap_or(count)) {
                        fields
                            .iter_mut()
                            .for_each(|(_, it)| it.confidence = it.confidence.min(ends));
                    }
                    let mut readings =
                        fields.into_iter().map(|(outcomes, it)| Reading::Leaf(it, outcomes));
                    let built =
                        self.build(item, &child_pointer(pointer, items.len()), &mut readings);
                    items.extend(
                        built
                            .value
                            .filter(|it| !(it.is_null() || *is_unique && items.contains(it))),
                    );
                }
                let is_stated = !items.is_empty();
                let is_whole =
                    items.len() >= *min && (is_stated || !node.is_nullable && node.is_required);
                Built { value: is_whole.then(|| items.into()), is_stated, confidence: ends }
            }
            Shape::Object(members) => {
                let built = members
                    .iter()
                    .map(|it| self.build(it, &child_pointer(pointer, &it.key), readings));
                let built = Vec::from_iter(built);
                let is_stated = built.iter().any(|it| it.is_stated);
                let confidence = built.iter().map(|it| it.confidence).fold(1.0, f32::min);
                let values = members
                    .iter()
                    .zip(built)
                    .filter_map(|(member, it)| Some((&member.key, it.value?)));
                let is_given = is_stated || !node.is_nullable && node.is_required;
                Built { value: is_given.then(|| values.collect()), is_stated, confidence }
            }
        };
        let is_needed = !node.is_nullable && node.is_required;
        let is_missing = is_needed
            && (built.value.is_none() || matches!(node.shape, Shape::Leaf(_)) && !built.is_stated);
        built.value = built.value.or((node.is_nullable || node.is_required).then_some(Value::Null));
        self.beliefs
            .insert(pointer.to_owned(), Belief { confidence: built.confidence.into(), is_missing });
        built
    }
}
