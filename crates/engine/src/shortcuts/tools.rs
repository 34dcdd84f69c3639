//! The loop that runs an application's functions for the model, until it answers.

use std::fmt::{self, Display};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use nearside_contracts::{
    ChatInput, ErrorCode, JsonObject, Message, NonEmptyVec, TaskOutput, Tool, ToolCall,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Options;
use super::extract::schema_of;
use crate::engine::Engine;
use crate::error::Error;

const DEFAULT_ROUNDS: usize = 8;

type Function = dyn Fn(JsonObject) -> BoxFuture<'static, Result<Value, String>> + Send + Sync;

/// The functions that a model may call in [`Engine::run_tools`].
#[derive(Clone)]
#[must_use]
pub struct Toolbox {
    tools: Vec<(Tool, Arc<Function>)>,
    max_rounds: usize,
}

/// The end of a conversation with tools.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolAnswer {
    /// What the model said at last.
    pub text: String,
    /// The whole conversation, with each call and its result.
    pub messages: Vec<Message>,
}

impl Toolbox {
    /// No tools, and a limit of 8 rounds.
    pub fn new() -> Self {
        Self { tools: Vec::new(), max_rounds: DEFAULT_ROUNDS }
    }

    /// Adds a function, whose one parameter is a struct of the tool's arguments.
    ///
    /// The model gets a string that it returns as it is, and anything else as JSON. It gets an
    /// error's message too, so that it can try again or explain.
    pub fn tool<A, R, E, F>(
        mut self,
        name: &str,
        description: &str,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        E: Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let mut parameters = schema_of::<A>();
        // It is the struct's name, which would only compete with the tool's.
        parameters.shift_remove("title");
        let erased = move |arguments: JsonObject| {
            let called = A::deserialize(arguments).map(&function);
            async move {
                let returned = called.map_err(|error| error.to_string())?.await;
                let returned = returned.map_err(|error| error.to_string())?;
                serde_json::to_value(returned).map_err(|error| error.to_string())
            }
            .boxed()
        };
        let tool = Tool::new(name).with_description(description).with_parameters(parameters);
        self.tools.push((tool, Arc::new(erased)));
        self
    }

    /// Sets how many of the model's turns may call tools. If it calls again after these, the loop
    /// fails with `tool_round_limit`, and does not make that call.
    pub fn max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    async fn call(&self, ToolCall { id, name, arguments, .. }: ToolCall) -> Message {
        let found = self.tools.iter().find(|(tool, _)| tool.name == name);
        let (_, function) = found.expect("the engine passes on only calls of the tools on offer");
        let content = match function(arguments).await {
            Ok(Value::String(text)) => text,
            Ok(json) => json.to_string(),
            Err(error) => format!("Error: {error}"),
        };
        Message::tool(id, content)
    }
}

impl Default for Toolbox {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.tools.iter().map(|(tool, _)| &tool.name)).finish()
    }
}

impl Engine {
    /// Answers a prompt, making the calls that the model asks for on the way, one after another.
    ///
    /// Each turn is a request of its own, and is routed anew under the same options.
    pub async fn run_tools(
        &self,
        prompt: impl Into<String>,
        toolbox: &Toolbox,
    ) -> Result<ToolAnswer, Error> {
        self.options().run_tools(prompt, toolbox).await
    }
}

impl Options {
    /// [`Engine::run_tools`], with these options.
    pub async fn run_tools(
        &self,
        prompt: impl Into<String>,
        toolbox: &Toolbox,
    ) -> Result<ToolAnswer, Error> {
        let opening = self.system.iter().map(Message::system).chain([Message::user(prompt)]);
        let tools = toolbox.tools.iter().map(|(tool, _)| tool.clone()).collect();
        let mut chat = ChatInput::new(NonEmptyVec::new(opening.collect())?).with_tools(tools);
        let mut rounds = 0..toolbox.max_rounds;
        loop {
            let result = self.engine.run(self.chat_request(chat.clone())?).await?;
            let TaskOutput::Chat(output) = result.output else {
                unreachable!("a chat request has a chat for its output");
            };
            let (text, calls) = (output.text.clone(), output.tool_calls.clone());
            chat.messages.push(output.into());
            let Some(calls) = calls else {
                return Ok(ToolAnswer { text, messages: chat.messages.into() });
            };
            if rounds.next().is_none() {
                let limit = toolbox.max_rounds;
                let message = format!("the model was still calling tools after {limit} rounds");
                return Err(Error::coded(ErrorCode::ToolRoundLimit, message));
            }
            for call in calls {
                chat.messages.push(toolbox.call(call).await);
            }
        }
    }
}
