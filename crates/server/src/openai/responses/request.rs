//! The body of a request for a response.

use std::num::NonZeroU64;

use nearside_engine::contracts::{
    AssistantMessage, Fraction, Integer, JsonObject, Message, Temperature, ToolCall,
};
use serde::{Deserialize, Serialize};

use super::item::Item;
use super::store::{ItemStore, LIFETIME};
use crate::access::KeyDigest;
use crate::error::{ApiError, quoted};
use crate::limits::BODY_BYTES;
use crate::openai::common::{self, CommonRequest, FieldNames, Format, Function};
use crate::openai::fields::{self, Content, Ignored, TextOr, required};

const FIELDS: FieldNames = FieldNames { messages: "input", format: "text.format" };

const STATELESS: &str = "the server stores no responses, so send the whole conversation as `input`";
const REFUSED: &[(&str, &str)] = &[
    ("background", "the server stores no responses, so wait for the reply"),
    ("conversation", STATELESS),
    ("previous_response_id", STATELESS),
    ("prompt", "the server stores no prompts, so use `instructions`"),
    ("top_logprobs", "providers report none"),
];

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Request {
    model: Option<String>,
    input: Option<TextOr<Vec<Input>>>,
    instructions: Option<String>,
    pub(super) stream: Option<bool>,
    pub(super) store: Option<bool>,
    max_output_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    /// OpenAI has these two only for chat completions.
    seed: Option<Integer>,
    stop: Option<TextOr<Vec<String>>>,
    tools: Option<Vec<Function>>,
    tool_choice: Option<TextOr<Function>>,
    parallel_tool_calls: Option<bool>,
    text: Option<Text>,
    include: Option<Vec<String>>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Clone, Deserialize, Serialize)]
struct Text {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format>,
}

/// The settings that a response repeats.
#[derive(Serialize)]
pub(super) struct Echo {
    model: Option<String>,
    instructions: Option<String>,
    max_output_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    tools: Vec<Function>,
    tool_choice: TextOr<Function>,
    parallel_tool_calls: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Text>,
}

/// An item of any type. They are not an enum, since a message may leave its type out.
#[derive(Deserialize)]
#[serde(expecting = "an input item")]
struct Input {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    role: Option<Role>,
    content: Option<Content>,
    call_id: Option<String>,
    name: Option<String>,
    arguments: Option<String>,
    output: Option<Content>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    System,
    Developer,
    User,
    Assistant,
}

impl Request {
    pub(super) fn echo(&self) -> Echo {
        Echo {
            model: self.model.clone(),
            instructions: self.instructions.clone(),
            max_output_tokens: self.max_output_tokens,
            temperature: self.temperature,
            top_p: self.top_p,
            tools: self.tools.clone().unwrap_or_default(),
            tool_choice: self
                .tool_choice
                .clone()
                .unwrap_or_else(|| TextOr::Text("auto".to_owned())),
            parallel_tool_calls: self.parallel_tool_calls != Some(false),
            text: self.text.clone(),
        }
    }

    pub(super) fn translate(
        self,
        store: &ItemStore,
        key: KeyDigest,
    ) -> Result<(CommonRequest, Ignored), ApiError> {
        let ignored = Ignored::collect(self.rest, REFUSED)?;
        if self.include.iter().flatten().any(|wanted| wanted.ends_with(".logprobs")) {
            return Err(ApiError::unsupported(
                "include",
                "asks for logprobs, which no provider reports",
            ));
        }
        let instructions = self.instructions.filter(|text| !text.is_empty()).map(Message::system);
        let mut history =
            History { messages: instructions.into_iter().collect(), store, key, resolved_bytes: 0 };
        match required(self.input, FIELDS.messages)? {
            TextOr::Text(text) => history.messages.push(Message::user(text)),
            TextOr::Other(items) => {
                items
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(index, item)| history.add(item, index))?;
            }
        }
        let limit = self.max_output_tokens;
        let request = CommonRequest {
            model: required(self.model, "model")?,
            messages: history.messages,
            tools: common::tools(self.tools)?,
            tool_choice: self.tool_choice.map(common::tool_choice).transpose()?,
            format: common::format(self.text.and_then(|text| text.format), FIELDS.format)?,
            generation: common::generation(
                limit,
                self.temperature,
                self.top_p,
                self.seed,
                self.stop,
            ),
            is_single_call: self.parallel_tool_calls == Some(false),
            names: &FIELDS,
        };
        Ok((request, ignored))
    }
}

/// Gathers items into messages. The text and the calls of one turn are separate items.
struct History<'a> {
    messages: Vec<Message>,
    store: &'a ItemStore,
    key: KeyDigest,
    /// References are short, so the limit on a body does not bound what they stand for.
    resolved_bytes: usize,
}

impl History<'_> {
    fn add(&mut self, item: Input, index: usize) -> Result<(), ApiError> {
        let at = format_args!("input[{index}]");
        fields::check_message(item.rest, at)?;
        let implied =
            if item.role.is_none() && item.id.is_some() { "item_reference" } else { "message" };
        match item.kind.as_deref().unwrap_or(implied) {
            "message" => {
                let content = required(item.content, format_args!("{at}.content"))?;
                let text = fields::text(Some(content), format_args!("{at}.content"))?;
                self.messages.push(match required(item.role, format_args!("{at}.role"))? {
                    Role::System | Role::Developer => Message::system(text),
                    Role::User => Message::user(text),
                    Role::Assistant => Message::assistant(text),
                });
            }
            "function_call" => {
                let arguments = item.arguments.unwrap_or_default();
                self.add_call(ToolCall::new(
                    required(item.call_id, format_args!("{at}.call_id"))?,
                    required(item.name, format_args!("{at}.name"))?,
                    fields::arguments(&arguments, format_args!("{at}.arguments"))?,
                ));
            }
            "function_call_output" => self.messages.push(Message::tool(
                required(item.call_id, format_args!("{at}.call_id"))?,
                fields::text(item.output, format_args!("{at}.output"))?,
            )),
            "item_reference" => {
                self.resolve(&required(item.id, format_args!("{at}.id"))?, &at.to_string())?
            }
            // Another model's, and no part of what was said.
            "reasoning" => {}
            kind => {
                let problem = format!("has the type `{}`, which is not supported", quoted(kind));
                return Err(ApiError::unsupported(&at.to_string(), problem));
            }
        }
        Ok(())
    }

    fn add_call(&mut self, call: ToolCall) {
        if let Some(Message::Assistant(turn)) = self.messages.last_mut() {
            turn.tool_calls.get_or_insert_default().push(call);
        } else {
            self.messages.push(AssistantMessage::new().with_tool_calls(vec![call]).into());
        }
    }

    fn resolve(&mut self, id: &str, at: &str) -> Result<(), ApiError> {
        let item = self.store.get(self.key, id).ok_or_else(|| {
            let problem = format!(
                "refers to no item of the server's last {} minutes; send \
                 the item itself, as the Vercel AI SDK does with `store: false`",
                LIFETIME.as_secs() / 60
            );
            ApiError::unsupported(at, problem)
        })?;
        self.resolved_bytes += item.text().len();
        if self.resolved_bytes > BODY_BYTES {
            let problem =
                format!("takes the items referred to over the limit of {} MiB", BODY_BYTES >> 20);
            return Err(ApiError::invalid(at, problem));
        }
        match &item {
            Item::Message { .. } => self.messages.push(Message::assistant(item.text())),
            Item::FunctionCall { call_id, name, arguments, .. } => {
                self.add_call(ToolCall::new(call_id, name, fields::arguments(arguments, at)?));
            }
        }
        Ok(())
    }
}
