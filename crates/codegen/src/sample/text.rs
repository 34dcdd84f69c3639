//! Strings that match a pattern.

use regex_syntax::hir::{Class, Hir, HirKind};

/// Candidates for `pattern`, with its repetitions as short as can be and stretched towards `sizes`.
/// None if it uses look-around or back-references.
pub(crate) fn matching(pattern: &str, sizes: &[usize]) -> Vec<String> {
    let Ok(tree) = regex_syntax::parse(pattern) else { return Vec::new() };
    let text = |last, mut spare| {
        let mut text = String::new();
        write(&tree, last, &mut spare, &mut text);
        text
    };
    let strings = [false, true].into_iter().flat_map(|last| {
        let shortest = text(last, 0).chars().count();
        let spares = [0, 1, 3]
            .into_iter()
            .chain(sizes.iter().map(move |size| size.saturating_sub(shortest)));
        spares.map(move |spare| text(last, spare))
    });
    strings.collect()
}

/// `last` picks the last alternative in place of the first; `spare` is how many more repetitions to make.
fn write(tree: &Hir, last: bool, spare: &mut usize, text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let contains =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let mut printable = ('a'..='z').chain('0'..='9').chain('!'..='~').filter(contains);
            let choice = if last { printable.next_back() } else { printable.next() };
            text.extend(choice.or_else(|| class.iter().next().map(|range| range.start())));
        }
        HirKind::Repetition(repetition) => {
            let room = repetition.max.map_or(usize::MAX, |max| (max - repetition.min) as usize);
            let more = room.min(*spare);
            *spare -= more;
            (0..repetition.min as usize + more)
                .for_each(|_| write(&repetition.sub, last, spare, text));
        }
        HirKind::Capture(capture) => write(&capture.sub, last, spare, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, last, spare, text)),
        HirKind::Alternation(choices) => {
            let choice = if last { choices.last() } else { choices.first() };
            choice.into_iter().for_each(|choice| write(choice, last, spare, text));
        }
    }
}
