//! Data as Python writes it. Models were trained on `json.dumps` and `str`, down to their spaces,
//! and Jinja's own `tojson`, which sorts keys and escapes HTML, is one that `transformers` replaces.

use std::fmt::Write;

use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Error, ErrorKind, Value};
use serde::Serialize;

/// Private-use characters from this one on may escape a control token, and are written as they are.
pub(crate) const FIRST_MARK: char = '\u{f0000}';

/// Deeper than any JSON that can be parsed, and than any sane indentation.
const MAX_DEPTH: usize = 256;

/// JSON as a template's value, with its keys in their order.
pub(super) fn import(json: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::from(()),
        Json::Bool(value) => Value::from(*value),
        Json::Number(number) => {
            number.as_i128().map_or_else(|| Value::from(number.as_f64()), Value::from)
        }
        Json::String(text) => Value::from(text),
        Json::Array(items) => items.iter().map(import).collect(),
        Json::Object(members) => {
            Value::from_pairs(members.iter().map(|(key, it)| (key, import(it))))
        }
    }
}

/// `json.dumps(data, ensure_ascii=False)`.
pub(crate) fn dumps(data: &impl Serialize) -> String {
    Style::default().text(&import(&serde_json::json!(data))).expect("a request's JSON is shallow")
}

pub(super) fn tojson(
    value: &Value,
    ensure_ascii: Option<bool>,
    options: Kwargs,
) -> Result<String, Error> {
    let indent = options.get::<Option<Value>>("indent")?.filter(|indent| !indent.is_none());
    let indent = indent.map(|indent| match indent.as_usize() {
        Some(width) => " ".repeat(width.min(MAX_DEPTH)),
        None => indent.to_string(),
    });
    let separators = match options.get::<Option<Vec<String>>>("separators")? {
        Some(given) => given.try_into().map_err(|_| invalid("separators must be a pair"))?,
        None => [if indent.is_some() { "," } else { ", " }, ": "].map(String::from),
    };
    let style = Style {
        is_python: false,
        ascii: options.get::<Option<bool>>("ensure_ascii")?.or(ensure_ascii).unwrap_or(false),
        sorted: options.get::<Option<bool>>("sort_keys")?.unwrap_or(false),
        indent,
        separators,
    };
    options.assert_all_used()?;
    style.text(value)
}

pub(super) fn invalid(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

/// `str(value)`.
pub(super) fn string(value: &Value) -> Result<String, Error> {
    use ValueKind::{Map, Number, Seq};
    if matches!(value.kind(), Map | Seq | Number) && !value.is_tuple() {
        Style { is_python: true, ..Style::default() }.text(value)
    } else {
        Ok(value.to_string())
    }
}

struct Style {
    /// Python's literals in place of JSON's.
    is_python: bool,
    ascii: bool,
    sorted: bool,
    indent: Option<String>,
    /// After an item, and after a key.
    separators: [String; 2],
}

impl Default for Style {
    fn default() -> Self {
        let separators = [", ", ": "].map(String::from);
        Self { is_python: false, ascii: false, sorted: false, indent: None, separators }
    }
}

impl Style {
    fn text(&self, value: &Value) -> Result<String, Error> {
        let mut text = String::new();
        self.write(&mut text, value, 0).map(|()| text)
    }

    fn write(&self, out: &mut String, value: &Value, depth: usize) -> Result<(), Error> {
        let kind = value.kind();
        if depth > MAX_DEPTH {
            return Err(invalid("the data is nested too deeply"));
        } else if let Some(text) = value.as_str() {
            self.quote(out, text)?;
        } else if matches!(kind, ValueKind::Map | ValueKind::Seq | ValueKind::Iterable) {
            self.container(out, value, depth)?;
        } else if kind == ValueKind::Number && !value.is_integer() {
            out.push_str(&float(value.clone().try_into()?));
        } else if kind == ValueKind::Number || self.is_python {
            write!(out, "{value}")?;
        } else if kind == ValueKind::Bool {
            write!(out, "{}", value.is_true())?;
        } else if kind == ValueKind::None {
            out.push_str("null");
        } else {
            return Err(invalid(format!("a value that is {kind} can't be written as JSON")));
        }
        Ok(())
    }

    fn container(&self, out: &mut String, value: &Value, depth: usize) -> Result<(), Error> {
        let is_map = value.kind() == ValueKind::Map;
        let mut items: Vec<_> = value.try_iter()?.collect();
        if is_map && self.sorted {
            items.sort();
        }
        let new_line = |out: &mut String, depth| {
            out.extend(self.indent.iter().map(|indent| format!("\n{}", indent.repeat(depth))));
        };
        out.push(if is_map { '{' } else { '[' });
        for (index, item) in items.iter().enumerate() {
            out.push_str(if index > 0 { &self.separators[0] } else { "" });
            new_line(out, depth + 1);
            if is_map {
                let key = if self.is_python { item.clone() } else { item.to_string().into() };
                self.write(out, &key, depth + 1)?;
                out.push_str(&self.separators[1]);
                self.write(out, &value.get_item(item)?, depth + 1)?;
            } else {
                self.write(out, item, depth + 1)?;
            }
        }
        if !items.is_empty() {
            new_line(out, depth);
        }
        out.push(if is_map { '}' } else { ']' });
        Ok(())
    }

    fn quote(&self, out: &mut String, text: &str) -> std::fmt::Result {
        let is_single = self.is_python && (text.contains('"') || !text.contains('\''));
        let quote = if is_single { '\'' } else { '"' };
        out.push(quote);
        for character in text.chars() {
            match character {
                '\n' => out.push_str("\\n"),
                '\r' => out.push_str("\\r"),
                '\t' => out.push_str("\\t"),
                _ if character == quote || character == '\\' => out.extend(['\\', character]),
                '\0'..='\x1f' | '\x7f'..='\u{a0}' | '\u{ad}' if self.is_python => {
                    write!(out, "\\x{:02x}", u32::from(character))?;
                }
                '\x08' => out.push_str("\\b"),
                '\x0c' => out.push_str("\\f"),
                _ if character < ' ' || self.ascii && ('\x7f'..FIRST_MARK).contains(&character) => {
                    for unit in character.encode_utf16(&mut [0; 2]) {
                        write!(out, "\\u{unit:04x}")?;
                    }
                }
                _ => out.push(character),
            }
        }
        out.push(quote);
        Ok(())
    }
}

/// Rust's `{:?}` turns to an exponent where Python does, but gives it no sign and no second digit.
fn float(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e').and_then(|(digits, it)| Some((digits, it.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}
