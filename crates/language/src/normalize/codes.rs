//! Rules for digits that are no amount: telephone numbers, versions, scores and codes.

use super::cursor::{Cursor, value};
use super::language::{Language, join};

/// The fewest digits in a telephone number, and the most groups.
const TELEPHONE_DIGITS: usize = 7;
const TELEPHONE_GROUPS: usize = 8;

/// `030 123456`, `+33 1 23 45 67 89`, `Tel. 612 345 678`, and codes such as `978-3-16-148410-0`.
pub(super) fn telephone(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (start, vocabulary) = (*cursor, language.vocabulary());
    let plus = cursor.eat("+");
    let mut groups = vec![cursor.digits(1..=15)?];
    while groups.len() < TELEPHONE_GROUPS {
        let group = cursor.attempt(|at| {
            at.any(&[" (", ") ", " / ", " ", "\u{a0}", "\u{202f}", "-", "/", ")", "."])?;
            at.digits(1..=15).filter(|_| !at.rest().starts_with(':'))
        });
        let Some(group) = group else { break };
        groups.push(group);
    }
    let written = start.up_to(*cursor);
    let is_announced = plus.is_some() || start.follows(vocabulary.before_telephone);
    let is_dialled = is_announced && !written.contains('.')
        || groups[0].starts_with('0') && groups[0].len() > 1
        || written.matches('-').count() > 1
        // The number of a card or an account.
        || groups.iter().take_while(|group| group.len() == 4).count() > 3;
    (is_dialled && groups.concat().len() >= TELEPHONE_DIGITS).then_some(())?;
    let groups: Vec<_> = groups.into_iter().map(|group| language.telephone(group)).collect();
    Some(join([plus.map_or("", |_| vocabulary.plus), &groups.join(", ")]))
}

/// `1.20.3` and `192.168.0.1`, but not `1.234.567`.
pub(super) fn version(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let mut parts = vec![cursor.digits(1..=4)?];
    while parts.len() < 6
        && let Some(part) = cursor.attempt(|at| at.eat(".").and(at.digits(1..=4)))
    {
        parts.push(part);
    }
    (parts.len() > 2 && parts[1..].iter().any(|part| part.len() != 3)).then_some(())?;
    let parts: Vec<_> = parts.into_iter().map(|part| language.cardinal(value(part))).collect();
    Some(parts.join(&format!(" {} ", language.vocabulary().point)))
}

/// `3:1` and `1:100`.
pub(super) fn score(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (first, _) = (cursor.integer(1..=3)?, cursor.eat(":")?);
    // The second number is left to the other rules, as it may have thousands.
    cursor.at_digit().then(|| join([&language.cardinal(first), language.vocabulary().against]))
}

/// Any digits that no other rule reads, one by one.
pub(super) fn digits(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    Some(language.digits(cursor.digits(1..=usize::MAX)?))
}
