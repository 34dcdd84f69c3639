//! The member `nearside`, with which a request for JSON becomes an extraction.

use nearside_engine::contracts::{
    ChatInput, Escalation, ExtractExample, ExtractInput, Fraction, JsonObject, Message,
    ResponseFormat, ToolChoice, ToolMode,
};
use nearside_engine::resembles_constraint;
use serde::Deserialize;

use super::calls::EmbeddedJson;
use crate::constraints::misplaced;
use crate::context::Context;
use crate::error::{ApiError, quoted};
use crate::foreign::fields::{FieldNames, Ignored};

const WITH: &str = "with `nearside.extract`";

/// A request's `nearside`.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Extension {
    extract: Option<bool>,
    min_confidence: Option<Fraction>,
    escalation: Option<Escalation>,
    stated_only: Option<bool>,
    #[serde(flatten)]
    rest: JsonObject,
}

impl Extension {
    /// `extension`, if it asks for an extraction from `messages`. A misspelt member is refused, since the
    /// answer would then be composed freely and look the same.
    pub(super) fn asked(
        extension: Option<Self>,
        messages: &[Message],
        fields: &FieldNames,
        ignored: &mut Ignored,
    ) -> Result<Option<Self>, ApiError> {
        let Some(extension) = extension else { return Ok(None) };
        if let Some((name, value)) = extension.rest.iter().next() {
            let param = format!("nearside.{}", quoted(name));
            let known =
                "is unknown; there are `extract`, `min_confidence`, `escalation` and `stated_only`";
            return Err(if resembles_constraint(name, value) {
                misplaced(&param)
            } else {
                ApiError::invalid(&param, known)
            });
        }
        let Self { extract, min_confidence, escalation, stated_only, .. } = &extension;
        if extract.is_none()
            && (min_confidence.is_some() || escalation.is_some() || stated_only.is_some())
        {
            return Err(ApiError::invalid("nearside.extract", "is required beside its options"));
        } else if *extract != Some(true) {
            return Ok(None);
        }
        let has_name = |message: &Message| {
            matches!(message, Message::System(it) if it.name.is_some())
                || matches!(message, Message::User(it) if it.name.is_some())
                || matches!(message, Message::Assistant(it) if it.name.is_some())
        };
        let has_reasoning =
            |message: &Message| matches!(message, Message::Assistant(it) if it.reasoning.is_some());
        for (member, is_there) in [
            ("name", messages.iter().any(has_name)),
            ("reasoning", messages.iter().any(has_reasoning)),
        ] {
            if is_there {
                ignored.add(format!("{}[].{member}", fields.messages));
            }
        }
        Ok(Some(extension))
    }

    /// The extraction that `chat` stands for: system messages instruct, the last user message is the text, and
    /// each earlier one is an example with the assistant's answer to it.
    pub(super) fn translate(
        self,
        chat: ChatInput,
        fields: &FieldNames,
        context: &Context,
    ) -> Result<ExtractInput, ApiError> {
        let refuse = |param| Err(ApiError::unsupported(param, format!("can't be used {WITH}")));
        if chat.tools.is_some() {
            return refuse("tools");
        } else if !matches!(
            chat.tool_choice,
            None | Some(ToolChoice::String(ToolMode::Auto | ToolMode::None))
        ) {
            return refuse("tool_choice");
        } else if chat.logprobs.is_some() {
            return refuse(fields.logprobs);
        }
        let Some(ResponseFormat::JsonSchema(format)) = chat.response_format else {
            return Err(ApiError::invalid(fields.format, format!("needs a JSON schema {WITH}")));
        };
        let misfit = |problem: &str| {
            ApiError::invalid(
                fields.messages,
                format!(
                    "has {problem}; {WITH}, each user message but the last is followed by its JSON from the assistant"
                ),
            )
        };
        let mut parser = EmbeddedJson::new(context);
        let (mut instructions, mut examples, mut text) = (Vec::new(), Vec::new(), None);
        for message in chat.messages {
            let has_calls = !message.calls().is_empty();
            match message {
                Message::System(it) => instructions.push(it.content),
                Message::User(_) if text.is_some() => {
                    return Err(misfit("two user messages in a row"));
                }
                Message::User(it) => text = Some(it.content),
                Message::Assistant(it) if !has_calls => {
                    let text = text.take().ok_or_else(|| misfit("an answer to no user message"))?;
                    let json = parser.value(&it.content.unwrap_or_default())?;
                    let json = json.ok_or_else(|| {
                        misfit(&format!("no JSON in answer {}", examples.len() + 1))
                    })?;
                    examples.push(ExtractExample::new(text, json));
                }
                Message::Assistant(_) | Message::Tool(_) => {
                    return Err(misfit("a tool call or its result"));
                }
                _ => unreachable!("OpenAI's APIs have no other role"),
            }
        }
        parser.finish()?;
        instructions.extend(format.description);
        instructions.retain(|it| !it.trim().is_empty());
        let text = text.ok_or_else(|| misfit("no user message with the text to read"))?;
        let mut input = ExtractInput::new(text, format.schema);
        input.instructions = (!instructions.is_empty()).then(|| instructions.join("\n\n"));
        input.examples = (!examples.is_empty()).then_some(examples);
        (input.min_confidence, input.escalation) = (self.min_confidence, self.escalation);
        input.stated_only = self.stated_only;
        Ok(input)
    }
}
