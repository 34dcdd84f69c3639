//! Whether a number is negative.

use std::ops::Range;

use super::quantity::CURRENCIES;
use crate::cursor::{Cursor, Text};
use crate::token::Gap;

/// The ways to read the number at `tokens`, the likelier first: the tokens with any sign, and whether the
/// number is then negative.
///
/// An amount of money is also read without its sign, since a discount of 5.00 is printed as "-5.00".
pub(super) fn readings(text: &Text, tokens: Range<usize>) -> Vec<(Range<usize>, bool)> {
    let (first, after) = (text.cursor(tokens.start), text.cursor(tokens.end));
    let is_currency = |it: Cursor| it.is(CURRENCIES);
    // The amount, with its currency on either side.
    let start = if first.is_near() && is_currency(first.back()) { first.back() } else { first };
    let end =
        if after.is_near() && (is_currency(after) || after.is("%")) { after.next() } else { after };
    let has_marks = tokens.clone().any(|at| text.cursor(at).is(".|,"));
    let has_cents = has_marks && after.back().word().len() == 2;
    let is_amount = start.at != first.at || end.at != after.at || has_cents;
    let unsigned = (tokens.clone(), false);
    let both = |signed: Range<usize>| vec![(signed, true), unsigned.clone()];

    if let Some(minus) = [first, start].into_iter().find_map(minus_before) {
        // At the start of a line, a hyphen may be a bullet.
        let is_open = is_amount || minus.gap() == Gap::Line || minus.is_word();
        return if is_open { both(minus.at..after.at) } else { vec![(minus.at..after.at, true)] };
    }
    let is_trailing = after.is_glued() && after.is("-") && !after.next().is_glued();
    if is_trailing && first.is_digits() && (is_amount || !after.next().is_near()) {
        return both(first.at..after.at + 1);
    }
    if start.back().is("(") && end.is(")") && first.is_digits() {
        let mut readings = both(start.at - 1..end.at + 1);
        // "(3)" is more often a note's number, and "(030)" is an area code.
        if !is_amount && !has_marks {
            readings.reverse();
            readings.truncate(if first.word().starts_with('0') { 1 } else { 2 });
        }
        return readings;
    }
    vec![unsigned]
}

/// The minus sign before `number`. The hyphen of "2-3", "A-4" and "Tea - 3.50" is none.
fn minus_before(number: Cursor) -> Option<Cursor> {
    let (sign, before) = (number.back(), number.back().back());
    let is_sign = if sign.is("-") {
        let opens =
            !sign.is_glued() || before.is("(|[|:|=|,|;|\"|/|<|>|~") || before.is(CURRENCIES);
        // "5€-10€" is a range.
        let ends_amount =
            sign.is_glued() && before.is_glued() && before.back().is_digits() && !before.is(",|;");
        opens && !ends_amount && (number.is_glued() || sign.written() == "−" && number.is_near())
    } else {
        // "Au moins" and "al menos" mean "at least", and "dix heures moins cinq" is a time.
        sign.is("minus|negative|moins|menos")
            && number.is_near()
            && !before.is("au|al|lo|heures|heure")
    };
    is_sign.then_some(sign)
}
