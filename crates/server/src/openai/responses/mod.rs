//! `POST /v1/responses`. No response is stored, so each request carries its whole conversation.

mod events;
mod recent;
mod reply;
mod request;

use std::sync::Arc;

use axum::response::Response;

use self::events::Narrator;
pub(crate) use self::recent::Recent;
use self::reply::Reply;
use self::request::Request;
use super::answer::{self, Part};
use super::fields;
use crate::call::{Call, json};
use crate::failure::Failure;

pub(super) async fn create(call: Call) -> Result<Response, Failure> {
    let request: Request = fields::parse(&call.body)?;
    let (is_streamed, may_keep) = (request.stream == Some(true), request.store != Some(false));
    let (shared, mut reply) = (Arc::clone(&call.shared), Reply::new(request.echo()));
    let (question, ignored) = request.translate(&shared.recent)?;
    let keep = move |reply: &Reply| {
        if may_keep {
            reply.output.iter().for_each(|item| shared.recent.keep(item));
        }
    };
    Ok(ignored.report(if is_streamed {
        let mut narrator = Narrator::new(reply);
        answer::streamed(call, question, move |part, events| {
            let is_done = matches!(part, Part::Done(_));
            narrator.tell(part, events);
            if is_done {
                keep(&narrator.reply);
            }
        })
        .await?
    } else {
        reply.finish(answer::whole(&call, question).await?, None);
        keep(&reply);
        json(&reply)
    }))
}
