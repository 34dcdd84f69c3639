//! Shortens the names that have grown too long to read.
//!
//! A name is made of what a schema is written in and the way down from there, so its start and its end say
//! most. Words are left out of the middle:
//!
//! ```text
//! ValueDefWithCondition MarkPropFieldOrDatumDef TypeForShapeStringNullConditionObject
//! ValueDefWithCondition                         TypeForShapeStringNullConditionObject
//! ```

use crate::names::Scope;

/// A longer name is shortened, unless its author wrote it just so.
const MAX_CHARACTERS: usize = 60;
/// The words that are left out start about here, unless that gives a name which is taken.
const HEAD_CHARACTERS: usize = 20;

pub(super) fn is_long(name: &str) -> bool {
    name.chars().count() > MAX_CHARACTERS
}

/// Whether `short` is the long name `full` without some of its middle.
pub(crate) fn is_abridged(full: &str, short: &str) -> bool {
    let mut halves = short.char_indices().skip(1).map(|(at, _)| short.split_at(at));
    is_long(full)
        && short.len() < full.len()
        && halves.any(|(head, tail)| full.starts_with(head) && full.ends_with(tail))
}

/// Takes `name` in `scope`, or a shorter one if it is long.
pub(super) fn claim(scope: &mut Scope, name: String) -> String {
    if !is_long(&name) {
        return scope.claim(name);
    }
    let characters: Vec<char> = name.chars().collect();
    let excess = characters.len() - MAX_CHARACTERS;
    let words: Vec<_> = (1..characters.len()).filter(|at| characters[*at].is_uppercase()).collect();
    let mut gaps: Vec<_> = (words.iter())
        .filter_map(|start| Some((*start, *words.iter().find(|end| **end >= start + excess)?)))
        .collect();
    gaps.sort_by_key(|(start, _)| (*start < HEAD_CHARACTERS, start.abs_diff(HEAD_CHARACTERS)));
    let mut shorter = gaps.into_iter().map(|(start, end)| -> String {
        characters[..start].iter().chain(&characters[end..]).collect()
    });
    shorter.find(|it| scope.try_claim(it)).unwrap_or_else(|| scope.claim(name))
}
