//! Strings, numbers and words at the start of a text, each with the text that follows it.
//!
//! Only the common spellings are read here. The others are handed to serde_json, so the two agree on
//! every token, and what is rare needs no second implementation:
//!
//! | Token | Read here | Handed on |
//! |---|---|---|
//! | String | `"plain"`, which is borrowed; the escapes `\n`, `\t`, `\"` and `\\` | `"\u00e9"` and other escapes |
//! | Number | `12`, `0.75`: up to 15 characters | `-1`, `1e9`, longer ones |
//!
//! `None` means that the text is not JSON there; the caller asks serde_json why. Text is cut only at
//! ASCII bytes, so never within a character. The end of a string is looked for eight bytes at a time,
//! with arithmetic on a `u64` in place of a comparison for each byte.

use std::borrow::Cow;

use super::{Number, Scalar};

/// A string whose opening quote has been taken.
#[inline(always)]
pub(super) fn string(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let (plain, rest) = text.split_at_checked(plain_length(text.as_bytes()))?;
    match rest.strip_prefix('"') {
        Some(rest) => Some((Cow::Borrowed(plain), rest)),
        None => escaped_string(text, plain.len()).map(|(string, rest)| (Cow::Owned(string), rest)),
    }
}

/// A string of which the first `plain` bytes need no unescaping.
#[inline(never)]
fn escaped_string(text: &str, plain: usize) -> Option<(String, &str)> {
    let (bytes, mut end) = (text.as_bytes(), plain);
    while *bytes.get(end)? == b'\\' {
        end += 2 + plain_length(bytes.get(end + 2..)?);
    }
    let (body, rest) = text.split_at_checked(end)?;
    let rest = rest.strip_prefix('"')?;

    let mut string = String::with_capacity(end);
    let (mut piece, mut unread) = body.split_at_checked(plain)?;
    loop {
        string.push_str(piece);
        string.push(match unread.as_bytes() {
            [] => return Some((string, rest)),
            [_, b'n', ..] => '\n',
            [_, b't', ..] => '\t',
            [_, byte @ (b'"' | b'\\'), ..] => char::from(*byte),
            _ => return Some((any_string(body)?, rest)),
        });
        unread = unread.get(2..)?;
        (piece, unread) = unread.split_at_checked(plain_length(unread.as_bytes()))?;
    }
}

/// serde_json has this parser compiled already, as it has that of [`any_number`].
fn any_string(body: &str) -> Option<String> {
    let serde_json::Value::String(text) = format!("\"{body}\"").parse().ok()? else { return None };
    Some(text)
}

/// The number of bytes before the first quote, backslash or control character.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    // Most strings, and nearly all keys, end within two words.
    let Some(([first, second], _)) = bytes.as_chunks().0.split_first_chunk() else {
        return long_plain_length(bytes);
    };
    match special_in(first).or_else(|| Some(8 + special_in(second)?)) {
        Some(length) => length,
        None => long_plain_length(bytes),
    }
}

fn long_plain_length(bytes: &[u8]) -> usize {
    let is_special = |byte: &u8| (*byte == b'"') | (*byte == b'\\') | (*byte < 0x20);
    // Without an early exit, the test of a block compiles to vector instructions.
    let is_plain =
        |block: &&[u8; 16]| !block.iter().fold(false, |found, byte| found | is_special(byte));
    let mut length = 16 * bytes.as_chunks().0.iter().take_while(is_plain).count();
    while let Some(word) = bytes.get(length..).and_then(<[u8]>::first_chunk) {
        match special_in(word) {
            Some(position) => return length + position,
            None => length += 8,
        }
    }
    length + bytes.iter().skip(length).take_while(|byte| !is_special(byte)).count()
}

/// The position of the first quote, backslash or control character among eight bytes.
#[inline(always)]
fn special_in(bytes: &[u8; 8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(*bytes);
    // Subtracting sets the top bit of each byte that is less than what is subtracted. Flipping
    // bit 1 moves the quote to just above the control characters.
    let quote_or_control = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
    let backslash = (word ^ (ONES * b'\\' as u64)).wrapping_sub(ONES);
    let found = (quote_or_control | backslash) & !word & (ONES << 7);
    (found != 0).then(|| found.trailing_zeros() as usize / 8)
}

/// A number, `true`, `false` or `null`.
#[inline]
pub(super) fn word(text: &str) -> Option<(Scalar<'static>, &str)> {
    match text.as_bytes().first()? {
        b't' => Some((Scalar::Bool(true), text.strip_prefix("true")?)),
        b'f' => Some((Scalar::Bool(false), text.strip_prefix("false")?)),
        b'n' => Some((Scalar::Null, text.strip_prefix("null")?)),
        _ => {
            let (number, length) = short_number(text.as_bytes()).or_else(|| any_number(text))?;
            Some((Scalar::Number(number), text.get(length..)?))
        }
    }
}

/// A number of up to 15 characters, with no sign and no exponent. Its digits and their scale are
/// both exact as doubles, so one division rounds it correctly.
fn short_number(bytes: &[u8]) -> Option<(Number, usize)> {
    let (mut digits, mut scale) = (0_u64, 0_u64);
    for (length, byte) in bytes.iter().enumerate().take(16) {
        match byte {
            b'0'..=b'9' if length > 0 && digits == 0 && scale == 0 => return None,
            b'0'..=b'9' => (digits, scale) = (digits * 10 + u64::from(byte - b'0'), scale * 10),
            b'.' if length > 0 && scale == 0 => scale = 1,
            _ if length == 0 || scale == 1 || matches!(byte, b'.' | b'e' | b'E') => return None,
            _ if scale == 0 => return Some((digits.into(), length)),
            _ => return Some((Number::float(digits as f64 / scale as f64), length)),
        }
    }
    None
}

fn any_number(text: &str) -> Option<(Number, usize)> {
    let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    let length = text.bytes().take_while(is_numeric).count();
    Some((Number::from_json(&text.get(..length)?.parse().ok()?)?, length))
}
