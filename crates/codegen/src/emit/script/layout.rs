//! Lines, lists and string literals.

use serde_json::Value;

/// Lists and prose are broken into lines of this width.
pub(crate) const WIDTH: usize = 100;

/// Characters that don't show, or that change how the text around them does.
pub(super) fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// A string literal, which is the same in both languages.
pub(crate) fn quoted(text: &str) -> String {
    let mut literal = String::new();
    for c in Value::from(text).to_string().chars() {
        if is_invisible(c) {
            literal += &format!("\\u{:04x}", u32::from(c));
        } else {
            literal.push(c);
        }
    }
    literal
}

pub(crate) fn indent(text: &str, by: &str) -> String {
    let lines =
        text.lines().map(|it| if it.is_empty() { "\n".into() } else { format!("{by}{it}\n") });
    lines.collect()
}

/// `items` between `open` and `close`: on one line if they fit, and otherwise on one each.
pub(crate) fn bracketed(open: &str, items: &[String], close: &str, by: &str) -> String {
    let line = format!("{open}{}{close}", items.join(", "));
    if line.len() + by.len() <= WIDTH || items.is_empty() {
        return line;
    }
    format!("{open}\n{}{close}", indent(&(items.join(",\n") + ","), by))
}
