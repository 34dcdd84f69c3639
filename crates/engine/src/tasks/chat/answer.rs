//! Holds a provider's answer against the request, whoever the provider is.

use std::collections::HashSet;

use nearside_contracts::{
    ChatInput, ChatOutput, FinishReason, Message, ToolCall, WarningCode, decode,
};
use serde_json::Value;

use super::provider::RawCall;
use super::rules::Validators;
use crate::provider::Completion;

/// Mistral's servers take ids of exactly this many letters and digits, and the others take any.
const ID_LENGTH: usize = 9;
/// How much of a name that the model made up is quoted.
const QUOTED_CHARS: usize = 64;

impl Validators {
    /// The output without its text, or how the answer fails the request.
    pub(super) fn check(
        &self,
        chat: &ChatInput,
        text: &str,
        calls: &[RawCall],
        completion: &Completion,
    ) -> Result<ChatOutput, String> {
        let mut output = ChatOutput::new("");
        output.stop_sequence.clone_from(&completion.stop_sequence);
        if !calls.is_empty() {
            ensure_whole(completion, "tool call")?;
            // Not every provider can be held to one call. The model makes the others in its next turns.
            let calls = if chat.parallel_tool_calls == Some(false) { &calls[..1] } else { calls };
            output.tool_calls = Some(self.calls(chat, calls)?);
        } else if chat.requires_call() {
            ensure_whole(completion, "answer")?;
            return Err("the model called no tool, and `toolChoice` requires a call".to_owned());
        } else if chat.response_format.is_some() {
            ensure_whole(completion, "JSON")?;
            let json = decode(text).map_err(|error| format!("the answer is not JSON: {error}"))?;
            if let Some(mismatch) = self.response.as_ref().and_then(|schema| schema.mismatch(&json))
            {
                return Err(format!("the answer does not fit the schema: {mismatch}"));
            }
            output.json = Some(json);
        }
        Ok(output)
    }

    fn calls(&self, chat: &ChatInput, calls: &[RawCall]) -> Result<Vec<ToolCall>, String> {
        let earlier = chat.messages.iter().flat_map(Message::calls);
        let mut used: HashSet<_> = earlier.map(|call| call.id.as_str()).chain([""]).collect();
        let checked = calls.iter().map(|RawCall { id, name, arguments, provider_data }| {
            if !chat.callable_tools().any(|tool| tool.name == *name) {
                let name: String = name.chars().take(QUOTED_CHARS).collect();
                return Err(format!(
                    "the model called {name:?}, which is not a tool that it may call"
                ));
            }
            let fault = |fault: String| format!("the arguments for `{name}` {fault}");
            // Servers send nothing, or `null`, for a tool that takes no arguments.
            let arguments = if matches!(arguments.trim(), "" | "null") { "{}" } else { arguments };
            let arguments: Value =
                decode(arguments).map_err(|error| fault(format!("are not JSON: {error}")))?;
            if let Some(mismatch) = self.parameters.get(name).and_then(|it| it.mismatch(&arguments))
            {
                return Err(fault(format!("do not fit its parameters: {mismatch}")));
            }
            let Value::Object(arguments) = arguments else {
                return Err(fault("are not an object".to_owned()));
            };
            let id = if used.insert(id) { id.clone() } else { fresh_id() };
            let mut call = ToolCall::new(id, name, arguments);
            call.provider_data.clone_from(provider_data);
            Ok(call)
        });
        checked.collect()
    }
}

/// What was cut off may still parse, as `12` does for `123`, so only the finish reason can tell.
fn ensure_whole(completion: &Completion, what: &str) -> Result<(), String> {
    let cause = match completion.finish_reason {
        _ if completion.has_warning(WarningCode::Refusal) => {
            return Err("the model refused to answer".to_owned());
        }
        FinishReason::Stop => return Ok(()),
        _ if completion.has_warning(WarningCode::ContentFilter) => "by a content filter",
        _ if completion.has_warning(WarningCode::Repetition) => "when it began to repeat itself",
        FinishReason::Length => "by the token limit or the model's window",
        FinishReason::Cancelled | FinishReason::Error => "by the provider",
        _ => "by the provider",
    };
    Err(format!("the {what} was cut off {cause}"))
}

fn fresh_id() -> String {
    uuid::Uuid::new_v4().simple().to_string().chars().take(ID_LENGTH).collect()
}
