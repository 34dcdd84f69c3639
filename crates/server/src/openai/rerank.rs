//! `POST /v1/rerank` and `/v2/rerank`. OpenAI has no such route; this is Cohere's and Jina's.

use std::num::NonZeroU64;

use axum::response::Response;
use nearside_engine::contracts::{
    JsonObject, NonEmptyString, NonEmptyVec, Overflow, RerankInput, RerankRequest, TaskKind,
    TaskOutput, TextSpan,
};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{self, Ignored, TextOr, name_text, required};
use crate::foreign::models::{self, AUTO};
use crate::reply::json;

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Request {
    model: Option<String>,
    query: Option<NonEmptyString>,
    documents: Option<Vec<TextOr<Document>>>,
    #[serde(alias = "top_k")]
    top_n: Option<NonZeroU64>,
    return_documents: Option<bool>,
    /// Nearside's addition. Each of the next three is another service's way to allow a long document.
    overflow: Option<Overflow>,
    max_chunks_per_doc: Option<u64>,
    max_tokens_per_doc: Option<u64>,
    truncation: Option<bool>,
    rank_fields: Option<Vec<String>>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize, Serialize)]
struct Document {
    text: String,
}

#[derive(Serialize)]
struct Reply<'a> {
    id: &'a str,
    object: &'static str,
    model: &'a str,
    results: Vec<Ranked>,
    usage: Usage,
}

#[derive(Serialize)]
struct Ranked {
    index: u64,
    relevance_score: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<Document>,
    /// The best passage of a document that was split.
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<TextSpan>,
}

#[derive(Serialize)]
struct Usage {
    total_tokens: u64,
}

pub(super) async fn create(context: Context) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let ignored = Ignored::collect(request.rest, &[])?;
    if request.rank_fields.is_some_and(|fields| fields != ["text"]) {
        return Err(ApiError::unsupported("rank_fields", "can only be `text`"));
    }
    let documents = required(request.documents, "documents")?.into_iter();
    let documents = Vec::from_iter(
        documents.map(|(TextOr::Text(text) | TextOr::Other(Document { text }))| text),
    );
    let returned = documents
        .iter()
        .filter(|_| request.return_documents == Some(true))
        .cloned()
        .collect::<Vec<_>>();
    let documents =
        NonEmptyVec::new(documents).map_err(|_| ApiError::invalid("documents", "is empty"))?;
    let mut input = RerankInput::new(required(request.query, "query")?, documents);
    let is_chunked = request.max_chunks_per_doc.or(request.max_tokens_per_doc).is_some();
    let implied = is_chunked
        .then_some(Overflow::Split)
        .or(request.truncation.filter(|&it| it).map(|_| Overflow::Truncate));
    (input.top_n, input.overflow) = (request.top_n, request.overflow.or(implied));
    let mut task = RerankRequest::new(input);
    task.model_profile = models::profile_for(
        &context.shared,
        request.model.as_deref().unwrap_or(AUTO),
        TaskKind::Rerank,
    )?;
    task.constraints.clone_from(&context.constraints);

    let result = context.run(task).await.map_err(|error| name_text(error, "documents"))?;
    let TaskOutput::Ranking(output) = result.output else {
        unreachable!("reranking gives a ranking")
    };
    let results = output.ranking.into_iter().map(|ranked| Ranked {
        index: ranked.index,
        relevance_score: ranked.score.get(),
        document: returned.get(ranked.index as usize).map(|text| Document { text: text.clone() }),
        span: ranked.span,
    });
    let usage =
        Usage { total_tokens: result.usage.and_then(|usage| usage.input_tokens).unwrap_or(0) };
    let reply = Reply {
        id: &result.run_id,
        object: "list",
        model: &output.model,
        results: results.collect(),
        usage,
    };
    Ok(ignored.report(json(&reply)))
}
