//! The rows of a table in plain text, such as the lines of an invoice.

use std::ops::Range;

/// The cell that a passage begins, in a row that ends in numbers, of which `wanted` are other fields'. A small
/// model shortens `Monitor 27" with stand` to `Monitor`, and takes the quantity into `Spade 1`.
pub(super) fn whole_cell(
    text: &str,
    span: Range<usize>,
    wanted: usize,
    is_in_table: bool,
) -> Option<Range<usize>> {
    let line = text[span.start..].lines().next()?.trim_end();
    let cuts = before_last_numbers(line);
    // Numbers that no field wants may be part of the name, as in "Phone 15".
    let (least, most) = (*cuts.last()?, cuts[wanted.clamp(1, cuts.len()) - 1]);
    let more = line.get(span.len()..least).unwrap_or_default();
    // Two spaces or a tab already part one cell from the next.
    let is_one_cell =
        !more.contains('\t') && !more.contains("  ") && !more.split(' ').any(is_number);
    // A single number may also end a name, as in "Phone 15", or a sentence.
    let is_row = cuts.len() > 1 || is_in_table && !more.contains(char::is_lowercase);
    (is_row && is_one_cell && least > 0 && span.len() <= line.len())
        .then(|| span.start..span.start + span.len().clamp(least, most))
}

fn is_number(word: &str) -> bool {
    word.contains(|it: char| it.is_ascii_digit())
        && !word.contains(|it: char| it.is_alphabetic() || it == '"')
}

/// Whether the line at an offset is followed by one of its kind: with the same bullet, or ending in as many numbers,
/// two at least. A line of totals has one.
pub(super) fn has_like_row(text: &str, at: usize) -> bool {
    let start = text[..at].rfind('\n').map_or(0, |at| at + 1);
    let mut kinds =
        text[start..].lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
            let numbers = last_numbers(line);
            (line.split(' ').next().filter(|it| ["-", "*", "•", "–"].contains(it)), numbers)
        });
    let Some((own, next)) = kinds.next().zip(kinds.next()) else { return false };
    own.0.is_some() && own.0 == next.0 || own.1 > 1 && own.1 == next.1
}

/// Whether the line at an offset ends in several numbers.
pub(super) fn is_row(text: &str, at: usize) -> bool {
    let start = text[..at].rfind('\n').map_or(0, |at| at + 1);
    text[start..].lines().next().is_some_and(|line| last_numbers(line) > 1)
}

fn last_numbers(line: &str) -> usize {
    before_last_numbers(line).len()
}

/// How long a line is without its last number, without its last two, and so on. A sign such as `€` or a
/// dash between them goes with them.
fn before_last_numbers(line: &str) -> Vec<usize> {
    let without_word =
        |rest: &str| rest.trim_end_matches(|it: char| !it.is_whitespace()).trim_end().len();
    let without_signs = |mut end: usize| {
        while line[..end].split_whitespace().next_back().is_some_and(is_sign) {
            end = without_word(&line[..end]);
        }
        end
    };
    let (mut cuts, mut end) = (Vec::new(), without_signs(line.trim_end().len()));
    while line[..end].split_whitespace().next_back().is_some_and(is_number) {
        end = without_signs(without_word(&line[..end]));
        cuts.push(end);
    }
    cuts
}

fn is_sign(word: &str) -> bool {
    !word.contains(char::is_alphanumeric)
}
