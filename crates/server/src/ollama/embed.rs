//! `POST /api/embed`, and the earlier `POST /api/embeddings`.

use std::num::NonZeroU64;

use axum::response::Response;
use nearside_engine::contracts::{JsonObject, Overflow};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::reply::nanoseconds;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::embedding::{self, Vectors};
use crate::foreign::fields::{self, Ignored, TextOr, required};
use crate::reply::json;

pub(super) async fn several(context: Context) -> Result<Response, ApiError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Request {
        model: Option<String>,
        input: Option<TextOr<Vec<String>>>,
        /// Ollama cuts a long text unless it is told not to. Here it has to be asked for.
        truncate: Option<bool>,
        dimensions: Option<NonZeroU64>,
        #[serde(flatten)]
        rest: JsonObject,
    }
    #[derive(Serialize)]
    struct Reply<'a> {
        model: &'a str,
        embeddings: Vec<Vec<f32>>,
        total_duration: u64,
        prompt_eval_count: u64,
    }
    let (started, request) = (Instant::now(), fields::parse::<Request>(&context.body)?);
    let ignored = Ignored::collect(request.rest, &[])?;
    let mut input = embedding::input(match required(request.input, "input")? {
        TextOr::Text(text) => vec![text],
        TextOr::Other(texts) => texts,
    })?;
    input.dimensions = request.dimensions;
    input.overflow = (request.truncate == Some(true)).then_some(Overflow::Truncate);
    let Vectors { vectors: embeddings, model, tokens: prompt_eval_count } =
        embedding::embed(&context, &required(request.model, "model")?, input).await?;
    let total_duration = nanoseconds(started.elapsed());
    Ok(ignored.report(json(&Reply {
        model: &model,
        embeddings,
        total_duration,
        prompt_eval_count,
    })))
}

pub(super) async fn one(context: Context) -> Result<Response, ApiError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Request {
        model: Option<String>,
        prompt: Option<String>,
        #[serde(flatten)]
        rest: JsonObject,
    }
    #[derive(Serialize)]
    struct Reply<'a> {
        embedding: &'a [f32],
    }
    let request: Request = fields::parse(&context.body)?;
    let ignored = Ignored::collect(request.rest, &[])?;
    let text = required(request.prompt.filter(|text| !text.is_empty()), "prompt")?;
    let model = required(request.model, "model")?;
    let made = embedding::embed(&context, &model, embedding::input(vec![text])?).await?;
    Ok(ignored.report(json(&Reply { embedding: &made.vectors[0] })))
}
