//! How a language spells what both have.

use serde_json::{Number, Value};

use crate::ir::{Comparison, Type, Unit};

/// In every expression, `value` is the JSON value that is being checked, and `rt` is the runtime.
pub(crate) trait Dialect {
    /// What messages call the language.
    const NAME: &'static str;
    /// The names that a type may not have. It gets an underscore after it.
    const RESERVED: &'static [&'static str];
    const AND: &'static str;
    const OR: &'static str;
    const NOT: &'static str;

    /// An identifier in the form in which the language compares it with others.
    fn normalised(name: &str) -> String;
    /// The name of a type that only rules refer to.
    fn hidden(name: &str) -> String;
    /// The name of the function that checks the type with this name.
    fn checker(name: &str) -> String;
    /// What checks a record, if that is a part of it and needs no name of its own.
    fn method(name: &str) -> Option<String>;
    /// The name of a constant, from words such as `KeysOfPet`.
    fn constant(words: &str) -> String;
    /// A function of the runtime, from its name in snake case.
    fn runtime(name: &str) -> String;
    /// The runtime's own check of a type, in snake case, where the languages differ.
    fn built_in(ty: &Type, strict_integers: bool) -> Option<&'static str>;

    /// Whether a document in the language can have this value.
    fn holds(value: &Value) -> bool;
    fn literal(value: &Value) -> String;
    fn list(items: &[String]) -> String;
    fn has(key: &str, is_present: bool) -> String;
    fn bound(comparison: Comparison, bound: &Number) -> String;
    fn size(unit: Unit, comparison: Comparison, limit: u64) -> String;
    /// Whether `key` is in a collection.
    fn key_is_in(keys: &str) -> String;
    /// Whether a condition on `key` and `item` holds for every member.
    fn every_member(condition: &str) -> String;
    /// A function that tests a text.
    fn pattern(source: &str, flags: &str) -> String;
    /// A check that interprets a schema. Each of its patterns comes with the name of its test.
    fn interpreted(schema: &str, patterns: &[(String, String)]) -> String;
}

pub(crate) fn operator(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::AtLeast => ">=",
        Comparison::Above => ">",
        Comparison::AtMost => "<=",
        Comparison::Below => "<",
    }
}
