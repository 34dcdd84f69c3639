//! A JSON Schema, made fit for llguidance.
//!
//! A grammar need not allow every valid document, only no invalid one. So some edits here narrow a
//! schema. Two widen it, and leave the rest to the engine's check of the answer: `uniqueItems`, which
//! no grammar can express, and a `oneOf` whose branches can't be shown to exclude each other. Sets
//! and enums in Rust have these schemas.

use std::fmt;

use nearside_engine::contracts::JsonObject;
use serde_json::{Value, json};

/// The white space that may stand between two tokens of JSON: a space, or a line break with its
/// indentation. Without a bound, a model that is denied its preferred token writes white space for ever.
pub(super) const GAP: &str = r"\x20|\n{1,2}[\x20\t]{0,40}";
/// Keywords whose values are documents, in which nothing is a keyword.
const DATA: [&str; 5] = ["const", "default", "enum", "example", "examples"];
/// Keywords whose values map names to schemas.
const NAMED: [&str; 6] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];
/// The formats that llguidance can write. Any other is an annotation.
const FORMATS: [&str; 10] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];
/// Keywords that llguidance takes with some values and not with others, the likeliest first. Those
/// that hold schemas come last: taking one out also takes out any fault inside it.
const SUSPECTS: [&str; 21] = [
    "pattern",
    "format",
    "minProperties",
    "maxProperties",
    "multipleOf",
    "maxLength",
    "minLength",
    "maxItems",
    "minItems",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minimum",
    "maximum",
    "const",
    "enum",
    "required",
    "patternProperties",
    "allOf",
    "oneOf",
    "anyOf",
    "$ref",
];

#[derive(Clone)]
pub(super) struct Schema(JsonObject);

impl Schema {
    pub(super) fn new(mut root: JsonObject) -> Self {
        let mut may_close = true;
        visit(&mut root, &mut |schema| {
            drop_what_says_nothing(schema);
            may_close &= !is_intersection(schema);
        });
        if may_close {
            visit(&mut root, &mut close);
        }
        // This also replaces any options that the schema itself has for llguidance.
        let options = json!({"whitespace_pattern": GAP, "coerce_one_of": true});
        root.insert("x-guidance".to_owned(), options);
        Self(root)
    }

    /// Arguments are an object, and an empty list of them means none.
    pub(super) fn of_arguments(mut root: JsonObject) -> Self {
        if root.len() == 2
            && root.get("properties") == Some(&json!({}))
            && root.contains_key("type")
        {
            root.insert("additionalProperties".to_owned(), false.into());
        }
        if !root.contains_key("$ref") {
            root.entry("type").or_insert("object".into());
        }
        Self::new(root)
    }

    /// Names the keyword behind llguidance's `cause`. Where that names none, keywords are taken out
    /// one after another until the schema `compiles`.
    pub(super) fn blame(&self, cause: &str, compiles: impl Fn(&Self) -> bool) -> String {
        let cause = cause.lines().next().unwrap_or_default();
        if let Some((_, list)) = cause.split_once("Unimplemented keys: ") {
            let keywords = list.trim_matches(['[', ']']).replace('"', "`");
            return format!("there is no grammar for {keywords}");
        }
        let cause = cause.rsplit_once("JSON schema: ").map_or(cause, |(_, rest)| rest);
        let mut lighter = self.clone();
        let culprit = SUSPECTS.into_iter().find(|keyword| {
            let mut is_used = false;
            visit(&mut lighter.0, &mut |schema| is_used |= schema.shift_remove(*keyword).is_some());
            is_used && compiles(&lighter)
        });
        match culprit {
            Some(keyword) => format!("there is no grammar for its `{keyword}` ({cause})"),
            None => cause.to_owned(),
        }
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(&self.0).map_err(|_| fmt::Error)?)
    }
}

pub(super) fn largest_minimum(root: &JsonObject) -> usize {
    let mut largest = 0;
    visit(&mut root.clone(), &mut |schema| {
        let minima = ["minItems", "minLength", "minProperties"].map(|it| schema.get(it)?.as_u64());
        largest = minima.into_iter().flatten().fold(largest, u64::max);
    });
    usize::try_from(largest).unwrap_or(usize::MAX)
}

/// Calls `edit` on the schema and all below it. Unknown members count too: `$ref` can lead there.
fn visit(schema: &mut JsonObject, edit: &mut impl FnMut(&mut JsonObject)) {
    edit(schema);
    for (key, value) in schema.iter_mut().filter(|(key, _)| !DATA.contains(&key.as_str())) {
        let is_named = NAMED.contains(&key.as_str());
        let children: Vec<_> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            _ if is_named => {
                value.as_object_mut().into_iter().flat_map(|it| it.values_mut()).collect()
            }
            Value::Object(_) => vec![value],
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => Vec::new(),
        };
        children.into_iter().filter_map(Value::as_object_mut).for_each(|child| visit(child, edit));
    }
}

/// Takes out what llguidance would refuse although it rules nothing out, and `uniqueItems`.
fn drop_what_says_nothing(schema: &mut JsonObject) {
    let has_condition = schema.contains_key("if");
    schema.retain(|keyword, value| {
        let allows_all = *value == json!(true) || *value == json!({});
        match keyword.as_str() {
            "format" => value.as_str().is_none_or(|format| FORMATS.contains(&format)),
            "deprecated" | "uniqueItems" => !value.is_boolean(),
            "$vocabulary" | "contentSchema" => false,
            "then" | "else" => has_condition,
            "propertyNames" => !allows_all && *value != json!({"type": "string"}),
            "dependencies"
            | "dependentRequired"
            | "dependentSchemas"
            | "unevaluatedItems"
            | "unevaluatedProperties" => !allows_all,
            _ => true,
        }
    });
}

/// Whether it lays one object's schema over another's. Closing either would shut out the other's
/// properties.
fn is_intersection(schema: &JsonObject) -> bool {
    let layers = |keyword: &str| match schema.get(keyword) {
        Some(Value::Array(parts)) if keyword == "allOf" => parts.len(),
        found => usize::from(found.is_some()),
    };
    let own = ["properties", "required", "minProperties", "patternProperties"].map(layers);
    let others: usize =
        ["$ref", "allOf", "anyOf", "oneOf", "const", "enum"].map(layers).iter().sum();
    others + usize::from(own != [0; 4]) > 1
}

/// Holds an object to the properties that it lists. A small model invents others if it may, and
/// that is how it would get around a property's own schema.
fn close(schema: &mut JsonObject) {
    let Some(Value::Object(properties)) = schema.get("properties") else { return };
    let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
    let is_complete = required.filter_map(Value::as_str).all(|name| properties.contains_key(name));
    let wants_others =
        ["patternProperties", "minProperties"].iter().any(|it| schema.contains_key(*it));
    if is_complete && !properties.is_empty() && !wants_others {
        schema.entry("additionalProperties").or_insert(false.into());
    }
}
