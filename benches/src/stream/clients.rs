//! Each library's way to stream an answer from an OpenAI-compatible server, with its defaults.

use anyhow::{Result, ensure};
use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{
    ChatCompletionRequestUserMessage, CreateChatCompletionRequestArgs,
};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use genai::adapter::AdapterKind;
use genai::chat::{ChatRequest, ChatStreamEvent};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use nearside::Engine;
use nearside::host::{Credentials, HostError, Secret};
use nearside::openai::OpenAi;

use crate::upstream::{MODEL, Reply};

pub(crate) const PROMPT: &str = "What is the capital of France?";
const KEY: &str = "not-a-real-key";

pub(crate) trait Client: Clone + Send + Sync + 'static {
    fn connect(base_url: &str) -> Result<Self>;

    /// Streams one answer, and joins its pieces.
    fn answer(&self) -> impl Future<Output = Result<String>> + Send;
}

/// Has each of `at_once` tasks ask `each` times in a row, and checks every answer.
pub(crate) async fn load(
    client: &impl Client,
    reply: Reply,
    at_once: usize,
    each: usize,
) -> Result<()> {
    let tasks = (0..at_once).map(|_| {
        let (client, expected) = (client.clone(), reply.text());
        tokio::spawn(async move {
            for _ in 0..each {
                let answer = client.answer().await?;
                ensure!(Some(&answer) == expected.as_ref(), "a wrong answer came: {answer:?}");
            }
            Ok(())
        })
    });
    try_join_all(tasks.map(|task| async { task.await? })).await?;
    Ok(())
}

struct Key;

#[async_trait]
impl Credentials for Key {
    async fn secret(&self, _: Option<&str>, _: &str) -> Result<Option<Secret>, HostError> {
        Ok(Some(Secret::new(KEY)))
    }
}

impl Client for Engine {
    fn connect(base_url: &str) -> Result<Self> {
        let provider = OpenAi::builder("server", base_url, MODEL).build()?;
        Ok(Self::builder().provider(provider).credentials(Key).build()?)
    }

    async fn answer(&self) -> Result<String> {
        let (mut stream, mut text) = (self.stream_text(PROMPT).await?, String::new());
        while let Some(piece) = stream.next().await {
            text += &piece?;
        }
        Ok(text)
    }
}

pub(super) type AsyncOpenAi = std::sync::Arc<async_openai::Client<OpenAIConfig>>;

impl Client for AsyncOpenAi {
    fn connect(base_url: &str) -> Result<Self> {
        let config = OpenAIConfig::new().with_api_base(base_url).with_api_key(KEY);
        Ok(async_openai::Client::with_config(config).into())
    }

    async fn answer(&self) -> Result<String> {
        let request = CreateChatCompletionRequestArgs::default()
            .model(MODEL)
            .messages([ChatCompletionRequestUserMessage::from(PROMPT).into()])
            .build()?;
        let (mut stream, mut text) = (self.chat().create_stream(request).await?, String::new());
        while let Some(chunk) = stream.next().await {
            text.extend(chunk?.choices.into_iter().filter_map(|choice| choice.delta.content));
        }
        Ok(text)
    }
}

#[derive(Clone)]
pub(super) struct GenAi {
    client: genai::Client,
    target: ServiceTarget,
}

impl Client for GenAi {
    fn connect(base_url: &str) -> Result<Self> {
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(format!("{base_url}/")),
            auth: AuthData::from_single(KEY),
            model: ModelIden::new(AdapterKind::OpenAI, MODEL),
        };
        Ok(Self { client: genai::Client::builder().build()?, target })
    }

    async fn answer(&self) -> Result<String> {
        let request = ChatRequest::from_user(PROMPT);
        let mut reply = self.client.exec_chat_stream(self.target.clone(), request, None).await?;
        let mut text = String::new();
        while let Some(event) = reply.stream.next().await {
            if let ChatStreamEvent::Chunk(chunk) = event? {
                text += &chunk.content;
            }
        }
        Ok(text)
    }
}
