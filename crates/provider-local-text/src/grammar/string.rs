//! Patterns and literals, as expressions of Lark terminals over the way JSON spells a string.
//!
//! A pattern speaks of characters, and a model writes their spellings: `ó` may come as `\u00f3`, and
//! `"` must come as `\"`. So each class of characters becomes the choice of all its spellings.

use std::fmt::Write;

use regex_syntax::ast::ErrorKind;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

/// One character of a string, however it is spelled. A surrogate pair is one, and half of one is none.
pub(super) const CHARACTER: &str = concat!(
    r#"([^"\\\x00-\x1f]|\\["\\\x2fbfnrt]|\\u(?i:[0-9a-cef][0-9a-f]{3}|d[0-7][0-9a-f]{2})"#,
    r"|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2}))"
);
/// A longer pattern, or one whose spellings take more, is left to the check of the whole answer.
const MAX_PATTERN_BYTES: usize = 4 << 10;
const MAX_REGEX_BYTES: usize = 256 << 10;
/// The parser knows no look-arounds, so each is given to it as a group whose name starts like this.
const LOOK_AROUNDS: [(&str, &str); 4] =
    [("(?=", "look_is"), ("(?!", "look_not"), ("(?<=", "look_back"), ("(?<!", "look_back")];

/// The spellings of exactly `text`.
pub(super) fn literal(text: &str) -> String {
    format!("/\"{}\"/", characters(text))
}

/// What a `pattern` demands of a string.
pub(super) struct Pattern {
    /// All of these hold.
    pub(super) terms: Vec<String>,
    /// Whether they say all that the pattern does. If not, they allow more.
    pub(super) is_exact: bool,
}

impl Pattern {
    /// `pattern` is in Rust's syntax, with look-arounds. Those that look ahead from the start, as in
    /// Zod's e-mail addresses and Pydantic's decimals, become terms of their own.
    pub(super) fn new(pattern: &str) -> Self {
        let Some(hir) = parse(pattern) else { return Self { terms: Vec::new(), is_exact: false } };
        let mut this = Self { terms: Vec::new(), is_exact: true };
        if let HirKind::Concat(parts) = hir.kind()
            && *parts[0].kind() == HirKind::Look(Look::Start)
        {
            let mut rest = &parts[1..];
            while let [first, others @ ..] = rest
                && let HirKind::Capture(group) = first.kind()
                && let Some(name @ ("look_is" | "look_not")) = look_around(first)
            {
                this.add(&group.sub, false, name == "look_not");
                rest = others;
            }
            this.add(&Hir::concat(rest.to_vec()), false, false);
        } else {
            this.add(&hir, true, false);
        }
        this
    }

    fn add(&mut self, hir: &Hir, is_search: bool, is_negated: bool) {
        let mut writer = Writer { regex: String::new(), is_exact: true };
        writer.write(hir, is_search, true);
        let fits = writer.regex.len() <= MAX_REGEX_BYTES;
        self.is_exact &= writer.is_exact && fits;
        // The complement of what allows too much would allow too little.
        if fits && (writer.is_exact || !is_negated) {
            self.terms.push(format!("{}/\"{}\"/", if is_negated { "~" } else { "" }, writer.regex));
        }
    }
}

fn parse(pattern: &str) -> Option<Hir> {
    let mut pattern = ascii_classes(pattern);
    while pattern.len() <= MAX_PATTERN_BYTES {
        let start = match regex_syntax::parse(&pattern) {
            Ok(hir) => return Some(hir),
            Err(regex_syntax::Error::Parse(error))
                if *error.kind() == ErrorKind::UnsupportedLookAround =>
            {
                error.span().start.offset
            }
            Err(_) => break,
        };
        let (opening, name) =
            LOOK_AROUNDS.iter().find(|(opening, _)| pattern[start..].starts_with(opening))?;
        pattern.replace_range(start..start + opening.len(), &format!("(?<{name}{start}>"));
    }
    None
}

/// In JavaScript `\d` and `\w` are ASCII. Rust reads a class within a class as their union.
fn ascii_classes(pattern: &str) -> String {
    let (mut ascii, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some('d') => ascii += "[0-9]",
            Some('D') => ascii += "[^0-9]",
            Some('w') => ascii += "[0-9A-Za-z_]",
            Some('W') => ascii += "[^0-9A-Za-z_]",
            escaped => ascii.extend(std::iter::once(character).chain(escaped)),
        }
    }
    ascii
}

fn look_around(hir: &Hir) -> Option<&'static str> {
    let HirKind::Capture(group) = hir.kind() else { return None };
    let name = group.name.as_deref()?;
    LOOK_AROUNDS.iter().map(|(_, kind)| *kind).find(|kind| name.starts_with(kind))
}

struct Writer {
    regex: String,
    is_exact: bool,
}

impl Writer {
    /// A pattern matches anywhere in a string. So where `hir` is at an end of the pattern, which is
    /// then *open*, any characters may stand beside it, unless it is that end's anchor.
    fn write(&mut self, hir: &Hir, opens_start: bool, opens_end: bool) {
        if self.regex.len() > MAX_REGEX_BYTES {
            return;
        }
        match hir.kind() {
            HirKind::Look(Look::Start) => self.pad(opens_end),
            HirKind::Look(Look::End) => self.pad(opens_start),
            HirKind::Capture(group) if look_around(hir).is_none() => {
                self.write(&group.sub, opens_start, opens_end);
            }
            HirKind::Look(_) | HirKind::Capture(_) | HirKind::Empty => {
                self.is_exact &= *hir.kind() == HirKind::Empty;
                self.pad(opens_start || opens_end);
            }
            HirKind::Concat(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    self.write(
                        part,
                        opens_start && index == 0,
                        opens_end && index + 1 == parts.len(),
                    );
                }
            }
            HirKind::Alternation(branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.regex.push(if index == 0 { '(' } else { '|' });
                    self.write(branch, opens_start, opens_end);
                }
                self.regex.push(')');
            }
            HirKind::Literal(_) | HirKind::Class(_) | HirKind::Repetition(_)
                if opens_start || opens_end =>
            {
                self.pad(opens_start);
                self.write(hir, false, false);
                self.pad(opens_end);
            }
            HirKind::Literal(text) => self.regex += &characters(&String::from_utf8_lossy(&text.0)),
            HirKind::Class(Class::Unicode(class)) => self.regex += &spellings(class),
            HirKind::Class(Class::Bytes(class)) => {
                let class = class.to_unicode_class().expect("the parser allows only UTF-8");
                self.regex += &spellings(&class);
            }
            HirKind::Repetition(repetition) => {
                self.regex.push('(');
                self.write(&repetition.sub, false, false);
                let max = repetition.max.map(|max| max.to_string()).unwrap_or_default();
                self.regex += &format!("){{{},{max}}}", repetition.min);
            }
        }
    }

    fn pad(&mut self, is_open: bool) {
        if is_open {
            self.regex += &format!("{CHARACTER}*");
        }
    }
}

fn characters(text: &str) -> String {
    let mut regex = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() || matches!(character, ' ' | '_') {
            regex.push(character);
        } else {
            regex += &spellings(&class(&[(character, character)]));
        }
    }
    regex
}

fn class(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

/// A regex for one character of `characters`.
fn spellings(characters: &ClassUnicode) -> String {
    let within = |ranges: &[(char, char)]| {
        let mut part = class(ranges);
        part.intersect(characters);
        part.iter().map(|it| (u32::from(it.start()), u32::from(it.end()))).collect::<Vec<_>>()
    };
    let mut cases = Vec::new();
    let plain = within(&[(' ', '!'), ('#', '['), (']', char::MAX)]);
    if !plain.is_empty() {
        let mut set = String::from("[");
        for (first, last) in plain {
            write!(set, r"\x{{{first:x}}}-\x{{{last:x}}}").expect("a string takes any text");
        }
        cases.push(set + "]");
    }
    let short = ['"', '\\', '/', '\u{8}', '\u{c}', '\n', '\r', '\t'];
    for (character, letter) in
        short.into_iter().zip(["\"", r"\\", r"\x2f", "b", "f", "n", "r", "t"])
    {
        cases.extend(within(&[(character, character)]).first().map(|_| format!(r"\\{letter}")));
    }
    // Of printable ASCII, writers escape only what is special in HTML.
    let escaped = [
        ('\0', '\u{1f}'),
        ('&', '\''),
        ('<', '>'),
        ('\u{7f}', '\u{d7ff}'),
        ('\u{e000}', '\u{ffff}'),
    ];
    for (first, last) in within(&escaped) {
        // The class joins the ranges on either side of the surrogates.
        let halves = [(first, last.min(0xd7ff)), (first.max(0xe000), last)];
        cases.extend(halves.into_iter().filter(|(first, last)| first <= last).map(escapes));
    }
    let astral = within(&[('\u{10000}', char::MAX)]);
    if let (Some(&(first, _)), Some(&(_, last))) = (astral.first(), astral.last()) {
        let (high, low) = (|code: u32| 0xd7c0 + (code >> 10), |code: u32| 0xdc00 + (code & 0x3ff));
        let lows =
            if high(first) == high(last) { (low(first), low(last)) } else { (0xdc00, 0xdfff) };
        cases.push(escapes((high(first), high(last))) + &escapes(lows));
    }
    if cases.is_empty() { r"[^\s\S]".to_owned() } else { format!("({})", cases.join("|")) }
}

/// A regex for `\uXXXX` from `first` to `last`: blocks that each have a prefix and any further digits.
fn escapes((mut first, last): (u32, u32)) -> String {
    let mut blocks = Vec::new();
    while first <= last {
        let fits =
            |free: &usize| first % (1 << (4 * free)) == 0 && first + (1 << (4 * free)) <= last + 1;
        let free = (0..4).rev().find(fits).expect("one code is a block");
        let prefix = format!("{:01$x}", first >> (4 * free), 4 - free);
        blocks.push(prefix + &"[0-9a-f]".repeat(free));
        first += 1 << (4 * free);
    }
    format!(r"\\u(?i:{})", blocks.join("|"))
}
