//! The file of `--schema`.

use std::path::Path;

use nearside::contracts::{JsonObject, SchemaFormat, decode};
use nearside::files;
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::input;

/// The keywords that say what a value has to be, in drafts 4 to 2020-12.
const ASSERTIONS: &str = "$dynamicRef $recursiveRef $ref additionalItems additionalProperties allOf \
    anyOf const contains dependencies dependentRequired dependentSchemas enum exclusiveMaximum \
    exclusiveMinimum format if items maxItems maxLength maxProperties maximum minItems minLength \
    minProperties minimum multipleOf not oneOf pattern patternProperties prefixItems properties \
    propertyNames required type unevaluatedItems unevaluatedProperties uniqueItems";
/// The keywords that a schema for any JSON may have.
const ANNOTATIONS: [&str; 5] = ["$comment", "$id", "$schema", "description", "title"];
const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
/// The members in which OpenAI's and Anthropic's APIs hold a schema, and those that hold those.
const SCHEMA_MEMBERS: [&str; 3] = ["schema", "parameters", "input_schema"];
const WRAPPER_MEMBERS: [&str; 5] = ["json_schema", "function", "response_format", "format", "text"];

const EXAMPLE: &str =
    r#"{"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}"#;

pub(super) fn read(path: &Path) -> Outcome<SchemaFormat> {
    let invalid = |cause: &dyn ToString| {
        Failure::usage(format!("{}: {}", input::name(path), cause.to_string()))
    };
    let text = files::read_text(input::open(path)?).map_err(|error| invalid(&error))?;
    let format = match decode(&text).map_err(|error| invalid(&error))? {
        Value::Object(document) => unwrap(document),
        Value::Bool(true) => SchemaFormat::new(JsonObject::new()),
        Value::Bool(false)
        | Value::Null
        | Value::Number(_)
        | Value::String(_)
        | Value::Array(_) => {
            return Err(invalid(&format!("a JSON Schema is an object, such as {EXAMPLE}")));
        }
    };
    if asserts(&format.schema) || format.schema.iter().all(is_annotation) {
        return Ok(format);
    }
    let problem = "no keyword of JSON Schema, such as `type` or `properties`, says what the answer \
                   has to be, so any JSON would fit";
    Err(invalid(&problem).hint(format_args!("a schema looks like {EXAMPLE}")))
}

/// Takes the schema out of what an API wraps it in, such as `{"name", "strict", "schema"}`. Read as a
/// schema, the wrapper would accept anything.
fn unwrap(mut document: JsonObject) -> SchemaFormat {
    let holds_object = |name: &&str| document.get(*name).is_some_and(Value::is_object);
    let member = SCHEMA_MEMBERS.into_iter().chain(WRAPPER_MEMBERS).find(holds_object);
    let Some(member) = member.filter(|_| !asserts(&document)) else {
        return SchemaFormat::new(document);
    };
    let Some(Value::Object(inner)) = document.remove(member) else {
        unreachable!("the file holds an object")
    };
    let mut format = unwrap(inner);
    let text = |name| document.get(name).and_then(Value::as_str).map(str::to_owned);
    format.name = format.name.or(text("name"));
    format.description = format.description.or(text("description"));
    format.strict = format.strict.or(document.get("strict").and_then(Value::as_bool));
    format
}

/// A wrapper has `type` and `format` too, with values that no schema has.
fn asserts(document: &JsonObject) -> bool {
    document.iter().any(|(name, value)| match name.as_str() {
        "type" => !matches!(value.as_str(), Some("json_schema" | "json_object" | "function")),
        "format" => value.is_string(),
        name => ASSERTIONS.split(' ').any(|keyword| keyword == name),
    })
}

/// `{"title": "string"}` is a sketch of the answer, and no schema with a title.
fn is_annotation((name, value): (&String, &Value)) -> bool {
    ANNOTATIONS.contains(&name.as_str())
        && value.as_str().is_some_and(|text| !TYPES.contains(&text))
}
