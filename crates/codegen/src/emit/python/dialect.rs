//! How Python spells names, literals, tests and docstrings.

use heck::ToShoutySnakeCase;
use serde_json::{Number, Value};
use unicode_normalization::UnicodeNormalization;

use crate::emit::script::{Dialect, WIDTH, lines, operator, quoted};
use crate::ir::{Comparison, Range, Type, Unit};
use crate::names;

pub(super) const INDENT: &str = "    ";

pub(super) struct Python;

/// A docstring, or nothing. No text can end it, and no backslash is an escape.
pub(super) fn docstring(paragraphs: &[String], is_deprecated: bool) -> String {
    let paragraphs =
        [paragraphs, &Vec::from_iter(is_deprecated.then(|| "Deprecated.".to_owned()))].concat();
    let text = lines(&paragraphs).join("\n").replace('\\', r"\\").replace(r#"""""#, r#"\"\"\""#);
    let text = text.trim_start();
    if text.is_empty() {
        String::new()
    } else if text.contains('\n') || text.ends_with('"') || text.len() > WIDTH {
        format!("\"\"\"{text}\n\"\"\"\n")
    } else {
        format!("\"\"\"{text}\"\"\"\n")
    }
}

impl Dialect for Python {
    const NAME: &'static str = "Python";
    /// The keywords, and what the module itself refers to. Only `rename` can give a type a name in lower case.
    #[rustfmt::skip]
    const RESERVED: &'static [&'static str] = &[
        "False", "Literal", "NoReturn", "None", "True", "TypeAlias", "all", "and", "annotations", "as", "assert",
        "async", "await", "bool", "branches", "break", "class", "classmethod", "cls", "continue", "dataclass", "def", "del",
        "dict", "elif", "else", "error", "except", "field", "finally", "float", "for", "from", "frozenset", "global",
        "if", "import", "in", "int", "interpreter", "is", "it", "key", "lambda", "len", "list", "nonlocal", "not",
        "or", "pass", "patterns", "raise", "result", "return", "rt", "str", "tag", "try", "tuple", "type", "value",
        "while", "with", "yield",
    ];
    const AND: &'static str = "and";
    const OR: &'static str = "or";
    const NOT: &'static str = "not ";

    fn normalised(name: &str) -> String {
        name.nfkc().collect()
    }

    fn hidden(name: &str) -> String {
        format!("_{name}")
    }

    fn checker(name: &str) -> String {
        Self::normalised(&format!("_read_{}", names::snake(name)))
    }

    fn method(name: &str) -> Option<String> {
        Some(format!("{name}._read"))
    }

    fn constant(words: &str) -> String {
        Self::normalised(&format!("_{}", words.to_shouty_snake_case()))
    }

    fn runtime(name: &str) -> String {
        format!("rt.{name}")
    }

    fn built_in(ty: &Type, strict_integers: bool) -> Option<&'static str> {
        let integer = if strict_integers { "strict_integer" } else { "integer" };
        (*ty == Type::Integer(Range::ALL))
            .then_some(integer)
            .or((*ty == Type::Null).then_some("null"))
    }

    fn holds(_: &Value) -> bool {
        true
    }

    fn literal(value: &Value) -> String {
        match value {
            Value::Null => "None".to_owned(),
            Value::Bool(true) => "True".to_owned(),
            Value::Bool(false) => "False".to_owned(),
            Value::Number(number) => number.to_string(),
            Value::String(text) => quoted(text),
            Value::Array(items) => Self::list(&items.iter().map(Self::literal).collect::<Vec<_>>()),
            Value::Object(members) => {
                let members = members
                    .iter()
                    .map(|(key, it)| format!("{}: {}", quoted(key), Self::literal(it)));
                format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn list(items: &[String]) -> String {
        format!("[{}]", items.join(", "))
    }

    fn has(key: &str, is_present: bool) -> String {
        format!("{} {} value", quoted(key), if is_present { "in" } else { "not in" })
    }

    fn bound(comparison: Comparison, bound: &Number) -> String {
        format!("value {} {bound}", operator(comparison))
    }

    fn size(_: Unit, comparison: Comparison, limit: u64) -> String {
        format!("len(value) {} {limit}", operator(comparison))
    }

    fn key_is_in(keys: &str) -> String {
        format!("key in {keys}")
    }

    fn every_member(condition: &str) -> String {
        let members = if condition.contains("(item, ") {
            "key, item in value.items()"
        } else {
            "key in value"
        };
        format!("all({condition} for {members})")
    }

    fn pattern(source: &str, flags: &str) -> String {
        format!("patterns.matcher({}, \"{flags}\")", quoted(source))
    }

    fn interpreted(schema: &str, patterns: &[(String, String)]) -> String {
        let patterns = patterns.iter().map(|(source, test)| format!("{}: {test}", quoted(source)));
        format!(
            "interpreter.interpreted({}, {{{}}})",
            quoted(schema),
            patterns.collect::<Vec<_>>().join(", ")
        )
    }
}
