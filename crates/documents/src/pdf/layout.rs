//! The phrases of a page, in the order in which a person reads them.
//!
//! Reading straight across keeps a table's rows, but shuffles two addresses that stand side by side, and
//! then neither is a passage of the text. Reading in the order of drawing keeps the addresses, but tears
//! apart a table that is drawn a column at a time, or a form whose values are drawn after its labels.
//! So this does both:
//!
//! 1. Phrases that are drawn one after another, each under the last and of its size, are a *block*.
//! 2. A block that is a column of a table is taken apart again. It is one if most of its lines are level
//!    with an amount or a label. A line that is a label with a value beside it leaves its block anyway.
//! 3. Single phrases that are level are a row. A block beside just one row is a cell of it, whose text
//!    has wrapped. Rows and the other blocks are read from the top down.
//!
//! All distances are in ems of the text at hand.

use unicode_normalization::UnicodeNormalization;

use super::bidi;
use super::glyphs::Glyph;
use super::phrases::{self, CELL_GAP, Phrase, SAME_LINE, WORD_GAP};

/// The widest distance between the baselines of a block.
const LINE_SPACING: f64 = 2.1;
/// A block of more lines is no cell.
const MAX_LINES_OF_A_CELL: usize = 6;
const MAX_COLUMNS: usize = 64;
/// Stands between the lines of a cell, until each has been put into the order of reading.
const WRAP: char = '\r';
const BREAKS: [char; 3] = ['\n', '\t', WRAP];

type Block = Vec<Phrase>;

/// How a line of a block is tied to what is level with it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    None,
    /// It may be in a row of a table, as an amount is on its level.
    Loose,
    /// It is a label or the value after one, or its line goes on in another font.
    Firm,
}

/// The text of a page. That of each direction comes by itself, the commonest first.
pub(super) fn text(glyphs: &[Glyph]) -> String {
    let mut sorted: Vec<_> = glyphs.iter().collect();
    sorted.sort_by_key(|glyph| glyph.angle);
    let mut directions: Vec<_> = sorted.chunk_by(|a, b| a.angle == b.angle).collect();
    directions.sort_by_key(|glyphs| std::cmp::Reverse(glyphs.len()));
    let lines = directions.into_iter().flat_map(|glyphs| lines(phrases::of(glyphs)));
    let visual = lines.collect::<Vec<_>>().join("\n");
    let mut text = String::new();
    for piece in visual.split_inclusive(BREAKS) {
        let words = piece.trim_end_matches(BREAKS);
        text += &letters(&bidi::logical(words));
        text += &piece[words.len()..].replace(WRAP, " ");
    }
    text
}

/// Ligatures, joined Arabic forms and the radicals that fonts share with ideographs, as plain letters.
fn letters(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            '\u{2f00}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                plain.extend(character.nfkc());
            }
            // A soft hyphen that is drawn is a hyphen.
            '\u{ad}' => plain.push('-'),
            _ => plain.push(character),
        }
    }
    plain.nfc().collect()
}

fn lines(phrases: Vec<Phrase>) -> Vec<String> {
    let (singles, blocks) = singles_and_blocks(&without_overprints(phrases));
    let mut rows = level_groups(singles, |phrase| phrase);
    // Each is a row or a block, at the place of its first phrase.
    let mut pieces = Vec::new();
    for mut block in blocks {
        let joined = |block: &[Phrase], between: char| {
            let lines: Vec<_> = block.iter().map(|line| line.text.as_str()).collect();
            Phrase { text: lines.join(&between.to_string()), ..block[0].clone() }
        };
        let Some(row) = row_beside(&block, &mut rows) else {
            pieces.push(joined(&block, '\n'));
            continue;
        };
        // What stands above the first cell of a row is a heading, and no part of it.
        let begins_row = |last: &mut Phrase| {
            (last.y - row[0].y).abs() < SAME_LINE * last.size
                && row.iter().all(|it| it.left > last.left)
        };
        if let Some(last) = block.pop_if(begins_row) {
            row.push(last);
            pieces.push(joined(&block, '\n'));
        } else {
            row.push(joined(&block, WRAP));
        }
    }
    let mut columns = Vec::new();
    pieces.extend(rows.into_iter().map(|row| line(row, &mut columns)));
    let lines = level_groups(pieces, |piece| piece).into_iter().flat_map(|mut level| {
        level.sort_by(|a, b| a.left.total_cmp(&b.left));
        level
    });
    lines.map(|piece| piece.text).collect()
}

/// Steps 1 and 2: the phrases that stand alone, and the blocks of several that stay together.
fn singles_and_blocks(phrases: &[Phrase]) -> (Vec<Phrase>, Vec<Block>) {
    let stacks: Vec<_> = phrases.chunk_by(is_next_line).collect();
    let (mut singles, mut blocks) = (Vec::new(), Vec::new());
    for (stack, ties) in stacks.iter().zip(ties(&stacks)) {
        let is_column = 2 * ties.iter().filter(|tie| **tie != Tie::None).count() > stack.len();
        let lines: Vec<_> = stack.iter().zip(ties).collect();
        for run in lines.chunk_by(|a, b| !is_column && a.1 != Tie::Firm && b.1 != Tie::Firm) {
            let run: Block = run.iter().map(|(phrase, _)| (*phrase).clone()).collect();
            if run.len() == 1 { singles.extend(run) } else { blocks.push(run) }
        }
    }
    (singles, blocks)
}

/// The row of a table that a block is a cell of: the only one beside it.
fn row_beside<'a>(block: &[Phrase], rows: &'a mut [Vec<Phrase>]) -> Option<&'a mut Vec<Phrase>> {
    let (first, last) = (block.first()?, block.last()?);
    let above = rows.partition_point(|row| row[0].y < first.y - SAME_LINE * first.size);
    let below = rows.partition_point(|row| row[0].y < last.y + SAME_LINE * last.size);
    let [row] = &mut rows[above..below] else { return None };
    let is_of_table = row.len() > 1 || is_amount(&row[0].text);
    (is_of_table && !is_label(first) && block.len() <= MAX_LINES_OF_A_CELL).then_some(row)
}

/// Drops a phrase that is drawn again in nearly the same place, for a shadow or an outline.
fn without_overprints(mut phrases: Vec<Phrase>) -> Vec<Phrase> {
    phrases.dedup_by(|again, first| is_overprint(first, again));
    phrases
}

fn is_overprint(first: &Phrase, again: &Phrase) -> bool {
    first.text == again.text
        && (first.left - again.left).hypot(first.y - again.y) < 0.2 * first.size
}

fn is_next_line(above: &Phrase, below: &Phrase) -> bool {
    let size = above.size.max(below.size);
    (SAME_LINE..LINE_SPACING).contains(&((below.y - above.y) / size))
        && (above.size.min(below.size) > 0.85 * size || is_label(above))
        && below.left < above.right
        && above.left < below.right
}

/// How each line of each stack is tied to what is level with it.
fn ties(stacks: &[&[Phrase]]) -> Vec<Vec<Tie>> {
    let mut ties: Vec<_> = stacks.iter().map(|stack| vec![Tie::None; stack.len()]).collect();
    let places = stacks.iter().enumerate().flat_map(|(stack, lines)| {
        lines.iter().enumerate().map(move |(line, phrase)| (phrase, stack, line))
    });
    for mut level in level_groups(places.collect(), |place| place.0) {
        level.sort_by(|a, b| a.0.left.total_cmp(&b.0.left));
        for pair in level.windows(2) {
            let [(before, stack, line), (after, next_stack, next_line)] = [pair[0], pair[1]];
            let touches = after.left - before.right < CELL_GAP * after.size;
            if touches || (is_label(before) && !is_label(after)) {
                ties[stack][line] = Tie::Firm;
                // A value that begins a block may go on in it, as an address does.
                let may_go_on = next_line == 0 && !touches;
                ties[next_stack][next_line] = if may_go_on { Tie::Loose } else { Tie::Firm };
            }
        }
        // A label and its value are a row of their own, which says nothing of the rest.
        level.retain(|&(_, stack, line)| ties[stack][line] == Tie::None);
        if level.len() > 1 && level.iter().any(|place| is_amount(&place.0.text)) {
            level.into_iter().for_each(|(_, stack, line)| ties[stack][line] = Tie::Loose);
        }
    }
    ties
}

fn is_label(phrase: &Phrase) -> bool {
    phrase.text.ends_with([':', '：'])
}

/// Whether a phrase is a number, a date or a code, with at most a unit beside it.
fn is_amount(text: &str) -> bool {
    text.chars().any(char::is_numeric) && text.chars().filter(|it| it.is_alphabetic()).count() <= 3
}

/// Groups what shares a baseline, from the top down.
fn level_groups<T>(mut items: Vec<T>, phrase: impl Fn(&T) -> &Phrase) -> Vec<Vec<T>> {
    items.sort_by(|a, b| phrase(a).y.total_cmp(&phrase(b).y));
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let is_level = |group: &&mut Vec<T>| {
            let (first, next) = (phrase(&group[0]), phrase(&item));
            next.y - first.y < SAME_LINE * first.size.min(next.size)
        };
        match groups.last_mut().filter(is_level) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Joins a row, with a tab between its cells. `columns` are the cells of the last row that was full.
fn line(row: Vec<Phrase>, columns: &mut Vec<Phrase>) -> Phrase {
    let y = row[0].y;
    let cells = cells(row);
    // An amount means something else under "Debit" than under "Credit", so empty cells are kept.
    let places = places(&cells, columns);
    let mut text = String::new();
    for (index, cell) in cells.iter().enumerate() {
        let tabs = match (&places, index.checked_sub(1)) {
            (Some(places), Some(before)) => places[index] - places[before],
            (Some(places), None) => places[index],
            (None, before) => usize::from(before.is_some()),
        };
        text += &("\t".repeat(tabs) + &cell.text);
    }
    let line = Phrase { text, y, ..cells[0].clone() };
    if places.is_none() && cells.len() > 1 {
        *columns = cells;
    }
    line
}

/// The phrases of a row from left to right, with those joined that nearly touch.
fn cells(mut row: Vec<Phrase>) -> Vec<Phrase> {
    row.sort_by(|a, b| a.left.total_cmp(&b.left));
    let mut cells = without_overprints(row);
    cells.dedup_by(|next, cell| {
        let gap = (next.left - cell.right) / next.size.max(cell.size);
        let touches = (-WORD_GAP..CELL_GAP).contains(&gap);
        if touches {
            cell.text.extend((gap > WORD_GAP).then_some(' '));
            cell.text += &next.text;
            cell.right = next.right;
        }
        touches
    });
    cells
}

/// The column of each cell of a row that has empty ones, if each is under just one, and under its own.
fn places(cells: &[Phrase], columns: &[Phrase]) -> Option<Vec<usize>> {
    if cells.len() < 2 || cells.len() >= columns.len() || columns.len() > MAX_COLUMNS {
        return None;
    }
    let place = |cell: &Phrase| {
        let is_above =
            |at: &usize| cell.left < columns[*at].right && columns[*at].left < cell.right;
        let mut above = (0..columns.len()).filter(is_above);
        above.next().filter(|_| above.next().is_none())
    };
    let places: Vec<_> = cells.iter().map(place).collect::<Option<_>>()?;
    places.is_sorted_by(|a, b| a < b).then_some(places)
}
