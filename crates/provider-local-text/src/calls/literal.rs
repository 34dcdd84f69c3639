//! Values as LFM2 and Gemma 4 write them, which is nearly JSON.
//!
//! ```text
//! {"city": 'Oslo', "days": [1, 2], "metric": True}        Python's
//! {city:<|"|>Oslo<|"|>,days:[1,2],metric:true}            Gemma's, whose strings have no escapes
//! ```

use nearside_engine::contracts::JsonObject;
use serde_json::Value;

/// Around a string of Gemma's.
pub(super) const QUOTE: &str = "<|\"|>";
/// As deep as JSON may be.
const MAX_DEPTH: usize = 127;

/// The Lark rule `literal`, for Python.
pub(super) const PYTHON_RULES: &str = r#"
literal: CONSTANT | NUMBER | QUOTED | LBRACKET (literal (COMMA literal)*)? RBRACKET | LBRACE (entry (COMMA entry)*)? RBRACE
entry: QUOTED COLON literal
QUOTED: /"([^"\\]|\\[^xu]|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4})*"/ | /'([^'\\]|\\[^xu]|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4})*'/
CONSTANT: "True" | "False" | "None" | "true" | "false" | "null"
"#;

/// The same for Gemma.
pub(super) const GEMMA_RULES: &str = r#"
literal: CONSTANT | NUMBER | quoted | "[" (literal ("," literal)*)? "]" | "{" (entry ("," entry)*)? "}"
entry: (WORD | quoted) ":" literal
quoted: "<|\"|>" up_to_quote
up_to_quote[lazy]: /(?s:.*)<\|"\|>/
WORD: /[^:,{}\[\]<]+/
CONSTANT: "None" | "true" | "false" | "null"
"#;

/// Text from which values are taken, one after another. A method gives `None` where it finds something else.
pub(super) struct Literals<'a>(pub(super) &'a str);

impl<'a> Literals<'a> {
    pub(super) fn skip(&mut self, expected: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(expected)?;
        Some(())
    }

    /// All before `end`, which is skipped.
    pub(super) fn until(&mut self, end: &str) -> Option<&'a str> {
        let before;
        (before, self.0) = self.0.split_once(end)?;
        Some(before)
    }

    /// Items with commas between them, up to `end`.
    pub(super) fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.skip(end).is_none() {
            if !items.is_empty() {
                self.skip(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Keys, which need no quotes, and their values, up to `end`.
    pub(super) fn members(
        &mut self,
        separator: &str,
        end: &str,
        depth: usize,
    ) -> Option<JsonObject> {
        let members = self.list(end, |text| {
            let key = match text.string() {
                Some(key) => text.skip(separator).map(|()| key)?,
                None => text.until(separator)?.trim().to_owned(),
            };
            Some((key, text.value(depth)?))
        });
        Some(members?.into_iter().collect())
    }

    pub(super) fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        } else if let Some(text) = self.string() {
            return Some(text.into());
        } else if self.skip("[").is_some() {
            return self.list("]", |text| text.value(depth + 1)).map(Value::from);
        } else if self.skip("{").is_some() {
            return self.members(":", "}", depth + 1).map(Value::from);
        }
        let (text, word) =
            (self.0.trim_start(), |it: char| it.is_ascii_alphanumeric() || "+-.".contains(it));
        let rest = text.trim_start_matches(word);
        self.0 = rest;
        match &text[..text.len() - rest.len()] {
            "True" => Some(true.into()),
            "False" => Some(false.into()),
            "None" => Some(Value::Null),
            json => serde_json::from_str(json).ok(),
        }
    }

    fn string(&mut self) -> Option<String> {
        if self.skip(QUOTE).is_some() {
            return self.until(QUOTE).map(str::to_owned);
        }
        let mut characters = self.0.trim_start().chars();
        let quote = characters.next().filter(|it| ['"', '\''].contains(it))?;
        // In UTF-16, since a model may spell a character as JSON does, in two halves.
        let mut units = Vec::new();
        loop {
            let character = match characters.next()? {
                end if end == quote => break,
                '\\' => match characters.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'b' => '\u{8}',
                    'f' => '\u{c}',
                    same @ ('\\' | '"' | '\'' | '/') => same,
                    kind @ ('x' | 'u') => {
                        let digits: String =
                            characters.by_ref().take(if kind == 'x' { 2 } else { 4 }).collect();
                        units.push(u16::from_str_radix(&digits, 16).ok()?);
                        continue;
                    }
                    // Python keeps the backslash of what is no escape, as in a pattern's `\d`.
                    other => {
                        units.push(b'\\'.into());
                        other
                    }
                },
                plain => plain,
            };
            units.extend(character.encode_utf16(&mut [0; 2]).iter());
        }
        self.0 = characters.as_str();
        String::from_utf16(&units).ok()
    }
}

pub(super) fn as_python(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(is_true) => if *is_true { "True" } else { "False" }.to_owned(),
        Value::Number(_) | Value::String(_) => value.to_string(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(as_python)).join(", "))
        }
        Value::Object(members) => {
            let each = members
                .iter()
                .map(|(key, it)| format!("{}: {}", Value::from(&**key), as_python(it)));
            format!("{{{}}}", Vec::from_iter(each).join(", "))
        }
    }
}

pub(super) fn as_gemma(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => [QUOTE, text, QUOTE].concat(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(as_gemma)).join(","))
        }
        Value::Object(members) => {
            let each = members.iter().map(|(key, it)| format!("{key}:{}", as_gemma(it)));
            format!("{{{}}}", Vec::from_iter(each).join(","))
        }
    }
}
