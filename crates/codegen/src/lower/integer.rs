//! The range of an integer, from its bounds.

use serde_json::Number;

use crate::formula::Formula;
use crate::ir::{Check, Comparison, Range, Rule, Type};

const LEAST: i128 = i64::MIN as i128;
const MOST: i128 = u64::MAX as i128;

/// The integers that the bounds among `rules` leave. If that says it all, and is a range that needs no
/// name of its own, the rules are removed. With `is_wide`, the widths of a machine's integers need one.
pub(super) fn integer_type(rules: &mut Vec<Rule>, is_wide: bool) -> Type {
    let (mut min, mut max, mut are_bounds) = (None, None::<i128>, true);
    for rule in &*rules {
        let Formula::Test(Check::Bound(comparison, bound)) = rule else {
            are_bounds = false;
            continue;
        };
        let (floor, ceiling) = (rounded(bound, f64::floor), rounded(bound, f64::ceil));
        match comparison {
            Comparison::AtLeast => min = min.max(Some(ceiling)),
            Comparison::Above => min = min.max(Some(floor.saturating_add(1))),
            Comparison::AtMost => max = max.into_iter().chain([floor]).min(),
            Comparison::Below => max = max.into_iter().chain([ceiling.saturating_sub(1)]).min(),
        }
    }
    let range = Range {
        min: min.filter(|min| *min >= LEAST).map(|min| min.min(MOST)),
        max: max.filter(|max| *max <= MOST).map(|max| max.max(LEAST)),
    };
    let is_common = matches!((min, max), (Some(0 | 1), None)) || !is_wide && range.is_width();
    if are_bounds && is_common && range == (Range { min, max }) {
        rules.clear();
    }
    Type::Integer(range)
}

/// Past the range of `i128` it saturates.
fn rounded(bound: &Number, round: fn(f64) -> f64) -> i128 {
    let float = || round(bound.as_f64().expect("a schema's numbers are finite")) as i128;
    bound.as_i128().unwrap_or_else(float)
}
