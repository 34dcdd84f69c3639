//! Glyphs into phrases: the stretches of a line that no wide gap interrupts.
//!
//! All distances are in ems of the text at hand.

use super::bidi;
use super::glyphs::Glyph;

/// A wider gap is a space. Kerning stays below it, and the tightest justified line above.
pub(super) const WORD_GAP: f64 = 0.15;
/// A wider gap is one between columns.
const COLUMN_GAP: f64 = 0.9;
/// So is a wider gap between two digits, or between what is not drawn in one go.
pub(super) const CELL_GAP: f64 = 0.45;
/// Baselines that are closer belong to one line, with its superscripts.
pub(super) const SAME_LINE: f64 = 0.45;
/// How far a glyph may reach back into the one before it.
const OVERLAP: f64 = 0.6;
/// Accents that TeX draws before their letter, with their combining forms.
const ACCENTS: [(&str, char); 9] = [
    ("`", '\u{300}'),
    ("´", '\u{301}'),
    ("ˆ", '\u{302}'),
    ("˜", '\u{303}'),
    ("¨", '\u{308}'),
    ("˚", '\u{30a}'),
    ("˝", '\u{30b}'),
    ("ˇ", '\u{30c}'),
    ("¸", '\u{327}'),
];

#[derive(Clone, Debug)]
pub(super) struct Phrase {
    /// In the order on the page, from left to right.
    pub(super) text: String,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) y: f64,
    pub(super) size: f64,
}

/// The phrases of glyphs that share a direction, in the order in which they are drawn.
pub(super) fn of(glyphs: &[&Glyph]) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    let (mut run, mut left, mut right) = (Vec::<&Glyph>::new(), 0.0, 0.0);
    for &glyph in glyphs {
        let is_space = is_space(glyph);
        let continues = run.last().is_some_and(|last| {
            let size = last.size.max(glyph.size);
            let widest = match (is_digit(last) && is_digit(glyph), self::is_space(last)) {
                (true, _) => CELL_GAP,
                (false, true) => COLUMN_GAP - last.width / size,
                (false, false) => COLUMN_GAP,
            };
            let is_near = |gap: f64| (-OVERLAP..widest).contains(&(gap / size));
            (glyph.y - last.y).abs() < SAME_LINE * size
                && (is_near(glyph.x - right)
                    || is_repeat(last, glyph)
                    // Right-to-left text may be drawn in either order.
                    || (is_right_to_left(&glyph.text) && is_near(left - glyph.x - glyph.width)))
        });
        // Columns can be set with spaces, of which only the first belongs to the phrase.
        if is_space && (!continues || run.last().is_some_and(|last| self::is_space(last))) {
            continue;
        }
        if !continues {
            phrases.extend(phrase(std::mem::take(&mut run)));
            (left, right) = (glyph.x, glyph.x);
        }
        (left, right) = (left.min(glyph.x), right.max(glyph.x + glyph.width));
        run.push(glyph);
    }
    phrases.extend(phrase(run));
    phrases
}

fn phrase(mut run: Vec<&Glyph>) -> Option<Phrase> {
    if run.iter().any(|glyph| is_right_to_left(&glyph.text)) {
        run.sort_by(|a, b| a.x.total_cmp(&b.x));
    }
    run.dedup_by(|glyph, last| is_repeat(last, glyph));
    let gap =
        |pair: &[&Glyph]| (pair[1].x - pair[0].x - pair[0].width) / pair[1].size.max(pair[0].size);
    // Where the letters are spaced out, as in a heading, a space is a gap beyond that.
    let mut gaps: Vec<_> = run.windows(2).map(gap).collect();
    gaps.sort_by(f64::total_cmp);
    let tracking =
        gaps.get(gaps.len() / 3).filter(|_| gaps.len() > 3).map_or(0.0, |it| it.clamp(0.0, 0.4));

    let (mut text, mut right) = (String::new(), f64::NEG_INFINITY);
    let mut accent = None;
    for (index, glyph) in run.iter().enumerate() {
        let size = index.checked_sub(1).map_or(0.0, |it| run[it].size).max(glyph.size);
        if (glyph.x - right) / size > WORD_GAP + tracking {
            text.push(' ');
        } else if index > 0 && is_exponent(run[index - 1], glyph) {
            text.push('^');
        }
        right = right.max(glyph.x + glyph.width);
        let is_over_next =
            run.get(index + 1).is_some_and(|next| next.x < glyph.x + glyph.width / 2.0);
        if let Some((_, mark)) = ACCENTS.iter().find(|it| is_over_next && it.0 == glyph.text) {
            accent = Some(*mark);
        } else if is_right_to_left(&glyph.text) {
            // The letters of a ligature are in reading order already, and will be turned round.
            text.extend(glyph.text.chars().rev());
        } else {
            text += if accent.is_some() && glyph.text == "ı" { "i" } else { &glyph.text };
            text.extend(accent.take());
        }
    }
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let inked = || run.iter().filter(|glyph| !is_space(glyph));
    let largest = inked().rev().max_by(|a, b| a.size.total_cmp(&b.size))?;
    let left = inked().map(|glyph| glyph.x).fold(f64::INFINITY, f64::min);
    let right = inked().map(|glyph| glyph.x + glyph.width).fold(left, f64::max);
    (!text.is_empty()).then_some(Phrase { text, left, right, y: largest.y, size: largest.size })
}

fn is_digit(glyph: &Glyph) -> bool {
    glyph.text.starts_with(|it: char| it.is_ascii_digit())
}

fn is_space(glyph: &Glyph) -> bool {
    !glyph.text.is_empty() && glyph.text.trim().is_empty()
}

/// Whether a glyph is drawn again in nearly the same place, to look bold.
fn is_repeat(last: &Glyph, glyph: &Glyph) -> bool {
    last.text == glyph.text && (glyph.x - last.x).abs() < 0.25 * last.width
}

/// Without a mark, 10³ and an amount with a footnote would read as other numbers.
fn is_exponent(last: &Glyph, glyph: &Glyph) -> bool {
    is_digit(last)
        && is_digit(glyph)
        && glyph.size < 0.9 * last.size
        && last.y - glyph.y > 0.15 * last.size
}

fn is_right_to_left(text: &str) -> bool {
    text.chars().any(bidi::is_right_to_left)
}
