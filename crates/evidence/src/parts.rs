//! Cutting a long text into parts.

use std::ops::Range;

use crate::boundary::is_boundary;

/// A part repeats at most one in this many of its bytes from the part before it.
const OVERLAP: usize = 8;

/// How good a place is for a cut, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    Character,
    Boundary,
    Word,
    Sentence,
    Line,
    Paragraph,
}

/// `text` in parts of at most `max_bytes`, which cover it. A text that fits is one part.
///
/// A part ends at the best cut in its second half: a paragraph, else a line, a sentence or a word. The next
/// begins a little earlier, so that a value at the cut is whole in one of the two. A part has at least one
/// character, whatever `max_bytes` is.
pub fn parts(text: &str, max_bytes: usize) -> Vec<Range<usize>> {
    let cuts = |within: Range<usize>| {
        within.filter(|&at| text.is_char_boundary(at)).map(|at| (cut(text, at), at))
    };
    let mut parts = Vec::new();
    let (mut start, mut covered) = (0, 0);
    while text.len() - start > max_bytes {
        let earliest = covered.max(start + max_bytes / 2) + 1;
        let best = cuts(earliest..start + max_bytes + 1).max();
        let end = best.map_or_else(|| text.ceil_char_boundary(covered + 1), |(_, at)| at);
        if end == text.len() {
            break;
        }
        parts.push(start..end);
        let overlap = cuts(end - max_bytes / OVERLAP..end).filter(|it| it.0 > Cut::Character);
        // Of equally good places the first is taken. A paragraph is no better here than a line.
        let best = overlap.rev().max_by_key(|it| it.0.min(Cut::Line));
        (start, covered) = (best.map_or(end, |(_, at)| at), end);
    }
    parts.push(start..text.len());
    parts
}

fn cut(text: &str, at: usize) -> Cut {
    let head = &text[..at];
    let ends_with = |endings: &[&str]| endings.iter().any(|it| head.ends_with(it));
    if ends_with(&["\n\n", "\n\r\n", "\u{c}"]) {
        Cut::Paragraph
    } else if head.ends_with('\n') {
        Cut::Line
    } else if ends_with(&[". ", "! ", "? ", "。", "！", "？", "। "]) {
        Cut::Sentence
    } else if !is_boundary(text, at) {
        Cut::Character
    } else if head.ends_with(char::is_whitespace) {
        Cut::Word
    } else {
        Cut::Boundary
    }
}
