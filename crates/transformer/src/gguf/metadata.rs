//! Typed access to a GGUF file's metadata. Errors name the key.

use std::collections::HashMap;

use super::header::Value;

#[derive(Debug)]
pub(crate) struct Metadata(pub(super) HashMap<String, Value>);

/// A type that a value can be read as.
pub(crate) trait FromValue<'a>: Sized {
    fn from_value(value: &'a Value) -> Option<Self>;

    fn from_text(_text: &'a str) -> Option<Self> {
        None
    }
}

impl Metadata {
    pub(crate) fn get<'a, T: FromValue<'a>>(&'a self, key: &str) -> Result<Option<T>, String> {
        let read = |value| {
            T::from_value(value)
                .ok_or_else(|| format!("the metadata's {key} has a value that can't be used"))
        };
        self.0.get(key).map(read).transpose()
    }

    pub(crate) fn require<'a, T: FromValue<'a>>(&'a self, key: &str) -> Result<T, String> {
        self.get(key)?.ok_or_else(|| format!("the metadata lacks {key}"))
    }
}

impl FromValue<'_> for i64 {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Integer(number) = value { Some(*number) } else { None }
    }
}

/// A size may be given once for each layer. That will do if they are all the same.
impl FromValue<'_> for usize {
    fn from_value(value: &Value) -> Option<Self> {
        let Value::List(sizes) = value else { return i64::from_value(value)?.try_into().ok() };
        Self::from_value(sizes.first().filter(|first| sizes.iter().all(|size| size == *first))?)
    }
}

impl FromValue<'_> for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        let Value::Float(number) = value else { return Some(i64::from_value(value)? as f64) };
        Some(*number)
    }
}

impl FromValue<'_> for f32 {
    fn from_value(value: &Value) -> Option<Self> {
        f64::from_value(value).map(|number| number as f32)
    }
}

impl FromValue<'_> for bool {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Bool(flag) = value { Some(*flag) } else { None }
    }
}

impl<'a> FromValue<'a> for &'a str {
    fn from_value(value: &'a Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }

    fn from_text(text: &'a str) -> Option<Self> {
        Some(text)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Vec<T> {
    fn from_value(value: &'a Value) -> Option<Self> {
        if let Value::Texts(texts) = value {
            return texts.iter().map(T::from_text).collect();
        }
        let Value::List(items) = value else { return None };
        items.iter().map(T::from_value).collect()
    }
}
