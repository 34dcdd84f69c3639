//! The error of decoding, validating and building values.

use std::borrow::Cow;
use std::fmt;

use super::{Keys, Outline};

pub(crate) type Result<T> = std::result::Result<T, DecodeError>;

/// Why a document or a value was refused: where, and the rule that it breaks.
///
/// It never repeats a value from the document, so it is safe to log.
#[derive(Clone)]
pub struct DecodeError(Box<Details>);

#[derive(Clone)]
struct Details {
    pointer: String,
    message: Cow<'static, str>,
    syntax: bool,
    line: usize,
    column: usize,
    /// For a key that a closed struct does not know, those that it does.
    expected: Option<&'static Keys>,
    /// That of the type which refused the value as a whole, if that is one of several alternatives.
    outline: Outline,
}

impl DecodeError {
    /// The JSON pointer of the value at fault; empty for the document as a whole.
    pub fn pointer(&self) -> &str {
        &self.0.pointer
    }

    /// The rule that was broken, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the text is not JSON at all, as opposed to JSON that the schema refuses.
    pub fn is_syntax(&self) -> bool {
        self.0.syntax
    }

    /// The line on which reading stopped, from 1; 0 if the value did not come from text.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column at which reading stopped, in bytes from 1; 0 if the value did not come from text.
    pub fn column(&self) -> usize {
        self.0.column
    }

    #[cold]
    pub(crate) fn new(message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            pointer: String::new(),
            message,
            syntax: false,
            line: 0,
            column: 0,
            expected: None,
            outline: Outline::Unknown,
        }))
    }

    #[cold]
    pub(crate) fn mismatch(expected: &str, found: &str) -> Self {
        Self::new(format!("must be {expected}, not {found}"))
    }

    #[cold]
    pub(crate) fn other_than(value: impl fmt::Display) -> Self {
        Self::new(format!("must be {value}"))
    }

    #[cold]
    pub(crate) fn missing(key: &str) -> Self {
        Self::new(format!("`{key}` is required"))
    }

    #[cold]
    pub(crate) fn repeated(key: &str) -> Self {
        Self::new("must not appear twice").within(key)
    }

    #[cold]
    pub(crate) fn forbidden(key: &str) -> Self {
        Self::new("is not allowed here").within(key)
    }

    /// `key` is none of `keys`, and the struct is closed.
    #[cold]
    pub(crate) fn unknown(key: &str, keys: &'static Keys) -> Self {
        let mut error = Self::forbidden(key);
        error.0.expected = Some(keys);
        error
    }

    pub(crate) fn is_unknown_key(&self) -> bool {
        self.0.expected.is_some()
    }

    /// Says what an unknown key may have been meant as. That waits until somebody may read the error, since
    /// valid documents have alternatives fail too.
    pub(crate) fn advised(mut self) -> Self {
        let key = self.0.pointer.rsplit('/').next().unwrap_or_default();
        if let Some(nearest) = self.0.expected.and_then(|keys| keys.nearest(key)) {
            self.0.message = format!("is not allowed here; did you mean `{nearest}`?").into();
        }
        self
    }

    pub(crate) fn outline(&self) -> Outline {
        self.0.outline
    }

    /// Notes whose error it is. An alternative that is a choice itself has no outline but that of its best.
    pub(crate) fn of(mut self, outline: Outline) -> Self {
        if !matches!(outline, Outline::Unknown) {
            self.0.outline = outline;
        }
        self
    }

    /// Stands in for malformed text, which the deserializer describes better.
    #[cold]
    pub(crate) fn unreadable() -> Self {
        Self::syntax("is not readable")
    }

    pub(crate) fn syntax(message: impl Into<Cow<'static, str>>) -> Self {
        let mut error = Self::new(message);
        error.0.syntax = true;
        error
    }

    pub(crate) fn malformed(cause: &serde_json::Error) -> Self {
        let text = cause.to_string();
        let message = text.rsplit_once(" at line ").map_or(&*text, |(message, _)| message);
        let mut error = Self::syntax(message.to_owned());
        (error.0.line, error.0.column) = (cause.line(), cause.column());
        error
    }

    /// Moves the error one level down: it happened in the member or item `segment`.
    #[cold]
    pub(crate) fn within(self, segment: impl fmt::Display) -> Self {
        self.below(&segment)
    }

    #[inline(never)]
    fn below(mut self, segment: &dyn fmt::Display) -> Self {
        let mut pointer = String::from("/");
        for character in segment.to_string().chars() {
            match character {
                '~' => pointer.push_str("~0"),
                '/' => pointer.push_str("~1"),
                _ => pointer.push(character),
            }
        }
        (self.0.pointer, self.0.outline) = (pointer + &self.0.pointer, Outline::Unknown);
        self
    }

    /// Records that reading stopped after `offset` bytes of `json`.
    pub(crate) fn at(mut self, json: &[u8], offset: usize) -> Self {
        let (mut line, mut column) = (1, 0);
        for byte in &json[..offset] {
            (line, column) = if *byte == b'\n' { (line + 1, 0) } else { (line, column + 1) };
        }
        (self.0.line, self.0.column) = (line, column);
        self
    }
}

impl PartialEq for DecodeError {
    fn eq(&self, other: &Self) -> bool {
        let rest = |it: &Self| (it.0.syntax, it.0.line, it.0.column);
        self.pointer() == other.pointer()
            && self.message() == other.message()
            && rest(self) == rest(other)
    }
}

impl Eq for DecodeError {}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { pointer, message, syntax, line, column, .. } = &*self.0;
        if *syntax {
            write!(f, "malformed JSON at line {line}, column {column}: {message}")
        } else if pointer.is_empty() {
            f.write_str(message)
        } else {
            write!(f, "{pointer}: {message}")
        }
    }
}

impl fmt::Debug for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DecodeError").field(&self.to_string()).finish()
    }
}

impl std::error::Error for DecodeError {}
