//! All the ways in which a field's value may be written: the passages of a text, or a list of options.

use std::collections::HashSet;
use std::ops::Range;

use nearside_evidence::{Mention, as_value, boundaries};
use serde_json::{Number, Value};

use super::inches::{self, DOUBLE_PRIME};
use super::plan::{NumberRules, StringRules};
use super::rows::is_row;

/// Between two options. UTF-8 has no such byte.
pub(super) const SEPARATOR: u8 = 0xff;
/// Under a pattern, a passage has at most so many places where it could end.
const MAX_PATTERN_BOUNDARIES: usize = 48;

/// A value that a field may get.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    pub(super) value: Value,
    /// As the model would write it, without quotation marks.
    pub(super) spelling: String,
    /// Where the text has it. A judgement has no place.
    pub(super) span: Option<Range<usize>>,
    /// Whether the text can also be read as another value there, as 04/03/2018 can.
    pub(super) is_ambiguous: bool,
}

impl Candidate {
    pub(super) fn passage(text: &str, span: Range<usize>) -> Self {
        let spelling = as_value(&text[span.clone()]);
        Self { value: spelling.as_str().into(), spelling, span: Some(span), is_ambiguous: false }
    }
}

/// Bytes of which a value is a run, from one of the starts.
pub(super) struct Haystack<'a> {
    /// As they are written in JSON, in small letters. A line break is `\n`, and other white space one space.
    pub(super) bytes: Vec<u8>,
    pub(super) starts: Vec<usize>,
    /// Whether a value is in quotation marks.
    pub(super) is_quoted: bool,
    source: Source<'a>,
}

enum Source<'a> {
    Text {
        text: &'a str,
        rules: &'a StringRules,
        /// For each position in the bytes, the text's offset if a passage may end there or begin.
        offsets: Vec<Option<usize>>,
    },
    /// One for each start.
    Options(Vec<Candidate>),
}

impl<'a> Haystack<'a> {
    /// The passages of a text, but for those that begin at an offset which is `taken`.
    pub(super) fn passages(text: &'a str, rules: &'a StringRules, taken: &[Range<usize>]) -> Self {
        let (edges, inch_marks) = (boundaries(text), inches::marks(text));
        let (mut bytes, mut offsets, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, pair) in edges.windows(2).enumerate() {
            let piece = &text[pair[0]..pair[1]];
            let (is_space, is_inch_mark) = (piece.trim().is_empty(), inch_marks.contains(&pair[0]));
            let fits = |&end: &usize| rules.allow(&as_value(&text[pair[0]..end]));
            if !is_space
                && !is_inch_mark
                && !piece.starts_with([',', ';', ':', ')'])
                && !taken.iter().any(|span| span.contains(&pair[0]))
                && (!rules.has_pattern()
                    || edges[index + 1..].iter().take(MAX_PATTERN_BOUNDARIES).any(fits))
            {
                starts.push(bytes.len());
            }
            offsets.push(Some(pair[0]).filter(|_| !is_inch_mark));
            if is_space {
                bytes.push(if piece.contains('\n') { b'\n' } else { b' ' });
            } else if is_inch_mark {
                bytes.extend(DOUBLE_PRIME.bytes());
            } else {
                bytes.extend(escaped(piece));
            }
            offsets.resize(bytes.len(), None);
        }
        offsets.push(Some(text.len()));
        Self { bytes, starts, is_quoted: true, source: Source::Text { text, rules, offsets } }
    }

    /// Each candidate with one of its spellings. Where two have the same, the first has it.
    pub(super) fn options(
        options: impl IntoIterator<Item = (String, Candidate)>,
        is_quoted: bool,
    ) -> Self {
        let (mut bytes, mut starts, mut candidates) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        for (spelling, candidate) in options {
            let spelling = if is_quoted {
                escaped(&spelling)
            } else {
                spelling.to_ascii_lowercase().into_bytes()
            };
            if seen.insert(spelling.clone()) {
                starts.push(bytes.len());
                bytes.extend(spelling.into_iter().chain([SEPARATOR]));
                candidates.push(candidate);
            }
        }
        Self { bytes, starts, is_quoted, source: Source::Options(candidates) }
    }

    /// Values that have no place in the text, each written in one way.
    pub(super) fn choices<'s>(
        choices: impl IntoIterator<Item = (&'s str, Value)>,
        is_quoted: bool,
    ) -> Self {
        let option = |(spelling, value): (&str, Value)| {
            let spelling = spelling.to_owned();
            (spelling.clone(), Candidate { value, spelling, span: None, is_ambiguous: false })
        };
        Self::options(choices.into_iter().map(option), is_quoted)
    }

    /// The values of an enum or a boolean, each after what the model calls it.
    pub(super) fn judgements<'v>(
        values: impl Iterator<Item = (&'v Value, &'v Value)> + Clone,
    ) -> Self {
        let is_quoted = values.clone().all(|(name, _)| name.is_string());
        let spell = |name: &Value| {
            name.as_str().filter(|_| is_quoted).map_or(name.to_string(), str::to_owned)
        };
        let spelled = Vec::from_iter(values.map(|(name, value)| (spell(name), value)));
        Self::choices(
            spelled.iter().map(|(spelling, value)| (spelling.as_str(), (*value).clone())),
            is_quoted,
        )
    }

    /// The numbers of a text. The model may write one as JSON would, or as the text does.
    pub(super) fn numbers(
        text: &str,
        mentions: &[Mention<Number>],
        rules: &NumberRules,
        taken: &[Range<usize>],
    ) -> Self {
        // In a sentence one passage may well have another, as "two teas" has the count.
        let is_taken = |span: &Range<usize>| {
            taken.iter().any(|it| {
                it == span
                    || it.contains(&span.start) && span.end <= it.end && is_row(text, span.start)
            })
        };
        let open = mentions.iter().filter(|it| rules.allow(&it.value) && !is_taken(&it.span));
        let options = open.flat_map(|mention| {
            let (plain, own) = (mention.value.to_string(), &text[mention.span.clone()]);
            // "1.284" is a thousand times more in German.
            let size = |it: &Mention<Number>| it.value.as_f64().map(f64::abs);
            let is_rival = |other: &Mention<Number>| {
                let ratio = size(other).zip(size(mention)).map(|(a, b)| a.max(b) / a.min(b));
                other.span == mention.span
                    && rules.allow(&other.value)
                    && ratio.is_some_and(|it| it > 999.0)
            };
            let is_json =
                own.parse::<Number>().is_ok_and(|it| it.as_f64() == mention.value.as_f64());
            let candidate = Candidate {
                value: mention.value.clone().into(),
                spelling: if is_json { own.to_owned() } else { plain.clone() },
                span: Some(mention.span.clone()),
                is_ambiguous: mentions.iter().any(is_rival),
            };
            let is_in_digits = own.starts_with(|it: char| it.is_ascii_digit() || it == '-');
            let cents = mention
                .value
                .as_f64()
                .filter(|_| own.contains([',', '.']))
                .map(|it| format!("{it:.2}"));
            let cents = cents.filter(|it| it.parse().ok() == mention.value.as_f64());
            let spellings =
                is_in_digits.then(|| own.to_owned()).into_iter().chain([plain]).chain(cents);
            spellings.map(move |spelling| (spelling, candidate.clone()))
        });
        Self::options(options, false)
    }

    /// The dates or times of a text. The model may write one as the text does, or in ISO 8601.
    pub(super) fn temporals(text: &str, mentions: &[Mention<String>], rules: &StringRules) -> Self {
        let options = mentions.iter().filter(|it| rules.allow(&it.value)).flat_map(|mention| {
            let candidate = Candidate {
                value: mention.value.as_str().into(),
                spelling: as_value(&text[mention.span.clone()]),
                span: Some(mention.span.clone()),
                is_ambiguous: mentions
                    .iter()
                    .any(|it| it.span == mention.span && it.value != mention.value),
            };
            [candidate.spelling.clone(), mention.value.clone()].map(|it| (it, candidate.clone()))
        });
        Self::options(options, true)
    }

    /// The value that these bytes are, if they are a whole one.
    pub(super) fn candidate(&self, bytes: Range<usize>) -> Option<Candidate> {
        match &self.source {
            Source::Options(_) => {
                self.option(bytes.start).filter(|_| self.bytes[bytes.end] == SEPARATOR).cloned()
            }
            Source::Text { text, rules, offsets } => {
                let span = offsets[bytes.start]?..offsets[bytes.end]?;
                let passage = &text[span.clone()];
                let ends_well =
                    passage.ends_with(|it: char| !it.is_whitespace() && !",;:(".contains(it));
                Some(Candidate::passage(text, span))
                    .filter(|it| ends_well && rules.allow(&it.spelling))
            }
        }
    }

    /// The option that begins here. A passage is not known by its start.
    pub(super) fn option(&self, start: usize) -> Option<&Candidate> {
        let Source::Options(candidates) = &self.source else { return None };
        Some(&candidates[self.starts.binary_search(&start).expect("it is a start")])
    }
}

fn escaped(text: &str) -> Vec<u8> {
    let quoted = Value::from(text).to_string().to_ascii_lowercase();
    quoted.as_bytes()[1..quoted.len() - 1].to_vec()
}
