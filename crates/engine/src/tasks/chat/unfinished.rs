//! What becomes of an answer that fails its check.

use nearside_contracts::{ChatRequest, FinishReason, TokenLogprob, UnfinishedAnswer, WarningCode};

use crate::attempt::{Delivery, Effect, Failure};

/// An answer that was cut off or refused keeps its text. If the caller's own limit cut it off, the next
/// provider's would be cut off too, and a refusal is the model's answer. Those two end the run.
pub(super) fn failure(
    request: &ChatRequest,
    fault: &str,
    reasoning: Option<String>,
    logprobs: Option<Vec<TokenLogprob>>,
    mut delivery: Delivery<'_, ChatRequest>,
) -> Failure {
    let mismatch = Failure::mismatch(delivery.feed.keys.redact(fault));
    let completion = delivery.completion();
    let is_refusal = completion.has_warning(WarningCode::Refusal);
    if completion.finish_reason == FinishReason::Stop && !is_refusal {
        return mismatch;
    }
    let mut answer = UnfinishedAnswer::new(&delivery.run.outbox.text, completion.finish_reason);
    (answer.reasoning, answer.usage) = (reasoning, completion.usage.clone());
    answer.logprobs = logprobs;
    answer.warnings = Some(completion.warnings.clone()).filter(|all| !all.is_empty());
    let error = mismatch.error.with_unfinished(answer);
    if !is_refusal && !completion.has_reached(request.generation.as_ref()) {
        return Failure { error, effect: Effect::FallBack };
    }
    delivery.commit();
    Failure::fatal(error)
}
