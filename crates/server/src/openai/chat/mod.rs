//! `POST /v1/chat/completions`.

mod reply;
mod request;

use axum::response::Response;

use self::reply::Writer;
use self::request::Request;
use super::{answer, fields};
use crate::context::Context;
use crate::error::ApiError;

pub(super) async fn create(context: Context) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let (is_streamed, wants_usage) = (request.is_streamed(), request.wants_usage());
    let (request, ignored) = request.translate(&context)?;
    let mut writer = Writer::new(&request.model, wants_usage);
    Ok(ignored.report(if is_streamed {
        answer::streamed(context, request, move |part| writer.chunks(part)).await?
    } else {
        writer.completion(&answer::whole(&context, request).await?)
    }))
}
