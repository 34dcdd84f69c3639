//! Telling a minus sign from a hyphen and a dash.

/// Writes `word` for each dash that makes a number negative: one right before a number or its
/// currency, and not right after something that it could join to that, as in `10–20` or `COVID-19`.
///
/// ```
/// let spelled = nearside_language::spell_minus("From (–4) to 10-20", "minus ");
/// assert_eq!(spelled, "From (minus 4) to 10-20");
/// ```
pub fn spell_minus(text: &str, word: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        if after_minus(before, rest).is_some() {
            spelled.push_str(word);
        } else {
            spelled.push(character);
        }
    }
    spelled
}

/// If `rest` starts with a minus sign, what follows the sign.
pub(crate) fn after_minus<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let after = rest.strip_prefix(['-', '‐', '‑', '‒', '–', '−', '－'])?;
    let number = after.strip_prefix(['$', '€', '£', '¥', '₹', '.']).unwrap_or(after);
    (number.starts_with(|it: char| it.is_ascii_digit()) && !before.ends_with(joins))
        .then_some(after)
}

/// Chinese and Japanese put no space before a negative number.
fn joins(before: char) -> bool {
    (before.is_alphanumeric() && before < '\u{2e80}') || "%°)]-+./\\€£".contains(before)
}
