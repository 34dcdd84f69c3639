//! `POST /v1/chat/completions`.

mod reply;
mod request;

use axum::response::Response;

use self::reply::Writer;
use self::request::Request;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::{answer, fields};
use crate::reply::sse_of;

pub(super) async fn create(context: Context) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let (is_streamed, wants_usage) = (request.is_streamed(), request.wants_usage());
    let (request, ignored) = request.translate(&context)?;
    let model = request.model.clone();
    let (question, tool_names) = request.into_question(&context, is_streamed)?;
    let mut writer = Writer::new(model, tool_names, wants_usage);
    Ok(ignored.report(if is_streamed {
        sse_of(answer::streamed(context, question).await?, move |part| writer.chunks(part))
    } else {
        writer.completion(&answer::whole(&context, question).await?)
    }))
}
