//! Serves an `extract` attempt: field by field where the schema allows, and the rest under a grammar.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use nearside_engine::contracts::{FinishReason, Usage, decode};
use nearside_engine::provider::{Attempt, Completion};
use nearside_engine::tasks::extract::Question;
use nearside_evidence::Answer;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::conversation::Response;
use crate::error::Error;
use crate::extraction::{Extracted, Extraction};
use crate::generation::{Delta, Finish, Generator, Request};

/// The confidence of what is written under a grammar. No calibration covers that, so by default it is doubtful.
const UNMEASURED: f64 = 0.7;

/// `request` is for the chat that stands for the extraction.
pub(crate) async fn extract(
    generator: Arc<Generator>,
    attempt: &Attempt,
    question: Question<'_>,
    mut request: Request,
) -> Result<Completion, Error> {
    let mut answer = Answer { json: Value::Null, beliefs: HashMap::new(), unmeasured: UNMEASURED };
    let (mut input, mut output, mut other_keys) = (0, 0, None);
    if let Some(extraction) = Extraction::new(question.input, question.keys.clone()) {
        other_keys = Some(extraction.other_keys());
        let (begun, has_begun) = oneshot::channel();
        let permit = request._permit.clone();
        let reading = generator.probe(move |session| {
            let _permit = permit;
            extraction.run(session, || begun.send(()).unwrap_or(()))
        });
        let (extracted, ()) = tokio::join!(reading, async {
            if has_begun.await.is_ok() {
                attempt.calling().await;
            }
        });
        let Extracted { json, beliefs, prompt_tokens, answer_tokens, .. } = extracted?;
        (answer.json, answer.beliefs, input, output) =
            (json, beliefs, prompt_tokens, answer_tokens);
    }

    let mut is_whole = request.options.max_tokens.is_none_or(|limit| output <= limit);
    if is_whole && other_keys.as_ref().is_none_or(|keys| !keys.is_empty()) {
        if let Some(keys) = &other_keys {
            request.conversation.response = Response::Schema(question.schema_of(keys));
        }
        let text = Mutex::new(String::new());
        let emit = |delta| {
            if let Delta::Text(more) = delta {
                text.lock().expect("no holder panics").push_str(&more);
            }
            attempt.calling()
        };
        let outcome = generator.generate(request, emit, |_, _| Ok(())).await?;
        (input, output) = (input + outcome.prompt_tokens, output + outcome.answer_tokens);
        is_whole = outcome.finish == Finish::Stop;
        if is_whole {
            let written = decode(&text.into_inner().expect("no holder panics"));
            let mut written: Value = written.map_err(|error| Error::Misfit(error.to_string()))?;
            match (other_keys, answer.json.as_object_mut(), written.as_object_mut()) {
                (Some(keys), Some(members), Some(written)) => {
                    members.extend(keys.iter().filter_map(|key| written.remove_entry(key)));
                }
                _ => answer.json = written,
            }
        }
    }
    if is_whole {
        attempt.extracted(answer).await;
    }
    let (input, output) = (input as u64, output as u64);
    let usage = Usage::new().with_input_tokens(input).with_output_tokens(output);
    let finish = if is_whole { FinishReason::Stop } else { FinishReason::Length };
    Ok(Completion::new(finish).with_usage(usage.with_total_tokens(input + output)))
}
