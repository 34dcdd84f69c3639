//! `POST /v1/audio/transcriptions`.

mod form;
mod reply;

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{
    StreamEvent, TaskKind, TaskOutput, TranscribeRequest, TranscriptOutput,
};
use nearside_engine::tasks::transcribe::{TranscriptFormat, TranscriptWriter};
use nearside_engine::{Media, Submission};

use self::form::Form;
use self::reply::Streamed;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::answer::completed;
use crate::foreign::models;
use crate::log::RequestLog;
use crate::reply::{event, sse};

pub(super) async fn create(headers: HeaderMap, context: Context) -> Result<Response, ApiError> {
    let form = Form::read(&headers, context.body.clone()).await?;
    let mut request = TranscribeRequest::new(form.input);
    request.model_profile =
        models::profile_for(&context.shared, &form.model, TaskKind::Transcribe)?;
    request.constraints.clone_from(&context.constraints);
    let submission = Submission::from(request).attach(Media::recording(form.file));
    let reply = if form.is_streamed {
        streamed(&context, submission).await?
    } else {
        reply::whole(form.format, &transcript(context.run(submission).await?.output))
    };
    Ok(form.ignored.report(reply))
}

/// The headers wait for the first words, so that a failure before them has its status.
async fn streamed(context: &Context, submission: Submission) -> Result<Response, ApiError> {
    let mut events = context.shared.engine.stream(submission).await?;
    context.watch(&events);
    let (mut writer, log) =
        (TranscriptWriter::new(TranscriptFormat::Text), Arc::clone(&context.log));
    let mut translate = move |event| translate(event, &mut writer, &log);
    context.log.streaming(None);
    let first = loop {
        let next = events.next().await.expect("a stream ends with its terminal event");
        if let StreamEvent::Segment(_) = next {
            context.log.streaming(events.responder());
        }
        if let Some(first) = translate(next) {
            break first?;
        }
    };
    let log = Arc::clone(&context.log);
    let rest =
        events.filter_map(move |next| std::future::ready(translate(next))).map(move |next| {
            match next {
                Ok(streamed) => event(&streamed),
                Err(error) => {
                    log.failed(&error);
                    axum::response::sse::Event::default().data(error.openai_body())
                }
            }
        });
    Ok(sse(stream::iter([event(&first)]).chain(rest)))
}

fn translate(
    event: StreamEvent,
    writer: &mut TranscriptWriter,
    log: &RequestLog,
) -> Option<Result<Streamed, ApiError>> {
    if let StreamEvent::Segment(event) = event {
        return Some(Ok(Streamed::Delta { delta: writer.add(&event.payload) }));
    }
    let StreamEvent::Terminal(terminal) = event else { return None };
    Some(completed(terminal.payload).map(|end| {
        log.completed(end.provenance.as_ref(), None);
        log.warn(end.warnings.iter().flatten());
        Streamed::Done {
            text: transcript(end.output.expect("a completed run has its output")).text,
        }
    }))
}

fn transcript(output: TaskOutput) -> TranscriptOutput {
    let TaskOutput::Transcript(output) = output else {
        unreachable!("transcription gives a transcript")
    };
    output
}
