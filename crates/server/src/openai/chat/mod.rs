//! `POST /v1/chat/completions`.

mod reply;
mod request;

use axum::response::Response;

use self::reply::Writer;
use self::request::Request;
use super::{answer, fields};
use crate::call::Call;
use crate::failure::Failure;

pub(super) async fn create(call: Call) -> Result<Response, Failure> {
    let request: Request = fields::parse(&call.body)?;
    let (is_streamed, wants_usage) = (request.is_streamed(), request.wants_usage());
    let (question, ignored) = request.translate()?;
    let mut writer = Writer::new(&question.model, wants_usage);
    Ok(ignored.report(if is_streamed {
        answer::streamed(call, question, move |part, events| writer.chunks(part, events)).await?
    } else {
        writer.completion(&answer::whole(&call, question).await?)
    }))
}
