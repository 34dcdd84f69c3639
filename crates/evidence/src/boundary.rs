//! Where a passage may begin and end.

use unicode_normalization::char::is_combining_mark;

const ZERO_WIDTH_JOINER: char = '\u{200d}';

/// The offsets at which a passage of `text` may begin or end, in ascending order.
///
/// None is inside a word, a number or a run of white space. Letters and digits part, as in "RM12.00",
/// and so do the characters of a script that is written without spaces.
pub fn boundaries(text: &str) -> Vec<usize> {
    let offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    offsets.filter(|&at| is_boundary(text, at)).collect()
}

/// Whether `at` is one of the [`boundaries`].
pub(crate) fn is_boundary(text: &str, at: usize) -> bool {
    let (head, tail) = text.split_at(at);
    let (Some(before), Some(after)) = (head.chars().next_back(), tail.chars().next()) else {
        return true;
    };
    if before.is_whitespace() || after.is_whitespace() {
        return before.is_whitespace() != after.is_whitespace();
    }
    if is_attached(after) || before == ZERO_WIDTH_JOINER {
        return false;
    }
    let is_in_word = (is_spaced_letter(before) || is_attached(before) && !is_emoji_part(before))
        && is_spaced_letter(after);
    let is_in_number = match (digit(before).is_some(), digit(after).is_some()) {
        (true, true) => true,
        (true, false) => joins_digits(head, after, &tail[after.len_utf8()..]),
        (false, true) => joins_digits(&head[..at - before.len_utf8()], before, tail),
        (false, false) => false,
    };
    !is_in_word && !is_in_number
}

/// Whether `mark` is a decimal mark or a group separator between the digits on either side of it.
fn joins_digits(head: &str, mark: char, tail: &str) -> bool {
    let left = head.chars().rev().take(4).map_while(digit).count();
    let right = tail.chars().take(4).map_while(digit).count();
    match mark {
        '.' => left > 0 && right > 0,
        // Other commas are those of a list, as before the postal code in "Lot 54,46400".
        ',' => matches!((left, right), (1.., 1..=2) | (1..=3, 3)),
        '\'' | '’' => matches!((left, right), (1..=3, 3)),
        _ => false,
    }
}

/// Whether `character` belongs to the one before it, as an accent does.
pub(crate) fn is_attached(character: char) -> bool {
    !character.is_ascii()
        && (is_combining_mark(character)
            || is_emoji_part(character)
            || matches!(character, '\u{ad}' | ZERO_WIDTH_JOINER))
}

/// A variation selector or a skin tone.
fn is_emoji_part(character: char) -> bool {
    matches!(character, '\u{fe00}'..='\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}')
}

/// Whether `character` is a letter of a script that puts spaces around its words. Korean does not count,
/// since it writes particles onto a name.
pub(crate) fn is_spaced_letter(character: char) -> bool {
    character.is_alphabetic()
        && !matches!(
            character,
            '\u{e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
                | '\u{1100}'..='\u{11ff}' // Hangul's letters
                | '\u{1780}'..='\u{17ff}' // Khmer
                | '\u{2e80}'..='\u{9fff}' // Kana, Han
                | '\u{ac00}'..='\u{d7ff}' // Hangul's syllables
                | '\u{f900}'..='\u{faff}' // More Han
                | '\u{ff66}'..='\u{ffdc}' // Half-width Kana and Hangul
                | '\u{20000}'..='\u{3ffff}' // Rare Han
        )
}

/// The ASCII digit for a decimal digit: ASCII, Arabic, Persian, Devanagari, Bengali, Thai or full-width.
pub(crate) fn digit(character: char) -> Option<char> {
    if character.is_ascii() {
        return character.is_ascii_digit().then_some(character);
    }
    let zeros = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];
    zeros.into_iter().find_map(|zero| char::from_digit(u32::from(character).checked_sub(zero)?, 10))
}

/// The ASCII character for any kind of quotation mark or dash. Any other character stays.
pub(crate) fn plain_punctuation(character: char) -> char {
    match character {
        '‘' | '’' | '‚' | '‛' | '′' | '`' | '´' | 'ʼ' | '‹' | '›' => '\'',
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => '"',
        '\u{2010}'..='\u{2015}' | '−' => '-',
        other => other,
    }
}
