//! Values as the cells of a table.

use serde_json::Value;

/// A spreadsheet shows a longer run of digits as 1.23457E+11, and saves it so.
const MAX_DIGITS_SHOWN: usize = 11;
/// It keeps no more digits of a number than this.
const MAX_DIGITS_KEPT: usize = 15;

#[derive(Clone, Debug)]
pub(super) enum Cell {
    Text(String),
    /// A number or a boolean, which a spreadsheet should take as one.
    Literal(String),
}

impl Cell {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// A list of scalars is joined by semicolons, where that can be undone. Other lists and objects are JSON.
    pub(super) fn of(value: &Value) -> Self {
        let item = |item: &Value| match item {
            Value::String(text) => {
                Some(text.clone()).filter(|it| !it.is_empty() && !it.contains(';'))
            }
            Value::Bool(_) | Value::Number(_) => Some(item.to_string()),
            Value::Null | Value::Array(_) | Value::Object(_) => None,
        };
        match value {
            Value::Null => Self::text(""),
            Value::Bool(_) | Value::Number(_) => Self::Literal(value.to_string()),
            Value::String(text) => Self::text(text),
            Value::Array(items) => {
                let items: Option<Vec<_>> = items.iter().map(item).collect();
                Self::Text(items.map_or_else(|| value.to_string(), |items| items.join("; ")))
            }
            Value::Object(_) => Self::Text(value.to_string()),
        }
    }

    /// Adds the cell to a row. With `is_guarded`, an apostrophe goes before what a spreadsheet would run
    /// as a formula or would change.
    pub(super) fn write(&self, is_guarded: bool, row: &mut String) {
        let (text, needs_guard) = match self {
            Self::Text(text) => (text, is_formula(text) || is_altered(text)),
            Self::Literal(text) => (text, !text.contains('.') && digits(text) > MAX_DIGITS_KEPT),
        };
        // An import may split at any of these, and what follows one would then begin a cell.
        let quote = if text.contains([',', ';', '\t', '"', '\r', '\n']) { "\"" } else { "" };
        let guard = if is_guarded && needs_guard { "'" } else { "" };
        *row += &format!("{quote}{guard}{}{quote}", text.replace('"', "\"\""));
    }
}

/// A text's own apostrophe gets one too, so that taking off the first always gives the value back.
fn is_formula(text: &str) -> bool {
    let start = text.trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with(['\t', '\r', '\''])
}

/// Whether a code would become another number, or a date: `00123`, a card's number, `12E4`, `3-4`.
fn is_altered(text: &str) -> bool {
    let text = text.trim();
    let is_digits = |part: &str| !part.is_empty() && digits(part) == part.len();
    let is_pair = |(before, after): (&str, &str)| is_digits(before) && is_digits(after);
    (is_digits(text)
        && (text.len() > MAX_DIGITS_SHOWN || (text.len() > 1 && text.starts_with('0'))))
        || text.split_once(['e', 'E', '-', '/']).is_some_and(is_pair)
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}
