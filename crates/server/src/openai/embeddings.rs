//! `POST /v1/embeddings`.

use std::num::NonZeroU64;

use axum::response::Response;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use nearside_engine::contracts::{JsonObject, Overflow, Purpose};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::embedding::{self, Vectors};
use crate::foreign::fields::{self, Ignored, TextOr, required};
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
    index: usize,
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
    let mut input = embedding::input(texts(required(request.input, "input")?)?)?;
    (input.dimensions, input.overflow) = (request.dimensions, request.overflow);
    input.purpose = request.input_type.map(|kind| match kind {
        InputType::Query => Purpose::Query,
        InputType::Document => Purpose::Document,
    });
    let Vectors { vectors, model, tokens } =
        embedding::embed(&context, &required(request.model, "model")?, input).await?;
    let data = vectors.into_iter().enumerate().map(|(index, vector)| {
        let embedding = if request.encoding_format == Some(Encoding::Base64) {
            TextOr::Text(
                STANDARD.encode(Vec::from_iter(vector.into_iter().flat_map(f32::to_le_bytes))),
            )
        } else {
            TextOr::Other(vector)
        };
        Datum { object: "embedding", index, embedding }
    });
    let usage = Usage { prompt_tokens: tokens, total_tokens: tokens };
    Ok(ignored.report(json(&Reply { object: "list", data: data.collect(), model: &model, usage })))
}

fn texts(input: TextOr<Vec<Item>>) -> Result<Vec<String>, ApiError> {
    let items = match input {
        TextOr::Text(text) => vec![Item::Text(text)],
        TextOr::Other(items) => items,
    };
    let texts = items.into_iter().map(|item| match item {
        Item::Text(text) => Ok(text),
        // Nothing says whose tokens they are, and a wrong guess would embed another text.
        Item::Token(_) | Item::Tokens(_) => Err(ApiError::unsupported(
            "input",
            "has tokens, which mean nothing to another model; send text. For LangChain's `OpenAIEmbeddings`, \
             set `check_embedding_ctx_length=False`",
        )),
    });
    texts.collect()
}
