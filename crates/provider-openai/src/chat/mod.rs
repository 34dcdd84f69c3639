//! Text, JSON and tool calls, through streamed Chat Completions.

mod answer;
mod calls;
mod chunk;
mod dialect;
mod events;
mod finish;
mod history;
mod logprobs;
mod ollama;
mod reader;
mod request;
mod text;
mod tools;

use std::num::NonZeroU64;

use nearside_contracts::{ReasoningEffort, WarningCode};
use nearside_engine::provider::{Attempt, Completion, ProviderError};

use self::answer::{Answer, Finished};
use self::dialect::{Dialect, KnownDialect, Quirk};
use self::reader::{Interruption, Reader};
use self::request::ChatRequest;
use self::text::{CLOSE, Output, Start, Text};
use self::tools::Scope;
use crate::http::{Endpoint, Session};

#[derive(Debug)]
pub(crate) struct Chat {
    starts_in_reasoning: bool,
    dialect: KnownDialect,
}

impl Chat {
    /// `service` is the server's name in OpenTelemetry, if it has one.
    pub(crate) fn new(starts_in_reasoning: bool, service: Option<&str>) -> Self {
        Self { starts_in_reasoning, dialect: KnownDialect::new(Dialect::of_service(service)) }
    }

    pub(crate) async fn answer(
        &self,
        session: &Session<'_>,
        attempt: &Attempt,
    ) -> Result<Completion, ProviderError> {
        let dialect = self.dialect.get();
        let mut exchange = Exchange { chat: self, session, attempt, dialect, warned: Vec::new() };
        let input = attempt.chat().expect("the task is a chat");
        let may_do_either = input.response_format.is_some()
            && input.callable_tools().next().is_some()
            && !input.requires_call();
        let mut finished = if may_do_either {
            exchange.call_or_answer().await?
        } else {
            exchange.ask(Scope::Answer, None).await?
        };
        std::mem::take(&mut finished.output).send(attempt).await;
        Ok(finished.into_completion())
    }
}

/// The requests of one attempt.
struct Exchange<'a> {
    chat: &'a Chat,
    session: &'a Session<'a>,
    attempt: &'a Attempt,
    dialect: Dialect,
    warned: Vec<&'static str>,
}

impl<'a> Exchange<'a> {
    /// For a chat with both tools and a response format.
    ///
    /// Many servers hold the model to the format from its first token, so that it can never call a
    /// tool. There, an answer counts only once the model has declined the tools without the format.
    async fn call_or_answer(&mut self) -> Result<Finished, ProviderError> {
        let is_apart = |dialect: Dialect| dialect.has(Quirk::ToolsApartFromFormat);
        if self.dialect.has(Quirk::ToolsWithFormat) && !is_apart(self.dialect) {
            return self.ask(Scope::Answer, None).await;
        }
        let first = self.ask(Scope::Either, Some(Output::default())).await?;
        match (is_apart(self.dialect), first.has_calls) {
            (true, true) => Ok(first),
            (true, false) => Ok(self.ask(Scope::Answer, None).await?.plus_usage(first)),
            (false, true) => {
                self.chat.dialect.learn(Dialect::of(&[Quirk::ToolsWithFormat]));
                Ok(first)
            }
            (false, false) => {
                let second = self.ask(Scope::Call, Some(Output::default())).await?;
                if !second.has_calls {
                    return Ok(first.plus_usage(second));
                }
                self.chat.dialect.learn(Dialect::of(&[Quirk::ToolsApartFromFormat]));
                Ok(second.plus_usage(first))
            }
        }
    }

    /// Gets one reply, adapting the request for as long as the server's rejections show how. With
    /// `held`, the output is collected there, and not passed on.
    async fn ask(&mut self, scope: Scope, held: Option<Output>) -> Result<Finished, ProviderError> {
        loop {
            match self.ask_once(scope, held.clone()).await {
                Ok(finished) => {
                    self.chat.dialect.forget(Quirk::OpensThinking);
                    self.dialect = self.dialect.without(Quirk::OpensThinking).with(finished.quirks);
                    self.chat.dialect.learn(self.dialect);
                    return Ok(finished);
                }
                Err(Interruption::Ollama) => {
                    let ollama = Dialect::of(&[Quirk::Ollama, Quirk::ToolsApartFromFormat]);
                    self.dialect = self.dialect.with(ollama);
                    self.chat.dialect.learn(ollama);
                }
                Err(Interruption::Rejected(rejection)) => {
                    let body = &self.session.server.options.body;
                    let encoded = |dialect| body.encode(&self.request(scope, dialect)).ok();
                    let mut others = self.dialect.after(&rejection).peekable();
                    let sent = others.peek().and_then(|_| encoded(self.dialect));
                    let adapted = others.find(|dialect| encoded(*dialect) != sent);
                    self.dialect = adapted.ok_or_else(|| rejection.into_error(self.session))?;
                }
                Err(Interruption::Failed(error)) => return Err(error),
            }
        }
    }

    async fn ask_once(
        &mut self,
        scope: Scope,
        held: Option<Output>,
    ) -> Result<Finished, Interruption> {
        let (session, attempt) = (self.session, self.attempt);
        let (server, is_ollama) = (session.server, self.dialect.has(Quirk::Ollama));
        let mut request = self.request(scope, self.dialect);
        // Ollama's cloud refuses a prompt that is too long, and would charge for a trial.
        let may_cut = is_ollama && !server.is_ollama_cloud();
        let room = if may_cut { ollama::room(session, &request).await? } else { None };
        if let Some(room) = room {
            let limit = request.max_tokens.or(server.options.body.token_limit());
            request.max_tokens = Some(limit.map_or(room, |limit: NonZeroU64| limit.min(room)));
        }

        let reply = session.post(Endpoint::Chat, &request).await?;
        let status = reply.status();
        if !status.is_success() {
            return Err(Interruption::Rejected(Box::new(reply.read_error().await)));
        }
        self.warn_of_options(&request);
        let stop = attempt.generation().filter(|_| server.options.body.omits("stop"));
        let stop = stop.and_then(|options| options.stop.clone()).unwrap_or_default();
        let offers_tools = !request.extras.tools.is_empty();
        let text = Text::new(self.start(&request), stop);
        let alternatives = attempt.chat().and_then(|chat| Some(chat.logprobs?.get() as usize));
        let answer = Answer::new(offers_tools, text, alternatives);
        let reader =
            Reader { session, attempt, status, answer, held, watches_for_ollama: !is_ollama };
        let finished = reader.read(reply).await?;
        if may_cut && room.is_none() {
            ollama::check_usage(session, &request, finished.usage.as_ref())?;
        }
        Ok(finished)
    }

    fn request(&self, scope: Scope, dialect: Dialect) -> ChatRequest<'a> {
        ChatRequest::new(self.session.server, self.attempt, scope, dialect)
    }

    /// What is known of whether the reply will begin in reasoning that has no opening tag.
    fn start(&self, request: &ChatRequest<'_>) -> Start {
        let is_switched_off = request.reasoning_effort == Some(ReasoningEffort::None);
        if self.chat.starts_in_reasoning && !is_switched_off {
            Start::Reasoning
        } else if self.attempt.turns().any(|turn| turn.content.contains(CLOSE)) {
            // The answer may well quote it.
            Start::Answer
        } else if self.chat.starts_in_reasoning || self.dialect.has(Quirk::OpensThinking) {
            Start::LikelyReasoning
        } else {
            Start::Unknown
        }
    }

    /// Tells the caller of each option that had to give way.
    fn warn_of_options(&mut self, request: &ChatRequest<'_>) {
        let asked = self.attempt.generation().and_then(|options| options.reasoning_effort);
        let effort = match (asked, request.reasoning_effort) {
            (Some(_), None) => Some("refuses this `reasoningEffort`, so its own default applies"),
            (Some(asked), Some(sent)) if asked != sent => {
                Some("takes tools only without reasoning, so `reasoningEffort` is `none`")
            }
            _ => None,
        };
        let penalties = self.dialect.has(Quirk::NoPenalties);
        let penalties = penalties.then_some("refuses the penalties, so none applies");
        for cause in effort.into_iter().chain(penalties) {
            if !self.warned.contains(&cause) {
                self.warned.push(cause);
                let message = format!("the server of `{}` {cause}", self.session.server.model);
                self.attempt.warn(WarningCode::OptionNotApplied, message);
            }
        }
    }
}
