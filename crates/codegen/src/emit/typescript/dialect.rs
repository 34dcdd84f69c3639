//! How TypeScript spells names, literals and tests.

use std::cmp::Ordering;

use heck::ToLowerCamelCase;
use serde_json::{Number, Value};

use crate::emit::script::{Dialect, operator, quoted};
use crate::ir::{Comparison, Range, Type, Unit};

pub(super) const INDENT: &str = "  ";

/// What every object inherits.
const INHERITED: &str = "__defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__ __proto__ \
    constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf";

pub(super) struct TypeScript;

/// The member `key` of `value`, or `undefined`.
pub(super) fn member(key: &str) -> String {
    if INHERITED.split(' ').any(|it| it == key) {
        format!("rt.member(value, {})", quoted(key))
    } else {
        format!("value[{}]", quoted(key))
    }
}

/// A key in a declaration.
pub(super) fn property(key: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    let is_name = key.starts_with(|c: char| !c.is_ascii_digit()) && key.chars().all(is_plain);
    if is_name { key.to_owned() } else { quoted(key) }
}

/// The nearest double, as JavaScript writes it.
fn nearest(number: &Number) -> String {
    let double = number.as_f64().expect("a schema's numbers are finite");
    if number.is_f64() { number.to_string() } else { double.to_string() }
}

impl Dialect for TypeScript {
    const NAME: &'static str = "TypeScript";
    /// CommonJS output needs `Object`. Only `rename` can give a type one of the others.
    #[rustfmt::skip]
    const RESERVED: &'static [&'static str] = &[
        "Object", "any", "arguments", "as", "await", "bigint", "boolean", "break", "case", "catch", "class",
        "codec", "enumeration",
        "const", "continue", "debugger", "default", "delete", "do", "else", "enum", "eval", "export", "exports",
        "extends", "false", "fault", "finally", "for", "function", "globalThis", "if", "implements", "import",
        "in", "infer", "instanceof", "interface", "keyof", "let", "never", "new", "null", "number", "object",
        "package", "private", "protected", "public", "readonly", "require", "return", "rt", "static", "string",
        "super", "switch", "symbol", "this", "throw", "true", "try", "typeof", "undefined", "unique", "unknown",
        "value", "var", "void", "while", "with", "yield",
    ];
    const AND: &'static str = "&&";
    const OR: &'static str = "||";
    const NOT: &'static str = "!";

    fn normalised(name: &str) -> String {
        name.to_owned()
    }

    fn hidden(name: &str) -> String {
        name.to_owned()
    }

    fn checker(name: &str) -> String {
        format!("check{name}")
    }

    fn method(_: &str) -> Option<String> {
        None
    }

    fn constant(words: &str) -> String {
        words[..1].to_lowercase() + &words[1..]
    }

    fn runtime(name: &str) -> String {
        format!("rt.{}", name.to_lower_camel_case())
    }

    fn built_in(ty: &Type, _: bool) -> Option<&'static str> {
        let integer = (*ty == Type::Integer(Range::ALL)).then_some("integer");
        integer.or((*ty == Type::Null).then_some("null_value"))
    }

    /// `parse` refuses a number that would be written back as another.
    fn holds(value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(_) | Value::String(_) => true,
            Value::Number(number) => nearest(number) == number.to_string(),
            Value::Array(items) => items.iter().all(Self::holds),
            Value::Object(members) => members.values().all(Self::holds),
        }
    }

    fn literal(value: &Value) -> String {
        match value {
            Value::Null | Value::Bool(_) => value.to_string(),
            Value::Number(number) => nearest(number),
            Value::String(text) => quoted(text),
            Value::Array(items) => Self::list(&items.iter().map(Self::literal).collect::<Vec<_>>()),
            Value::Object(members) if members.is_empty() => "{}".to_owned(),
            Value::Object(members) => {
                let members = members.iter().map(|(key, it)| {
                    // Written plainly, this key would set the object's prototype.
                    let key =
                        if key == "__proto__" { "[\"__proto__\"]".into() } else { property(key) };
                    format!("{key}: {}", Self::literal(it))
                });
                format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn list(items: &[String]) -> String {
        format!("[{}]", items.join(", "))
    }

    fn has(key: &str, is_present: bool) -> String {
        format!("{} {} undefined", member(key), if is_present { "!==" } else { "===" })
    }

    /// No double lies between a large integer and the one that is nearest to it. So that will do as the
    /// bound, if it is let in or left out according to the side that it is on.
    fn bound(comparison: Comparison, bound: &Number) -> String {
        use Comparison::{Above, AtLeast, AtMost, Below};

        let written = nearest(bound);
        let side =
            written.parse::<i128>().ok().zip(bound.as_i128()).map(|(near, it)| near.cmp(&it));
        let comparison = match (side.unwrap_or(Ordering::Equal), comparison) {
            (Ordering::Equal, _) => comparison,
            (Ordering::Greater, AtLeast | Above) => AtLeast,
            (Ordering::Greater, AtMost | Below) => Below,
            (Ordering::Less, AtLeast | Above) => Above,
            (Ordering::Less, AtMost | Below) => AtMost,
        };
        format!("value {} {written}", operator(comparison))
    }

    fn size(unit: Unit, comparison: Comparison, limit: u64) -> String {
        // Nothing is as large as this, and a double holds it.
        let limit = limit.min(1 << 52);
        match (unit, comparison) {
            (Unit::Character, Comparison::AtLeast) => format!("rt.hasCharacters(value, {limit})"),
            (Unit::Character, Comparison::Below) => format!("!rt.hasCharacters(value, {limit})"),
            (Unit::Character, Comparison::Above) => format!("rt.isLongerThan(value, {limit})"),
            (Unit::Character, Comparison::AtMost) => format!("!rt.isLongerThan(value, {limit})"),
            (Unit::Item, _) => format!("value.length {} {limit}", operator(comparison)),
            (Unit::Member, _) => format!("rt.keys(value).length {} {limit}", operator(comparison)),
        }
    }

    fn key_is_in(keys: &str) -> String {
        format!("{keys}.includes(key)")
    }

    fn every_member(condition: &str) -> String {
        let parameters = if condition.contains("(item, ") { "key, item" } else { "key" };
        format!("rt.everyMember(value, ({parameters}) => {condition})")
    }

    fn pattern(source: &str, flags: &str) -> String {
        format!("rt.pattern({}, \"{flags}\")", quoted(source))
    }

    fn interpreted(schema: &str, patterns: &[(String, String)]) -> String {
        let patterns =
            patterns.iter().map(|(source, test)| format!("[{}, {test}]", quoted(source)));
        format!("rt.interpreted({}, {})", quoted(schema), Self::list(&patterns.collect::<Vec<_>>()))
    }
}
