//! Patterns as JavaScript reads them, respelt for Rust's regular expressions.
//!
//! A schema's `pattern` is ECMA-262's, and libraries such as Zod copy it from a literal that has no `u`
//! flag. There a brace that starts no count is a character, and so are `[` and a stray `-` in a class.
//! Rust's syntax refuses those, or takes them for something else.

use std::fmt::Write as _;

/// A pattern that means in Rust's syntax, and still in JavaScript's, what this one means in JavaScript's.
///
/// Classes such as `\d`, look-arounds and back-references stay as they are, and so does anything that is
/// malformed in both.
///
/// ```
/// assert_eq!(nearside_engine::provider::portable_pattern(r"^{[\w-.]+}$"), r"^\{[\w\-\.]+\}$");
/// ```
pub fn portable_pattern(pattern: &str) -> String {
    let (mut rest, mut out) = (pattern, String::with_capacity(pattern.len()));
    while let Some(first) = rest.chars().next() {
        if first == '[' {
            class(&mut rest, &mut out);
        } else if let Some(count) = count(rest) {
            out.push_str(take(&mut rest, count));
        } else if "^$.|?*+()".contains(first) {
            out.push_str(take(&mut rest, 1));
        } else {
            atom(&mut rest, false).write(&mut out, false);
        }
    }
    out
}

enum Atom<'a> {
    Character(char),
    /// An escape that both syntaxes read alike.
    Escape(&'a str),
}

impl Atom<'_> {
    /// Whether it stands for many characters, and so can't be the end of a range.
    fn is_class(&self) -> bool {
        matches!(self, Self::Escape(escape) if escape[1..].starts_with(|it| "dDsSwWpP".contains(it)))
    }

    fn write(&self, out: &mut String, in_class: bool) {
        match *self {
            Self::Escape(escape) => out.push_str(escape),
            // Doubled, `&` and `~` are operators in Rust's classes.
            Self::Character(it) if it.is_ascii_control() || (in_class && "&~".contains(it)) => {
                write!(out, r"\x{:02X}", u32::from(it)).expect("a string takes any text");
            }
            Self::Character(it) => {
                out.extend(
                    (r"\^$.|?*+()[]{}".contains(it) || (in_class && it == '-')).then_some('\\'),
                );
                out.push(it);
            }
        }
    }
}

fn take<'a>(rest: &mut &'a str, bytes: usize) -> &'a str {
    let (taken, after) = rest.split_at(bytes);
    *rest = after;
    taken
}

/// The length of the `{2}`, `{2,}` or `{2,5}` that the text begins with.
fn count(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('{')?;
    let is_digit = |it: char| it.is_ascii_digit();
    let after = inner.strip_prefix(is_digit)?.trim_start_matches(is_digit);
    let after = after.strip_prefix(',').map_or(after, |most| most.trim_start_matches(is_digit));
    Some(text.len() - after.strip_prefix('}')?.len())
}

fn class(rest: &mut &str, out: &mut String) {
    for (empty, spelling) in [("[]", r"[^\s\S]"), ("[^]", r"[\s\S]")] {
        if rest.starts_with(empty) {
            take(rest, empty.len());
            return out.push_str(spelling);
        }
    }
    out.push_str(take(rest, if rest.starts_with("[^") { 2 } else { 1 }));
    while !rest.is_empty() {
        if rest.starts_with(']') {
            return out.push_str(take(rest, 1));
        }
        let low = atom(rest, true);
        low.write(out, true);
        if let Some(after) =
            rest.strip_prefix('-').filter(|it| !it.is_empty() && !it.starts_with(']'))
        {
            *rest = after;
            let high = atom(rest, true);
            out.push_str(if low.is_class() || high.is_class() { r"\-" } else { "-" });
            high.write(out, true);
        }
    }
}

/// Takes a character or an escape from the front of `rest`, which is not empty.
fn atom<'a>(rest: &mut &'a str, in_class: bool) -> Atom<'a> {
    let text = *rest;
    let mut chars = text.chars();
    let first = chars.next().expect("the caller has seen a character");
    let (length, character) = match (first, chars.next(), chars.next()) {
        ('\\', None, _) => (1, None),
        ('\\', Some('b'), _) if in_class => (2, Some('\u{8}')),
        ('\\', Some('0'), next) if !next.is_some_and(|it| it.is_ascii_digit()) => (2, Some('\0')),
        ('\\', Some('c'), Some(letter)) if letter.is_ascii_alphabetic() => {
            (3, Some(char::from(letter as u8 % 32)))
        }
        ('\\', Some('p' | 'P' | 'u' | 'x'), Some('{')) => {
            (text.find('}').map_or(text.len(), |end| end + 1), None)
        }
        ('\\', Some('u'), _) if surrogate_pair(text).is_some() => (12, surrogate_pair(text)),
        ('\\', Some('u'), _) if hex(text, 4).is_some() => (6, None),
        ('\\', Some('x'), _) if hex(text, 2).is_some() => (4, None),
        ('\\', Some(letter), _) if letter.is_ascii_alphanumeric() => (2, None),
        ('\\', Some(other), _) => (1 + other.len_utf8(), Some(other)),
        _ => (first.len_utf8(), Some(first)),
    };
    let taken = take(rest, length);
    character.map_or(Atom::Escape(taken), Atom::Character)
}

/// The number in an escape such as `\x41`.
fn hex(escape: &str, digits: usize) -> Option<u16> {
    u16::from_str_radix(escape.get(2..2 + digits)?, 16).ok()
}

/// The character that an escape such as `\uD83D\uDE00` stands for.
fn surrogate_pair(text: &str) -> Option<char> {
    let second = text.get(6..).filter(|it| it.starts_with(r"\u"))?;
    let decoded = char::decode_utf16([hex(text, 4)?, hex(second, 4)?]).next()?.ok();
    decoded.filter(|it| it.len_utf16() == 2)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::portable_pattern;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn respelling_twice_changes_no_more(pattern in r"[\[\]{}\\^\-,&1dbé]{0,12}") {
            let once = portable_pattern(&pattern);
            prop_assert_eq!(portable_pattern(&once), once);
        }
    }
}
