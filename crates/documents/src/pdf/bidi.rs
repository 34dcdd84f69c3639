//! Hebrew and Arabic, from the order on the page into the order of reading.

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};

pub(super) fn is_right_to_left(character: char) -> bool {
    matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

/// Unicode's algorithm goes the other way, but for text without explicit marks it is close to its own inverse.
pub(super) fn logical(visual: &str) -> String {
    let leftward = visual.chars().filter(|it| is_right_to_left(*it)).count();
    if leftward == 0 {
        return visual.to_owned();
    }
    let rightward = visual.chars().filter(|it| bidi_class(*it) == BidiClass::L).count();
    let level = if leftward >= rightward { Level::rtl() } else { Level::ltr() };
    ParagraphBidiInfo::new(visual, Some(level)).reorder_line(0..visual.len()).into_owned()
}
