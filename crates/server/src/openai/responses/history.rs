//! The input items of a request, as the messages of a chat.

use std::collections::BTreeMap;
use std::mem::take;

use nearside_engine::contracts::{AssistantMessage, JsonObject, Message};
use serde::Deserialize;

use super::item::Carried;
use super::store::{ItemStore, LIFETIME};
use crate::context::Context;
use crate::error::{ApiError, quoted};
use crate::foreign::fields::{self, Content, required};
use crate::limits::BODY_BYTES;
use crate::openai::calls::{Call, EmbeddedJson};
use crate::openai::common;
use crate::openai::tools::{Declared, ToolName, Tools};

/// An item of any type. They are not an enum, since a message may leave its type out.
#[derive(Deserialize)]
#[serde(expecting = "an input item")]
pub(super) struct Input {
    #[serde(rename = "type")]
    kind: Option<String>,
    id: Option<String>,
    role: Option<Role>,
    content: Option<Content>,
    call_id: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    arguments: Option<String>,
    input: Option<String>,
    extra_content: Option<JsonObject>,
    summary: Option<Content>,
    encrypted_content: Option<String>,
    tools: Option<Vec<Declared>>,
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

/// Gathers items into messages. The reasoning, the text and the calls of one turn are separate items.
pub(super) struct History<'a> {
    pub(super) messages: Vec<Message>,
    /// An item can add to them.
    pub(super) tools: Tools,
    /// For the assistant's next text or call.
    reasoning: String,
    /// For calls that are yet to come, by their ids.
    extra_content: BTreeMap<String, JsonObject>,
    parser: EmbeddedJson<'a>,
    store: &'a ItemStore,
    context: &'a Context,
    /// References are short, so the limit on a body does not bound what they stand for.
    resolved_bytes: usize,
}

impl<'a> History<'a> {
    pub(super) fn new(context: &'a Context, store: &'a ItemStore) -> Self {
        Self {
            messages: Vec::new(),
            tools: Tools::default(),
            reasoning: String::new(),
            extra_content: BTreeMap::new(),
            parser: EmbeddedJson::new(context),
            store,
            context,
            resolved_bytes: 0,
        }
    }

    pub(super) fn finish(self) -> Result<(Vec<Message>, Tools), ApiError> {
        self.parser.finish().map(|()| (self.messages, self.tools))
    }

    /// Adds the item that is `at` a place in the request.
    pub(super) fn add(&mut self, mut item: Input, at: &str) -> Result<(), ApiError> {
        fields::check_message(take(&mut item.rest), at)?;
        let implied =
            if item.role.is_none() && item.id.is_some() { "item_reference" } else { "message" };
        match item.kind.take().as_deref().unwrap_or(implied) {
            "message" => self.add_message(item, at),
            "reasoning" => self.add_reasoning(item, at),
            "function_call" => self.add_call(item, false, at),
            "custom_tool_call" => self.add_call(item, true, at),
            "function_call_output" | "custom_tool_call_output" => {
                let id = required(item.call_id, format_args!("{at}.call_id"))?;
                self.messages.push(Message::tool(
                    id,
                    fields::text(item.output, format_args!("{at}.output"))?,
                ));
                Ok(())
            }
            "additional_tools" => self.tools.add(item.tools, &format!("{at}.tools")),
            "item_reference" => self.resolve(&required(item.id, format_args!("{at}.id"))?, at),
            // It holds only the query. What OpenAI found is in the message that follows it.
            "web_search_call" => Ok(()),
            kind => {
                let problem = format!("has the type `{}`, which is not supported", quoted(kind));
                Err(ApiError::unsupported(at, problem))
            }
        }
    }

    fn add_message(&mut self, item: Input, at: &str) -> Result<(), ApiError> {
        let content = required(item.content, format_args!("{at}.content"))?;
        let text = fields::text(Some(content), format_args!("{at}.content"))?;
        let (name, reasoning) = (item.name, take(&mut self.reasoning));
        self.messages.push(match required(item.role, format_args!("{at}.role"))? {
            Role::System | Role::Developer => common::system(text, name),
            Role::User => common::user(text, name),
            Role::Assistant => common::assistant(text, name, Some(reasoning)).into(),
        });
        Ok(())
    }

    fn add_reasoning(&mut self, item: Input, at: &str) -> Result<(), ApiError> {
        // Only the server that wrote any other `encrypted_content` can read it.
        let ours =
            item.encrypted_content.as_deref().and_then(|it| it.strip_prefix(Carried::PREFIX));
        let carried: Carried = match ours {
            Some(json) => {
                let decoded =
                    self.parser.object(json)?.and_then(|it| serde_json::from_value(it.into()).ok());
                decoded.ok_or_else(|| ApiError::invalid(at, "has a damaged `encrypted_content`"))?
            }
            None => Carried::default(),
        };
        self.extra_content.extend(carried.extra_content);
        let texts = [
            fields::text(item.content, format_args!("{at}.content"))?,
            carried.reasoning,
            fields::text(item.summary, format_args!("{at}.summary"))?,
        ];
        self.reasoning.extend(texts.into_iter().find(|text| !text.is_empty()));
        Ok(())
    }

    fn add_call(&mut self, item: Input, is_custom: bool, at: &str) -> Result<(), ApiError> {
        let id = required(item.call_id, format_args!("{at}.call_id"))?;
        let name = required(item.name, format_args!("{at}.name"))?;
        let call = Call {
            extra_content: item.extra_content.or(self.extra_content.remove(&id)),
            id,
            tool: ToolName { namespace: item.namespace, name, is_custom },
            input: if is_custom { item.input } else { item.arguments }.unwrap_or_default(),
        };
        let call = call.into_contract(&mut self.parser)?;
        if !matches!(self.messages.last(), Some(Message::Assistant(_))) {
            self.messages.push(AssistantMessage::new().into());
        }
        let Some(Message::Assistant(turn)) = self.messages.last_mut() else {
            unreachable!("one has just been added")
        };
        turn.tool_calls.get_or_insert_default().push(call);
        if !self.reasoning.is_empty() {
            turn.reasoning.get_or_insert_default().push_str(&take(&mut self.reasoning));
        }
        Ok(())
    }

    fn resolve(&mut self, id: &str, at: &str) -> Result<(), ApiError> {
        let json = self.store.get(self.context.key, id).ok_or_else(|| {
            let problem = format!(
                "refers to no item that this API key got in the last {} minutes; send the item \
                 itself, as the Vercel AI SDK does with `store: false`",
                LIFETIME.as_secs() / 60
            );
            ApiError::unsupported(at, problem)
        })?;
        self.resolved_bytes += json.len();
        if self.resolved_bytes > BODY_BYTES {
            let problem =
                format!("takes the items referred to over the limit of {} MiB", BODY_BYTES >> 20);
            return Err(ApiError::invalid(at, problem));
        }
        self.context.memory.add_bytes(json.len())?;
        self.add(fields::parse(json.as_bytes())?, at)
    }
}
