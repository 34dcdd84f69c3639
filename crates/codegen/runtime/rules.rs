//! The steps that generated rules are written in.

use serde::Serialize;

use super::{Buffered, Decode, DecodeError, Literal, Numeric, Result, Validate};

#[inline]
pub(crate) fn ensure(holds: bool, rule: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(DecodeError::new(rule)) }
}

#[inline]
pub(crate) fn required<T>(key: &str, slot: Option<T>) -> Result<T> {
    slot.ok_or_else(|| DecodeError::missing(key))
}

#[inline]
pub(crate) fn forbid<T>(key: &str, slot: &Option<T>) -> Result<()> {
    if slot.is_some() { Err(DecodeError::forbidden(key)) } else { Ok(()) }
}

pub(crate) fn check_member(key: &str, value: &impl Validate) -> Result<()> {
    value.check().map_err(|error| error.within(key))
}

#[inline]
pub(crate) fn compare_size(size: usize, limit: u64) -> std::cmp::Ordering {
    (size as u64).cmp(&limit)
}

pub(crate) fn exactly_one(conditions: &[bool]) -> bool {
    conditions.iter().filter(|holds| **holds).count() == 1
}

/// Reads the JSON of `value` as a `T`. None if it has no JSON.
pub(crate) fn read_back<T: Decode>(
    value: &impl Serialize,
    strict_integers: bool,
) -> Option<Result<()>> {
    let json = Buffered::of(value)?;
    let json = if strict_integers { json.strict() } else { json };
    Some(json.read::<T>().map(drop).map_err(DecodeError::advised))
}

/// Whether the JSON of `value` is also a `T`. Types are exact, so this asks `T`'s schema.
pub(crate) fn fits<T: Decode>(value: &impl Serialize) -> bool {
    matches!(read_back::<T>(value, false), Some(Ok(())))
}

/// [`fits`] for a draft in which `1.0` is no integer.
pub(crate) fn fits_strictly<T: Decode>(value: &impl Serialize) -> bool {
    matches!(read_back::<T>(value, true), Some(Ok(())))
}

/// Places the error at the first key that breaks the rule.
pub(crate) fn ensure_keys<'a>(
    mut keys: impl Iterator<Item = &'a String>,
    holds: impl Fn(&String) -> bool,
    rule: &'static str,
) -> Result<()> {
    keys.find(|key| !holds(key)).map_or(Ok(()), |key| Err(DecodeError::new(rule).within(key)))
}

pub(crate) fn is_among(value: &impl Serialize, literals: &[Literal]) -> bool {
    Buffered::of(value).is_some_and(|json| literals.iter().any(|literal| literal.matches(&json)))
}

pub(crate) fn is_multiple(value: impl Numeric, divisor: u64) -> bool {
    let number = value.number();
    match number.integer() {
        Ok(integer) => integer.get() % i128::from(divisor) == 0,
        Err(_) => number.get() % divisor as f64 == 0.0,
    }
}

/// Whether no two items are equal as JSON.
pub(crate) fn distinct_json<T: Serialize>(items: &[T]) -> bool {
    distinct(&items.iter().map(|item| Buffered::of(item).map(Buffered::sorted)).collect::<Vec<_>>())
}

/// Whether no two items are equal, for types whose equality is that of their JSON.
pub(crate) fn distinct<T: Ord>(items: &[T]) -> bool {
    const FEW: usize = 8;
    if items.len() <= FEW {
        return items.iter().enumerate().all(|(index, item)| !items[..index].contains(item));
    }
    let mut seen = std::collections::BTreeSet::new();
    items.iter().all(|item| seen.insert(item))
}

/// The keys of the object that `value` encodes to.
pub(crate) fn keys(value: &impl Serialize) -> Vec<String> {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::Object(members)) => members.into_iter().map(|(key, _)| key).collect(),
        Ok(_) => unreachable!("only an object has rules on its keys"),
        // A type of the user's fails to encode, so this value can't be written either.
        Err(_) => Vec::new(),
    }
}
