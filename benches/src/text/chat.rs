//! Chats, their timed answers, and Nearside's side of the text benchmarks.
#![cfg_attr(
    not(feature = "llama-cpp"),
    allow(dead_code, reason = "only the bare loop needs it all")
)]

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use nearside::Engine;
use nearside::contracts::{
    ChatMessage, ChatRole, GenerationOptions, NonEmptyString, NonEmptyVec, StreamTerminalOutcome,
    TaskRequest, Temperature, TextRequest,
};
use nearside::local_text::{Backend, LocalText, Model};
use tokio::runtime::Runtime;

use crate::models::Models;

#[derive(Clone)]
pub(super) struct Chat(Vec<(ChatRole, String)>);

impl Chat {
    pub(super) fn new(system: &str) -> Self {
        Self(vec![(ChatRole::System, system.to_owned())])
    }

    pub(super) fn then(mut self, role: ChatRole, content: &str) -> Self {
        self.0.push((role, content.to_owned()));
        self
    }

    /// As SmolLM2's template writes it.
    pub(super) fn spelled_out(&self) -> String {
        let turns =
            self.0.iter().map(|(role, text)| format!("<|im_start|>{role}\n{text}<|im_end|>\n"));
        turns.collect::<String>() + "<|im_start|>assistant\n"
    }

    fn request(&self, max_tokens: usize) -> Result<TextRequest> {
        let message =
            |(role, text): &(_, String)| Ok(ChatMessage::new(*role, NonEmptyString::new(text)?));
        let messages = NonEmptyVec::new(self.0.iter().map(message).collect::<Result<_>>()?)?;
        Ok(TextRequest::from_messages(messages).with_generation(greedy(max_tokens)?))
    }
}

pub(super) fn greedy(max_tokens: usize) -> Result<GenerationOptions> {
    Ok(GenerationOptions::new()
        .with_temperature(Temperature::new(0.0)?)
        .with_max_output_tokens((max_tokens as u64).try_into()?))
}

#[derive(Debug)]
pub(super) struct Answer {
    pub(super) text: String,
    pub(super) prompt_tokens: usize,
    pub(super) answer_tokens: usize,
    /// Seconds from the call.
    pub(super) first_token: f64,
    last_token: f64,
}

impl Answer {
    pub(super) fn prompt_rate(&self) -> f64 {
        self.prompt_tokens as f64 / self.first_token
    }

    pub(super) fn decode_rate(&self) -> f64 {
        (self.answer_tokens - 1) as f64 / (self.last_token - self.first_token)
    }

    pub(super) fn says_the_same(&self, other: &Self) -> bool {
        (&self.text, self.prompt_tokens, self.answer_tokens)
            == (&other.text, other.prompt_tokens, other.answer_tokens)
    }
}

/// Times an answer as it arrives.
pub(super) struct Stopwatch {
    started: Instant,
    first_token: Option<f64>,
    text: String,
}

impl Stopwatch {
    pub(super) fn start() -> Self {
        Self { started: Instant::now(), first_token: None, text: String::new() }
    }

    pub(super) fn push(&mut self, piece: &str) {
        self.first_token.get_or_insert_with(|| self.started.elapsed().as_secs_f64());
        self.text += piece;
    }

    pub(super) fn stop(self, prompt_tokens: usize, answer_tokens: usize) -> Result<Answer> {
        let last_token = self.started.elapsed().as_secs_f64();
        let first_token = self.first_token.context("the answer is empty")?;
        Ok(Answer { text: self.text, prompt_tokens, answer_tokens, first_token, last_token })
    }
}

/// An engine with one model, downloaded and loaded.
pub(super) struct Local<'a> {
    runtime: &'a Runtime,
    engine: Engine,
    pub(super) name: String,
    pub(super) gguf: PathBuf,
}

impl<'a> Local<'a> {
    pub(super) fn load(runtime: &'a Runtime, model: Model, backend: Backend) -> Result<Self> {
        let name = model.to_string().rsplit('/').take(1).collect::<String>();
        let models = Models::new(&name);
        let provider =
            LocalText::builder("local").model(model).backend(backend).prefix_cache_bytes(0);
        let provider = provider.store(models.store()).auto_download(true).build();
        let gguf = runtime.block_on(provider.gguf_path())?;
        let engine = Engine::builder().provider(provider).build()?;
        let local = Self { runtime, engine, name, gguf };
        local.forget()?;
        Ok(local)
    }

    /// Has the model read another chat, which shares only the three tokens that open every chat.
    pub(super) fn forget(&self) -> Result<()> {
        self.answer(&Chat::new("Be brief.").then(ChatRole::User, "Hello."), 1).map(drop)
    }

    pub(super) fn answer(&self, chat: &Chat, max_tokens: usize) -> Result<Answer> {
        self.time(chat.request(max_tokens)?.into())
    }

    pub(super) fn time(&self, request: TaskRequest) -> Result<Answer> {
        self.runtime.block_on(async {
            let mut stopwatch = Stopwatch::start();
            let mut events = self.engine.stream(request).await?;
            while let Some(event) = events.next().await {
                event.delta().inspect(|delta| stopwatch.push(delta));
                match event.outcome() {
                    Some(StreamTerminalOutcome::Completed(outcome)) => {
                        let usage = outcome.usage.as_ref();
                        let counts = usage.and_then(|it| it.input_tokens.zip(it.output_tokens));
                        let (prompt, answer) = counts.context("no tokens were counted")?;
                        return stopwatch.stop(prompt as usize, answer as usize);
                    }
                    Some(outcome) => bail!("the run did not complete: {outcome:?}"),
                    None => {}
                }
            }
            bail!("the stream had no terminal event")
        })
    }
}
