//! What the messages state that a model, or the way to JSON, would change.
//!
//! | The messages have | Left alone, the answer has | Because |
//! |---|---|---|
//! | `Monitor 27" with stand` | `"Monitor 27"` | The copied mark ends the string. |
//! | `1.284,50 Euro` | `1.2845`, or `1.284` | The copied point is JSON's decimal mark. |
//! | `at 3pm`, `at 15:00 CET` | `"15:00:00Z"` | The format asks for a zone, and the model knows only one. |
//! | No such value | `"null"` | The model has opened a string before it finds that out. |

use std::collections::{BTreeSet, HashSet};

use nearside_evidence::{Mention, Temporal, numbers, passages, temporals};
use serde_json::Number;

use super::format::clock;
use super::prompt::has_nullable;
use crate::conversation::{Conversation, Response};

/// The most times of day that a grammar lists. So many fit in the longest pattern that it takes.
const MAX_TIMES: usize = 256;
pub(super) const QUOTED_NULL: &[u8] = br#""null""#;

#[derive(Debug, Default)]
pub(super) struct Stated {
    /// All the messages.
    text: String,
    /// The offsets of the quotation marks that follow a digit and close nothing.
    inch_marks: HashSet<usize>,
    /// What a number becomes if a point between its groups is copied, and what it is.
    misreadings: Vec<(f64, Number)>,
    /// Whether the answer may have a null, and the word "null" could only be meant as that.
    pub(super) means_null: bool,
    /// The times of day that are not in UTC, in ISO 8601.
    pub(super) times: BTreeSet<String>,
}

impl Stated {
    pub(super) fn of(conversation: &Conversation) -> Self {
        let contents = conversation.messages.iter().map(|it| it.content.as_str());
        let text =
            contents.chain(conversation.description.as_deref()).collect::<Vec<_>>().join("\n");
        let schema =
            if let Response::Schema(it) = &conversation.response { Some(it) } else { None };
        Self {
            inch_marks: inch_marks(&text),
            misreadings: misreadings(&text),
            means_null: schema.is_some_and(has_nullable) && !text.contains("null"),
            times: if schema.is_some() { times(&text) } else { BTreeSet::new() },
            text,
        }
    }

    pub(super) fn has_inch_marks(&self) -> bool {
        !self.inch_marks.is_empty()
    }

    /// Whether the messages have `value`, and an inch mark after it wherever they do.
    pub(super) fn is_before_inch_mark(&self, value: &str) -> bool {
        let found = passages(&self.text, value);
        !found.is_empty() && found.iter().all(|it| self.inch_marks.contains(&it.end))
    }

    pub(super) fn has_corrections(&self) -> bool {
        self.means_null || !self.misreadings.is_empty()
    }

    /// The JSON that is meant, if the JSON that is `written` says something else.
    pub(super) fn correction(&self, written: &[u8]) -> Option<String> {
        if written == QUOTED_NULL {
            return self.means_null.then(|| "null".to_owned());
        }
        let written: f64 = str::from_utf8(written).ok()?.parse().ok()?;
        let (_, number) = self.misreadings.iter().find(|it| it.0 == written.abs())?;
        Some(format!("{}{number}", if written < 0.0 { "-" } else { "" }))
    }
}

fn inch_marks(text: &str) -> HashSet<usize> {
    let (mut marks, mut is_quoted) = (HashSet::new(), false);
    for (at, mark) in text.match_indices(['"', '\n']) {
        match (mark, text[..at].chars().next_back()) {
            ("\n", _) => is_quoted = false,
            (_, Some('\\')) => {}
            (_, Some('0'..='9')) if !is_quoted => drop(marks.insert(at)),
            _ => is_quoted = !is_quoted,
        }
    }
    marks
}

fn misreadings(text: &str) -> Vec<(f64, Number)> {
    let is_group =
        |it: &[u8]| it[1] == b'.' && [0, 2, 3, 4].iter().all(|&at| it[at].is_ascii_digit());
    if !text.as_bytes().windows(5).any(is_group) {
        return Vec::new();
    }
    let mentions = numbers(text);
    let size = |it: &Mention<Number>| it.value.as_f64().expect("a JSON number is a float").abs();
    let stated: HashSet<u64> = mentions.iter().map(|it| size(it).to_bits()).collect();
    let mut found = Vec::new();
    for mention in mentions.iter().filter(|it| size(it) >= 1000.0) {
        let written = &text[mention.span.clone()];
        let Some((first, rest)) = written.split_once('.') else { continue };
        if !written.bytes().all(|it| matches!(it, b'0'..=b'9' | b'.' | b',')) {
            continue;
        }
        // The model leaves the later separators out, or the grammar ends the number at the first of them.
        let cut = rest.split(['.', ',']).next().expect("a split has a piece");
        let copies = [rest.replace(['.', ','], ""), cut.to_owned()];
        let copies = copies.iter().filter_map(|it| format!("{first}.{it}").parse::<f64>().ok());
        found.extend(
            copies
                .filter(|it| !stated.contains(&it.to_bits()))
                .map(|it| (it, mention.value.clone())),
        );
    }
    found
}

fn times(text: &str) -> BTreeSet<String> {
    let mentions = temporals(text, Temporal::Time);

    // UTC that is no one time's zone may be that of all, as in "Times are in UTC".
    let mut zones = ["UTC", "GMT"].into_iter().flat_map(|it| text.match_indices(it));
    if zones.any(|(at, _)| !mentions.iter().any(|it| it.span.contains(&at))) {
        return BTreeSet::new();
    }
    let (utc, others): (Vec<_>, Vec<_>) =
        mentions.into_iter().map(|it| it.value).partition(|it| it.ends_with('Z'));
    let utc: HashSet<_> = utc.iter().map(|it| clock(it)).collect();
    let others: BTreeSet<_> = others.into_iter().filter(|it| !utc.contains(clock(it))).collect();
    others.into_iter().take(MAX_TIMES).collect()
}
