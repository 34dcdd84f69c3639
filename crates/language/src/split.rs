//! Cuts text into pieces that are spoken, or embedded, one at a time.

use std::iter;

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

/// These end a sentence when white space follows.
const STOPS: &[char] = &['.', '!', '?', '…', '।', '؟', '۔', '።'];
/// These end a sentence in scripts that put no space after it.
const WIDE_STOPS: &[char] = &['。', '！', '？'];
const PAUSES: &[char] = &[',', ';', ':', '—', '–', '،'];
const WIDE_PAUSES: &[char] = &['、', '，', '；', '：'];
const CLOSERS: &[char] = &['"', '\'', '”', '’', '“', '»', ')', ']', '*', '」', '』', '）'];
/// Words whose full stop is nearly always followed by more of the same sentence.
const ABBREVIATIONS: &str = "Mr Mrs Ms Dr Prof St Mt Gen Rev Capt Sgt Fig vs e.g i.e \
    Hr Hrn Fr Nr bzw ca evtl ggf inkl vgl zzgl Mio Mrd MM Mme cf env Sr Sra Srta Dra Dña Avda ej aprox \
    Sig Dott dhr mevr bijv np tzn";

/// The sentences of `text`, trimmed, none longer than `max_chars` characters.
///
/// A longer sentence is cut at a comma or the like, else at a space, else between characters.
/// Only white space is left out. Finding a piece takes time in proportion to `max_chars`, however
/// long the text is.
///
/// ```
/// let pieces: Vec<_> = nearside_language::sentences("Dr. Lee is in. Come at 10.30!", 200).collect();
/// assert_eq!(pieces, ["Dr. Lee is in.", "Come at 10.30!"]);
/// ```
pub fn sentences(text: &str, max_chars: usize) -> impl Iterator<Item = &str> {
    pieces(text, max_chars, |_| 1, |rest, window| sentence_ends(rest, window).next())
}

/// Like [`sentences`], but each piece holds as many whole sentences as fit in `max_chars`.
pub fn passages(text: &str, max_chars: usize) -> impl Iterator<Item = &str> {
    passages_measured(text, max_chars, |_| 1)
}

/// Like [`passages`], for a limit in another unit, of which each character has `measure`.
pub fn passages_measured(
    text: &str,
    limit: usize,
    measure: fn(char) -> usize,
) -> impl Iterator<Item = &str> {
    pieces(text, limit, measure, |rest, window| {
        if window.len() == rest.len() { None } else { sentence_ends(rest, window).last() }
    })
}

/// Whether `text` has nothing to say: it is only punctuation, white space and invisible characters.
pub fn is_silent(text: &str) -> bool {
    use GeneralCategoryGroup::{Mark, Other, Punctuation, Separator};
    text.chars().all(|c| {
        c.is_ascii_punctuation()
            || matches!(c.general_category_group(), Punctuation | Separator | Mark | Other)
    })
}

/// `choose` gets the remaining text and the part of it that fits, and returns a sentence's end.
fn pieces(
    text: &str,
    limit: usize,
    measure: fn(char) -> usize,
    choose: fn(&str, &str) -> Option<usize>,
) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let mut size = 0;
        let beyond = rest.char_indices().find(|&(at, c)| {
            size += measure(c);
            size > limit && at > 0
        });
        let window = &rest[..beyond.map_or(rest.len(), |(at, _)| at)];
        let end = choose(rest, window).unwrap_or_else(|| forced_end(rest, window));
        let (piece, after) = rest.split_at(end);
        rest = after.trim_start();
        Some(piece.trim_end())
    })
}

/// The offsets in `window`, which is the start of `text`, at which a sentence ends.
fn sentence_ends(text: &str, window: &str) -> impl Iterator<Item = usize> {
    window.char_indices().filter_map(move |(at, c)| {
        let next = at + c.len_utf8();
        if c == '\n' {
            // A line that goes on in lower case was only wrapped.
            let line = text[next..].trim_start_matches([' ', '\t']);
            return (!line.starts_with(char::is_lowercase)).then_some(next);
        }
        if !STOPS.contains(&c) && !WIDE_STOPS.contains(&c) {
            return None;
        }
        let tail = window[next..].trim_start_matches(|c| CLOSERS.contains(&c));
        let end = window.len() - tail.len();
        let after = &text[end..];
        let ends = if WIDE_STOPS.contains(&c) {
            !after.starts_with(WIDE_STOPS)
        } else {
            after.starts_with(char::is_whitespace)
                && !after.trim_start().starts_with(char::is_lowercase)
                && (c != '.' || !abbreviates(&text[..at], after))
        };
        ends.then_some(end)
    })
}

/// Whether a full stop between these two belongs to the word before it.
fn abbreviates(before: &str, after: &str) -> bool {
    let word = &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '.').len()..];
    let last = word.rsplit_once('.').map_or(word, |(_, last)| last);
    let short = word.chars().count() <= 4;
    let initial = last.chars().count() == 1 && last.starts_with(char::is_uppercase) && word != "I";
    // An item of a list, or an ordinal as German writes it: "3. Mai".
    let ordinal = matches!(word.len(), 1 | 2)
        && word.bytes().all(|b| b.is_ascii_digit())
        && !before[..before.len() - word.len()].ends_with([':', ',']);
    // "No. 5", "Dec. 25".
    let before_number = short
        && word.starts_with(char::is_uppercase)
        && after.trim_start().starts_with(|c: char| c.is_ascii_digit());
    // Either part of "z. B." or "d. h.".
    let is_stopped_letter = |word: Option<&str>| {
        word.and_then(|it| it.strip_suffix('.')).is_some_and(|it| it.chars().count() == 1)
    };
    let previous = before[..before.len() - word.len()].split_whitespace().next_back();
    let in_series = last.len() == 1
        && last.starts_with(char::is_lowercase)
        && (is_stopped_letter(previous) || is_stopped_letter(after.get(1..3)));
    initial
        || ordinal
        || before_number
        || in_series
        || ABBREVIATIONS.split_ascii_whitespace().any(|it| it == word)
}

/// Where to cut `window`, the start of `text`, when no sentence ends in it.
fn forced_end(text: &str, window: &str) -> usize {
    if window.len() == text.len() {
        return window.len();
    }
    let ends = || window.char_indices().rev().map(|(at, c)| (at + c.len_utf8(), c));
    let spaced = |end: usize| text[end..].starts_with(char::is_whitespace);
    let pause = ends()
        .take_while(|&(end, _)| end > window.len() / 3)
        .find(|&(end, c)| WIDE_PAUSES.contains(&c) || PAUSES.contains(&c) && spaced(end));
    if let Some((end, _)) = pause.or_else(|| ends().find(|&(end, _)| spaced(end))) {
        return end;
    }
    // The window's last letter may have an accent just outside it, so it goes to the next piece.
    let (last, _) = window.grapheme_indices(true).next_back().expect("a window is never empty");
    if last > 0 { last } else { window.len() }
}
