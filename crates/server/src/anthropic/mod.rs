//! Anthropic's Messages API, as a translation to the contract and back.

mod error;
mod history;
mod reply;
mod request;
mod tools;

use axum::Router;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::post;
use serde::Serialize;

pub(crate) use self::error::error_body;
use self::reply::Writer;
use self::request::Request;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::answer;
use crate::foreign::fields::{self, required};
use crate::log::Warning;
use crate::reply::{json, sse_of};

const MESSAGES: &str = "/v1/messages";

pub(crate) fn routes() -> Router {
    Router::new()
        .route(MESSAGES, post(create))
        .route("/v1/messages/count_tokens", post(count_tokens))
}

/// Whether a request is for this API. Its clients say so on the routes that it shares with OpenAI's.
pub(crate) fn is_meant(request: &Parts) -> bool {
    request.uri.path().starts_with(MESSAGES) || request.headers.contains_key("anthropic-version")
}

async fn create(context: Context) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    required(request.max_tokens, "max_tokens")?;
    let is_streamed = request.stream == Some(true);
    let mut writer = Writer::new(request.model.clone(), request.shows_thinking(), is_streamed);
    let (question, ignored) = request.translate(&context)?;
    Ok(ignored.report(if is_streamed {
        sse_of(answer::streamed(context, question).await?, move |part| writer.write(part))
    } else {
        for part in answer::whole(&context, question).await?.into_parts() {
            writer.write(part);
        }
        json(&writer.message)
    }))
}

async fn count_tokens(context: Context) -> Result<Response, ApiError> {
    #[derive(Serialize)]
    struct Count {
        input_tokens: u64,
    }
    let (question, ignored) = fields::parse::<Request>(&context.body)?.translate(&context)?;
    let count = context.shared.engine.count_tokens(question.request).await;
    let count = count.map_err(|error| question.fields.explain(error))?;
    context.log.warn(count.counted_by.is_none().then(|| {
        Warning {
            code: "tokens_estimated",
            message: "no model on the device could count them, so they are estimated from the size"
                .to_owned(),
        }
    }));
    Ok(ignored.report(json(&Count { input_tokens: count.tokens })))
}
