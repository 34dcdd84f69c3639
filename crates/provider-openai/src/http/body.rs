//! The fields that a provider adds to a request's body, and those that it leaves out.

use std::num::NonZeroU64;

use nearside_contracts::JsonObject;
use serde::Serialize;
use serde_json::Value;

use crate::setup_error::{Setting, SetupError};

/// The fields that a server may refuse, and that an answer can do without.
pub(crate) const OPTIONAL: [&str; 10] = [
    "frequency_penalty",
    "max_tokens",
    "presence_penalty",
    "reasoning_effort",
    "seed",
    "speed",
    "stop",
    "stream_options",
    "temperature",
    "top_p",
];
/// These say what is asked, or how the reply is read.
const RESERVED: [&str; 14] = [
    "documents",
    "encoding_format",
    "file",
    "input",
    "messages",
    "model",
    "n",
    "query",
    "response_format",
    "stream",
    "stream_format",
    "tool_choice",
    "tools",
    "voice",
];

#[derive(Default)]
pub(crate) struct Body {
    added: JsonObject,
    omitted: Vec<String>,
}

impl Body {
    pub(crate) fn new(added: JsonObject, omitted: Vec<String>) -> Result<Self, SetupError> {
        if let Some(name) = added.keys().find(|name| RESERVED.contains(&name.as_str())) {
            return Err(SetupError::new(
                Setting::Body,
                format!("can't set `{name}`, which each request does"),
            ));
        }
        if let Some(name) = omitted.iter().find(|name| !OPTIONAL.contains(&name.as_str())) {
            let problem = format!("has `{name}`; what can be left out is {}", OPTIONAL.join(", "));
            return Err(SetupError::new(Setting::Omit, problem));
        }
        Ok(Self { added, omitted })
    }

    pub(crate) fn omits(&self, field: &str) -> bool {
        self.omitted.iter().any(|name| name == field)
    }

    /// The limit on an answer's tokens that is added to a request with none of its own.
    pub(crate) fn token_limit(&self) -> Option<NonZeroU64> {
        NonZeroU64::new(self.added.get("max_tokens")?.as_u64()?)
    }

    /// The added fields as a form has them.
    pub(crate) fn form_fields(&self) -> impl Iterator<Item = (&str, String)> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.added.iter().map(move |(name, value)| (name.as_str(), text(value)))
    }

    /// A field of the request's own outranks an added one of its name.
    pub(crate) fn encode(&self, request: &impl Serialize) -> serde_json::Result<Vec<u8>> {
        if self.added.is_empty() && self.omitted.is_empty() {
            return serde_json::to_vec(request);
        }
        let Value::Object(mut fields) = serde_json::to_value(request)? else {
            unreachable!("every request is a struct")
        };
        fields.retain(|name, _| !self.omits(canonical(name)));
        for (name, value) in &self.added {
            if fields.keys().all(|own| canonical(own) != canonical(name)) {
                fields.insert(name.clone(), value.clone());
            }
        }
        serde_json::to_vec(&fields)
    }
}

fn canonical(field: &str) -> &str {
    if field == "max_completion_tokens" { "max_tokens" } else { field }
}
