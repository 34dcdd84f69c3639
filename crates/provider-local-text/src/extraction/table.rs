//! Finds the lines of an invoice or a receipt by their arithmetic: their amounts add up to a figure below
//! them. That holds in any language, and tells where a list begins and ends, which a small model often
//! does not know. It takes the title for the first item, and the change for the last.

use std::ops::Range;

use nearside_evidence::Mention;
use serde_json::Number;

/// How many lines below the last row the sum may stand.
const LINES_TO_SUM: usize = 3;
/// After a row's amount there may be this many letters, as of a currency or a tax class.
const LETTERS_AFTER_AMOUNT: usize = 3;

/// The rows of a table, each a line of the text.
pub(super) type Rows = Vec<Range<usize>>;

/// The table that `offset` is in, or else the next one. Of two that begin together, it is the longer.
pub(super) fn summed(text: &str, numbers: &[Mention<Number>], offset: usize) -> Option<Rows> {
    let mut start = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        start += line.len();
        start - line.len()..start - line.len() + line.trim_end().len()
    });
    let lines = Vec::from_iter(lines.filter(|it| text[it.clone()].contains(char::is_alphanumeric)));
    let amounts = Vec::from_iter(lines.iter().map(|line| amount(text, numbers, line)));
    (0..lines.len()).find_map(|first| {
        let named = lines[first..].iter().map(|it| text[it.clone()].contains(char::is_alphabetic));
        let run = amounts[first..].iter().zip(named).map_while(|(it, named)| it.filter(|_| named));
        let sums = run.scan(0.0, |sum, amount| {
            *sum += amount;
            Some(*sum)
        });
        let ends = (first + 1..).zip(sums).skip(1).filter(|&(end, sum)| {
            amounts[end..].iter().take(LINES_TO_SUM).flatten().any(|it| (it - sum).abs() < 0.005)
        });
        let (end, _) = ends.last()?;
        (lines[end - 1].end > offset).then(|| lines[first..end].to_vec())
    })
}

/// The number that a line ends in.
fn amount(text: &str, numbers: &[Mention<Number>], line: &Range<usize>) -> Option<f64> {
    let within = numbers.iter().filter(|it| line.start <= it.span.start && it.span.end <= line.end);
    // Of several readings the first is the likeliest.
    let last = within.min_by_key(|it| (line.end - it.span.end, it.span.start))?;
    let letters = text[last.span.end..line.end].chars().filter(|it| it.is_alphanumeric());
    last.value.as_f64().filter(|_| letters.count() <= LETTERS_AFTER_AMOUNT)
}
