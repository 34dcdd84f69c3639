//! Reads a list, an item after another, as the model would write it.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;

use super::confidence::{Outcomes, Verdict};
use super::cursor::Cursor;
use super::haystack::{Candidate, Haystack};
use super::inches::shown;
use super::plan::{Node, Shape, Target};
use super::reader::{Part, Reader};
use super::rows::{has_like_row, whole_cell};
use super::table::{Rows, summed};
use super::{features, prompt};
use crate::error::Error;

/// How much a row like the last one raises the odds that the list goes on. A small model tires of a list early.
const ROW_ODDS: f32 = 20.0;

/// A list ends once that is this likely. A model goes on too long more often than it stops too soon.
const LEAST_TO_END: f32 = 0.4;
/// An item is no item if the model, left free, would this seldom open it with anything that the text has.
const UNWANTED: f32 = -1.5;
/// A table is not the list's if the model would this seldom begin with its first row.
const UNTHINKABLE: f32 = -5.0;

/// The fields of one item.
pub(super) type Item = Vec<(Outcomes, Verdict)>;

#[derive(Default)]
pub(super) struct List {
    pub(super) items: Vec<Item>,
    /// The chance that no item follows the last.
    pub(super) ends: f32,
}

/// Reads `field`, which is a list of `item`s, at least `min` of them if the text has so many.
pub(super) fn read<'a>(
    reader: &mut Reader<'_>,
    part: &Part<'a>,
    field: &Node,
    item: &'a Node,
    min: usize,
) -> Result<List, Error> {
    let answer = prompt::opening(field);
    let empty = ["[],\n", "[]\n"].map(|it| (it, Value::Null));
    let found = reader.find(&answer, " ", Haystack::choices(empty, false))?;
    let is_empty = found.all.first().map_or(0.0, |it| (it.free + found.opens).exp());
    let mut list = List { items: Vec::new(), ends: (is_empty + found.null.exp()).min(1.0) };
    let goes_on = |list: &List| list.ends < LEAST_TO_END || list.items.len() < min;

    let mut walk = Walk::new(part, item, answer);
    let table = if goes_on(&list) { walk.table(reader)? } else { None };
    walk.rows = table.clone().unwrap_or_default();
    let mut has_next_row = table.is_some();
    while goes_on(&list) {
        let may_decline = !has_next_row && list.items.len() >= min;
        let Some(fields) = walk.item(reader, &list, may_decline)? else {
            return Ok(List { ends: list.ends.max(0.5), ..list });
        };
        if !is_new(part, &list.items, &fields) {
            list.ends = 1.0 - list.ends.min(0.5);
            break;
        }
        list.items.push(fields);
        let anchor = walk.cursor.next_item();
        has_next_row = match &table {
            // The sum vouches for a list that has every row.
            Some(rows) if walk.rows.is_empty() => {
                let ends = if list.items.len() == rows.len() { 1.0 } else { 0.5 };
                return Ok(List { ends, ..list });
            }
            Some(_) => true,
            None => anchor.is_some_and(|anchor| has_like_row(part.text, anchor.start)),
        };
        let ends = ending(reader, &walk.answer, walk.is_record())?;
        list.ends = ends / (ends + (1.0 - ends) * if has_next_row { ROW_ODDS } else { 1.0 });
    }
    let ends = if walk.rows.is_empty() { list.ends } else { list.ends.min(0.5) };
    Ok(List { ends, ..list })
}

/// The way through one list.
struct Walk<'a, 'p> {
    part: &'p Part<'a>,
    item: &'a Node,
    /// An item's leaves.
    leaves: Vec<(&'a Node, &'a Target)>,
    /// If an item is one name and some numbers, as a line of an invoice is: the name's index.
    name: Option<usize>,
    /// As the model would have written it so far.
    answer: String,
    cursor: Cursor,
    /// Those that are still to come, if the list is a table's.
    rows: Rows,
}

impl<'a, 'p> Walk<'a, 'p> {
    fn new(part: &'p Part<'a>, item: &'a Node, answer: String) -> Self {
        let leaves = Vec::from_iter(item.fields().into_iter().map(|leaf| {
            let Shape::Leaf(target) = &leaf.shape else { unreachable!("an item has no list") };
            (leaf, target)
        }));
        let mut walk = Self {
            part,
            item,
            leaves,
            name: None,
            answer,
            cursor: Cursor::default(),
            rows: Rows::new(),
        };
        let is_passage = |index: &usize| matches!(walk.leaves[*index].1, Target::Passage(_));
        if let [only] = Vec::from_iter((0..walk.leaves.len()).filter(is_passage))[..] {
            walk.name = (walk.numbers().count() > 0).then_some(only);
        }
        walk
    }

    fn is_record(&self) -> bool {
        matches!(self.item.shape, Shape::Object(_))
    }

    fn numbers(&self) -> impl Iterator<Item = &Node> {
        self.leaves.iter().filter(|it| matches!(it.1, Target::Number(_))).map(|it| it.0)
    }

    /// The rows that add up to a total, if the model would begin the list with the first of them, or
    /// with something above it, such as the title.
    fn table(&self, reader: &mut Reader<'_>) -> Result<Option<Rows>, Error> {
        let (part, numbers) = (self.part, self.part.numbers());
        let Some(name) = self.name.filter(|_| summed(part.text, &numbers, 0).is_some()) else {
            return Ok(None);
        };
        let (leaf, target) = self.leaves[name];
        let answer = format!("{} [\n{{{}", self.answer, prompt::key(leaf));
        let found = reader.find(&answer, " ", part.haystack(target))?;
        let Some(own) = found.all.first().and_then(|it| it.candidate.span.clone()) else {
            return Ok(None);
        };
        let Some(rows) = summed(part.text, &numbers, own.start) else { return Ok(None) };
        if rows[0].contains(&own.start) {
            return Ok(Some(rows));
        }
        let found =
            reader.find(&answer, " ", part.haystack_within(target, rows[0].clone(), &[]))?;
        let is_thinkable = found.all.iter().any(|it| it.free > UNTHINKABLE);
        Ok(Some(rows).filter(|rows| own.start < rows[0].start && is_thinkable))
    }

    /// The next item of `list`. It is `None` if the model `may_decline`, and wants nothing that the text has.
    fn item(
        &mut self,
        reader: &mut Reader<'_>,
        list: &List,
        may_decline: bool,
    ) -> Result<Option<Item>, Error> {
        let (part, is_record) = (self.part, self.is_record());
        let everywhere = 0..part.text.len();
        let table = self.rows.first().zip(self.rows.last()).map(|(a, z)| a.start..z.end);
        let mut lines = table.unwrap_or(everywhere.clone());
        // The passages of the item so far, each with its field's index.
        let (mut fields, mut taken) = (Item::new(), Vec::<(usize, Range<usize>)>::new());
        for (index, (leaf, target)) in self.leaves.clone().into_iter().enumerate() {
            let (joint, gap) = match (is_record, list.items.is_empty(), index == 0) {
                (false, true, _) => (String::new(), " ["),
                (false, false, _) => (",".to_owned(), " "),
                (true, true, true) => (format!(" [\n{{{}", prompt::key(leaf)), " "),
                (true, false, true) => (format!("}},\n{{{}", prompt::key(leaf)), " "),
                (true, _, false) => (format!(", {}", prompt::key(leaf)), " "),
            };
            self.answer += &joint;
            // Of a unit price and an amount, the one that is required gets a row's only number.
            let is_closed = |index: &usize| leaf.is_optional || !fields[*index].0.is_optional;
            let closed =
                Vec::from_iter(taken.iter().filter(|it| is_closed(&it.0)).map(|it| it.1.clone()));
            let haystack = part.haystack_within(target, lines.clone(), &closed);
            let mut found = reader.find(&self.answer, gap, haystack)?;
            let is_name = self.name == Some(index);
            if let (Target::Passage(rules), true) = (target, is_name) {
                found.rewrite(|candidate| {
                    let span = self.cursor.place(part, candidate, &lines)?.span;
                    let cell =
                        whole_cell(part.text, span, self.numbers().count(), !self.rows.is_empty())?;
                    Some(Candidate::passage(part.text, cell)).filter(|it| rules.allow(&it.spelling))
                });
            }
            let is_unwanted = found.all.iter().all(|it| it.free < UNWANTED);
            if may_decline && index == 0 && !leaf.is_optional && is_unwanted {
                return Ok(None);
            }
            let place = |candidate: &Candidate| self.cursor.place(part, candidate, &lines);
            let is_optional = is_record && leaf.is_optional;
            let outcomes = features::listed(part.text, &found, place, 1.0 - list.ends, is_optional);
            let verdict = outcomes.verdict(|_| true);
            self.answer += gap;
            self.answer += &written(verdict.candidate.as_ref(), target);
            let span = verdict.candidate.as_ref().and_then(|it| self.cursor.take(part, it, &lines));
            if is_name && !self.rows.is_empty() {
                lines = self.take_row(span.as_ref()).unwrap_or(everywhere.clone());
            }
            if let Some(span) = span {
                for &(index, _) in taken.iter().filter(|it| it.1 == span) {
                    let (outcomes, verdict) = &mut fields[index];
                    if outcomes.is_optional {
                        *verdict = outcomes.verdict(|_| false);
                    }
                }
                taken.push((index, span));
            }
            fields.push((outcomes, verdict));
        }
        Ok(Some(fields))
    }

    /// Moves past the row of a `name`. It returns that row, if it has a number for each field that needs one.
    fn take_row(&mut self, name: Option<&Range<usize>>) -> Option<Range<usize>> {
        let index = name.and_then(|name| self.rows.iter().position(|it| it.contains(&name.start)));
        let row = self.rows.drain(..=index.unwrap_or(0)).next_back().expect("a row is left");
        let starts = self.part.numbers().into_iter().map(|it| it.span.start);
        let stated = BTreeSet::from_iter(starts.filter(|it| row.contains(it))).len();
        Some(row).filter(|_| stated >= self.numbers().filter(|it| !it.is_optional).count())
    }
}

fn written(candidate: Option<&Candidate>, target: &Target) -> String {
    match (candidate, target) {
        (None, _) => "null".to_owned(),
        (Some(it), Target::Passage(_) | Target::Temporal(..)) => {
            Value::from(shown(&it.spelling)).to_string()
        }
        (Some(it), Target::Number(_)) => it.spelling.clone(),
        (Some(it), Target::Judgement(_)) => it.value.to_string(),
    }
}

/// Whether an item says something, and the text has that more often than the list does so far. This
/// ends a model that goes round in circles.
fn is_new(part: &Part<'_>, earlier: &[Item], item: &Item) -> bool {
    fn values(item: &Item) -> Vec<Option<&Value>> {
        item.iter().map(|(_, it)| it.candidate.as_ref().map(|it| &it.value)).collect()
    }
    let same = earlier.iter().filter(|other| values(other) == values(item)).count();
    let candidates = item.iter().filter_map(|(_, verdict)| verdict.candidate.as_ref());
    let counts =
        candidates.map(|it| if it.span.is_some() { part.occurrences(it).len() } else { 1 });
    counts.min().is_some_and(|stated| same < stated)
}

/// The chance that the model closes the list after the item that `answer` ends in.
fn ending(reader: &mut Reader<'_>, answer: &str, is_record: bool) -> Result<f32, Error> {
    // A closing quotation mark is one token with what follows it.
    let (answer, gap) = answer.strip_suffix('"').map_or((answer, ""), |open| (open, "\""));
    let options: &[_] = match is_record {
        true => &[
            ("},\n{", false),
            ("}, {", false),
            ("},\n],\n", true),
            ("}\n],\n", true),
            ("}],\n", true),
            ("}]\n", true),
        ],
        false => &[(", ", false), (",\n", false), ("],\n", true), ("]\n", true)],
    };
    let options = options.iter().map(|&(spelling, ends)| (spelling, ends.into()));
    let found = reader.find(answer, gap, Haystack::choices(options, false))?;
    let chance =
        |ends: bool| found.all.iter().find(|it| it.candidate.value == ends).map(|it| it.held.exp());
    // The search may have given the unlikelier one up.
    Ok(chance(true)
        .or(chance(false).map(|more| 1.0 - more))
        .expect("a search of options finds one"))
}
