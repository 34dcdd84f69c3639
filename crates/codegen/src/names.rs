//! Identifiers for whatever a schema calls things. Each language escapes the words that it reserves.

use std::collections::HashMap;

use heck::{ToPascalCase, ToSnakeCase};
use serde_json::Value;

/// A type or variant name. One that already is such a name stays as it is.
pub(crate) fn pascal(text: &str) -> String {
    let is_name = text.starts_with(char::is_uppercase) && text.chars().all(is_usable);
    identifier(if is_name { text.to_owned() } else { usable(text).to_pascal_case() }, "X")
}

/// A field or function name.
pub(crate) fn snake(text: &str) -> String {
    identifier(usable(text).to_snake_case(), "x_")
}

/// For a module, which is also a file and so has to be ASCII.
pub(crate) fn ascii_snake(text: &str) -> String {
    snake(&text.replace(|c: char| !c.is_ascii(), " "))
}

/// As [`variant`], but `"1.10"` is `V1_10`, which `"11.0"` is not.
pub(crate) fn variant_or_version(value: &Value) -> String {
    let is_version = |text: &&str| {
        text.contains('.')
            && text
                .split('.')
                .all(|part| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit()))
    };
    let version = value.as_str().map(|text| text.trim_start_matches('v')).filter(is_version);
    version.map_or_else(|| variant(value), |version| format!("V{}", version.replace('.', "_")))
}

/// The name of the variant that stands for `value`.
pub(crate) fn variant(value: &Value) -> String {
    const SIGNS: [(char, &str); 12] = [
        ('+', "Plus"),
        ('-', "Minus"),
        ('*', "Star"),
        ('/', "Slash"),
        ('<', "Less"),
        ('>', "Greater"),
        ('=', "Equal"),
        ('!', "Not"),
        ('&', "And"),
        ('|', "Or"),
        ('%', "Percent"),
        ('.', "Dot"),
    ];
    let one_line = |c| SIGNS.iter().find(|(sign, _)| *sign == c).map(|(_, word)| *word);
    match value {
        Value::String(text) if text.is_empty() => "Empty".to_owned(),
        Value::String(text) if !text.contains(is_usable) => {
            pascal(&text.chars().filter_map(one_line).collect::<String>())
        }
        Value::String(text) if !text.contains(char::is_lowercase) => pascal(&text.to_lowercase()),
        Value::String(text) => pascal(text),
        Value::Number(number) => {
            pascal(&number.to_string().replace('-', "Minus").replace('.', "Dot"))
        }
        Value::Null | Value::Bool(_) => pascal(&value.to_string()),
        Value::Array(_) => "Array".to_owned(),
        Value::Object(_) => "Object".to_owned(),
    }
}

fn is_usable(c: char) -> bool {
    c.is_alphanumeric() && unicode_ident::is_xid_continue(c)
}

fn usable(text: &str) -> String {
    text.replace(|c| !is_usable(c), " ")
}

fn identifier(name: String, prefix: &str) -> String {
    if name.starts_with(unicode_ident::is_xid_start) {
        name
    } else {
        format!("{prefix}{name}").trim_end_matches('_').to_owned()
    }
}

/// Hands out names that are unique in one scope.
#[derive(Default)]
pub(crate) struct Scope(
    /// With the last number that was put after each.
    HashMap<String, usize>,
);

impl Scope {
    pub(crate) fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|name| ((*name).to_owned(), 1)).collect())
    }

    /// Takes `name` if it is free.
    pub(crate) fn try_claim(&mut self, name: &str) -> bool {
        !self.0.contains_key(name) && self.0.insert(name.to_owned(), 1).is_none()
    }

    /// Takes `name`, with a number after it if it is not free.
    pub(crate) fn claim(&mut self, name: String) -> String {
        let stem = name.trim_end_matches('_');
        let separator = if stem.starts_with(char::is_lowercase) { "_" } else { "" };
        let (mut candidate, mut number) = (name.clone(), self.0.get(&name).copied().unwrap_or(1));
        while !self.try_claim(&candidate) {
            number += 1;
            candidate = format!("{stem}{separator}{number}");
        }
        self.0.insert(name, number);
        candidate
    }
}
