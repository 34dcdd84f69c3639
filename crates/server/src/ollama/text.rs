//! `POST /api/chat` and `POST /api/generate`.

use axum::response::Response;
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{Message, StreamEvent, TaskKind};

use super::reply::{Route, Writer};
use super::request::Request;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{self, required};
use crate::foreign::{answer, models};
use crate::reply::{encoded_json, lines};

pub(super) async fn chat(context: Context) -> Result<Response, ApiError> {
    respond(context, Route::Chat).await
}

pub(super) async fn generate(context: Context) -> Result<Response, ApiError> {
    respond(context, Route::Generate).await
}

async fn respond(context: Context, route: Route) -> Result<Response, ApiError> {
    let mut request: Request = fields::parse(&context.body)?;
    let model = required(request.model.clone(), "model")?;
    let (is_streamed, mut writer) = (request.is_streamed(), Writer::new(route, model.clone()));
    let messages = request.take_messages(route)?;
    if messages.is_empty() {
        let line = writer.without_answer(load_or_unload(&context, &model, request, route).await?);
        return Ok(if is_streamed { lines(stream::iter([line])) } else { encoded_json(line) });
    }
    let (question, ignored) = request.translate(&context, &model, messages, route)?;
    Ok(ignored.report(if is_streamed {
        lines(answer::streamed(context, question).await?.map(move |part| writer.lines(part)))
    } else {
        encoded_json(writer.whole(&answer::whole(&context, question).await?))
    }))
}

/// What a request with nothing to answer asks for. Returns its `done_reason`.
async fn load_or_unload(
    context: &Context,
    model: &str,
    request: Request,
    route: Route,
) -> Result<&'static str, ApiError> {
    let engine = &context.shared.engine;
    if request.ends_keep_alive() {
        let providers = models::providers(&context.shared, model)?.into_iter();
        for provider in providers.filter(|it| models::serves(it, TaskKind::TextToText)) {
            engine.unload(&provider.id).await;
        }
        return Ok("unload");
    }
    // The model is the one that any message would go to. This one is only routed.
    let (question, _) = request.translate(context, model, vec![Message::user("Hello")], route)?;
    let mut events = engine.prepare_for(question.request).await?;
    while let Some(event) = events.next().await {
        if let StreamEvent::Terminal(terminal) = event {
            answer::completed(terminal.payload)?;
        }
    }
    Ok("load")
}
