//! Telling a minus sign from a hyphen and a dash.

/// Writes `word` for each dash that makes a number negative: one right before a number or its
/// currency, and not right after something that it could join to that, as in `10–20` or `COVID-19`.
///
/// ```
/// assert_eq!(nearside_audio::spell_minus("From (–4) to 10-20", "minus "), "From (minus 4) to 10-20");
/// ```
pub fn spell_minus(text: &str, word: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_sign = matches!(character, '-' | '‐' | '‑' | '‒' | '–' | '−' | '－')
            && after
                .strip_prefix(['$', '€', '£', '¥', '₹', '.'])
                .unwrap_or(after)
                .starts_with(|it: char| it.is_ascii_digit())
            && !before.ends_with(joins);
        if is_sign { spelled.push_str(word) } else { spelled.push(character) }
    }
    spelled
}

/// Chinese and Japanese put no space before a negative number.
fn joins(before: char) -> bool {
    (before.is_alphanumeric() && before < '\u{2e80}') || "%°)]-+./\\€£".contains(before)
}
