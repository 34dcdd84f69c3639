//! `POST /v1/responses`. Each request carries its whole conversation, as items or references to them.

mod events;
mod history;
mod item;
mod reply;
mod request;
mod store;
mod writer;

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;

use self::reply::Reply;
use self::request::Request;
use self::store::ItemStore;
use self::writer::{Options, Writer};
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::answer::{self, Part};
use crate::foreign::fields;
use crate::reply::{json, sse_of};

pub(super) async fn create(
    State(store): State<Arc<ItemStore>>,
    context: Context,
) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let (is_streamed, may_keep) = (request.stream == Some(true), request.store != Some(false));
    let (reply, key) = (Reply::new(request.echo(), may_keep), context.key);
    let carries_reasoning = request.includes("reasoning.encrypted_content");
    let (request, ignored) = request.translate(&context, &store)?;
    let marks_refusal = request.format.is_some();
    let (question, tool_names) = request.into_question(&context, is_streamed)?;
    let options = Options { marks_refusal, carries_reasoning, tool_names };
    let mut writer = Writer::new(reply, is_streamed, options);
    let write = move |writer: &mut Writer, part: Part| {
        let keeps = may_keep && matches!(part, Part::Done(_));
        let events = writer.write(part);
        if keeps {
            writer.reply.output.iter().for_each(|item| store.insert(key, item));
        }
        events
    };
    Ok(ignored.report(if is_streamed {
        sse_of(answer::streamed(context, question).await?, move |part| write(&mut writer, part))
    } else {
        for part in answer::whole(&context, question).await?.into_parts() {
            write(&mut writer, part);
        }
        json(&writer.reply)
    }))
}
