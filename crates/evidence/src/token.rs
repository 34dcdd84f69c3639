//! A text as words, runs of digits and symbols.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::boundary::{digit, is_attached, is_spaced_letter, plain_punctuation};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Digits,
    Word,
    /// Any other character, which includes each one of a script without spaces.
    Symbol,
}

/// The white space before a token, the narrowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    /// One thin or no-break space, as typesetters put between groups of digits.
    Thin,
    Space,
    /// Several spaces or a tab, as between columns.
    Wide,
    /// A line break, or the start of the text.
    Line,
}

#[derive(Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) gap: Gap,
    pub(crate) span: Range<usize>,
    /// In lower case and NFC, with digits, dashes and quotation marks in ASCII.
    pub(crate) text: Cow<'a, str>,
}

pub(crate) fn tokenize(source: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut gap = Gap::Line;
    let mut characters = source.char_indices().peekable();
    while let Some((start, first)) = characters.next() {
        if let Some(space) = gap_of(first) {
            let is_second = gap > Gap::None && space > Gap::None;
            gap = gap.max(space).max(if is_second { Gap::Wide } else { Gap::None });
            continue;
        }
        let (kind, goes_on): (_, fn(char) -> bool) = if digit(first).is_some() {
            (Kind::Digits, |it| digit(it).is_some())
        } else if is_spaced_letter(first) {
            (Kind::Word, |it| is_spaced_letter(it) || is_attached(it))
        } else {
            (Kind::Symbol, |_| false)
        };
        while characters.next_if(|&(_, it)| goes_on(it)).is_some() {}
        let span = start..characters.peek().map_or(source.len(), |&(at, _)| at);
        tokens.push(Token { kind, gap, text: plain(&source[span.clone()]), span });
        gap = Gap::None;
    }
    tokens
}

fn gap_of(character: char) -> Option<Gap> {
    match character {
        // Marks of direction and byte order take no room.
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => Some(Gap::None),
        '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Some(Gap::Thin),
        '\t' => Some(Gap::Wide),
        '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some(Gap::Line),
        other => other.is_whitespace().then_some(Gap::Space),
    }
}

fn plain(written: &str) -> Cow<'_, str> {
    if written.bytes().all(|it| it.is_ascii() && !it.is_ascii_uppercase()) {
        return Cow::Borrowed(written);
    }
    let plain = |it: char| match it {
        // Full-width forms are in ASCII's order.
        '！'..='～' => char::from((u32::from(it) - 0xfee0) as u8),
        '⁄' => '/',
        '٫' => '.',
        '٬' => '\'',
        other => digit(other).unwrap_or(plain_punctuation(other)),
    };
    written.nfc().filter(|&it| it != '\u{ad}').map(plain).flat_map(char::to_lowercase).collect()
}
