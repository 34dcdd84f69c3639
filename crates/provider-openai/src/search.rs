//! Embeddings and reranking, through `/embeddings` and `/rerank`.
//!
//! Only the server knows its model's window. So where it finds a batch too long, the batch is halved
//! until the text at fault stands alone, and that is then refused or cut as the request says.

use nearside_contracts::{EmbedRequest, JsonObject, ProviderType, RerankRequest, Usage};
use nearside_engine::provider::{Attempt, Completion, ProviderError, TaskType, TypedAttempt};
use nearside_engine::tasks::{Passage, Passages};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::http::{Endpoint, ErrorReply, Session};

/// The most in one request: Cohere takes the fewest texts, and OpenAI limits their tokens together.
const BATCH_TEXTS: usize = 96;
const BATCH_BYTES: usize = 200_000;
const WINDOW: &str = "the window of the server's model";

#[derive(Debug, Default)]
pub(crate) struct Embedder {
    is_ollama: OnceCell<bool>,
}

#[derive(Serialize)]
struct Question<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a [&'a str]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncate: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    documents: Option<&'a [&'a str]>,
}

/// A result for each text of a batch.
#[derive(Deserialize)]
struct Answer<T> {
    #[serde(alias = "results")]
    data: Vec<Item<T>>,
    model: Option<String>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct Item<T> {
    /// Gemini leaves out an index of 0.
    index: Option<usize>,
    #[serde(alias = "embedding", alias = "relevance_score")]
    value: T,
}

#[derive(Deserialize)]
struct Tokens {
    total_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct OllamaAnswer {
    embeddings: Vec<Vec<f32>>,
    prompt_eval_count: Option<u64>,
}

type Answered<T> = Result<Result<Answer<T>, ErrorReply>, ProviderError>;

impl Embedder {
    pub(crate) async fn embed(
        &self,
        session: &Session<'_>,
        attempt: &Attempt,
    ) -> Result<Completion, ProviderError> {
        let attempt = attempt.typed::<EmbedRequest>()?;
        let is_ollama = *self.is_ollama.get_or_try_init(|| is_ollama(session)).await?;
        let mut batches = Batches::new(attempt.passages());
        while let Some(texts) = batches.next()? {
            let question = Question { input: Some(&texts), ..Question::new(session) };
            let answer = if is_ollama {
                ask_ollama(session, question).await?
            } else {
                session.post(Endpoint::Embeddings, &question).await?.json().await?
            };
            batches.settle(answer, session, &attempt).await?;
        }
        Ok(batches.completion())
    }
}

/// Ollama cuts a long text without a word, unless it is told not to, which only its own API can.
async fn ask_ollama(session: &Session<'_>, question: Question<'_>) -> Answered<Vec<f32>> {
    let question = Question { truncate: Some(false), ..question };
    let answer =
        session.post(Endpoint::OllamaEmbed, &question).await?.json::<OllamaAnswer>().await?;
    Ok(answer.map(|answer| Answer {
        data: answer.embeddings.into_iter().map(|value| Item { index: None, value }).collect(),
        model: None,
        usage: Some(Tokens { total_tokens: answer.prompt_eval_count }),
    }))
}

async fn is_ollama(session: &Session<'_>) -> Result<bool, ProviderError> {
    #[derive(Deserialize)]
    struct Shown {
        model_info: Option<JsonObject>,
        /// Another Nearside speaks Ollama's API too, but cuts nothing in silence.
        nearside: Option<String>,
    }
    if session.server.placement == ProviderType::Cloud
        && !session.server.base_url.has_ollamas_port()
    {
        return Ok(false);
    }
    let reply = session.post(Endpoint::OllamaShow, &Question::new(session)).await?;
    match reply.json::<Shown>().await? {
        Ok(shown) => Ok(shown.model_info.is_some() && shown.nearside.is_none()),
        // Such a server may yet turn out to be Ollama, so this is no answer to keep.
        Err(reply) if reply.is_temporary() => Err(reply.into_error(session)),
        Err(_) => Ok(false),
    }
}

pub(crate) async fn rerank(
    session: &Session<'_>,
    attempt: &Attempt,
) -> Result<Completion, ProviderError> {
    let attempt = attempt.typed::<RerankRequest>()?;
    let query = Some(attempt.request().rerank.query.as_str());
    let mut batches = Batches::new(attempt.passages());
    while let Some(texts) = batches.next()? {
        let question = Question { query, documents: Some(&texts), ..Question::new(session) };
        let answer = session.post(Endpoint::Rerank, &question).await?.json().await?;
        batches.settle(answer, session, &attempt).await?;
    }
    Ok(batches.completion())
}

impl<'a> Question<'a> {
    fn new(session: &'a Session<'_>) -> Self {
        Self {
            model: &session.server.model,
            input: None,
            truncate: None,
            query: None,
            documents: None,
        }
    }
}

struct Batches {
    passages: Passages,
    /// Those that the server is being asked about.
    current: Vec<Passage>,
    size: usize,
    /// The characters of the shortest text that the server has found too long.
    refused_chars: usize,
    tokens: Option<u64>,
    model: Option<String>,
}

impl Batches {
    fn new(passages: Passages) -> Self {
        Self {
            passages,
            current: Vec::new(),
            size: BATCH_TEXTS,
            refused_chars: usize::MAX,
            tokens: Some(0),
            model: None,
        }
    }

    fn next(&mut self) -> Result<Option<Vec<&str>>, ProviderError> {
        let mut bytes = 0;
        while self.current.len() < self.size
            && bytes < BATCH_BYTES
            && let Some(passage) = self.passages.take()?
        {
            let text = self.passages.text(&passage);
            if text.len() >= self.refused_chars
                && text.chars().nth(self.refused_chars - 1).is_some()
            {
                self.passages.shorten(passage, self.refused_chars * 3 / 4, WINDOW)?;
            } else {
                bytes += text.len();
                self.current.push(passage);
            }
        }
        Ok((!self.current.is_empty())
            .then(|| self.current.iter().map(|it| self.passages.text(it)).collect()))
    }

    async fn settle<T, R: TaskType<Piece = (Passage, T)>>(
        &mut self,
        answer: Result<Answer<T>, ErrorReply>,
        session: &Session<'_>,
        attempt: &TypedAttempt<'_, R>,
    ) -> Result<(), ProviderError> {
        let asked = std::mem::take(&mut self.current);
        let Answer { data, model, usage } = match answer {
            Ok(answer) => answer,
            Err(reply) if reply.is_too_long() => {
                if let [only] = &asked[..] {
                    self.refused_chars = self.passages.text(only).chars().count();
                }
                if self.refused_chars == 0 {
                    return Err(reply.into_error(session));
                }
                self.size = asked.len().div_ceil(2);
                self.passages.put_back(asked);
                return Ok(());
            }
            Err(reply) => return Err(reply.into_error(session)),
        };
        let mut items = Vec::from_iter(
            data.into_iter().enumerate().map(|(at, it)| (it.index.unwrap_or(at), it.value)),
        );
        items.sort_by_key(|item| item.0);
        if !items.iter().map(|item| item.0).eq(0..asked.len()) {
            return Err(ProviderError::output_mismatch(
                "the server did not answer once for each text",
            ));
        } else if self.model.is_some() && model.is_some() && self.model != model {
            return Err(ProviderError::output_mismatch(
                "the server changed its model within the request",
            ));
        }
        self.model = model.or(self.model.take());
        self.tokens =
            self.tokens.zip(usage.and_then(|it| it.total_tokens)).map(|(a, b)| a.saturating_add(b));
        self.size = BATCH_TEXTS.min(2 * self.size);
        for (passage, (_, value)) in asked.into_iter().zip(items) {
            attempt.send((passage, value)).await;
        }
        Ok(())
    }

    fn completion(self) -> Completion {
        let usage = self
            .tokens
            .map(|tokens| Usage::new().with_input_tokens(tokens).with_total_tokens(tokens));
        let completion = usage.into_iter().fold(Completion::default(), Completion::with_usage);
        self.model.into_iter().fold(completion, Completion::with_model)
    }
}
