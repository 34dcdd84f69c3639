//! `POST /v1/embeddings`.

use std::num::NonZeroU64;

use axum::response::Response;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use nearside_engine::contracts::{
    EmbedInput, EmbedRequest, Embedding, JsonObject, NonEmptyString, NonEmptyVec, Overflow,
    Purpose, TaskKind, TaskOutput,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::fields::{self, Ignored, TextOr, name_text, required};
use super::models;
use crate::context::Context;
use crate::error::ApiError;
use crate::reply::json;

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Request {
    model: Option<String>,
    input: Option<TextOr<Vec<Item>>>,
    encoding_format: Option<Encoding>,
    dimensions: Option<NonZeroU64>,
    /// Not OpenAI's, but that of Cohere, Voyage and NVIDIA.
    input_type: Option<InputType>,
    /// Nearside's addition.
    overflow: Option<Overflow>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string")]
enum Item {
    Text(String),
    Token(#[expect(dead_code, reason = "it is only refused")] u64),
    Tokens(#[expect(dead_code, reason = "it is only refused")] Vec<IgnoredAny>),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    Float,
    Base64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum InputType {
    #[serde(alias = "search_query")]
    Query,
    #[serde(alias = "search_document", alias = "passage")]
    Document,
}

#[derive(Serialize)]
struct Reply<'a> {
    object: &'static str,
    data: Vec<Datum>,
    model: &'a str,
    usage: Usage,
}

#[derive(Serialize)]
struct Datum {
    object: &'static str,
    index: u64,
    embedding: TextOr<Vec<f32>>,
}

#[derive(Serialize)]
struct Usage {
    prompt_tokens: u64,
    total_tokens: u64,
}

pub(super) async fn create(context: Context) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let ignored = Ignored::collect(request.rest, &[])?;
    let mut input = EmbedInput::new(texts(required(request.input, "input")?)?);
    (input.dimensions, input.overflow) = (request.dimensions, request.overflow);
    input.purpose = request.input_type.map(|kind| match kind {
        InputType::Query => Purpose::Query,
        InputType::Document => Purpose::Document,
    });
    let (engine, model) = (&context.shared.engine, required(request.model, "model")?);
    input.model =
        models::provider_of(engine, &model, TaskKind::Embed).and_then(|it| it.model.clone());
    let profile = if input.model.is_some() { None } else { models::profile(engine, &model)? };
    let mut task = EmbedRequest::new(input);
    (task.model_profile, task.constraints) = (profile, context.constraints.clone());

    let result = context.run(task).await.map_err(|error| name_text(error, "input"))?;
    let TaskOutput::Embeddings(output) = result.output else {
        unreachable!("embedding gives vectors")
    };
    let data = output.embeddings.chunk_by(|a, b| a.index == b.index).map(|passages| {
        let vector = merged(passages);
        let embedding = if request.encoding_format == Some(Encoding::Base64) {
            TextOr::Text(
                STANDARD.encode(Vec::from_iter(vector.into_iter().flat_map(f32::to_le_bytes))),
            )
        } else {
            TextOr::Other(vector)
        };
        Datum { object: "embedding", index: passages[0].index, embedding }
    });
    let tokens = result.usage.and_then(|usage| usage.input_tokens).unwrap_or(0);
    let usage = Usage { prompt_tokens: tokens, total_tokens: tokens };
    Ok(ignored.report(json(&Reply {
        object: "list",
        data: data.collect(),
        model: &output.model,
        usage,
    })))
}

fn texts(input: TextOr<Vec<Item>>) -> Result<NonEmptyVec<NonEmptyString>, ApiError> {
    let items = match input {
        TextOr::Text(text) => vec![Item::Text(text)],
        TextOr::Other(items) => items,
    };
    let texts = items.into_iter().enumerate().map(|(index, item)| match item {
        Item::Text(text) => NonEmptyString::new(text).map_err(|_| ApiError::invalid(&format!("input[{index}]"), "is empty")),
        // Nothing says whose tokens they are, and a wrong guess would embed another text.
        Item::Token(_) | Item::Tokens(_) => Err(ApiError::unsupported(
            "input",
            "has tokens, which mean nothing to another model; send text. For LangChain's `OpenAIEmbeddings`, \
             set `check_embedding_ctx_length=False`",
        )),
    });
    NonEmptyVec::new(texts.collect::<Result<_, _>>()?)
        .map_err(|_| ApiError::invalid("input", "is empty"))
}

/// This API has one vector for each text. For one that was split, it is the mean of its passages' by
/// their lengths, scaled to a length of 1.
fn merged(passages: &[Embedding]) -> Vec<f32> {
    if let [only] = passages {
        return only.to_f32();
    }
    let mut sums = vec![0.0; passages[0].vector.len()];
    for Embedding { vector, span, .. } in passages {
        let weight = span.as_ref().map_or(1, |span| span.end - span.start) as f64;
        sums.iter_mut().zip(vector).for_each(|(sum, number)| *sum += weight * number.get());
    }
    let length = sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
    sums.into_iter().map(|sum| (sum / length) as f32).collect()
}
