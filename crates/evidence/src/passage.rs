//! Finding a string in a text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use unicode_normalization::char::decompose_compatible;

use crate::boundary::{digit, is_attached, is_boundary, is_spaced_letter, plain_punctuation};

/// With this many digits a value is a code, such as a telephone number, which people group as they like.
const CODE_DIGITS: usize = 7;

/// Where `value` is in `text`, in the text's order.
///
/// These are its exact occurrences, if there are any. Otherwise they are the passages that differ from it
/// only in white space, commas, case, accents, Unicode normalization and the kind of quotation marks and
/// dashes. Each begins and ends at one of the [`boundaries`](crate::boundaries), and none overlaps another.
pub fn passages(text: &str, value: &str) -> Vec<Range<usize>> {
    let value = value.trim();
    let is_whole = |it: &Range<usize>| is_boundary(text, it.start) && is_boundary(text, it.end);
    let exact = occurrences(text, value, |span| Some(span).filter(is_whole));
    if !exact.is_empty() {
        return exact;
    }
    let folded = Folded::new(text);
    let is_code = value.chars().filter_map(digit).count() >= CODE_DIGITS;
    let runs = |it: &str| it.split(|it| digit(it).is_none()).filter(|it| !it.is_empty()).count();
    let mut found = occurrences(&folded.text, &Folded::new(value).text, |span| {
        folded.source(span).filter(is_whole)
    });
    // Folding drops the space between two numbers, but "2 15" does not say "215".
    found.retain(|span| is_code || runs(&text[span.clone()]) == runs(value));
    found
}

/// `passage` as a field's value: trimmed, and with each run of white space as one space.
pub fn as_value(passage: &str) -> String {
    passage.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The spans that `accept` makes of the occurrences of `needle`, less those that overlap an earlier one.
fn occurrences(
    haystack: &str,
    needle: &str,
    accept: impl Fn(Range<usize>) -> Option<Range<usize>>,
) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    if needle.is_empty() || !haystack.contains(needle) {
        return found;
    }
    // An occurrence that is not accepted may overlap one that is, which `str::match_indices` would skip.
    let searcher =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build([needle]);
    let searcher = searcher.expect("a value has fewer bytes than an automaton may have states");
    for span in searcher.find_overlapping_iter(haystack).filter_map(|it| accept(it.range())) {
        if found.last().is_none_or(|last| last.end <= span.start) {
            found.push(span);
        }
    }
    found
}

/// A text without the differences that [`passages`] overlooks.
struct Folded {
    text: String,
    /// For each character of the source that left something: where that begins, and the character's bytes
    /// with those of its accents.
    origins: Vec<(usize, Range<usize>)>,
}

impl Folded {
    fn new(source: &str) -> Self {
        let mut folded = Self { text: String::with_capacity(source.len()), origins: Vec::new() };
        let mut is_apart = false;
        let is_digit = |it: Option<char>| it.and_then(digit).is_some();
        for (start, character) in source.char_indices() {
            let end = start + character.len_utf8();
            let is_list_comma = matches!(character, ',' | '，')
                && !(is_digit(source[..start].chars().next_back())
                    && is_digit(source[end..].chars().next()));
            if character.is_whitespace() || is_list_comma {
                is_apart = true;
                continue;
            }
            // White space counts only between two letters, where it tells "no table" from "notable".
            let follows_letter = folded.text.chars().next_back().is_some_and(is_spaced_letter);
            if is_apart && follows_letter && is_spaced_letter(character) {
                folded.text.push(' ');
            }
            let length = folded.text.len();
            fold(character, &mut folded.text);
            if folded.text.len() > length {
                folded.origins.push((length, start..end));
                is_apart = false;
            } else if let Some((_, last)) = folded.origins.last_mut()
                && last.end == start
                && is_attached(character)
            {
                last.end = end;
            }
        }
        folded
    }

    /// The source's bytes for `span`, unless that has only a part of a character such as "ﬁ".
    fn source(&self, span: Range<usize>) -> Option<Range<usize>> {
        let first = self.origins.binary_search_by_key(&span.start, |it| it.0).ok()?;
        let next = self.origins.partition_point(|it| it.0 < span.end);
        let next_start = self.origins.get(next).map_or(self.text.len(), |it| it.0);
        let is_whole = matches!(&self.text[span.end..next_start], "" | " ");
        is_whole.then(|| self.origins[first].1.start..self.origins[next - 1].1.end)
    }
}

/// Appends what is left of `character` when case, accents and variant forms are set aside.
fn fold(character: char, out: &mut String) {
    decompose_compatible(plain_punctuation(character), |part| {
        for lower in part.to_lowercase() {
            match lower {
                // The marks of other scripts are vowels, or change a consonant.
                '\u{300}'..='\u{36f}' => {}
                '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => {}
                'ß' => out.push_str("ss"),
                'æ' => out.push_str("ae"),
                'œ' => out.push_str("oe"),
                'ς' => out.push('σ'),
                'ø' => out.push('o'),
                'ł' => out.push('l'),
                'đ' => out.push('d'),
                'ı' => out.push('i'),
                '"' => out.push('\''),
                other => out.push(other),
            }
        }
    });
}
