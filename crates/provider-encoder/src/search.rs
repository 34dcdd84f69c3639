//! Embedding and reranking, which both take passages through an encoder, a batch at a time.

use std::path::Path;
use std::sync::Arc;

use nearside_engine::contracts::{EmbedRequest, Purpose, RerankRequest, Usage};
use nearside_engine::provider::{Attempt, Completion, ProviderError, TaskType, TypedAttempt};
use nearside_engine::tasks::{Passage, Passages};
use nearside_transformer::encoder::{CrossEncoder, Embedder, Sequence};
use nearside_transformer::files::{
    CONFIG, MODULES, POOLING, PROMPTS, SENTENCE_CONFIG, TOKENIZER, TOKENIZER_CONFIG,
};
use nearside_transformer::{Error, IsCancelled, threads};

use crate::error::of_model;
use crate::runtime::{Load, Runtime, WEIGHTS};
use crate::task::{BuiltIn, Task};

/// A batch has about this many tokens for each thread. Other requests get their turn between two.
const BATCH_TOKENS: usize = 4096;

/// The task of a [`LocalEmbed`](crate::LocalEmbed).
#[derive(Debug, Clone, Default)]
pub struct Embed {
    pub(crate) query_prompt: Option<String>,
    pub(crate) document_prompt: Option<String>,
}

/// The task of a [`LocalRerank`](crate::LocalRerank).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Rerank;

impl Task for Embed {
    const ID: &str = "local-embed";
    const BUILT_IN: BuiltIn = BuiltIn {
        repository: "ibm-granite/granite-embedding-97m-multilingual-r2",
        commit: "d0638e6c9b1f30388df3fd3187951b547c422883",
        files: &[
            (CONFIG, 1216, "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc"),
            (MODULES, 349, "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"),
            (POOLING, 313, "8bc5c9a40814fcf48d2fbe7cfeff4bee6736c3c2a823ba0ce098985c59d12ab7"),
            (PROMPTS, 283, "93a59cbc7d82a47a7148719d9b21c0f2f111121e495b3918143184f4cd0ea25e"),
            (
                SENTENCE_CONFIG,
                60,
                "967ef958285e4a7a37d8ff1832473d967edd913b4e48572f31c3d3ea361d5327",
            ),
            (
                TOKENIZER,
                25_301_672,
                "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
            ),
            (
                WEIGHTS,
                194_889_568,
                "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
            ),
        ],
    };
    const SETTINGS: &[&str] = &[MODULES, POOLING, PROMPTS, SENTENCE_CONFIG, TOKENIZER_CONFIG];
    const CHECK: fn(&Path) -> Result<(), Error> = Embedder::check;
    const LOAD: Load<Embedder> = Embedder::load;

    type Request = EmbedRequest;
    type Loaded = Embedder;

    async fn execute(
        &self,
        runtime: &Runtime<Embedder>,
        attempt: &Attempt,
    ) -> Result<Completion, ProviderError> {
        let attempt = attempt.typed::<EmbedRequest>()?;
        let (purpose, Self { query_prompt, document_prompt }) =
            (attempt.request().embed.purpose, self.clone());
        let read = move |model: &Embedder, text: &str| {
            let prompt = match purpose {
                Some(Purpose::Query) => query_prompt.as_ref().unwrap_or(&model.prompts().query),
                Some(Purpose::Document) => {
                    document_prompt.as_ref().unwrap_or(&model.prompts().document)
                }
                Some(_) | None => &model.prompts().default,
            };
            model.reader().single(prompt, text)
        };
        let steps = Steps {
            read,
            window: |model: &Embedder| model.reader().window(),
            compute: Embedder::embed,
        };
        steps.run(runtime, attempt.passages(), &attempt).await
    }
}

impl Task for Rerank {
    const ID: &str = "local-rerank";
    const BUILT_IN: BuiltIn = BuiltIn {
        repository: "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        commit: "1427fd652930e4ba29e8149678df786c240d8825",
        files: &[
            (CONFIG, 891, "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77"),
            (
                TOKENIZER,
                17_082_660,
                "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
            ),
            (
                WEIGHTS,
                470_592_698,
                "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
            ),
        ],
    };
    const SETTINGS: &[&str] = &[SENTENCE_CONFIG, TOKENIZER_CONFIG];
    const CHECK: fn(&Path) -> Result<(), Error> = CrossEncoder::check;
    const LOAD: Load<CrossEncoder> = CrossEncoder::load;

    type Request = RerankRequest;
    type Loaded = CrossEncoder;

    async fn execute(
        &self,
        runtime: &Runtime<CrossEncoder>,
        attempt: &Attempt,
    ) -> Result<Completion, ProviderError> {
        let attempt = attempt.typed::<RerankRequest>()?;
        let query = attempt.request().rerank.query.clone();
        let steps = Steps {
            read: move |model: &CrossEncoder, text: &str| model.reader().pair(&query, text),
            window: |model: &CrossEncoder| model.reader().window(),
            compute: |model: &CrossEncoder, pairs, is_cancelled| {
                let logits = model.score(pairs, is_cancelled)?.into_iter();
                Ok(logits.map(|logit| (1.0 + (-f64::from(logit)).exp()).recip()).collect())
            },
        };
        steps.run(runtime, attempt.passages(), &attempt).await
    }
}

type Compute<M, T> = fn(&M, &[Sequence], IsCancelled<'_>) -> Result<Vec<T>, Error>;

/// How a model `M` makes a `T` of each passage.
struct Steps<M, T, F> {
    /// A text's sequence, or how many of its characters fit.
    read: F,
    window: fn(&M) -> usize,
    compute: Compute<M, T>,
}

impl<M, T, F> Steps<M, T, F>
where
    M: Send + Sync + 'static,
    T: Send + 'static,
    F: Fn(&M, &str) -> Result<Result<Sequence, usize>, Error> + Send + Sync + 'static,
{
    async fn run<R: TaskType<Piece = (Passage, T)>>(
        self,
        runtime: &Runtime<M>,
        mut passages: Passages,
        attempt: &TypedAttempt<'_, R>,
    ) -> Result<Completion, ProviderError> {
        let (steps, mut batches) = (Arc::new(self), Vec::new());
        // All texts are read before any is computed, so one that is too long is refused at once.
        while !passages.is_empty() {
            let steps = Arc::clone(&steps);
            let read = move |model: &M, _: IsCancelled<'_>| {
                Ok((steps.batch(model, &mut passages)?, passages))
            };
            let (batch, rest) = runtime.step(read).await?;
            batches.push(batch);
            passages = rest;
        }
        let tokens: usize = batches.iter().flat_map(|batch| &batch.1).map(Sequence::tokens).sum();
        for (passages, sequences) in batches {
            let compute = steps.compute;
            let results = runtime.step(move |model, is_cancelled| {
                compute(model, &sequences, is_cancelled).map_err(of_model)
            });
            for piece in passages.into_iter().zip(results.await?) {
                attempt.send(piece).await;
            }
        }
        let usage = Usage::new().with_input_tokens(tokens as u64).with_total_tokens(tokens as u64);
        Ok(Completion::default().with_usage(usage))
    }

    fn batch(
        &self,
        model: &M,
        passages: &mut Passages,
    ) -> Result<(Vec<Passage>, Vec<Sequence>), ProviderError> {
        let (mut batch, mut room) = ((Vec::new(), Vec::new()), BATCH_TOKENS * threads());
        while room > 0
            && let Some(passage) = passages.take()?
        {
            match (self.read)(model, passages.text(&passage)).map_err(of_model)? {
                Ok(sequence) => {
                    room = room.saturating_sub(sequence.tokens());
                    batch.extend([(passage, sequence)]);
                }
                Err(chars) => {
                    let limit = format!("the model's window of {} tokens", (self.window)(model));
                    passages.shorten(passage, chars, &limit)?;
                }
            }
        }
        Ok(batch)
    }
}
