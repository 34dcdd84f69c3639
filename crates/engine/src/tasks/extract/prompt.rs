//! The chat that stands for an extraction, for a provider that can't be held to the text.

use nearside_contracts::{
    ChatInput, ChatRequest, ExtractInput, ExtractRequest, JsonObject, Message, NonEmptyVec,
    ResponseFormat,
};
use nearside_evidence::FREE;
use serde_json::Value;

const INSTRUCTIONS: &str = "Extract the data from the user's text. Copy each string from the text \
    exactly, and give only numbers, dates and times that the text states. Add no time zone. Where \
    the text does not give a field, make it null or leave it out; never guess.";
const FREELY: &str = "Write this in your own words.";

/// With `keys`, it asks for those members alone, if the schema can be narrowed to them.
pub(super) fn chat(request: &ExtractRequest, keys: Option<&[String]>) -> ChatRequest {
    let input = &request.extract;
    let keys = keys.filter(|_| can_be_narrowed(&input.schema));
    let is_wanted = |key: &str| keys.is_none_or(|keys| keys.iter().any(|it| it == key));

    let instructions = input.instructions.iter().map(String::as_str).chain([INSTRUCTIONS]);
    let mut messages = vec![Message::system(Vec::from_iter(instructions).join("\n\n"))];
    for example in input.examples.iter().flatten() {
        let mut json = example.json.clone();
        if let Value::Object(members) = &mut json {
            members.retain(|key, _| is_wanted(key));
        }
        messages.extend([Message::user(&example.text), Message::assistant(json.to_string())]);
    }
    messages.push(Message::user(&input.text));
    let chat = ChatInput::new(NonEmptyVec::new(messages).expect("there are messages"));
    let mut chat = ChatRequest::new(
        chat.with_response_format(ResponseFormat::json_schema(schema(input, keys))),
    );
    chat.generation.clone_from(&request.generation);
    chat
}

/// The schema that a model is held to.
pub(super) fn schema(input: &ExtractInput, keys: Option<&[String]>) -> JsonObject {
    let keys = keys.filter(|_| can_be_narrowed(&input.schema));
    let is_wanted = |key: &str| keys.is_none_or(|keys| keys.iter().any(|it| it == key));
    let mut schema = input.schema.clone();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|key, _| is_wanted(key));
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|key| key.as_str().is_none_or(is_wanted));
    }
    explain_free(&mut schema);
    schema
}

/// Whether nothing but `properties` and `required` speaks of the members.
fn can_be_narrowed(schema: &JsonObject) -> bool {
    const ENTANGLING: [&str; 11] = [
        "$ref",
        "allOf",
        "anyOf",
        "dependencies",
        "dependentRequired",
        "dependentSchemas",
        "if",
        "minProperties",
        "not",
        "oneOf",
        "patternProperties",
    ];
    fn refers_to_members(value: &Value) -> bool {
        let target = value.get("$ref").and_then(Value::as_str);
        let members = value.as_object().into_iter().flat_map(|it| it.values());
        target.is_some_and(|it| it == "#" || it.starts_with("#/properties/"))
            || members.chain(value.as_array().into_iter().flatten()).any(refers_to_members)
    }
    schema.contains_key("properties")
        && !schema.get("additionalProperties").is_some_and(Value::is_object)
        && !ENTANGLING.iter().any(|keyword| schema.contains_key(*keyword))
        && !schema.values().any(refers_to_members)
}

/// Turns the mark into words, since a service may refuse a keyword that it does not know.
fn explain_free(schema: &mut JsonObject) {
    if schema.get(FREE) == Some(&Value::Bool(true)) {
        schema.retain(|keyword, _| keyword != FREE);
        let own = schema.get("description").and_then(Value::as_str);
        let description = own.map_or(FREELY.to_owned(), |own| format!("{own} {FREELY}"));
        schema.insert("description".to_owned(), description.into());
    }
    for value in schema.values_mut() {
        let children = match value {
            Value::Array(items) => items.as_mut_slice(),
            Value::Null
            | Value::Bool(_)
            | Value::Number(_)
            | Value::String(_)
            | Value::Object(_) => std::slice::from_mut(value),
        };
        children.iter_mut().filter_map(Value::as_object_mut).for_each(explain_free);
    }
}
