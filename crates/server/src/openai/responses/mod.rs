//! `POST /v1/responses`. No response is stored, so each request carries its whole conversation.

mod events;
mod item;
mod reply;
mod request;
mod store;

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;

use self::events::EventWriter;
use self::reply::Reply;
use self::request::Request;
use self::store::ItemStore;
use super::answer::{self, Part};
use super::fields;
use crate::context::Context;
use crate::error::ApiError;
use crate::reply::json;

pub(super) async fn create(
    State(store): State<Arc<ItemStore>>,
    context: Context,
) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let (is_streamed, may_keep) = (request.stream == Some(true), request.store != Some(false));
    let (mut reply, key) = (Reply::new(request.echo(), may_keep), context.key);
    let (request, ignored) = request.translate(&store, key)?;
    let keep = move |reply: &Reply| {
        if may_keep {
            reply.output.iter().for_each(|item| store.insert(key, item));
        }
    };
    Ok(ignored.report(if is_streamed {
        let mut writer = EventWriter::new(reply);
        answer::streamed(context, request, move |part, events| {
            let is_done = matches!(part, Part::Done(_));
            writer.write(part, events);
            if is_done {
                keep(&writer.reply);
            }
        })
        .await?
    } else {
        reply.finish(answer::whole(&context, request).await?, None);
        keep(&reply);
        json(&reply)
    }))
}
