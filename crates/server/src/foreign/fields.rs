//! Reading the body of a request: its shapes, and the fields that have no translation.

use std::fmt;
use std::marker::PhantomData;

use axum::response::Response;
use nearside_engine::contracts::{JsonObject, MAX_VALUES, has_more_values};
use nearside_engine::{Error, resembles_constraint};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::constraints::misplaced;
use crate::error::{ApiError, quoted};
use crate::reply::header_text;

/// How many ignored fields a reply names.
const LISTED: usize = 20;
/// How much of the parser's message is repeated, since it may quote a value of any length.
const CAUSE_CHARS: usize = 300;

pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    if has_more_values(body, MAX_VALUES) {
        return Err(ApiError::malformed(format!("the body has more than {MAX_VALUES} values")));
    }
    serde_json::from_slice(body).map_err(|error| {
        let cause: String = error.to_string().chars().take(CAUSE_CHARS).collect();
        if !error.is_data() {
            return ApiError::malformed(format!("the body is not JSON: {cause}"));
        }
        // Keeping track of the path costs time, so only a request that has failed pays for it.
        let mut reader = serde_json::Deserializer::from_slice(body);
        match serde_path_to_error::deserialize::<_, T>(&mut reader) {
            Err(error) if error.path().iter().len() > 0 => {
                ApiError::invalid(&error.path().to_string(), format!("is invalid: {cause}"))
            }
            Ok(_) | Err(_) => ApiError::malformed(cause),
        }
    })
}

pub(crate) fn required<T>(value: Option<T>, param: impl fmt::Display) -> Result<T, ApiError> {
    value.ok_or_else(|| ApiError::invalid(&param.to_string(), "is required"))
}

/// A field that may be a string. Unlike an untagged enum, it keeps the path of an error within `T`.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum TextOr<T> {
    Text(String),
    Other(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string, or its longer form")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<TextOr<T>, E> {
                Ok(TextOr::Text(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<TextOr<T>, A::Error> {
                T::deserialize(SeqAccessDeserializer::new(items)).map(TextOr::Other)
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<TextOr<T>, A::Error> {
                T::deserialize(MapAccessDeserializer::new(members)).map(TextOr::Other)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}

/// One part of a message's content, in either API.
#[derive(Deserialize)]
pub(crate) struct Part {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    refusal: Option<String>,
}

pub(crate) type Content = TextOr<Vec<Part>>;

/// The text of the content at `param`, with a line break between parts.
pub(crate) fn text(content: Option<Content>, param: impl fmt::Display) -> Result<String, ApiError> {
    let parts = match content {
        None => return Ok(String::new()),
        Some(TextOr::Text(text)) => return Ok(text),
        Some(TextOr::Other(parts)) => parts,
    };
    let texts = parts.into_iter().enumerate().map(|(index, part)| match part.kind.as_str() {
        "text" | "input_text" | "output_text" | "refusal" | "reasoning_text" | "summary_text" => {
            required(part.text.or(part.refusal), format_args!("{param}[{index}].text"))
        }
        kind => {
            let problem = format!("has the type `{}`, and only text is supported", quoted(kind));
            Err(ApiError::unsupported(&format!("{param}[{index}]"), problem))
        }
    });
    Ok(texts.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// What an API calls the parts of a chat, for its errors.
pub(crate) struct FieldNames {
    pub(crate) messages: &'static str,
    pub(crate) format: &'static str,
    pub(crate) logprobs: &'static str,
}

impl FieldNames {
    /// Adds the API's own name for the field that the engine refused.
    pub(crate) fn explain(&self, error: Error) -> ApiError {
        let fields = [
            ("/chat/messages", self.messages),
            ("/chat/tools", "tools"),
            ("/chat/toolChoice", "tool_choice"),
            ("/chat/responseFormat", self.format),
            ("/extract/schema", self.format),
            ("/extract", self.messages),
        ];
        let issue = error.details().validation_issues.iter().flatten().next();
        let field =
            fields.into_iter().find(|(path, _)| issue.is_some_and(|it| it.path.starts_with(path)));
        field.into_iter().fold(error.into(), |error: ApiError, (_, name)| error.with_param(name))
    }
}

/// The error, with the client's name for the text that is too long. `list` is the field of the texts.
pub(crate) fn name_text(error: Error, list: &str) -> ApiError {
    let index = error.details().pointer.as_deref().and_then(|pointer| pointer.rsplit('/').next());
    let param = index.map(|index| format!("{list}[{index}]"));
    param.into_iter().fold(error.into(), ApiError::with_param)
}

/// The names of a request's fields that were left out.
#[derive(Default)]
pub(crate) struct Ignored(Vec<String>);

impl Ignored {
    /// Goes through the fields that have no translation. `refused` has those that matter, each with
    /// what to tell a client that sets it. One that is null, false, zero or empty asks for nothing.
    pub(crate) fn collect(fields: JsonObject, refused: &[(&str, &str)]) -> Result<Self, ApiError> {
        let mut names = Vec::new();
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            if resembles_constraint(name, value) {
                return Err(misplaced(name));
            } else if is_blank(value) {
                continue;
            } else if let Some((_, advice)) = refused.iter().find(|(it, _)| it == name) {
                return Err(ApiError::unsupported(name, format!("is not supported; {advice}")));
            }
            names.extend((names.len() < LISTED).then(|| quoted(name)));
        }
        Ok(Self(names))
    }

    /// Adds the fields that have no translation within the object `parent`.
    pub(crate) fn add_within(&mut self, parent: &str, fields: JsonObject) -> Result<(), ApiError> {
        let within = Self::collect(fields, &[])?.0.into_iter();
        self.0.extend(within.map(|name| format!("{parent}.{name}")));
        Ok(())
    }

    pub(crate) fn add(&mut self, name: String) {
        self.0.push(name);
    }

    pub(crate) fn report(self, mut reply: Response) -> Response {
        if !self.0.is_empty() {
            reply.headers_mut().insert("x-nearside-ignored", header_text(&self.0.join(", ")));
        }
        reply
    }
}

/// Refuses the unknown members of the message at `param`, if they seem to say where it may go.
pub(crate) fn check_message(members: JsonObject, param: impl fmt::Display) -> Result<(), ApiError> {
    if !members.is_empty() && resembles_constraint("message", &Value::Object(members)) {
        return Err(misplaced(&param.to_string()));
    }
    Ok(())
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
    }
}
