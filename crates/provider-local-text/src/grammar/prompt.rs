//! A schema as the model is shown it.

use nearside_engine::contracts::{JsonObject, Tool};
use serde_json::{Value, json};

use super::format::Format;

/// Keywords whose values are documents, in which nothing is a keyword.
const DATA: [&str; 5] = ["const", "default", "enum", "example", "examples"];
/// Keywords whose values map names to schemas.
const NAMED: [&str; 5] =
    ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];
/// The formats that a model spells in other ways unless it is told.
const EXPLAINED: [&str; 4] = ["date", "date-time", "duration", "time"];
/// Zod 4 puts a regex of hundreds of characters beside a format, which tells a model no more.
const LONG_PATTERN: usize = 64;
/// Twice what a word takes, since a small model overshoots.
const CHARACTERS_PER_WORD: usize = 12;
const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// A tool's parameters. One that has none takes an empty object.
pub(crate) fn parameters(tool: &Tool) -> JsonObject {
    let none = || [("type".to_owned(), json!("object")), ("properties".to_owned(), json!({}))];
    let given = tool.parameters.clone().filter(|given| !given.is_empty());
    given.unwrap_or_else(|| none().into_iter().collect())
}

/// The schema with its formats explained. For a second try its lengths are too, in words, which a model
/// counts better than characters. On a first try that could have it shorten a value that fits.
pub(crate) fn for_prompt(mut schema: JsonObject, is_retry: bool) -> JsonObject {
    explain(&mut schema, is_retry);
    schema
}

/// Whether the schema lets any value be null.
pub(crate) fn has_nullable(schema: &JsonObject) -> bool {
    let has = |keyword, wanted: Value| {
        schema.get(keyword).is_some_and(|it| {
            *it == wanted || it.as_array().is_some_and(|all| all.contains(&wanted))
        })
    };
    has("type", "null".into()) || has("enum", Value::Null) || subschemas(schema).any(has_nullable)
}

/// Whether the schema lists a property that it does not require.
pub(crate) fn has_optional(schema: &JsonObject) -> bool {
    let count = |keyword| match schema.get(keyword) {
        Some(Value::Object(members)) => members.len(),
        Some(Value::Array(items)) => items.len(),
        Some(_) | None => 0,
    };
    count("properties") > count("required") || subschemas(schema).any(has_optional)
}

fn subschemas(schema: &JsonObject) -> impl Iterator<Item = &JsonObject> {
    let keywords = schema.iter().filter(|(keyword, _)| !DATA.contains(&keyword.as_str()));
    let children = keywords.flat_map(|(keyword, value)| match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(named) if NAMED.contains(&keyword.as_str()) => named.values().collect(),
        Value::Object(_) | Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {
            vec![value]
        }
    });
    children.filter_map(Value::as_object)
}

/// How many words to ask for under a `maxLength`, if that has room for several.
pub(super) fn max_words(max_length: usize) -> Option<usize> {
    Some(max_length / CHARACTERS_PER_WORD).filter(|&words| words > 1)
}

fn explain(schema: &mut JsonObject, is_retry: bool) {
    let text = |keyword| schema.get(keyword).and_then(Value::as_str);
    let format = text("format").and_then(Format::named);
    let length = schema.get("maxLength").and_then(Value::as_u64).filter(|_| is_retry);
    let hint = match format {
        Some(format) => EXPLAINED.contains(&format.name).then(|| format.hint.to_owned()),
        None => {
            length.and_then(|it| max_words(it as usize)).map(|it| format!("At most {it} words"))
        }
    };
    let description =
        hint.map(|hint| text("description").map_or(hint.clone(), |own| format!("{own} ({hint})")));
    if format.is_some() && text("pattern").is_some_and(|pattern| pattern.len() > LONG_PATTERN) {
        schema.shift_remove("pattern");
    }
    schema.extend(description.map(|text| ("description".to_owned(), text.into())));
    for (keyword, value) in schema.iter_mut().filter(|(key, _)| !DATA.contains(&key.as_str())) {
        let children: Vec<_> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            _ if NAMED.contains(&keyword.as_str()) => {
                value.as_object_mut().into_iter().flat_map(|it| it.values_mut()).collect()
            }
            Value::Object(_) => vec![value],
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => Vec::new(),
        };
        children.into_iter().filter_map(Value::as_object_mut).for_each(|it| explain(it, is_retry));
    }
    simplify(schema);
}

/// Takes out what Zod writes to no effect: the bounds of JavaScript's integers, and a branch for
/// `undefined`, at the sight of which a small model answers `null`. So it does to a branch for `null`,
/// as Zod and Pydantic write one, which therefore becomes a second `type`.
fn simplify(schema: &mut JsonObject) {
    schema.retain(|keyword, value| {
        !(keyword == "minimum" && *value == -MAX_SAFE_INTEGER
            || keyword == "maximum" && *value == MAX_SAFE_INTEGER)
    });
    let Some(Value::Array(branches)) = schema.get_mut("anyOf") else { return };
    branches.retain(|branch| *branch != json!({"not": {}}));
    let null = json!({"type": "null"});
    let only = match &branches[..] {
        [Value::Object(only)] => Some(only.clone()),
        [Value::Object(own), other] | [other, Value::Object(own)] if *other == null => or_null(own),
        _ => None,
    };
    let fits = |keyword: &String| keyword == "anyOf" || !schema.contains_key(keyword);
    if let Some(only) = only.filter(|only| only.keys().all(fits)) {
        schema.shift_remove("anyOf");
        schema.extend(only);
    }
}

/// The schema with `null` as a second type, unless another of its keywords might still refuse that.
fn or_null(schema: &JsonObject) -> Option<JsonObject> {
    let general = ["$ref", "allOf", "anyOf", "const", "enum", "if", "not", "oneOf"];
    let own = schema.get("type").filter(|own| own.is_string() && **own != "null")?;
    let mut widened = schema.clone();
    widened.insert("type".to_owned(), json!([own, "null"]));
    (!general.iter().any(|keyword| schema.contains_key(*keyword))).then_some(widened)
}
