//! Finds each value of an answer in the text that it is said to come from, whoever gave the answer.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde_json::{Number, Value};

use crate::mention::Mention;
use crate::number::numbers;
use crate::passage::{as_value, passages};
use crate::slot::Slot;
use crate::subschema::{Conjunction, Resolver};
use crate::temporal::{Temporal, same_temporal, temporals};
use crate::traced::{Absence, Basis, Content, Leaf, Traced, child_pointer};

/// The confidence of what is written freely. Nothing can check that, so by default it is not doubted.
const FREELY: f64 = 0.9;
/// What people and models write in place of a value.
const PLACEHOLDERS: [&str; 10] = [
    "",
    "-",
    "n/a",
    "not available",
    "not given",
    "not mentioned",
    "not provided",
    "not specified",
    "null",
    "unknown",
];
/// How far before a value its label is looked for.
const LABEL_BYTES: usize = 48;

/// What the model that gave a value knows about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Belief {
    /// How likely the value is right, from 0 to 1.
    pub confidence: f64,
    /// Whether the field is required, and the text seems to lack it.
    pub is_missing: bool,
}

/// One provider's answer.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The data.
    pub json: Value,
    /// By the JSON pointer of a leaf. A server gives none.
    pub beliefs: HashMap<String, Belief>,
    /// The confidence of a leaf that has no belief, if the text bears it out.
    pub unmeasured: f64,
}

/// Whether a string only says that there is no value.
pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|it| it.eq_ignore_ascii_case(text.trim()))
}

/// Traces answers to one text, under one schema.
pub struct Tracer<'a> {
    text: &'a str,
    schema: &'a Value,
    answer: &'a Answer,
    index: usize,
    /// Whether a value is rewritten as the text has it.
    respells: bool,
    numbers: Option<Vec<Mention<Number>>>,
    temporals: Vec<(Temporal, Vec<Mention<String>>)>,
    used: HashSet<Range<usize>>,
    /// Where the last value ended.
    cursor: usize,
}

/// Where a value stands in the data.
#[derive(Clone)]
struct Position<'k> {
    pointer: String,
    /// Of the nearest member.
    key: &'k str,
    may_be_omitted: bool,
    is_free: bool,
    is_in_list: bool,
}

impl<'a> Tracer<'a> {
    /// `index` tells this answer's leaves from those of others.
    pub fn new(text: &'a str, schema: &'a Value, answer: &'a Answer, index: usize) -> Self {
        let (numbers, temporals, used) = Default::default();
        Self { text, schema, answer, index, respells: true, numbers, temporals, used, cursor: 0 }
    }

    /// Leaves each value as it was given. One that the text spells otherwise then counts as not in it.
    #[must_use]
    pub fn verbatim(self) -> Self {
        Self { respells: false, ..self }
    }

    /// The answer with the basis of each leaf. A string gets the text's own spelling, and a time
    /// loses an offset that the text does not give.
    pub fn trace(mut self) -> Traced {
        let position = Position {
            pointer: String::new(),
            key: "",
            may_be_omitted: false,
            is_free: false,
            is_in_list: false,
        };
        let (schema, answer) = (self.schema, self.answer);
        self.node(&mut Resolver::new(schema), &[schema], Some(&answer.json), position)
    }

    fn node(
        &mut self,
        resolver: &mut Resolver<'a>,
        schemas: &[&'a Value],
        value: Option<&Value>,
        mut position: Position<'_>,
    ) -> Traced {
        // The resolver's bound is for one schema, and a long list would use it up.
        resolver.refill();
        // What can't be worked out gets the strictest reading: required, and stated by the text.
        let slot = Slot::new(resolver, schemas);
        let slot = slot.unwrap_or(Slot { alternatives: Vec::new(), is_nullable: false });
        position.is_free |= slot.is_free();
        let absence = match (slot.is_nullable && !schemas.is_empty(), position.may_be_omitted) {
            (true, _) => Absence::Null,
            (_, true) => Absence::Omitted,
            _ => Absence::Impossible,
        };
        let fitting = value.and_then(|value| fitting(&slot, value)).cloned().unwrap_or_default();
        let content = match value {
            Some(Value::Object(members)) if !members.is_empty() || !fitting.keys().is_empty() => {
                let mut keys = fitting.keys();
                let named: HashSet<_> = keys.iter().copied().collect();
                keys.extend(members.keys().map(String::as_str).filter(|key| !named.contains(key)));
                let mut traced = Vec::from_iter(keys.into_iter().map(|key| {
                    let pointer = child_pointer(&position.pointer, key);
                    let may_be_omitted = !fitting.requires(key);
                    let position = Position { pointer, key, may_be_omitted, ..position };
                    let member =
                        self.node(resolver, &fitting.member(key), members.get(key), position);
                    (key.to_owned(), member)
                }));
                Traced::mark_shared(&mut traced);
                Content::Object(traced)
            }
            Some(Value::Array(items)) if !items.is_empty() => {
                let is_tuple =
                    fitting.has("prefixItems") || fitting.all("items").any(Value::is_array);
                let may_be_omitted = !is_tuple && fitting.counts("minItems", "maxItems").0 == 0;
                let traced = items.iter().enumerate().map(|(index, item)| {
                    let pointer = child_pointer(&position.pointer, index);
                    let position =
                        Position { pointer, may_be_omitted, is_in_list: true, ..position };
                    self.node(resolver, &fitting.item(index), Some(item), position)
                });
                Content::List(traced.collect())
            }
            _ => Content::Leaf(self.leaf(&fitting, value, absence, &position)),
        };
        Traced { content, absence }
    }

    fn leaf(
        &mut self,
        schema: &Conjunction<'_>,
        given: Option<&Value>,
        absence: Absence,
        position: &Position<'_>,
    ) -> Leaf {
        let is_judged = position.is_free || schema.literals().is_some();
        let mut value = given.cloned();
        let basis = match given {
            None | Some(Value::Null | Value::Array(_) | Value::Object(_)) => Basis::Absent,
            Some(Value::String(text))
                if is_placeholder(text) && schema.literals().is_none() && self.respells =>
            {
                match absence {
                    Absence::Null => value = Some(Value::Null),
                    Absence::Omitted if !position.is_in_list => value = None,
                    Absence::Omitted | Absence::Impossible => {}
                }
                if value.as_ref() == given { Basis::NotInText } else { Basis::Absent }
            }
            Some(Value::Bool(_)) => Basis::Judged,
            Some(_) if is_judged => Basis::Judged,
            Some(Value::Number(number)) => {
                let mentions = self.numbers.get_or_insert_with(|| numbers(self.text));
                let same = mentions.iter().filter(|mention| same_number(&mention.value, number));
                let spans = same.map(|mention| mention.span.clone()).collect();
                self.choose(spans, position).map_or(Basis::NotInText, Basis::Stated)
            }
            Some(Value::String(text)) => {
                let found = self.strings(text, schema.temporal());
                let spans = found.iter().map(|mention| mention.span.clone()).collect();
                let span = self.choose(spans, position);
                if let Some(stated) = found.into_iter().find(|it| Some(&it.span) == span.as_ref()) {
                    value = Some(stated.value.into());
                }
                span.map_or(Basis::NotInText, Basis::Stated)
            }
        };
        let belief = self.answer.beliefs.get(&position.pointer);
        let basis = match belief {
            Some(Belief { is_missing: true, .. }) => Basis::Missing(basis.span()),
            Some(_) | None => basis,
        };
        let unmeasured = if position.is_free { FREELY } else { self.answer.unmeasured };
        let confidence = match basis {
            Basis::NotInText | Basis::Missing(None) => 0.0,
            Basis::Stated(_)
            | Basis::Shared(_)
            | Basis::Judged
            | Basis::Absent
            | Basis::Missing(_) => belief.map_or(unmeasured, |belief| belief.confidence),
        };
        Leaf { value, basis, confidence, answer: self.index }
    }

    /// Where the text states a string, and its value there. Of several spellings, only the closest.
    fn strings(&mut self, given: &str, format: Option<Temporal>) -> Vec<Mention<String>> {
        let text = self.text;
        let mut found: Vec<_> = if let Some(format) = format {
            if !self.temporals.iter().any(|(known, _)| *known == format) {
                self.temporals.push((format, temporals(text, format)));
            }
            let mentions = self.temporals.iter().filter(|(known, _)| *known == format);
            let mentions = mentions.flat_map(|(_, mentions)| mentions);
            mentions.filter(|it| same_temporal(format, given, &it.value)).cloned().collect()
        } else {
            let mention =
                |span: Range<usize>| Mention { value: as_value(&text[span.clone()]), span };
            passages(text, given).into_iter().map(mention).collect()
        };
        if !self.respells || found.iter().any(|mention| mention.value == given) {
            found.retain(|mention| mention.value == given);
        }
        found
    }

    /// Of several passages that state a value, the one that was most likely meant: one that no
    /// other field has, after a label like the field's key, and near the previous value. In a list
    /// nearness comes before the label, since each record has the same keys.
    fn choose(
        &mut self,
        spans: Vec<Range<usize>>,
        position: &Position<'_>,
    ) -> Option<Range<usize>> {
        let words = key_words(position.key);
        let chosen = spans.into_iter().min_by_key(|span| {
            let before = &self.text
                [self.text.ceil_char_boundary(span.start.saturating_sub(LABEL_BYTES))..span.start];
            let label = before.rsplit('\n').next().unwrap_or(before).to_lowercase();
            let label: Vec<_> = label.split(|it: char| !it.is_alphanumeric()).collect();
            let matches = words.iter().filter(|word| label.contains(&word.as_str())).count();
            let (from, to) = (span.start.min(self.cursor), span.start.max(self.cursor));
            let is_on_other_line = self.text[from..to].contains('\n');
            let is_behind = span.start < self.cursor;
            let place = if position.is_in_list {
                (usize::from(is_on_other_line), is_behind, to - from)
            } else {
                (words.len() - matches, is_behind, to - from)
            };
            (self.used.contains(span), place)
        })?;
        self.used.insert(chosen.clone());
        self.cursor = chosen.end;
        Some(chosen)
    }
}

/// The alternative that a value is of. Objects are told apart by their required members and their
/// constant ones. A literal is preferred, since it need not be in the text.
fn fitting<'s, 'a>(slot: &'s Slot<'a>, value: &Value) -> Option<&'s Conjunction<'a>> {
    let fits = |alternative: &&Conjunction<'_>| {
        let required = alternative.all("required").filter_map(Value::as_array).flatten();
        let is_tag_right = |(key, member): (&String, &Value)| {
            Conjunction(alternative.member(key)).literals().is_none_or(|it| it.contains(&member))
        };
        alternative.allows(value)
            && value.as_object().is_none_or(|members| {
                required.filter_map(Value::as_str).all(|key| members.contains_key(key))
                    && members.iter().all(is_tag_right)
            })
    };
    let fitting = slot.alternatives.iter().filter(fits);
    let only = || slot.alternatives.iter().find(|it| it.allows(value));
    fitting.min_by_key(|it| it.literals().is_none()).or_else(only)
}

fn same_number(a: &Number, b: &Number) -> bool {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a == b,
        _ => a.as_f64() == b.as_f64(),
    }
}

/// The words of a key in snake, kebab or camel case, in small letters.
pub fn key_words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, next) in std::iter::once(' ').chain(key.chars()).zip(key.chars()) {
        spaced.extend((previous.is_lowercase() && next.is_uppercase()).then_some(' '));
        spaced.extend(next.to_lowercase());
    }
    let words = spaced.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}
