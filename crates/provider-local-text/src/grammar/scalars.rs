//! Finds the strings and numbers in JSON that may be unfinished, and may stand between a call's markers.

use std::collections::HashSet;
use std::ops::Range;

pub(super) struct Scalar {
    /// With its quotes, if it is a string.
    pub(super) span: Range<usize>,
    pub(super) is_string: bool,
    pub(super) is_complete: bool,
    /// The name of the nearest property that it is within.
    pub(super) key: String,
    /// Whether its array has had the same item before.
    pub(super) is_repeat: bool,
}

/// An array or an object that is open.
#[derive(Default)]
struct Container {
    key: String,
    /// `None` for an object.
    items: Option<HashSet<String>>,
}

pub(super) fn scalars(text: &[u8]) -> Vec<Scalar> {
    let (mut found, mut open) = (Vec::<Scalar>::new(), Vec::<Container>::new());
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        let key = || open.last().map(|it| it.key.clone()).unwrap_or_default();
        match byte {
            b'{' => open.push(Container::default()),
            b'[' => open.push(Container { key: key(), items: Some(HashSet::new()) }),
            b'}' | b']' => drop(open.pop()),
            b':' | b',' => {
                if let Some(object @ Container { items: None, .. }) = open.last_mut() {
                    let name = found.last().filter(|_| byte == b':');
                    object.key = name.map(|it| value(&text[it.span.clone()])).unwrap_or_default();
                }
            }
            b'"' | b'-' | b'0'..=b'9' => {
                let (is_string, key) = (byte == b'"', key());
                let end = if is_string { string_end(text, at) } else { number_end(text, at) };
                at = end.unwrap_or(text.len());
                let items =
                    open.last_mut().and_then(|it| it.items.as_mut()).filter(|_| end.is_some());
                let is_repeat = items.is_some_and(|items| {
                    !items.insert(format!("{is_string}{}", value(&text[start..at])))
                });
                found.push(Scalar {
                    span: start..at,
                    is_string,
                    is_complete: end.is_some(),
                    key,
                    is_repeat,
                });
            }
            _ => {}
        }
    }
    found
}

/// The characters of a string, or else the text as it is spelled.
pub(super) fn value(spelling: &[u8]) -> String {
    serde_json::from_slice(spelling)
        .unwrap_or_else(|_| String::from_utf8_lossy(spelling).into_owned())
}

fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn number_end(text: &[u8], at: usize) -> Option<usize> {
    let length = text[at..].iter().position(|byte| !b"0123456789+-.eE".contains(byte))?;
    Some(at + length)
}
